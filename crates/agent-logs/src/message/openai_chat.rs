//! OpenAI Chat Completions. Compare `openai.types.chat`.

use astp_context::ReplyPart;
use encoding::json::Value;

use super::{
    piece::{Origin, Piece},
    table::{Nested, Row, Sort::*, unknown_members},
    written,
};
use crate::value::{is_present, one_or_more};

/// `ChatCompletionContentPartParam`. A `text` part is as Anthropic's.
pub(super) const PARTS: &[Row] = &[
    Row("image_url", File(image), &["image_url"]),
    Row("input_audio", Given(audio), &["input_audio"]),
    Row("file", Given(nested_file), &["file"]),
    Row("refusal", Aside, &["refusal"]),
];

/// Where compatible servers put what a model thought before it wrote `content`.
pub(super) const REASONING: &[&str] =
    &["reasoning", "reasoning_content", "reasoning_details", "thinking", "thinking_blocks"];

/// What else a model writes beside `content`, apart from calls.
pub(super) const ASIDES: &[&str] =
    &["annotations", "refusal", "audio", "images", "incomplete_content"];

pub(super) const CALLS: &[&str] = &["tool_calls", "function_call"];

pub(super) const FILE: &[&str] =
    &["file_data", "file_id", "file_url", "filename", "detail", "format"];

/// These members of `message`, as parts. Servers write one text under two names.
pub(super) fn asides(message: &Value, keys: &[&str]) -> Vec<ReplyPart> {
    let mut parts = Vec::new();
    for key in keys {
        if let Some(part) = written::aside(key, &message[key])
            && !parts.contains(&part)
        {
            parts.push(part);
        }
    }
    parts
}

pub(super) fn tool_calls(message: &Value) -> impl Iterator<Item = ReplyPart> {
    let calls = CALLS.iter().flat_map(|key| one_or_more(&message[key]));
    calls.filter(|call| is_present(call)).map(written::tool_call)
}

fn image(part: &Value, origin: Origin, _: Nested) -> Vec<Piece> {
    let image = &part["image_url"];
    let mut pieces = unknown_members(image, &[&["url", "detail", "format"]]);
    pieces.extend(origin.file().url(image.get("url").unwrap_or(image)));
    pieces
}

fn audio(part: &Value, origin: Origin, _: Nested) -> Vec<Piece> {
    let audio = &part["input_audio"];
    let media_type = match audio["format"].as_str() {
        Some("wav") => Some("audio/wav"),
        Some("mp3") => Some("audio/mpeg"),
        _ => None,
    };
    let mut pieces = unknown_members(audio, &[&["data", "format"]]);
    pieces.extend(origin.file().base64(media_type, &audio["data"]));
    pieces
}

fn nested_file(part: &Value, origin: Origin, nested: Nested) -> Vec<Piece> {
    let mut pieces = unknown_members(&part["file"], &[FILE]);
    pieces.extend(file(&part["file"], origin, nested));
    pieces
}

/// `file_data` is a `data:` URL or bare base64. Without it, the log only names the file.
pub(super) fn file(file: &Value, origin: Origin, _: Nested) -> Vec<Piece> {
    let origin =
        origin.file().named(&file["filename"]).from(&file["file_id"]).from(&file["file_url"]);
    origin.file_data(None, &file["file_data"])
}
