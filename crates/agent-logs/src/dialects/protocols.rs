//! Attested Context results and ARP envelopes: checked, then recorded as retrievals.

use arp::{Envelope, Row, Snapshot};
use astp_context::EntryType;
use attested_context::{Verifier, intact_bundle_hash, is_attested};
use encoding::json::Value;

use crate::{
    Action, Body, Error, Turn,
    entry::Origin,
    event::tally,
    sink::Sink,
    value::{each, has_any},
};

/// Records `result` if it is soundly attested, and says whether it did.
pub(crate) fn attested_result(
    result: &Value,
    origin: Origin,
    sink: &mut Sink,
) -> Result<bool, Error> {
    let (options, line) = (&sink.options, sink.line);
    let (extension_id, has_keys, bind) =
        (&*options.extension_id, !options.keys.is_empty(), options.bind_source_version);
    // A bundle whose attestation was cut off must not slip past a key as an ordinary result.
    let is_bundle =
        ["context", "provenance"].iter().all(|key| result["structuredContent"].get(key).is_some());
    if !(is_attested(result, extension_id) || (has_keys && is_bundle)) {
        if has_keys {
            sink.warn("a tool result is not attested, so no key was tried on it");
        }
        return Ok(false);
    }
    let checked = if has_keys {
        let verifier = Verifier::any_of(options.keys.clone()).extension_id(extension_id);
        verifier.verify(result).map(|verified| verified.bundle_hash())
    } else {
        intact_bundle_hash(result, extension_id)
    };
    let bundle_hash = match checked {
        Ok(bundle_hash) => bundle_hash,
        Err(error) if has_keys || bind => return Err(Error::Attestation { line, error }),
        Err(error) => {
            sink.warn(format_args!(
                "an attested result is recorded as plain tool output: {}",
                error.code()
            ));
            return Ok(false);
        }
    };
    if has_keys {
        tally(&mut sink.summary.verified, "attested result", 1);
    } else {
        sink.warn("an attested result's signature is not checked, since no key was given");
    }
    let retrieval =
        Origin { entry_type: EntryType::Retrieval, version: bind.then_some(bundle_hash), ..origin };
    sink.value(retrieval, &result["structuredContent"]);
    Ok(true)
}

/// Refuses an attested result that another reader could take for something else, if it is to be trusted.
pub(crate) fn check_one_reading(message: &Value, sink: &Sink) -> Result<(), Error> {
    let options = &sink.options;
    if options.keys.is_empty() && !options.bind_source_version {
        return Ok(());
    }
    attested_context::check_one_reading(message, &options.extension_id)
        .map_err(|error| Error::Attestation { line: sink.line, error })
}

/// A tool's own data may have a member `arp`, such as a network's table. That alone makes no envelope.
pub(crate) fn is_envelope(value: &Value) -> bool {
    arp::is_envelope(value)
        && value.get("content").is_some()
        && has_any(value, &["ref", "ark", "provenance"])
}

/// Reads one envelope, or an array of them.
pub(crate) fn envelopes(value: &Value, sink: &mut Sink) -> Result<(), Error> {
    sink.enter(None);
    match value.as_array() {
        Some(_) => each(value, |own| envelope(own, sink)),
        None => envelope(value, sink),
    }
}

pub(crate) fn envelope(value: &Value, sink: &mut Sink) -> Result<(), Error> {
    let (line, record_ref) = (sink.line, value["ref"].as_str());
    let refused = |error| match error {
        arp::Error::Malformed(error) => Error::Malformed(error),
        error => Error::Envelope { line, record_ref: record_ref.map(Into::into), error },
    };
    let envelope = Envelope::try_from(value.clone()).map_err(refused)?;
    envelope.check().map_err(refused)?;
    tally(&mut sink.summary.verified, "ARP envelope", 1);
    sink.value(Origin::RETRIEVAL.from(&value["id"]).from(&value["ref"]), value);
    if sink.options.bind_source_version {
        sink.file.awaiting_root.push((sink.steps.len() - 1, envelope.row().map_err(refused)?));
    }
    Ok(())
}

/// Binds each envelope of the log to the root of the snapshot that they make together.
pub(crate) fn bind_snapshot_root(sink: &mut Sink) -> Result<(), Error> {
    let mut awaiting = std::mem::take(&mut sink.file.awaiting_root);
    let positions = Vec::from_iter(awaiting.iter().map(|(position, _)| *position));
    // A record that was retrieved twice is in the snapshot once.
    awaiting.sort_by(|left, right| left.1.record_ref().cmp(right.1.record_ref()));
    awaiting.dedup_by(|later, earlier| later.1 == earlier.1);
    let (distinct, rows): (Vec<_>, Vec<Row>) = awaiting.into_iter().unzip();
    let snapshot = Snapshot::new(rows).map_err(|error| {
        let line = match error {
            arp::Error::DuplicateRef { positions: [_, second], .. } => {
                sink.steps[distinct[second]].line
            }
            _ => sink.line,
        };
        Error::Envelope { line, record_ref: None, error }
    })?;
    let root = snapshot.root();
    for position in positions {
        if let Action::Turn(Turn { body: Body::Given { provision, .. }, .. }) =
            &mut sink.steps[position].action
        {
            provision.source_version_hash = Some(root);
        }
    }
    Ok(())
}
