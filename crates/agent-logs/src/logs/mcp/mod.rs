//! MCP traffic: JSON-RPC messages in both directions, a tool result by itself, or ARP envelopes.

mod content;
mod requests;

mod checks;
mod session;

use std::{collections::HashMap, sync::Arc};

use arp::{Row, Snapshot};
use astp_context::Timestamp;
pub(super) use checks::is_envelope;
use checks::{Checks, Said};
use encoding::json::Value;
use session::Session;

use super::finding::{Finding, Findings, Line, Place, Turn};
use crate::{
    error::Error,
    labels,
    message::{Piece, losses::Trust, unknown_members},
    options::Options,
    time,
    value::{first, has_any, one_or_more},
};

/// What a logger puts beside the messages that it wraps.
#[rustfmt::skip]
const WRAPPER: &[&str] = &[
    "request", "response", "message", "id", "type", "direction", "from", "to", "level", "server",
    "jsonrpc", "method",
];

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
    /// Each with the name of its transcript, and its latest place.
    sessions: Vec<(Option<Arc<str>>, Place, Session)>,
    by_name: HashMap<Arc<str>, usize>,
    current: usize,
    /// From the first envelope that is to be bound to its snapshot's root, all that is found.
    held: Findings,
    /// Each such envelope, and its position in `held`.
    envelopes: Vec<(Row, usize)>,
}

impl Traffic {
    pub(super) fn read(&mut self, line: &Line, options: &Options) -> Result<Findings, Error> {
        self.message(&line.value, None, Checks { options, line })
    }

    /// Reads one envelope, or an array of them.
    pub(super) fn read_envelopes(
        &mut self,
        line: &Line,
        options: &Options,
    ) -> Result<Findings, Error> {
        let mut said = Vec::new();
        for (index, envelope) in one_or_more(&line.value).iter().enumerate() {
            let is_listed = line.value.as_array().is_some();
            let checked = Checks { options, line }.envelope(envelope);
            said.push(
                checked.map_err(|error| if is_listed { error.within(index) } else { error })?,
            );
        }
        self.enter(None, line.place);
        Ok(self.found(said, None, line.place))
    }

    /// Goes on with the session of this name. The first to be named takes what came before it, since a
    /// handshake has no session yet.
    fn enter(&mut self, name: Option<Arc<str>>, place: Place) -> &mut Session {
        if let Some(name) = &name {
            let next = self.by_name.len();
            self.current = *self.by_name.entry(name.clone()).or_insert(next);
        }
        if self.current == self.sessions.len() {
            self.sessions.push((name, place, Session::default()));
        }
        let (_, latest, session) = &mut self.sessions[self.current];
        *latest = place;
        session
    }

    fn message(
        &mut self,
        value: &Value,
        time: Option<Timestamp>,
        checks: Checks,
    ) -> Result<Findings, Error> {
        checks.one_reading(value)?;
        let place = checks.line.place;
        let session = self.enter(labels::session(value), place);
        let id = &value["id"];
        let said = if let Some(all) = value.as_array() {
            let mut findings = Findings::new();
            for (index, message) in all.iter().enumerate() {
                findings.extend(
                    self.message(message, time, checks).map_err(|error| error.within(index))?,
                );
            }
            return Ok(findings);
        } else if !first(value, &WRAPPER[..3]).is_null() {
            return self.wrapper(value, time, checks);
        } else if let Some(method) = value["method"].as_str() {
            session
                .request(method, id, &value["params"], checks)
                .map_err(|error| error.within("params"))?
        } else if !value["error"].is_null() && value["result"].is_null() {
            session.failure(id, &value["error"])?
        } else if let Some(result) = value.get("result") {
            session.result(id, result, checks).map_err(|error| error.within("result"))?
        } else if value["content"].as_array().is_some() {
            session.result(&Value::Null, value, checks)?
        } else {
            return Err(Error::shape(
                "expected a JSON-RPC message, with `method`, `result` or `error`",
            ));
        };
        Ok(self.found(said, time, place))
    }

    fn wrapper(
        &mut self,
        wrapper: &Value,
        time: Option<Timestamp>,
        checks: Checks,
    ) -> Result<Findings, Error> {
        // Another program would take such a value for the message, not for its wrapper.
        if !first(wrapper, &["result", "content", "structuredContent"]).is_null() {
            return Err(Error::shape(
                "expected a JSON-RPC message or a wrapper around one, not both",
            ));
        }
        let time = time::of_line(wrapper)?.or(time);
        let unknown = Said::all(unknown_members(wrapper, &[WRAPPER, time::MEMBERS]));
        let mut findings = self.found(unknown, time, checks.line.place);
        for key in WRAPPER[..3].iter().filter(|key| !wrapper[key].is_null()) {
            findings.extend(
                self.message(&wrapper[key], time, checks).map_err(|error| error.within(key))?,
            );
        }
        Ok(findings)
    }

    /// What was said in the current session, unless it must wait for the snapshot's root.
    fn found(&mut self, said: Vec<Said>, time: Option<Timestamp>, place: Place) -> Findings {
        for Said { pieces, is_sampling, envelope } in said {
            let mut turn = Turn { time, ..Turn::new(Trust::Wire, pieces) };
            turn.labels.session = self.sessions[self.current].0.clone();
            turn.subagent = is_sampling.then(|| "sampling".into());
            self.envelopes.extend(envelope.map(|row| (row, self.held.len())));
            self.held.extend(place.turn(turn));
        }
        if self.envelopes.is_empty() { std::mem::take(&mut self.held) } else { Findings::new() }
    }

    pub(super) fn finish(&mut self) -> Result<Findings, Error> {
        self.bind_snapshot_root()?;
        let mut findings = std::mem::take(&mut self.held);
        for (name, place, session) in std::mem::take(&mut self.sessions) {
            let mut turn = Turn::new(Trust::Wire, session.finish());
            turn.labels.session = name;
            findings.extend(place.turn(turn));
        }
        Ok(findings)
    }

    /// Binds each envelope of the log to the root of the snapshot that they make together.
    fn bind_snapshot_root(&mut self) -> Result<(), Error> {
        let mut envelopes = std::mem::take(&mut self.envelopes);
        let positions = Vec::from_iter(envelopes.iter().map(|(_, position)| *position));
        let Some(&first) = positions.first() else { return Ok(()) };
        // A record that was retrieved twice is in the snapshot once.
        envelopes.sort_by(|left, right| left.0.record_ref().cmp(right.0.record_ref()));
        envelopes.dedup_by(|later, earlier| later.0 == earlier.0);
        let (rows, distinct): (Vec<Row>, Vec<usize>) = envelopes.into_iter().unzip();
        let root = Snapshot::new(rows).map(|snapshot| snapshot.root()).map_err(|error| {
            let position = match error {
                arp::Error::DuplicateRef { positions: [_, second], .. } => distinct[second],
                _ => first,
            };
            Error::Envelope { line: self.held[position].0.line, record_ref: None, error }
        })?;
        for position in positions {
            if let Finding::Turn(turn) = &mut self.held[position].1
                && let Some(Piece::Given(given)) = turn.pieces.last_mut()
            {
                given.provision.source_version_hash = Some(root);
            }
        }
        Ok(())
    }
}
