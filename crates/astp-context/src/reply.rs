//! A reply as parts, and the text that a message keeps of it.

use std::borrow::Cow;

use encoding::{
    canonical,
    json::{self, Value},
    object,
};

/// What a model wrote in one choice of a call, or what a client sent as such.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reply {
    /// Its parts, in order, without the protocol's nulls and markers.
    pub parts: Vec<ReplyPart>,
}

/// A part of a [`Reply`].
#[derive(Debug, Clone, PartialEq)]
pub enum ReplyPart {
    /// Words.
    Text(String),
    /// Anything else that clients send back, such as a tool call. It is an object with a `type`.
    Other(Value),
    /// What clients may leave out when they send the reply back, such as reasoning or citations.
    Aside(Value),
}

impl Reply {
    /// A reply that is only `text`.
    pub fn text(text: impl Into<String>) -> Self {
        Self { parts: vec![ReplyPart::Text(text.into())] }
    }

    /// The text of its message: the words if that is all, else `{"content": [PART…], "role": "assistant"}`.
    pub fn message_text(&self) -> Cow<'_, str> {
        match &self.parts[..] {
            [] => "".into(),
            [ReplyPart::Text(text)] => text.into(),
            parts => whole(parts.iter().map(ReplyPart::to_json).collect()).into(),
        }
    }

    /// What an echo of only some `parts` of a message holds. `None` if the text has no such parts.
    pub fn select(message_text: &[u8], parts: &[u64]) -> Option<String> {
        let message = json::parse(str::from_utf8(message_text).ok()?).ok()?;
        let all = message["content"].as_array()?;
        let mut selected = Vec::new();
        for &index in parts {
            selected.push(all.get(usize::try_from(index).ok()?)?.clone());
        }
        if let [part] = &selected[..]
            && let Some(text) = part["text"].as_str()
            && *part == text_part(text)
        {
            return Some(text.into());
        }
        Some(whole(selected))
    }
}

impl ReplyPart {
    /// Its words, or its JSON. Two parts of one variant are the same if these are.
    pub fn content(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text) => text.into(),
            Self::Other(value) | Self::Aside(value) => exact_json(value).into(),
        }
    }

    fn to_json(&self) -> Value {
        match self {
            Self::Text(text) => text_part(text),
            Self::Other(value) | Self::Aside(value) => value.clone(),
        }
    }
}

fn text_part(text: &str) -> Value {
    object! { "type" => "text", "text" => text }
}

fn whole(parts: Vec<Value>) -> String {
    exact_json(&object! { "role" => "assistant", "content" => Value::Array(parts) })
}

/// `value` by RFC 8785, unless that would round an integer: it is then written digit for digit.
pub fn exact_json(value: &Value) -> String {
    match canonical::jcs(value) {
        Ok(text) if !value.is_rounded_by_jcs() => text,
        _ => value.to_string(),
    }
}
