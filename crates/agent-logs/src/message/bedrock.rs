//! Amazon Bedrock Converse. A `ContentBlock` has no `type`: its only member says what it is.

use encoding::{json::Value, object};

use crate::value::*;

/// `block` as the part that Anthropic has for it, if it is one of Bedrock's.
pub(super) fn typed(block: &Value) -> Option<Value> {
    let mut present = members(block).filter(|(_, member)| !member.is_null());
    let (Some((key, inner)), None) = (present.next(), present.next()) else { return None };
    let get = |path| at(inner, path).clone();
    Some(match key {
        "text" => object! { "type" => "text", "text" => inner.as_str()? },
        _ if inner.as_object().is_none() => return None,
        "image" | "audio" | "video" | "document" => object! {
            "type" => "document",
            "source" => source(key, text(&inner["format"]), inner.get("source")?),
            "title" => get("name"),
            "context" => get("context"),
        },
        "toolUse" => object! {
            "type" => if kind(inner) == "server_tool_use" { kind(inner) } else { "tool_use" },
            "id" => get("toolUseId"),
            "name" => get("name"),
            "input" => get("input"),
        },
        "toolResult" => object! {
            "type" => "tool_result",
            "tool_use_id" => get("toolUseId"),
            "content" => content(inner),
        },
        "reasoningContent" if is_present(&inner["redactedContent"]) => {
            object! { "type" => "redacted_thinking", "data" => get("redactedContent") }
        }
        "reasoningContent" => object! {
            "type" => "thinking",
            "thinking" => get("reasoningText/text"),
            "signature" => get("reasoningText/signature"),
        },
        "guardContent" if has_any(inner, &["text"]) => {
            typed(&object! { "text" => get("text/text") })?
        }
        "guardContent" => typed(inner)?,
        "citationsContent" => cited(inner),
        "searchResult" => object! {
            "type" => "search_result",
            "source" => get("source"),
            "title" => get("title"),
            "content" => content(inner),
        },
        "cachePoint" => object! { "type" => "cachePoint" },
        _ => return None,
    })
}

/// The blocks inside a result or a document.
fn content(holder: &Value) -> Value {
    let inner = |block: &Value| match block.get("json") {
        Some(data) => object! { "type" => "text", "text" => data.clone() },
        None => typed(block).unwrap_or_else(|| block.clone()),
    };
    items(&holder["content"]).iter().map(inner).collect()
}

fn source(sort: &str, format: &str, source: &Value) -> Value {
    let media_type = match (sort, format) {
        ("document", "pdf") => "application/pdf".into(),
        ("document", "txt") => "text/plain".into(),
        ("document", "md") => "text/markdown".into(),
        ("document", "csv" | "html") => format!("text/{format}"),
        _ => format!("{sort}/{format}"),
    };
    if is_present(&source["content"]) {
        object! { "type" => "content", "content" => content(source) }
    } else if is_present(&source["s3Location"]) {
        object! { "type" => "url", "url" => at(source, "s3Location/uri").clone() }
    } else {
        let form = if is_present(&source["text"]) { "text" } else { "base64" };
        let data = first(source, &["text", "bytes"]).clone();
        object! { "type" => form, "media_type" => media_type, "data" => data }
    }
}

/// Text with its citations, less the passages that they quote.
fn cited(cited: &Value) -> Value {
    let words: String = items(&cited["content"]).iter().map(|block| text(&block["text"])).collect();
    let unquoted = |citation| select(citation, |key, _| key != "sourceContent");
    let citations: Value = items(&cited["citations"]).iter().map(unquoted).collect();
    object! { "type" => "text", "text" => words, "citations" => citations }
}
