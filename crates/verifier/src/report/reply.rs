//! An agent's message that is more than text: what it said, and which tools it called.

use encoding::json::{self, Object, Value};

use super::content::Block;

/// Members that only label a message or a part. They remain in its exact text.
const LABELS: &[&str] =
    &["role", "type", "id", "call_id", "toolCallId", "index", "model", "usage", "stop_reason"];

/// The parts of `text`, if it is a message in the shape of a model's API. Nothing else is left out:
/// what is not understood becomes a block of JSON.
pub(super) fn blocks(text: &str) -> Option<Vec<Block>> {
    let message = json::parse(text).ok().filter(is_from_an_api)?;
    let mut blocks = Vec::new();
    part(message, &mut blocks);
    Some(blocks).filter(|blocks| !blocks.is_empty())
}

/// An agent may answer in JSON of its own, whose `type`, `id` or `model` is then part of the answer.
fn is_from_an_api(message: &Value) -> bool {
    let kind = message["type"].as_str().unwrap_or_default();
    let is_a_call = kind.ends_with("_call") || kind.ends_with("tool_use") || kind == "tool-call";
    message["role"].as_str() == Some("assistant") || is_a_call && message.get("name").is_some()
}

fn part(value: Value, blocks: &mut Vec<Block>) {
    match value {
        Value::Null => {}
        Value::String(text) if text.is_empty() => {}
        Value::String(text) => blocks.push(Block::of(None, &text)),
        Value::Array(parts) => parts.into_iter().for_each(|own| part(own, blocks)),
        Value::Object(members) => object(members, blocks),
        other => blocks.push(Block::of(None, &other.to_string())),
    }
}

fn object(mut members: Object, blocks: &mut Vec<Block>) {
    let kind = members.get("type").and_then(Value::as_str).unwrap_or_default().to_owned();
    // Thinking, for one, has text too, and must not pass for what was said.
    let is_said = matches!(&*kind, "" | "message" | "function" | "text" | "output_text");
    if let Some(call) = take_call(&mut members) {
        blocks.push(call);
    } else if is_said {
        for key in ["text", "content", "parts", "tool_calls", "function", "function_call"] {
            part(members.remove(key).unwrap_or_default(), blocks);
        }
    }
    let says_something = |(key, value): &(&str, &Value)| {
        let is_usual = *key == "status" && value.as_str() == Some("completed");
        !LABELS.contains(key) && !is_usual && !value.is_null() && value.as_array() != Some(&[])
    };
    let mut rest = Object::new();
    members.iter().filter(says_something).for_each(|(key, value)| rest.insert(key, value.clone()));
    if !rest.is_empty() {
        let caption = if is_said {
            "Also in this message".into()
        } else {
            format!("Part of the kind {kind}")
        };
        blocks.push(Block::of(Some(caption), &Value::Object(rest).to_string()));
    }
}

fn take_call(members: &mut Object) -> Option<Block> {
    let has = |key: &&str| members.get(key).is_some();
    let name_key = ["name", "toolName"].into_iter().find(has)?;
    let arguments_key = ["arguments", "input", "args"].into_iter().find(has)?;
    let caption = format!("Calls {}", members.get(name_key)?.as_str()?);
    members.remove(name_key);
    let arguments = members.remove(arguments_key)?;
    let text = arguments.as_str().map_or_else(|| arguments.to_string(), Into::into);
    Some(Block::of(Some(caption), &text))
}
