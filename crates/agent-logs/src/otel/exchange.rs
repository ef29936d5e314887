//! What each dialect's reader makes of a call, and how that becomes turns.

use std::ops::Range;

use astp_context::Timestamp;
use encoding::{
    json::{self, Value},
    object,
};

use super::record::attributes;
use crate::{Body, Content, Place, calls::request, entry::Origin, message, sink::Sink};

pub(super) const CUT_SHORT: &str = "a length limit cut it short; unset OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT and \
    OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT in the agent, or raise them";
pub(super) const DROPPED: &str = "the agent's SDK dropped some of the call's attributes; \
    raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT there";
pub(super) const HELD_BY_PROVIDER: &str =
    "the provider holds the earlier turns; have the agent send its whole history";

/// What a model was given and what it wrote, as messages in any shape that this crate reads.
#[derive(Debug, Default)]
pub(super) struct Exchange {
    pub system: Value,
    /// Tool definitions and the like, as a request to Chat Completions or Responses has them.
    pub settings: Value,
    pub input: Vec<Value>,
    pub output: Vec<Value>,
    /// Why some of what it was given is missing.
    pub gaps: Vec<&'static str>,
    /// Why what it wrote is missing.
    pub lost_reply: Option<&'static str>,
    /// The length limit, in characters, once an attribute has shown it by being cut.
    limit: Option<usize>,
}

impl Exchange {
    /// Its sender cannot mend a call after the fact, so a message that cannot be read is kept as JSON.
    pub(super) fn record(self, time: Range<Option<Timestamp>>, sink: &mut Sink) {
        (sink.time, sink.place) = (time.start, Place::History);
        let system = Origin::ATTACHMENT.titled(request::SYSTEM_PROMPT);
        match &self.system {
            Value::Array(parts) => {
                for part in parts {
                    message::part(part, system, sink).unwrap_or_else(|_| unreadable(part, sink));
                }
            }
            text => sink.optional(system, text),
        }
        request::held_elsewhere(&self.settings, sink)
            .unwrap_or_else(|_| unreadable(&self.settings["prompt"], sink));
        request::settings(&self.settings, sink);
        for turn in self.input.into_iter().map(with_usual_role) {
            message::turn(&turn, sink).unwrap_or_else(|_| unreadable(&turn, sink));
        }
        // Nothing shows that what is missing repeats an earlier call's input.
        sink.place = Place::New;
        for why in self.gaps {
            if sink.otel.named.insert(why) {
                sink.warn(format_args!(
                    "the input of calls to a model is declared incomplete: {why}"
                ));
            }
            let provision = sink.provision(Origin::EXTERNAL, None);
            sink.push(Body::Given { provision, content: Content::Incomplete });
        }

        sink.time = time.end;
        let mut lost_reply = self.lost_reply;
        for mut turn in self.output {
            // Whatever it is called, the model wrote it.
            if let Value::Object(members) = &mut turn
                && (members.get("role").is_some() || members.get("type").is_none())
            {
                members.insert("role", "assistant");
            }
            if message::turn(&turn, sink).is_err() {
                lost_reply = Some("it has a shape that ctxseal does not read");
            }
        }
        lost_reply.inspect(|why| sink.warn(format_args!("a model's reply is not recorded: {why}")));
    }

    pub(super) fn gap(&mut self, why: &'static str) {
        if !self.gaps.contains(&why) {
            self.gaps.push(why);
        }
    }

    /// The value of an attribute that is structured or holds JSON, or `None` if it was cut short.
    pub(super) fn decode(&mut self, attribute: &Value) -> Option<Value> {
        match attribute {
            Value::String(text) if text.trim_start().starts_with(['[', '{']) => {
                let parsed = json::parse_lenient(text).ok();
                if parsed.is_none() && is_prose(text) {
                    return Some(attribute.clone());
                }
                self.limit = parsed.is_none().then(|| text.chars().count()).or(self.limit);
                parsed
            }
            Value::Undecodable => None,
            other => Some(other.clone()),
        }
    }

    /// The same for something that the model was given, which becomes a gap if it was cut short.
    pub(super) fn given(&mut self, attribute: &Value) -> Value {
        self.decode(attribute).unwrap_or_else(|| {
            self.gap(CUT_SHORT);
            Value::Null
        })
    }

    /// The same for something that the model wrote.
    pub(super) fn written(&mut self, attribute: &Value) -> Value {
        self.decode(attribute).unwrap_or_else(|| {
            self.lost_reply = Some(CUT_SHORT);
            Value::Null
        })
    }

    /// Tool definitions: an array, in which each may be JSON of its own.
    pub(super) fn tools(&mut self, attribute: &Value) {
        let tools = match self.given(attribute) {
            Value::Array(tools) => {
                tools.iter().map(|tool| self.given(tool)).filter(|tool| !tool.is_null()).collect()
            }
            other => other,
        };
        self.settings = present([("tools", tools)]);
    }

    /// Plain text is cut with no mark, but then it is as long as JSON that was cut by the same limit.
    pub(super) fn is_cut(&self, text: &Value) -> bool {
        let has_length = |limit| text.as_str().is_some_and(|text| text.chars().count() == limit);
        *text == Value::Undecodable || self.limit.is_some_and(has_length)
    }
}

/// Whether text that opens with brackets goes on as words do, and not with a quoted key: `[1] See…`.
fn is_prose(text: &str) -> bool {
    let rest = text.trim_start_matches(|own: char| own.is_whitespace() || "[{".contains(own));
    !rest.is_empty() && !rest.starts_with(['"', '\''])
}

fn unreadable(given: &Value, sink: &mut Sink) {
    sink.unknown("shape of message", "");
    sink.value(Origin::EXTERNAL, given);
}

/// Instrumentations pass on what Gemini and LangChain call the two sides.
fn with_usual_role(mut message: Value) -> Value {
    if let Value::Object(members) = &mut message {
        match members.get("role").and_then(Value::as_str) {
            Some("model" | "ai") => members.insert("role", "assistant"),
            Some("human") => members.insert("role", "user"),
            _ => {}
        }
    }
    message
}

/// The messages in `value`, where bare text is one message of `role`.
pub(super) fn messages(value: Value, role: &str) -> Vec<Value> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(messages) => messages,
        Value::Object(_) => vec![value],
        text => vec![object! { "role" => role, "content" => text }],
    }
}

/// An object of the members that are not null.
pub(super) fn present<const N: usize>(members: [(&str, Value); N]) -> Value {
    attributes(
        members
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key.into(), value)),
    )
}
