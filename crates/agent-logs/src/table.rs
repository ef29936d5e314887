//! The form of the lists by which each dialect sorts its items and parts.

use encoding::json::Value;

use crate::{Error, entry::Origin, sink::Sink};

pub(crate) type Outcome = Result<(), Error>;

/// Records what an agent was given in one item or part.
pub(crate) type Read = fn(&Value, Origin, &mut Sink) -> Outcome;

/// A `type`, what it is, and its members other than the [`LABELS`] and [`ASIDES`].
pub(crate) struct Row(pub &'static str, pub Sort, pub &'static [&'static str]);

#[derive(Clone, Copy)]
pub(crate) enum Sort {
    /// It was given to the model, wherever it stands.
    Given(Read),
    /// The model wrote it.
    Written,
    /// The model wrote it if it is in an assistant's message. Otherwise it was given.
    ByRole(Read),
    /// The model wrote it, but for the members at these paths, which it was given.
    Holds(&'static [&'static str], Read),
    /// It was neither given nor written.
    Bookkeeping,
}

/// Members that label any message, item or part. They say nothing to a model, and stay in a segment.
#[rustfmt::skip]
pub(crate) const LABELS: &[&str] = &[
    "role", "name", "type", "id", "tool_call_id", "status", "phase", "model", "stop_reason",
    "stop_sequence", "usage", "logprobs", "cache_control", "prompt_cache_breakpoint", "caller",
    "created_by", "agent",
];

/// Members that SDKs, providers and loggers add to any of them. They stay out of a segment.
#[rustfmt::skip]
pub(crate) const ASIDES: &[&str] = &[
    "timestamp", "created", "created_at", "createdAt", "time", "ts",
    "metadata", "_meta", "finish_reason", "container", "context_management",
    "diagnostics", "input_transformations", "stop_details", "clear_at", "output_config",
    "providerOptions", "providerMetadata", "experimental_providerMetadata", "callProviderMetadata",
    "provider_specific_fields", "internal_chat_message_metadata_passthrough", "parsed", "parsed_output",
    "parsed_arguments",
];

/// The row for `value`. Where dialects share a type, a row's first member tells them apart.
pub(crate) fn row(tables: &[&'static [Row]], kind: &str, value: &Value) -> Option<&'static Row> {
    let mut rows = tables.iter().copied().flatten().filter(|row| row.0 == kind);
    let fitting = rows.clone().find(|row| row.2.first().is_none_or(|key| value.get(key).is_some()));
    fitting.or_else(|| rows.next())
}

/// Records all of an item or part as JCS.
pub(crate) fn whole(value: &Value, origin: Origin, sink: &mut Sink) -> Outcome {
    let mut value = value.clone();
    // This mark moves from one request to the next, and would make a repeat look new.
    crate::value::take(&mut value, "cache_control");
    sink.value(origin, &value);
    Ok(())
}

/// Records a text part as its text.
pub(crate) fn text(part: &Value, origin: Origin, sink: &mut Sink) -> Outcome {
    match part.get("text").or(part.get("content")) {
        Some(text) => sink.value(origin, text),
        None => sink.gap(origin, "its part has no text"),
    }
    Ok(())
}
