//! MCP traffic: JSON-RPC messages in both directions, a tool result by itself, or ARP envelopes.

mod checks;
mod content;
mod session;

use std::{collections::HashMap, sync::Arc};

use arp::{Row, Snapshot};
use astp_context::CallLabels;
use checks::Turns;
pub(super) use checks::is_envelope;
use encoding::json::Value;
use session::Session;

use super::finding::{Line, Turn};
use crate::{
    error::{Error, Result},
    labels,
    message::Trust,
    options::Options,
    time,
    value::*,
};

/// Where a logger's wrapper has its messages, and what it puts beside them.
const WRAPPED: &[&str] = &["request", "response", "message"];
const WRAPPER: &[&str] =
    &["id", "type", "direction", "from", "to", "level", "server", "jsonrpc", "method"];

/// Whether `value` is a JSON-RPC message, alone or in a logger's wrapper, or a bare result.
pub(super) fn is_message(value: &Value) -> bool {
    let is_bare_result = value.get("role").is_none()
        && value["content"].as_array().is_some()
        && has_any(value, &["structuredContent", "_meta", "resultType", "isError"]);
    let messages = [value, &value["request"], &value["response"], &value["message"]];
    is_bare_result || messages.iter().any(|message| message.get("jsonrpc").is_some())
}

/// Whether `value` could be one, in a log that is known to be MCP's.
pub(super) fn could_be_message(value: &Value) -> bool {
    value.get("type").is_none()
        && has_any(value, &["method", "result", "error", "content", "response"])
}

/// The sessions of one log.
#[derive(Default)]
pub(super) struct Traffic {
    /// Each with an empty turn at its latest place.
    sessions: Vec<(Turn, Session)>,
    by_name: HashMap<Arc<str>, usize>,
    current: usize,
    /// From the first envelope that is to be bound to its snapshot's root, all that is found.
    held: Vec<(Turn, Option<Row>)>,
}

impl Traffic {
    pub(super) fn read(&mut self, line: &Line, options: &Options) -> Result<Vec<Turn>> {
        let mut turns = start(line, options);
        self.message(&line.value, &mut turns)?;
        Ok(self.pass(turns))
    }

    /// Reads one envelope, or an array of them.
    pub(super) fn read_envelopes(&mut self, line: &Line, options: &Options) -> Result<Vec<Turn>> {
        let mut turns = start(line, options);
        self.enter(None, &mut turns.next);
        for (index, envelope) in items(&line.value).iter().enumerate() {
            turns.envelope(envelope).map_err(|error| error.within(index))?;
        }
        if line.value.as_array().is_none() {
            turns.envelope(&line.value)?;
        }
        Ok(self.pass(turns))
    }

    /// The turns of a line, unless they must wait for the snapshot's root.
    fn pass(&mut self, turns: Turns) -> Vec<Turn> {
        if self.held.is_empty() && turns.found.iter().all(|(_, envelope)| envelope.is_none()) {
            return turns.found.into_iter().map(|(turn, _)| turn).collect();
        }
        self.held.extend(turns.found);
        Vec::new()
    }

    /// Goes on with the session of this name. The first to be named takes what came before it, since a
    /// handshake has no session yet.
    fn enter(&mut self, name: Option<Arc<str>>, next: &mut Turn) -> &mut Session {
        if let Some(name) = &name {
            let count = self.by_name.len();
            self.current = *self.by_name.entry(name.clone()).or_insert(count);
        }
        if self.current == self.sessions.len() {
            let labels = CallLabels { session: name, ..CallLabels::default() };
            self.sessions.push((Turn::new(next.place, labels, Trust::Wire), Session::default()));
        }
        let (latest, session) = &mut self.sessions[self.current];
        latest.place = next.place;
        next.labels = latest.labels.clone();
        session
    }

    fn message(&mut self, value: &Value, turns: &mut Turns) -> Result<()> {
        turns.require_one_reading(value)?;
        let session = self.enter(labels::session(value), &mut turns.next);
        let id = &value["id"];
        if let Some(all) = value.as_array() {
            for (index, message) in all.iter().enumerate() {
                self.message(message, turns).map_err(|error| error.within(index))?;
            }
            Ok(())
        } else if !first(value, WRAPPED).is_null() {
            self.wrapper(value, turns)
        } else if value["method"].as_str().is_some() {
            session.request(id, value, turns).map_err(|error| error.within("params"))
        } else if !value["error"].is_null() && value["result"].is_null() {
            session.failure(id, &value["error"], turns);
            Ok(())
        } else if let Some(result) = value.get("result") {
            session.result(id, result, turns).map_err(|error| error.within("result"))
        } else if value["content"].as_array().is_some() {
            session.result(&Value::Null, value, turns)
        } else {
            Err(Error::shape("expected a JSON-RPC message, with `method`, `result` or `error`"))
        }
    }

    fn wrapper(&mut self, wrapper: &Value, turns: &mut Turns) -> Result<()> {
        // Another program would take such a value for the message, not for its wrapper.
        if !first(wrapper, &["result", "content", "structuredContent"]).is_null() {
            let expected = "expected a JSON-RPC message or a wrapper around one, not both";
            return Err(Error::shape(expected));
        }
        turns.next.time = time::of_line(wrapper)?.or(turns.next.time);
        turns.add().check_members(wrapper, &[WRAPPED, WRAPPER, time::MEMBERS]);
        for key in WRAPPED.iter().filter(|key| !wrapper[key].is_null()) {
            self.message(&wrapper[key], turns).map_err(|error| error.within(key))?;
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<Vec<Turn>> {
        self.bind_snapshot_root()?;
        let mut turns = Vec::from_iter(self.held.into_iter().map(|(turn, _)| turn));
        turns.extend(self.sessions.into_iter().map(|(turn, session)| session.finish(turn)));
        Ok(turns)
    }

    /// Binds each envelope of the log to the root of the snapshot that they make together.
    fn bind_snapshot_root(&mut self) -> Result<()> {
        let envelopes =
            self.held.iter().filter_map(|(turn, row)| Some((row.clone()?, turn.place.line)));
        let mut envelopes = Vec::from_iter(envelopes);
        let Some(&(_, first_line)) = envelopes.first() else { return Ok(()) };
        // A record that was retrieved twice is in the snapshot once.
        envelopes.sort_by(|left, right| left.0.record_ref().cmp(right.0.record_ref()));
        envelopes.dedup_by(|later, earlier| later.0 == earlier.0);
        let (rows, lines): (Vec<Row>, Vec<usize>) = envelopes.into_iter().unzip();
        let root = Snapshot::new(rows).map(|snapshot| snapshot.root()).map_err(|error| {
            let line = match error {
                arp::Error::DuplicateRef { positions: [_, second], .. } => lines[second],
                _ => first_line,
            };
            Error::Envelope { line, record_ref: None, error }
        })?;
        let bound = self.held.iter_mut().filter(|(_, envelope)| envelope.is_some());
        for given in bound.flat_map(|(turn, _)| turn.parts.entries()) {
            given.provision.source_version_hash = Some(root);
        }
        Ok(())
    }
}

fn start<'a>(line: &Line, options: &'a Options) -> Turns<'a> {
    let next = Turn::new(line.place, CallLabels::default(), Trust::Wire);
    Turns { options, has_replacement: line.has_replacement, next, found: Vec::new() }
}
