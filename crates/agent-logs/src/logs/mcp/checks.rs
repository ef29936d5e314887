//! Attested Context results and ARP envelopes: checked, then recorded as retrievals.

use arp::{Envelope, Row};
use astp_context::{EntryType, Role};
use attested_context::{Verifier, intact_bundle_hash, is_attested};
use encoding::json::{ErrorKind, Value};

use super::content;
use crate::{
    error::Error,
    logs::finding::Line,
    message::{Origin, Piece},
    options::Options,
    value::has_any,
    warning::{Cause, Note},
};

/// One turn of a session.
pub(super) struct Said {
    pub pieces: Vec<Piece>,
    /// Whether it is of the model that answers a server's requests, which is an agent of its own.
    pub is_sampling: bool,
    /// The envelope that its last piece is, if that is to be bound to its snapshot's root.
    pub envelope: Option<Row>,
}

impl Said {
    /// `pieces` as the one turn in a list, or as none.
    pub(super) fn all(pieces: Vec<Piece>) -> Vec<Self> {
        if pieces.is_empty() {
            Vec::new()
        } else {
            vec![Self { pieces, is_sampling: false, envelope: None }]
        }
    }

    pub(super) fn in_sampling(pieces: Vec<Piece>) -> Self {
        Self { pieces, is_sampling: true, envelope: None }
    }
}

/// A tool's own data may have a member `arp`, such as a network's table. That alone makes no envelope.
pub(in crate::logs) fn is_envelope(value: &Value) -> bool {
    arp::is_envelope(value)
        && value.get("content").is_some()
        && has_any(value, &["ref", "ark", "provenance"])
}

/// What the results on one line are checked against.
#[derive(Clone, Copy)]
pub(super) struct Checks<'a> {
    pub options: &'a Options,
    pub line: &'a Line,
}

impl Checks<'_> {
    fn is_strict(self) -> bool {
        !self.options.keys.is_empty() || self.options.bind_source_version
    }

    fn refusal(self, error: attested_context::Error) -> Error {
        Error::Attestation { line: self.line.place.line, error }
    }

    /// What is checked must be what was logged.
    fn unmended(self) -> Result<(), Error> {
        if self.line.has_replacement { Err(Error::shape(ErrorKind::LoneSurrogate)) } else { Ok(()) }
    }

    /// Refuses an attested result that another reader could take for something else, if it is to be trusted.
    pub(super) fn one_reading(self, message: &Value) -> Result<(), Error> {
        if !self.is_strict() {
            return Ok(());
        }
        attested_context::check_one_reading(message, &self.options.extension_id)
            .map_err(|error| self.refusal(error))
    }

    /// A result of `tool`.
    pub(super) fn tool_result(self, result: &Value, tool: &Value) -> Result<Vec<Said>, Error> {
        let origin = Origin::of(Role::Tool).named(tool);
        let structured = &result["structuredContent"];
        let has_keys = !self.options.keys.is_empty();
        let warning = |text: &str| Vec::from(Note::warning(Cause::Attestation, text));
        // A bundle whose attestation was cut off must not slip past a key as an ordinary result.
        let is_bundle = ["context", "provenance"].iter().all(|key| structured.get(key).is_some());
        let mut pieces = if is_attested(result, &self.options.extension_id) || has_keys && is_bundle
        {
            match self.attested(result, origin) {
                Ok(pieces) => return Ok(Said::all(pieces)),
                Err(error) if self.is_strict() => return Err(error),
                Err(Error::Attestation { error, .. }) => warning(&format!(
                    "an attested result is recorded as plain tool output: {}",
                    error.code()
                )),
                Err(_) => warning(
                    "an attested result is recorded as plain tool output: it has a lone surrogate",
                ),
            }
        } else if has_keys {
            warning("a tool result is not attested, so no key was tried on it")
        } else {
            Vec::new()
        };
        pieces.extend(content::tool_result(result, origin, is_envelope(structured))?);
        let mut said = Said::all(pieces);
        if is_envelope(structured) {
            said.push(self.envelope(structured)?);
        }
        Ok(said)
    }

    fn attested(self, result: &Value, origin: Origin) -> Result<Vec<Piece>, Error> {
        self.unmended()?;
        let Options { keys, extension_id, bind_source_version, .. } = self.options;
        let (bundle_hash, note) = if keys.is_empty() {
            let text = "an attested result's signature is not checked, since no key was given";
            (intact_bundle_hash(result, extension_id), Note::warning(Cause::Attestation, text))
        } else {
            let verified = Verifier::any_of(keys.clone()).extension_id(extension_id).verify(result);
            (verified.map(|verified| verified.bundle_hash()), Note::Verified("attested result"))
        };
        let bundle_hash = bundle_hash.map_err(|error| self.refusal(error))?;
        let version = bind_source_version.then_some(bundle_hash);
        let mut pieces = Vec::from(note);
        pieces.extend(
            Origin { version, ..origin.typed(EntryType::Retrieval) }
                .value(&result["structuredContent"]),
        );
        Ok(pieces)
    }

    pub(super) fn envelope(self, value: &Value) -> Result<Said, Error> {
        self.unmended()?;
        let refusal = |error| match error {
            arp::Error::Malformed(error) => Error::Malformed(error),
            error => Error::Envelope {
                line: self.line.place.line,
                record_ref: value["ref"].as_str().map(Into::into),
                error,
            },
        };
        let envelope = Envelope::try_from(value.clone()).map_err(refusal)?;
        envelope.check().map_err(refusal)?;
        let row = self
            .options
            .bind_source_version
            .then(|| envelope.row())
            .transpose()
            .map_err(refusal)?;
        let origin = Origin::of(Role::Tool)
            .typed(EntryType::Retrieval)
            .from(&value["id"])
            .from(&value["ref"]);
        let mut pieces = Vec::from(Note::Verified("ARP envelope"));
        pieces.extend(origin.value(value));
        Ok(Said { pieces, is_sampling: false, envelope: row })
    }
}
