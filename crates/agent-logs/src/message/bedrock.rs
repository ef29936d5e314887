//! Amazon Bedrock Converse. A `ContentBlock` has no `type`: its only member says what it is.

use encoding::{json::Value, object};

use crate::value::{at, first, is_present, items, members, take, text, without_nulls};

/// `block` as the typed part that another API has for it, if it is one of Bedrock's.
pub(super) fn typed(block: &Value) -> Option<Value> {
    let mut present = members(block).filter(|(_, member)| !member.is_null());
    let (Some((key, inner)), None) = (present.next(), present.next()) else { return None };
    Some(match (key, inner) {
        ("text", Value::String(_)) => object! { "type" => "text", "text" => inner.clone() },
        (_, inner) if inner.as_object().is_none() => return None,
        ("image" | "audio" | "video" | "document", _) => file(key, inner)?,
        ("toolUse", _) => without_nulls([
            (
                "type",
                if text(&inner["type"]) == "server_tool_use" {
                    "server_tool_use"
                } else {
                    "tool_use"
                }
                .into(),
            ),
            ("id", inner["toolUseId"].clone()),
            ("name", inner["name"].clone()),
            ("input", inner["input"].clone()),
        ]),
        ("toolResult", _) => object! {
            "type" => "tool_result",
            "tool_use_id" => inner["toolUseId"].clone(),
            "content" => Value::from_iter(items(&inner["content"]).iter().map(in_a_result)),
        },
        ("reasoningContent", _) if is_present(&inner["redactedContent"]) => {
            object! { "type" => "redacted_thinking", "data" => inner["redactedContent"].clone() }
        }
        ("reasoningContent", _) => object! {
            "type" => "thinking",
            "thinking" => at(inner, "reasoningText/text").clone(),
            "signature" => at(inner, "reasoningText/signature").clone(),
        },
        ("guardContent", _) => {
            return typed(inner.get("text").map(only_text).as_ref().unwrap_or(inner));
        }
        ("citationsContent", _) => cited(inner),
        ("searchResult", _) => object! {
            "type" => "search_result",
            "source" => inner["source"].clone(),
            "title" => inner["title"].clone(),
            "content" => Value::from_iter(items(&inner["content"]).iter().map(in_a_result)),
        },
        ("cachePoint", _) => object! { "type" => "cachePoint" },
        _ => return None,
    })
}

fn only_text(guarded: &Value) -> Value {
    object! { "text" => guarded["text"].clone() }
}

fn in_a_result(block: &Value) -> Value {
    match block.get("json") {
        Some(data) => object! { "type" => "text", "text" => data.clone() },
        None => typed(block).unwrap_or_else(|| block.clone()),
    }
}

/// A file, as Anthropic's `document`, whose title and context a model reads too.
fn file(sort: &str, file: &Value) -> Option<Value> {
    let source = file.get("source")?;
    let media_type = match (sort, text(&file["format"])) {
        ("document", "pdf") => "application/pdf".into(),
        ("document", "txt") => "text/plain".into(),
        ("document", "md") => "text/markdown".into(),
        ("document", format @ ("csv" | "html")) => format!("text/{format}"),
        (_, format) => format!("{sort}/{format}"),
    };
    let source = if is_present(&source["content"]) {
        let blocks = Value::from_iter(items(&source["content"]).iter().map(in_a_result));
        object! { "type" => "content", "content" => blocks }
    } else if is_present(&source["s3Location"]) {
        object! { "type" => "url", "url" => at(source, "s3Location/uri").clone() }
    } else {
        let form = if is_present(&source["text"]) { "text" } else { "base64" };
        object! { "type" => form, "media_type" => media_type, "data" => first(source, &["text", "bytes"]).clone() }
    };
    Some(object! {
        "type" => "document",
        "source" => source,
        "title" => file["name"].clone(),
        "context" => file["context"].clone(),
    })
}

/// Text with its citations, less the passages that they quote.
fn cited(cited: &Value) -> Value {
    let words =
        String::from_iter(items(&cited["content"]).iter().map(|block| text(&block["text"])));
    let mut citations = items(&cited["citations"]).to_vec();
    for citation in &mut citations {
        take(citation, "sourceContent");
    }
    object! { "type" => "text", "text" => words, "citations" => Value::Array(citations) }
}
