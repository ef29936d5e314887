//! Telling dialects apart by the shape of a value.

use encoding::json::Value;

use super::{calls, claude_code, codex, mcp, telemetry};
use crate::{
    calls::{request, response, stream},
    labels, message,
    options::Format,
    value::items,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Event,
    Export,
    Envelopes,
    Mcp,
    Codex,
    ClaudeCode,
    /// A request, a response, both, or an event of a stream.
    Call,
    Message,
    /// Lines that were gathered into one array.
    Lines,
    Unknown,
}

/// The shape of `value`, in a log that is said to be of `format`, after a value of the shape `previous`.
pub(super) fn of(value: &Value, format: Option<Format>, previous: Option<Shape>) -> Shape {
    let any = |test: fn(&Value) -> bool| test(value) || items(value).iter().any(test);
    match format {
        Some(Format::Events) => Shape::Event,
        Some(Format::Otel) => Shape::Export,
        Some(Format::Arp) => Shape::Envelopes,
        Some(Format::Mcp) if any(mcp::is_message) || any(mcp::could_be_message) => Shape::Mcp,
        Some(Format::Mcp) => Shape::Unknown,
        Some(Format::Conversation) => of_conversation(value),
        None if previous == Some(Shape::Event) => Shape::Event,
        None if telemetry::is_export(value) => Shape::Export,
        None if any(mcp::is_envelope) => Shape::Envelopes,
        None if any(mcp::is_message) => Shape::Mcp,
        None if previous == Some(Shape::Mcp)
            && value.get("role").is_none()
            && mcp::could_be_message(value) =>
        {
            Shape::Mcp
        }
        None => match of_conversation(value) {
            Shape::Unknown if value.get("kind").is_some() && value.get("type").is_none() => {
                Shape::Event
            }
            Shape::Unknown if previous == Some(Shape::Envelopes) => Shape::Envelopes,
            shape => shape,
        },
    }
}

fn of_conversation(value: &Value) -> Shape {
    if let Some(all) = value.as_array() {
        let is_a_line = |item: &Value| {
            item["message"].get("role").is_some()
                || item.get("role").is_none() && request::is_request(item)
        };
        let is_history = all.iter().any(message::is_turn) && !all.iter().any(is_a_line);
        return if is_history && !labels::has_several_sessions(value) {
            Shape::Call
        } else {
            Shape::Lines
        };
    }
    if stream::is_event(value) {
        Shape::Call
    } else if codex::is_line(value) {
        Shape::Codex
    } else if claude_code::is_line(value) {
        Shape::ClaudeCode
    } else if calls::is_wrapper(value) || request::is_request(value) || response::is_response(value)
    {
        Shape::Call
    } else if message::is_turn(value) {
        Shape::Message
    } else if response::is_failure(value) {
        Shape::Call
    } else {
        Shape::Unknown
    }
}
