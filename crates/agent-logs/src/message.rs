//! What the conversation formats share: roles, parts, and an agent's message as a segment.

use astp_context::{EntryType, Timestamp};
use encoding::json::Value;

use crate::{
    Body, Error,
    sink::{Origin, Sink},
};

/// Reads one item of a conversation.
pub(crate) type ReadItem = fn(&Value, &mut Sink) -> Result<(), Error>;
/// Records one part of a message's content.
pub(crate) type ReadPart = fn(&Value, Origin, &mut Sink) -> Result<(), Error>;

/// Reads each item of the array `items`.
pub(crate) fn each(
    items: &Value,
    mut read: impl FnMut(&Value) -> Result<(), Error>,
) -> Result<(), Error> {
    let items = items.as_array().ok_or_else(|| Error::shape("expected an array"))?;
    items
        .iter()
        .enumerate()
        .try_for_each(|(index, item)| read(item).map_err(|error| error.within(index)))
}

/// Reads a bare array, an object with `messages`, or one loose message of a running conversation.
/// An object's `system` prompt comes first.
pub(crate) fn conversation(
    value: &Value,
    sink: &mut Sink,
    item: ReadItem,
    part: ReadPart,
) -> Result<(), Error> {
    if let Some(messages) = value.get("messages") {
        sink.whole_conversation();
        sink.awaits_response = true;
        pass_over_unread(value, &["messages", "system"], sink);
        if !value["system"].is_null() {
            content(value, "system", Origin::of(EntryType::Attachment), sink, part)?;
        }
        each(messages, |message| item(message, sink)).map_err(|error| error.within("messages"))
    } else if value.as_array().is_some() {
        sink.whole_conversation();
        each(value, |message| item(message, sink))
    } else {
        // An agent's message right after a request is the answer to it.
        if !(std::mem::take(&mut sink.awaits_response)
            && value["role"].as_str() == Some("assistant"))
        {
            sink.running_conversation();
        }
        item(value, sink)
    }
}

/// Reads the item at `key` of a line that may also give its time, its session and its agent.
pub(crate) fn wrapped(
    line: &Value,
    key: &str,
    sink: &mut Sink,
    item: ReadItem,
) -> Result<(), Error> {
    if let Some(session) = line.get("sessionId")
        && std::mem::replace(&mut sink.thread, session.clone()) != *session
    {
        sink.end_conversation();
    }
    sink.running_conversation();
    sink.time = time(line)?;
    let is_delegated = line["isSidechain"] == true.into();
    sink.delegate = is_delegated.then(|| {
        format!("{}/{}", sink.options.agent, line["agentId"].as_str().unwrap_or("sidechain")).into()
    });
    item(&line[key], sink).map_err(|error| error.within(key))
}

/// Counts the members of a request or response that a model may have seen, but that are not `read`.
pub(crate) fn pass_over_unread(request: &Value, read: &[&str], sink: &mut Sink) {
    // A number or a flag is a setting, such as a temperature.
    let is_setting = |key: &str| matches!(request[key], Value::Number(_) | Value::Bool(_));
    extras(request, "")
        .filter(|key| !read.contains(key) && !is_setting(key))
        .for_each(|key| sink.pass_over(key));
}

/// The `type` of a part or an item, or nothing.
pub(crate) fn kind(value: &Value) -> &str {
    value["type"].as_str().unwrap_or_default()
}

/// The `timestamp` beside a wrapped message.
pub(crate) fn time(line: &Value) -> Result<Option<Timestamp>, Error> {
    let stated = Some(&line["timestamp"]).filter(|time| !time.is_null());
    let parsed = stated.map(|time| time.as_str().unwrap_or_default().parse()).transpose();
    parsed.map_err(|error| Error::shape(error).within("timestamp"))
}

/// `holder` with another value at `key`, or with none.
pub(crate) fn with_member(holder: &Value, key: &str, value: Option<Value>) -> Value {
    let mut members = holder.as_object().cloned().unwrap_or_default();
    members.remove(key);
    value.into_iter().for_each(|value| members.insert(key, value));
    members.into()
}

/// Reads a message by its role.
pub(crate) fn by_role(message: &Value, sink: &mut Sink, part: ReadPart) -> Result<(), Error> {
    let entry_type = match message["role"].as_str() {
        Some("assistant") => {
            segment(message, sink);
            return Ok(());
        }
        Some("system" | "developer") => EntryType::Attachment,
        Some("user") => EntryType::External,
        Some("tool" | "function") => EntryType::ToolOutput,
        _ => {
            return Err(Error::shape(
                "expected one of system, developer, user, assistant, tool, function",
            )
            .within("role"));
        }
    };
    let origin = Origin::of(entry_type).from(&message["name"]).from(&message["tool_call_id"]);
    pass_over_extras(message, "content", sink);
    if message.get("content").is_none() {
        sink.gap(sink.provision(origin, None), "its message has no `content`");
        return Ok(());
    }
    content(message, "content", origin, sink, part)
}

/// Records the member `key` of `holder`: one entry for each part of an array, else one for it all.
pub(crate) fn content(
    holder: &Value,
    key: &str,
    origin: Origin,
    sink: &mut Sink,
    part: ReadPart,
) -> Result<(), Error> {
    match &holder[key] {
        Value::Array(parts) if parts.is_empty() => sink.value(origin, &Value::Null),
        parts @ Value::Array(items) if items.iter().any(|item| item.get("type").is_some()) => {
            return each(parts, |item| part(item, origin, sink)).map_err(|error| error.within(key));
        }
        whole => sink.value(origin, whole),
    }
    Ok(())
}

pub(crate) fn is_present(value: &Value) -> bool {
    !value.is_null() && value.as_array() != Some(&[])
}

/// Members that label a message or a part, and say nothing to or from a model.
const LABELS: &[&str] = &[
    "role",
    "name",
    "type",
    "id",
    "tool_call_id",
    "status",
    "phase",
    "model",
    "stop_reason",
    "stop_sequence",
    "usage",
    "logprobs",
    "cache_control",
    "prompt_cache_breakpoint",
];

/// The members of `holder` that say something beyond its member `main`.
fn extras<'a>(holder: &'a Value, main: &str) -> impl Iterator<Item = &'a str> {
    let members = holder.as_object().into_iter().flat_map(|object| object.iter());
    members
        .filter(move |(key, value)| *key != main && !LABELS.contains(key) && is_present(value))
        .map(|(key, _)| key)
}

fn pass_over_extras(holder: &Value, main: &str, sink: &mut Sink) {
    extras(holder, main).for_each(|member| sink.pass_over(member));
}

/// Records a text part as its text, or whole if it has none.
pub(crate) fn text_part(part: &Value, origin: Origin, sink: &mut Sink) {
    if part.get("text").is_some() {
        pass_over_extras(part, "text", sink);
    }
    sink.value(origin, part.get("text").unwrap_or(part));
}

/// The text of an agent's message, if that is all it is.
fn only_text(message: &Value) -> Option<String> {
    fn text(part: &Value) -> Option<&str> {
        part["text"].as_str().filter(|_| {
            matches!(part["type"].as_str(), Some("text" | "output_text" | "input_text"))
        })
    }
    match &message["content"] {
        _ if extras(message, "content").next().is_some() || message.get("role").is_none() => None,
        Value::String(text) => Some(text.clone()),
        Value::Array(parts) => parts
            .iter()
            .map(|part| text(part).filter(|_| extras(part, "text").next().is_none()))
            .collect(),
        _ => None,
    }
}

/// Records an agent's message as a segment: its text, or all of it as JCS when it is more than text.
pub(crate) fn segment(message: &Value, sink: &mut Sink) {
    let content = only_text(message).map_or_else(|| sink.jcs(message), Ok).unwrap_or_else(|why| {
        // The segment keeps its place, and the gap before it says that it is not the whole message.
        sink.gap(
            sink.provision(Origin::of(EntryType::External), None),
            &format!("in the agent's own message, {why}"),
        );
        message.to_string()
    });
    sink.push(Body::Written { author: sink.agent().clone(), content, ephemeral: false });
}
