//! Putting a streamed response back together, as the response that it would have been.

mod assembly;

mod anthropic;
pub(crate) mod chat;
mod gemini;
mod responses;
pub(super) mod sse;

pub(crate) use assembly::Stream;
use encoding::json::Value;

use super::response;
use crate::{error::Error, value::kind, warning::Note};

pub(crate) fn is_event(value: &Value) -> bool {
    chat::is_chunk(value)
        || anthropic::is_event(value)
        || responses::is_event(value)
        || response::is_of_gemini(value)
}

/// Whether `event` opens a stream whose other events do not say which stream they are of.
pub(crate) fn is_start(event: &Value) -> bool {
    matches!(kind(event), "message_start" | "response.created")
}

/// Whether `event` is of no use outside a stream: a sign of life, or a count of tokens after the end.
pub(crate) fn is_filler(event: &Value) -> bool {
    let is_usage = event.get("usageMetadata").is_some() && event.get("candidates").is_none();
    kind(event) == "ping" || responses::is_progress(event) || is_usage
}

/// Adds the next event. It is an error if the event cannot be of this stream.
pub(crate) fn add(stream: &mut Stream, event: Value) -> Result<(), Error> {
    if response::is_failure(&event) {
        stream.has_failed = true;
        // A gateway may put the error in the chunk that has the last words.
        if chat::has_content(&event) {
            chat::add(stream, event);
            stream.is_whole = false;
        }
    } else if chat::is_chunk(&event) {
        chat::add(stream, event);
    } else if anthropic::is_event(&event) {
        anthropic::add(stream, event)?;
    } else if responses::is_event(&event) {
        responses::add(stream, event)?;
    } else if response::is_of_gemini(&event) {
        gemini::add(stream, &event);
    } else {
        stream.note(Note::unknown_aside("event type", kind(&event)));
    }
    Ok(())
}
