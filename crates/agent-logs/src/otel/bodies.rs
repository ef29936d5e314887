//! What a dialect makes of a call: a request and a response as an API would have them, and what is lost.

use std::collections::BTreeMap;

use encoding::{
    json::{self, ErrorKind, Value},
    object,
};

use super::cut_json::salvage;
use crate::{
    message::is_part,
    value::*,
    warning::{Cause, Loss},
};

pub(super) const CUT_SHORT: Loss = Loss(
    Cause::LengthLimit,
    "a length limit cut it short; unset OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT and \
     OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT in the agent, or raise them",
);
pub(super) const DROPPED: Loss = Loss(
    Cause::Dropped,
    "the agent's SDK dropped some of the call's attributes; raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT there",
);
const NOT_READ: Loss = Loss(
    Cause::Unreadable,
    "its messages are no JSON, or have more parts than their length allows",
);

#[derive(Debug, Default)]
pub(super) struct Bodies {
    pub request: Value,
    pub response: Value,
    /// Why some of what the model was given is missing.
    pub losses: Vec<Loss<'static>>,
    /// Why some or all of what it wrote is missing.
    pub lost_reply: Option<Loss<'static>>,
    pub has_replacement: bool,
    /// The length limit, in characters, once an attribute has shown it by being cut.
    limit: Option<usize>,
}

impl Bodies {
    pub(super) fn lose(&mut self, loss: Loss<'static>) {
        if !self.losses.contains(&loss) {
            self.losses.push(loss);
        }
    }

    /// Sets a member of the request, unless it has one or `member` is absent.
    pub(super) fn set(&mut self, key: &str, member: Value) {
        if is_present(&member) && self.request[key].is_null() {
            set(&mut self.request, key, member);
        }
    }

    /// The value of an attribute that is structured or holds JSON, or else why it cannot be used whole.
    pub(super) fn decode(&mut self, attribute: &Value) -> Result<Value, Loss<'static>> {
        let text = text(attribute);
        if !text.trim_start().starts_with(['[', '{']) {
            return Ok(attribute.clone());
        }
        match json::parse_lenient(text) {
            Ok(parsed) => {
                self.has_replacement |= parsed.has_replacement;
                Ok(parsed.value)
            }
            Err(_) if is_prose(text) => Ok(attribute.clone()),
            // It has too many values, or is a Python literal.
            Err(error) if *error.kind() == ErrorKind::TooManyValues || text.starts_with("[{'") => {
                Err(NOT_READ)
            }
            Err(_) => {
                self.limit = Some(text.chars().count());
                Err(CUT_SHORT)
            }
        }
    }

    /// As much as can be used of something that the model was given.
    pub(super) fn given(&mut self, attribute: &Value) -> Value {
        self.decode(attribute).unwrap_or_else(|loss| {
            self.lose(loss);
            if loss == CUT_SHORT { salvage(text(attribute)) } else { attribute.clone() }
        })
    }

    /// As much as can be used of something that the model wrote.
    pub(super) fn written(&mut self, attribute: &Value) -> Value {
        self.decode(attribute).unwrap_or_else(|loss| {
            self.lost_reply = Some(loss);
            if loss == CUT_SHORT { salvage(text(attribute)) } else { Value::Null }
        })
    }

    /// Sets the tool definitions: an array, in which each may be JSON too.
    pub(super) fn set_tools(&mut self, attribute: &Value) {
        let tools = match self.given(attribute) {
            Value::Array(tools) => {
                let decode =
                    |tool: Value| if tool.as_str().is_some() { self.given(&tool) } else { tool };
                tools.into_iter().map(decode).filter(is_present).collect()
            }
            other => other,
        };
        self.set("tools", tools);
    }

    /// Plain text is cut with no mark, but then it is as long as JSON that was cut by the same limit.
    pub(super) fn is_cut(&self, value: &Value) -> bool {
        self.limit.is_some() && value.as_str().map(|text| text.chars().count()) == self.limit
    }

    /// Keeps a request as one text, and drops a response, whose parts would take far more room than it does.
    pub(super) fn limit_parts(&mut self) {
        let is_excessive = |value: &Value| {
            let parts = count_parts(value);
            parts > 1024 && parts > 1024 + value.to_string().len() / 20
        };
        if is_excessive(&self.request) {
            self.request = object! { "input" => self.request.to_string() };
            self.lose(NOT_READ);
        }
        if is_excessive(&self.response) {
            self.response = Value::Null;
            self.lost_reply = Some(NOT_READ);
        }
    }
}

/// How many messages, items and parts `value` may come to. A list of numbers is one.
fn count_parts(value: &Value) -> usize {
    #[rustfmt::skip]
    const LISTS: &[&str] = &[
        "messages", "input", "contents", "system", "instructions", "content", "parts", "tool_calls", "choices",
        "candidates", "message", "output", "outputs", "results", "mcp_servers", "source", "value",
    ];
    let listed = if is_numbers(items(value)) { &[] } else { items(value) };
    let listed = listed.iter().map(|item| 1 + count_parts(item));
    let inner = members(value).filter(|(key, _)| LISTS.contains(key));
    listed.chain(inner.map(|(_, member)| count_parts(member))).sum()
}

/// Whether text that opens with brackets goes on as words do, and not with a quoted key: `[1] See…`.
fn is_prose(text: &str) -> bool {
    let rest = text.trim_start_matches(|first: char| first.is_whitespace() || "[{".contains(first));
    !rest.is_empty() && !rest.starts_with(['"', '\''])
}

/// The messages in `value`, where bare text is one message of `role`.
pub(super) fn messages(value: Value, role: &str) -> Vec<Value> {
    match value {
        Value::Null | Value::Array(_) | Value::Object(_) => into_items(value),
        text => vec![object! { "role" => role, "content" => text }],
    }
}

/// A response in which each of these messages is a choice. More than any API allows are one reply's items.
pub(super) fn choices(messages: Vec<Value>) -> Value {
    if messages.len() > 128 {
        return object! { "output" => Value::Array(messages) };
    }
    let choice = |message: Value| {
        object! { "finish_reason" => message["finish_reason"].clone(), "message" => message }
    };
    object! { "choices" => Value::from_iter(messages.into_iter().map(choice)) }
}

/// The list of parts that `content` holds as JSON, since an attribute cannot be structured.
pub(super) fn embedded_parts(content: &Value) -> Option<Value> {
    let is_parts = |parts: &Value| !items(parts).is_empty() && items(parts).iter().all(is_part);
    embedded_json(content).filter(is_parts)
}

/// The attributes whose keys begin with `prefix`, nested by the rest of their keys. Numbered keys make an
/// array, which has a null where numbers are skipped.
pub(super) fn unflatten(attributes: &Value, prefix: &str) -> Value {
    let entries =
        members(attributes).filter_map(|(key, value)| Some((key.strip_prefix(prefix)?, value)));
    nest(entries.filter(|(key, _)| key.matches('.').count() < 16).collect())
}

fn nest(entries: Vec<(&str, &Value)>) -> Value {
    let mut groups = BTreeMap::<(Option<u64>, &str), Vec<_>>::new();
    for (key, value) in entries {
        if key.is_empty() {
            return value.clone();
        }
        let (first, rest) = key.split_once('.').unwrap_or((key, ""));
        groups.entry((first.parse().ok(), first)).or_default().push((rest, value));
    }
    if groups.is_empty() {
        return Value::Null;
    }
    if groups.keys().all(|(number, _)| number.is_none()) {
        return object_of(groups.into_iter().map(|((_, key), group)| (key, nest(group))));
    }
    let mut items = Vec::new();
    let mut next = None;
    for ((number, _), group) in groups {
        let Some(number) = number else { continue };
        // Some instrumentations count from 1.
        if number > next.unwrap_or(1) {
            items.push(Value::Null);
        }
        next = Some(number.saturating_add(1));
        items.push(nest(group));
    }
    Value::Array(items)
}
