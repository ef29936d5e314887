//! Knowing a reply again when a later request echoes it.

use std::borrow::Cow;

use encoding::json::{self, Value};

use crate::value::kind;

/// What a segment's content has in common with its echo in a later request: the text, and each tool
/// call's name and arguments. Ids, reasoning and the shape around them are left out, since clients
/// drop or rewrite them.
///
/// It is `None` for a segment of nothing but reasoning, which a later request may omit.
///
/// ```
/// use ctxseal_agent_logs::likeness;
///
/// let output = r#"{"role":"assistant","parts":[{"type":"tool_call","name":"f","arguments":{"a":1}}]}"#;
/// let echo = r#"{"role":"assistant","tool_calls":[{"function":{"name":"f","arguments":"{\"a\": 1}"}}]}"#;
/// assert_eq!(likeness(output), likeness(echo));
/// ```
pub fn likeness(segment: &str) -> Option<Cow<'_, str>> {
    let message = segment.starts_with('{').then(|| json::parse(segment).ok()).flatten();
    let is_message = |own: &Value| own["role"].as_str() == Some("assistant") || is_item(kind(own));
    let Some(message) = message.filter(is_message) else { return Some(segment.into()) };

    let mut gist = Gist::default();
    match (message.get("role"), message.get("parts").unwrap_or(&message["content"])) {
        (None, _) => gist.add(&message),
        (_, Value::Array(parts)) => parts.iter().for_each(|part| gist.add(part)),
        (_, text) => gist.add(text),
    }
    gist.add(&message["refusal"]);
    gist.add(&message["function_call"]);
    message["tool_calls"].as_array().unwrap_or_default().iter().for_each(|call| gist.add(call));
    let likeness = gist.text + &gist.calls;
    if likeness.is_empty() { None } else { Some(likeness.into()) }
}

/// Whether an object with no role is an item that a model wrote.
fn is_item(kind: &str) -> bool {
    kind == "reasoning" || kind.ends_with("_call")
}

#[derive(Default)]
struct Gist {
    text: String,
    calls: String,
}

impl Gist {
    fn add(&mut self, part: &Value) {
        let first_of = |holder: &'_ Value, keys: &[&str]| {
            keys.iter().find_map(|key| holder.get(key).filter(|own| !own.is_null())).cloned()
        };
        match (part, kind(part)) {
            (Value::Null, _)
            | (_, "reasoning" | "thinking" | "redacted_thinking" | "step-start") => {}
            (Value::String(text), _) => self.text += text,
            (_, "text" | "output_text" | "input_text" | "refusal") => {
                self.add(&first_of(part, &["text", "content", "refusal"]).unwrap_or_default());
            }
            (_, kind) => {
                let call = part.get("function").or(part.get("custom")).unwrap_or(part);
                let name = first_of(call, &["name", "toolName"]).unwrap_or(kind.into());
                let arguments = match first_of(call, &["arguments", "input", "args", "action"]) {
                    Some(Value::String(text)) => json::parse(&text).unwrap_or(text.into()),
                    other => other.unwrap_or_default(),
                };
                // Clients write no arguments as nothing, as "" or as {}.
                let arguments = Some(arguments.to_string())
                    .filter(|text| !matches!(text.as_str(), "null" | "\"\"" | "{}"));
                self.calls += &format!("\0{name}{}", arguments.unwrap_or_default());
            }
        }
    }
}
