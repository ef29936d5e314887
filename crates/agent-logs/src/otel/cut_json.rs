//! What can be saved of a list of messages that a length limit cut short.

use encoding::json::{self, Value};

use crate::value::set;

/// The whole items of the array that `text` began as, and the last one too if the cut is inside its words.
pub(super) fn salvage(text: &str) -> Value {
    let text = text.trim_start().trim_end_matches('\u{fffd}');
    if !text.starts_with('[') {
        return Value::Null;
    }
    let mut closers = Vec::new();
    let mut end_of_whole_items = 1;
    // Where the open string began, and the text of the one before it.
    let mut string_start = None;
    let mut key = "";
    let mut bytes = text.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match (byte, string_start) {
            (b'\\', Some(_)) => _ = bytes.next(),
            (b'"', Some(start)) => {
                key = &text[start..at];
                string_start = None;
            }
            (_, Some(_)) => {}
            (b'"', None) => string_start = Some(at + 1),
            (b'[', None) => closers.push(']'),
            (b'{', None) => closers.push('}'),
            (b']' | b'}', None) => {
                closers.pop();
                if closers.len() == 1 {
                    end_of_whole_items = at + 1;
                }
            }
            _ => {}
        }
    }
    let is_value = |start: usize| start < text.len() && text[..start - 1].trim_end().ends_with(':');
    let is_inside_words = string_start.is_some_and(is_value) && matches!(key, "content" | "text");
    let closed =
        if is_inside_words { close(text, &String::from_iter(closers.iter().rev())) } else { None };
    closed.or_else(|| parse(&format!("{}]", &text[..end_of_whole_items]))).unwrap_or_default()
}

fn parse(text: &str) -> Option<Value> {
    json::parse_lenient(text).ok().map(|parsed| parsed.value)
}

/// `text` with its last string ended, unless its last message then lacks a role or holds a file.
fn close(text: &str, closers: &str) -> Option<Value> {
    // The cut may be inside an escape, which has up to six characters.
    let ends = (0..6).map(|back| text.floor_char_boundary(text.len().saturating_sub(back)));
    let mut closed =
        ends.into_iter().find_map(|end| parse(&format!("{}\"{closers}", &text[..end])))?;
    let Value::Array(items) = &mut closed else { return None };
    let last = items.last_mut()?;
    let is_message = last.get("role").is_some();
    let list = ["/parts", "/content"]
        .into_iter()
        .find(|list| matches!(last.pointer(list), Some(Value::Array(_))));
    let part = match list.and_then(|list| last.pointer_mut(list)) {
        Some(Value::Array(parts)) if is_message => parts.last_mut()?,
        Some(_) => return None,
        None if is_message => return Some(closed),
        None => items.last_mut()?,
    };
    match part["type"].as_str() {
        // Its type was to come after its text.
        None => set(part, "type", "text"),
        Some("text" | "reasoning" | "thinking") => {}
        Some(_) => return None,
    }
    Some(closed)
}
