//! OpenInference, which gives a call twice: as the provider's own JSON, and flattened into attributes.
//!
//! The flattened input leaves out files and sound, and loses messages to the limit on attributes. So it is
//! read only when `input.value` is missing, cut, or of a shape that we do not know.

use encoding::{json::Value, object};

use super::{
    account::{Account, CUT_SHORT, DROPPED, choices, messages, unflatten},
    record::Record,
};
use crate::{
    calls::{SETTINGS, request, response},
    message::{
        self,
        placeholder::{HIDDEN_BY_OPENINFERENCE, placeholder},
    },
    value::{self, at, first, is_listed, is_present, items, members, role, text, without_nulls},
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

pub(super) fn read(record: &Record) -> Account {
    let attributes = &record.attributes;
    let mut account = Account::default();
    let input = account.decode(&attributes["input.value"]).unwrap_or_default();
    let output = account.decode(&attributes["output.value"]).unwrap_or_default();
    let parameters = account.decode(&attributes["llm.invocation_parameters"]).unwrap_or_default();

    match whole_request(input, attributes) {
        Some(request) => account.request = request,
        None => flat_input(record, &mut account),
    }
    for (key, member) in members(&parameters) {
        // A `prompt` that is text is the input itself, and not a stored one.
        let is_the_input = key == "prompt" && member.as_str().is_some();
        if is_listed(key, &[SETTINGS, BESIDE_THE_TURNS])
            && !is_the_input
            && account.request[key].is_null()
        {
            account.set(key, member.clone());
        }
    }
    if first(&account.request, &["tools", "toolConfig/tools"]).is_null() {
        let listed = unflatten(attributes, "llm.tools.");
        let listed = items(&listed).iter().map(|tool| at(tool, "tool/json_schema").clone());
        let tools = if is_present(&parameters["tools"]) {
            parameters["tools"].clone()
        } else {
            listed.collect()
        };
        account.set_tools(&tools);
    }

    match whole_response(output) {
        Some(response) => account.response = response,
        None => flat_output(attributes, &mut account),
    }
    account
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
        return Some(without_nulls([
            ("input", input),
            ("system", if is_apart { opening("content").clone() } else { Value::Null }),
        ]));
    }
    // Google's SDK takes all but the turns in one argument.
    for (key, member) in members(&value::take(&mut input, "config")) {
        value::set(&mut input, key, member.clone());
    }
    let is_known = input["messages"].is_null() || are_turns(&input["messages"]);
    (request::is_request(&input) && is_known).then_some(input)
}

fn is_known_turn(turn: &Value) -> bool {
    let roles = ["", "system", "developer", "user", "assistant", "model", "tool", "function"];
    (message::is_turn(turn) || value::kind(turn) == "item_reference") && roles.contains(&role(turn))
}

fn whole_response(output: Value) -> Option<Value> {
    if let [Value::Array(generations)] = items(&output["generations"]) {
        let messages: Option<Value> =
            generations.iter().map(|choice| langchain_message(&choice["message"])).collect();
        let mut response = choices(&messages?);
        let id = first(generations.first()?, &["message/kwargs/response_metadata/id"]);
        value::set(&mut response, "id", id.clone());
        return Some(response);
    }
    let is_anthropics = value::kind(&output) == "message" && output["content"].as_array().is_some();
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

fn flat_input(record: &Record, account: &mut Account) {
    let attributes = &record.attributes;
    let (mut turns, loss) = flat_messages(attributes, "llm.input_messages.", account);
    // A model that completes text has prompts, in an array or flattened.
    let prompts = unflatten(attributes, "llm.prompts.");
    let prompts = items(&prompts)
        .iter()
        .map(|prompt| at(prompt, "prompt/text"))
        .chain(items(&attributes["llm.prompts"]));
    turns.extend(prompts.map(|prompt| object! { "role" => "user", "content" => prompt.clone() }));

    if record.has_dropped_attributes {
        account.lose(DROPPED);
    } else if let Some(loss) = loss {
        account.lose(loss);
    } else if turns.is_empty() {
        let loss = why_none(&attributes["input.value"], account);
        account.lose(loss);
        // What did arrive is kept.
        if loss == NO_MESSAGES {
            turns = items(&messages(attributes["input.value"].clone(), "user")).to_vec();
        }
    }
    account.set("messages", Value::Array(turns));
}

fn flat_output(attributes: &Value, account: &mut Account) {
    let (turns, loss) = flat_messages(attributes, "llm.output_messages.", account);
    account.lost_reply =
        if turns.is_empty() { Some(why_none(&attributes["output.value"], account)) } else { loss };
    account.response = object! { "output" => Value::Array(turns) };
}

/// Why there are no messages, beside this `input.value` or `output.value`.
fn why_none(whole: &Value, account: &Account) -> Loss<'static> {
    match whole.as_str() {
        _ if account.is_cut(whole) => CUT_SHORT,
        None => HIDDEN_BY_OPENINFERENCE,
        Some(text) => placeholder(text).unwrap_or(NO_MESSAGES),
    }
}

/// The flattened messages, and why any is not whole.
fn flat_messages(
    attributes: &Value,
    prefix: &str,
    account: &Account,
) -> (Vec<Value>, Option<Loss<'static>>) {
    let is_cut =
        members(attributes).any(|(key, value)| key.starts_with(prefix) && account.is_cut(value));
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
    if !words.is_null() && !parts.is_empty() && parts.iter().all(|part| value::kind(part) != "text")
    {
        parts.insert(0, object! { "type" => "text", "text" => words.clone() });
    }
    // Anthropic's instrumentation has each call among `contents` too.
    parts.retain(|part| value::kind(part) != "tool_use");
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
