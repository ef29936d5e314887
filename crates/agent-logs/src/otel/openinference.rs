//! OpenInference, which gives a call twice: as the provider's own JSON, and flattened into attributes.
//!
//! The flattened input leaves out files and sound, and loses messages to the limit on attributes. So it is
//! read only when `input.value` is missing, cut, or of a shape that we do not know.

use std::collections::BTreeMap;

use encoding::{json::Value, object};

use super::{
    exchange::{CUT_SHORT, DROPPED, Exchange, HELD_BY_PROVIDER, messages, present},
    record::Record,
};
use crate::{dialects::foreign, value};

const REDACTED: &str = "__REDACTED__";
const HIDDEN: &str = "OpenInference hid it; unset the OPENINFERENCE_HIDE_* variables in the agent, \
    and for an image raise OPENINFERENCE_BASE64_IMAGE_MAX_LENGTH";
const NO_MESSAGES: &str = "its span holds no messages in a shape that ctxseal reads; \
    have the agent set llm.input_messages and llm.output_messages";

/// What else of a request a model is given, or the provider fetches for it.
#[rustfmt::skip]
const BESIDE_THE_TURNS: [&str; 9] = [
    "functions", "response_format", "text", "output_config", "output_format", "prediction", "prompt",
    "mcp_servers", "container",
];

pub(super) fn read(record: &Record, exchange: &mut Exchange) {
    let attributes = &record.attributes;
    let [request, response] = ["input.value", "output.value"]
        .map(|key| exchange.decode(&attributes[key]).unwrap_or_default());
    let flat = Vec::from_iter(attributes.as_object().into_iter().flat_map(|own| own.iter()));

    if let Some(input) = request_messages(&request) {
        exchange.input = input;
        exchange.system = request.get("system").unwrap_or(&request["instructions"]).clone();
    } else {
        let (input, loss) = flat_messages(&flat, "llm.input_messages.", exchange);
        exchange.input = input;
        exchange.input.extend(prompts(attributes, &flat));
        let unexplained =
            exchange.input.is_empty().then(|| why_none(&attributes["input.value"], exchange));
        let loss = loss.or(record.has_dropped_attributes.then_some(DROPPED)).or(unexplained);
        loss.inspect(|why| exchange.gap(why));
    }
    // The Agents SDK has only the turns in `input.value`, and the rest of the request here.
    let settings = exchange.decode(&attributes["llm.invocation_parameters"]).unwrap_or_default();
    let setting = |key| request.get(key).or(settings.get(key)).filter(|own| !own.is_null());
    if ["previous_response_id", "conversation"].into_iter().any(|key| setting(key).is_some()) {
        exchange.gap(HELD_BY_PROVIDER);
    }

    let listed = || {
        numbered(&flat, "llm.tools.")
            .iter()
            .map(|tool| member(tool, "tool.json_schema").clone())
            .collect()
    };
    exchange.tools(&setting("tools").cloned().unwrap_or_else(listed));
    for key in BESIDE_THE_TURNS {
        // A `prompt` that is text is the input itself, and not a stored one.
        if let Some(setting) = setting(key).filter(|own| own.as_str().is_none()) {
            value::set(&mut exchange.settings, key, setting.clone());
        }
    }

    let (output, loss) = flat_messages(&flat, "llm.output_messages.", exchange);
    let whole = &attributes["output.value"];
    let loss = loss.or((output.is_empty() && !whole.is_null()).then(|| why_none(whole, exchange)));
    match response_messages(&response) {
        Some(whole) => exchange.output = whole,
        None if loss.is_none() => exchange.output = output,
        None => exchange.lost_reply = loss,
    }
}

/// Why there are no messages, beside this `input.value` or `output.value`.
fn why_none(whole: &Value, exchange: &Exchange) -> &'static str {
    match whole.as_str() {
        _ if exchange.is_cut(whole) => CUT_SHORT,
        None | Some(REDACTED) => HIDDEN,
        Some(_) => NO_MESSAGES,
    }
}

/// The messages of a request to Chat Completions, Anthropic, Responses or a LangChain model.
fn request_messages(request: &Value) -> Option<Vec<Value>> {
    let is_known =
        |message: &Value| message["role"].as_str().is_some() && !foreign::is_message(message);
    match request["messages"].as_array() {
        Some([Value::Array(serialized)]) => serialized.iter().map(langchain_message).collect(),
        Some(list) => (!list.is_empty() && list.iter().all(is_known)).then(|| list.to_vec()),
        None => request
            .get("model")
            .and(request.get("input"))
            .map(|input| messages(input.clone(), "user")),
    }
}

fn response_messages(response: &Value) -> Option<Vec<Value>> {
    if let Some(choices) = response["choices"].as_array() {
        let message = |choice: &Value| match choice.get("message") {
            Some(message) => Some(message.clone()),
            None => {
                Some(object! { "role" => "assistant", "content" => choice.get("text")?.clone() })
            }
        };
        choices.iter().map(message).collect()
    } else if let Some([Value::Array(generations)]) = response["generations"].as_array() {
        generations.iter().map(|generation| langchain_message(&generation["message"])).collect()
    } else if value::kind(response) == "message" && response["content"].as_array().is_some() {
        Some(vec![response.clone()])
    } else {
        response["output"].as_array().map(<[Value]>::to_vec)
    }
}

/// A message as LangChain serializes it, in the shape of Chat Completions.
fn langchain_message(serialized: &Value) -> Option<Value> {
    let (class, fields) = (serialized["id"].as_array()?.last()?.as_str()?, &serialized["kwargs"]);
    let role = match class.trim_end_matches("Chunk") {
        "SystemMessage" => "system",
        "HumanMessage" => "user",
        "AIMessage" => "assistant",
        "ToolMessage" => "tool",
        _ => fields["role"].as_str()?,
    };
    let calls = fields["tool_calls"].as_array().unwrap_or_default().iter();
    let calls =
        calls.map(|call| tool_call(&call["id"], &call["name"], &call["args"].to_string().into()));
    Some(chat_message(
        role.into(),
        fields["content"].clone(),
        calls.collect(),
        &fields["tool_call_id"],
    ))
}

fn tool_call(id: &Value, name: &Value, arguments: &Value) -> Value {
    let function = present([("name", name.clone()), ("arguments", arguments.clone())]);
    present([("id", id.clone()), ("type", "function".into()), ("function", function)])
}

fn chat_message(
    role: Value,
    content: Value,
    tool_calls: Vec<Value>,
    tool_call_id: &Value,
) -> Value {
    let tool_calls = if tool_calls.is_empty() { Value::Null } else { Value::Array(tool_calls) };
    present([
        ("role", role),
        ("content", content),
        ("tool_calls", tool_calls),
        ("tool_call_id", tool_call_id.clone()),
    ])
}

/// Attributes, by what is left of their keys.
type Flat<'a> = [(&'a str, &'a Value)];

/// The attributes `PREFIX N.REST`, grouped and ordered by `N`.
fn numbered<'a>(flat: &Flat<'a>, prefix: &str) -> Vec<Vec<(&'a str, &'a Value)>> {
    let mut groups = BTreeMap::<u64, Vec<_>>::new();
    for (key, value) in flat {
        if let Some((index, rest)) = key.strip_prefix(prefix).and_then(|rest| rest.split_once('.'))
            && let Ok(index) = index.parse()
        {
            groups.entry(index).or_default().push((rest, *value));
        }
    }
    groups.into_values().collect()
}

fn member<'a>(flat: &Flat<'a>, key: &str) -> &'a Value {
    flat.iter().find(|(own, _)| *own == key).map_or(&Value::Null, |(_, value)| value)
}

/// The flattened messages that are whole, and why any other is not.
fn flat_messages(
    flat: &Flat,
    prefix: &str,
    exchange: &Exchange,
) -> (Vec<Value>, Option<&'static str>) {
    let (mut whole, mut loss) = (Vec::new(), None);
    for message in numbered(flat, prefix) {
        if message.iter().any(|(_, value)| value.as_str() == Some(REDACTED)) {
            loss = Some(HIDDEN);
        } else if message.iter().any(|(_, value)| exchange.is_cut(value)) {
            loss = Some(CUT_SHORT);
        } else if member(&message, "message.role").is_null() {
            loss = Some(DROPPED);
        } else {
            whole.push(flat_message(&message));
        }
    }
    (whole, loss)
}

fn flat_message(flat: &Flat) -> Value {
    let call = |call: Vec<_>| {
        let [id, name, arguments] =
            ["tool_call.id", "tool_call.function.name", "tool_call.function.arguments"]
                .map(|key| member(&call, key));
        tool_call(id, name, arguments)
    };
    let calls = numbered(flat, "message.tool_calls.").into_iter().map(call).collect();
    // Text may be there twice, as `content` and again among `contents`.
    let text = member(flat, "message.content");
    let mut parts =
        Vec::from_iter(numbered(flat, "message.contents.").iter().map(|part| flat_part(part)));
    if !text.is_null() && parts.iter().all(|part| part["text"].is_null()) && !parts.is_empty() {
        parts.insert(0, object! { "type" => "text", "text" => text.clone() });
    }
    let content = if parts.is_empty() { text.clone() } else { Value::Array(parts) };
    chat_message(
        member(flat, "message.role").clone(),
        content,
        calls,
        member(flat, "message.tool_call_id"),
    )
}

fn flat_part(flat: &Flat) -> Value {
    match member(flat, "message_content.image.image.url") {
        Value::Null => {
            let [kind, text] = ["message_content.type", "message_content.text"]
                .map(|key| member(flat, key).clone());
            present([("type", if kind.is_null() { "text".into() } else { kind }), ("text", text)])
        }
        url => object! { "type" => "image_url", "image_url" => object! { "url" => url.clone() } },
    }
}

/// The prompts of a model that completes text, which are in an array or flattened.
fn prompts(attributes: &Value, flat: &Flat) -> Vec<Value> {
    let flattened =
        numbered(flat, "llm.prompts.").into_iter().map(|prompt| member(&prompt, "prompt.text"));
    let texts = attributes["llm.prompts"].as_array().unwrap_or_default().iter().chain(flattened);
    texts.map(|text| object! { "role" => "user", "content" => text.clone() }).collect()
}
