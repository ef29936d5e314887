//! OpenInference, which gives a call twice: as the provider's JSON, and flattened into attributes.
//!
//! The flattened input leaves out files and sound, and loses messages to the limit on attributes. So it is
//! read only when `input.value` is missing, cut, or of a shape that we do not know.

use encoding::{json::Value, object};

use super::{
    bodies::{Bodies, CUT_SHORT, DROPPED, choices, messages, unflatten},
    record::Record,
};
use crate::{
    calls::{SETTINGS, request, response},
    message::{
        self,
        losses::{HIDDEN_BY_OPENINFERENCE, placeholder},
    },
    value::*,
    warning::{Cause, Loss},
};

const NO_MESSAGES: Loss = Loss(
    Cause::Unreadable,
    "its span holds no messages in a shape that ctxseal reads; have the agent set llm.input_messages and \
     llm.output_messages",
);
const SKIPPED: Loss = Loss(
    Cause::Dropped,
    "llm.input_messages skips a message or a part, as it does for files, and input.value lacks the request",
);

/// What else of a request may be among `llm.invocation_parameters`, beside its settings.
#[rustfmt::skip]
const BESIDE_THE_TURNS: &[&str] = &[
    "model", "functions", "prompt", "mcp_servers", "container", "previous_response_id", "conversation", "thread",
];

pub(super) fn read(record: &Record) -> Bodies {
    let attributes = &record.attributes;
    let mut bodies = Bodies::default();
    let input = bodies.decode(&attributes["input.value"]).unwrap_or_default();
    let output = bodies.decode(&attributes["output.value"]).unwrap_or_default();
    let parameters = bodies.decode(&attributes["llm.invocation_parameters"]).unwrap_or_default();

    match whole_request(input, attributes) {
        Some(request) => bodies.request = request,
        None => flat_input(record, &mut bodies),
    }
    for (key, member) in members(&parameters) {
        // A `prompt` that is text is the input itself, and not a stored one.
        let is_the_input = key == "prompt" && member.as_str().is_some();
        if (SETTINGS.contains(&key) || BESIDE_THE_TURNS.contains(&key)) && !is_the_input {
            bodies.set(key, member.clone());
        }
    }
    if first(&bodies.request, &["tools", "toolConfig/tools"]).is_null() {
        let listed = unflatten(attributes, "llm.tools.");
        let listed = items(&listed).iter().map(|tool| at(tool, "tool/json_schema").clone());
        let stated = Some(parameters["tools"].clone()).filter(is_present);
        bodies.set_tools(&stated.unwrap_or_else(|| listed.collect()));
    }

    match whole_response(output) {
        Some(response) => bodies.response = response,
        None => flat_output(attributes, &mut bodies),
    }
    bodies
}

/// A request to a provider or to a LangChain model. The Agents SDK has only the turns there.
fn whole_request(mut input: Value, attributes: &Value) -> Option<Value> {
    let are_turns =
        |turns: &Value| !items(turns).is_empty() && items(turns).iter().all(is_known_turn);
    if let [Value::Array(serialized)] = items(&input["messages"]) {
        let messages: Option<Value> = serialized.iter().map(langchain_message).collect();
        return Some(object! { "messages" => messages? });
    }
    if are_turns(&input) {
        let has_system = items(&input).iter().any(|turn| role(turn) == "system");
        let opening = |key| &attributes[&*format!("llm.input_messages.0.message.{key}")];
        let is_apart = !has_system && text(opening("role")) == "system";
        let system = if is_apart { opening("content").clone() } else { Value::Null };
        return Some(object! { "input" => input, "system" => system });
    }
    // Google's SDK takes all but the turns in one argument.
    for (key, member) in members(&take(&mut input, "config")) {
        set(&mut input, key, member.clone());
    }
    let is_known = input["messages"].is_null() || are_turns(&input["messages"]);
    (request::is_request(&input) && is_known).then_some(input)
}

fn is_known_turn(turn: &Value) -> bool {
    let roles = ["", "system", "developer", "user", "assistant", "model", "tool", "function"];
    (message::is_turn(turn) || kind(turn) == "item_reference") && roles.contains(&role(turn))
}

fn whole_response(output: Value) -> Option<Value> {
    if let [Value::Array(generations)] = items(&output["generations"]) {
        let messages: Option<Vec<Value>> =
            generations.iter().map(|choice| langchain_message(&choice["message"])).collect();
        let mut response = choices(messages?);
        let id = first(generations.first()?, &["message/kwargs/response_metadata/id"]);
        set(&mut response, "id", id.clone());
        return Some(response);
    }
    let is_anthropics = kind(&output) == "message" && output["content"].as_array().is_some();
    (response::is_response(&output) || is_anthropics).then_some(output)
}

/// A message as LangChain serializes it, in the shape of Chat Completions.
fn langchain_message(serialized: &Value) -> Option<Value> {
    let fields = &serialized["kwargs"];
    let role = match items(&serialized["id"]).last()?.as_str()?.trim_end_matches("Chunk") {
        "SystemMessage" => "system",
        "HumanMessage" => "user",
        "AIMessage" => "assistant",
        "ToolMessage" | "FunctionMessage" => "tool",
        _ => fields["role"].as_str()?,
    };
    let calls = items(&fields["tool_calls"]).iter().chain(items(&fields["invalid_tool_calls"]));
    Some(without_nulls([
        ("role", role.into()),
        ("content", fields["content"].clone()),
        ("reasoning_content", at(fields, "additional_kwargs/reasoning_content").clone()),
        ("refusal", at(fields, "additional_kwargs/refusal").clone()),
        ("tool_calls", calls.cloned().collect()),
        ("tool_call_id", fields["tool_call_id"].clone()),
        ("finish_reason", at(fields, "response_metadata/finish_reason").clone()),
    ]))
}

fn flat_input(record: &Record, bodies: &mut Bodies) {
    let attributes = &record.attributes;
    let (mut turns, loss) = flat_messages(attributes, "llm.input_messages.", bodies);
    // A model that completes text has prompts, in an array or flattened.
    let prompts = unflatten(attributes, "llm.prompts.");
    let prompts = items(&prompts).iter().map(|prompt| at(prompt, "prompt/text"));
    let prompts = prompts.chain(items(&attributes["llm.prompts"]));
    turns.extend(prompts.map(|prompt| object! { "role" => "user", "content" => prompt.clone() }));

    if record.has_dropped_attributes {
        bodies.lose(DROPPED);
    } else if let Some(loss) = loss {
        bodies.lose(loss);
    } else if turns.is_empty() {
        let loss = why_none(&attributes["input.value"], bodies);
        bodies.lose(loss);
        // What did arrive is kept.
        if loss == NO_MESSAGES {
            turns = messages(attributes["input.value"].clone(), "user");
        }
    }
    bodies.set("messages", Value::Array(turns));
}

fn flat_output(attributes: &Value, bodies: &mut Bodies) {
    let (turns, loss) = flat_messages(attributes, "llm.output_messages.", bodies);
    bodies.lost_reply =
        if turns.is_empty() { Some(why_none(&attributes["output.value"], bodies)) } else { loss };
    bodies.response = object! { "output" => Value::Array(turns) };
}

/// Why there are no messages, beside this `input.value` or `output.value`.
fn why_none(whole: &Value, bodies: &Bodies) -> Loss<'static> {
    match whole.as_str() {
        _ if bodies.is_cut(whole) => CUT_SHORT,
        None => HIDDEN_BY_OPENINFERENCE,
        Some(text) => placeholder(text).unwrap_or(NO_MESSAGES),
    }
}

/// The flattened messages, and why any is not whole.
fn flat_messages(
    attributes: &Value,
    prefix: &str,
    bodies: &Bodies,
) -> (Vec<Value>, Option<Loss<'static>>) {
    let is_cut =
        members(attributes).any(|(key, value)| key.starts_with(prefix) && bodies.is_cut(value));
    let mut loss = is_cut.then_some(CUT_SHORT);
    let mut turns = Vec::new();
    for flat in items(&unflatten(attributes, prefix)) {
        let message = &flat["message"];
        if message["role"].is_null() || items(&message["contents"]).contains(&Value::Null) {
            loss = loss.or(Some(SKIPPED));
        }
        if !message["role"].is_null() {
            turns.push(flat_message(message));
        }
    }
    (turns, loss)
}

fn flat_message(message: &Value) -> Value {
    let contents = items(&message["contents"]).iter().filter(|part| !part.is_null());
    let mut parts = Vec::from_iter(contents.map(|part| flat_part(&part["message_content"])));
    // Text may be there twice, as `content` and again among `contents`.
    let words = &message["content"];
    if !words.is_null() && !parts.is_empty() && parts.iter().all(|part| kind(part) != "text") {
        parts.insert(0, object! { "type" => "text", "text" => words.clone() });
    }
    // Anthropic's instrumentation has each call among `contents` too.
    parts.retain(|part| kind(part) != "tool_use");
    let calls = items(&message["tool_calls"]).iter().map(|call| call["tool_call"].clone());
    without_nulls([
        ("role", message["role"].clone()),
        ("content", if parts.is_empty() { words.clone() } else { Value::Array(parts) }),
        ("tool_calls", calls.collect()),
        ("tool_call_id", message["tool_call_id"].clone()),
    ])
}

fn flat_part(part: &Value) -> Value {
    match at(part, "image/image/url") {
        Value::Null => {
            let kind = part["type"].as_str().unwrap_or("text");
            without_nulls([("type", kind.into()), ("text", part["text"].clone())])
        }
        url => object! { "type" => "image_url", "image_url" => object! { "url" => url.clone() } },
    }
}
