//! Attested Context results and ARP envelopes: checked, then recorded as retrievals.

use arp::{Envelope, Row};
use astp_context::{EntryType, Role};
use attested_context::{Verifier, intact_bundle_hash, is_attested};
use encoding::json::{ErrorKind, Value};

use super::content;
use crate::{
    error::{Error, Result},
    logs::finding::Turn,
    message::{Origin, Parts},
    options::Options,
    value::*,
    warning::{Cause, Note},
};

/// A tool's data may have a member `arp`, such as a network's table. That alone makes no envelope.
pub(in crate::logs) fn is_envelope(value: &Value) -> bool {
    arp::is_envelope(value)
        && value.get("content").is_some()
        && has_any(value, &["ref", "ark", "provenance"])
}

/// The turns of one line, as they are read.
pub(super) struct Turns<'a> {
    pub options: &'a Options,
    /// Whether half of a character was replaced in the line.
    pub has_replacement: bool,
    /// An empty turn, with the session and the time of the message that is being read.
    pub next: Turn,
    /// Each turn, with the envelope that it is if that is to be bound to its snapshot's root.
    pub found: Vec<(Turn, Option<Row>)>,
}

impl Turns<'_> {
    pub(super) fn add(&mut self) -> &mut Parts {
        &mut self.found.push_mut((self.next.clone(), None)).0.parts
    }

    /// The model that answers a server's requests is another agent.
    pub(super) fn add_in_sampling(&mut self) -> &mut Parts {
        let turn = Turn { subagent: Some("sampling".into()), ..self.next.clone() };
        &mut self.found.push_mut((turn, None)).0.parts
    }

    fn is_strict(&self) -> bool {
        !self.options.keys.is_empty() || self.options.bind_source_version
    }

    fn refusal(&self, error: attested_context::Error) -> Error {
        Error::Attestation { line: self.next.place.line, error }
    }

    /// What is checked must be what was logged.
    fn require_unmended(&self) -> Result<()> {
        if self.has_replacement { Err(Error::shape(ErrorKind::LoneSurrogate)) } else { Ok(()) }
    }

    /// Refuses an attested result that another reader could take for something else, if it is to be trusted.
    pub(super) fn require_one_reading(&self, message: &Value) -> Result<()> {
        if !self.is_strict() {
            return Ok(());
        }
        let checked = attested_context::check_one_reading(message, &self.options.extension_id);
        checked.map_err(|error| self.refusal(error))
    }

    /// A result of `tool`.
    pub(super) fn tool_result(&mut self, result: &Value, tool: &Value) -> Result<()> {
        let origin = Origin::of(Role::Tool).named(tool);
        let structured = &result["structuredContent"];
        let has_keys = !self.options.keys.is_empty();
        // A bundle whose attestation was cut off must not slip past a key as an ordinary result.
        let is_bundle = has_all(structured, &["context", "provenance"]);
        if is_attested(result, &self.options.extension_id) || has_keys && is_bundle {
            let why = match self.attested(result, origin) {
                Err(Error::Attestation { error, .. }) if !self.is_strict() => error.code(),
                Err(_) if !self.is_strict() => "it has a lone surrogate",
                outcome => return outcome,
            };
            let text = format!("an attested result is recorded as plain tool output: {why}");
            self.add().notes.push(Note::warning(Cause::Attestation, text));
        } else if has_keys {
            let text = "a tool result is not attested, so no key was tried on it";
            self.add().notes.push(Note::warning(Cause::Attestation, text));
        }
        content::tool_result(self.add(), result, origin, is_envelope(structured))?;
        if is_envelope(structured) { self.envelope(structured) } else { Ok(()) }
    }

    fn attested(&mut self, result: &Value, origin: Origin) -> Result<()> {
        self.require_unmended()?;
        let Options { keys, extension_id, bind_source_version, .. } = self.options;
        let (bundle_hash, note) = if keys.is_empty() {
            let text = "an attested result's signature is not checked, since no key was given";
            (intact_bundle_hash(result, extension_id), Note::warning(Cause::Attestation, text))
        } else {
            let verified = Verifier::any_of(keys.clone()).extension_id(extension_id).verify(result);
            (verified.map(|verified| verified.bundle_hash()), Note::Verified("attested result"))
        };
        let bundle_hash = bundle_hash.map_err(|error| self.refusal(error))?;
        let parts = self.add();
        parts.notes.push(note);
        parts.value(origin.typed(EntryType::Retrieval), &result["structuredContent"]);
        for given in parts.entries() {
            given.provision.source_version_hash = bind_source_version.then_some(bundle_hash);
        }
        Ok(())
    }

    pub(super) fn envelope(&mut self, value: &Value) -> Result<()> {
        self.require_unmended()?;
        let mut turn = self.next.clone().with_note(Note::Verified("ARP envelope"));
        let record_ref = || value["ref"].as_str().map(Into::into);
        let refusal = |error| match error {
            arp::Error::Malformed(error) => Error::Malformed(error),
            error => Error::Envelope { line: turn.place.line, record_ref: record_ref(), error },
        };
        let envelope = Envelope::try_from(value.clone()).map_err(refusal)?;
        envelope.check().map_err(refusal)?;
        let row = self.options.bind_source_version.then(|| envelope.row());
        let row = row.transpose().map_err(refusal)?;
        let origin = Origin::of(Role::Tool).typed(EntryType::Retrieval);
        turn.parts.value(origin.from(&value["id"]).from(&value["ref"]), value);
        self.found.push((turn, row));
        Ok(())
    }
}
