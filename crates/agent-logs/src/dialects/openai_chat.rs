//! OpenAI Chat Completions. Compare `openai.types.chat`.

use encoding::json::Value;

use crate::{
    entry::Origin,
    sink::Sink,
    table::{Outcome, Row, Sort::*},
};

/// `ChatCompletionContentPartParam`. A `text` part is as Anthropic's.
pub(crate) const PARTS: &[Row] = &[
    Row("image_url", ByRole(image), &["image_url"]),
    Row("input_audio", Given(audio), &["input_audio"]),
    Row("file", Given(nested_file), &["file"]),
    Row("refusal", Written, &["refusal"]),
];

/// What a model writes beside `content`: `ChatCompletionMessage`, then what compatible servers and
/// Anthropic add.
#[rustfmt::skip]
pub(crate) const WRITTEN: &[&str] = &[
    "tool_calls", "function_call", "refusal", "audio", "annotations",
    "reasoning", "reasoning_content", "reasoning_details", "thinking", "thinking_blocks", "images",
    "incomplete_content",
];

/// The settings and labels in `CompletionCreateParams`.
#[rustfmt::skip]
pub(crate) const REQUEST: &[&str] = &[
    "model", "audio", "function_call", "logit_bias", "metadata", "modalities", "moderation",
    "prompt_cache_key", "prompt_cache_options", "prompt_cache_retention", "reasoning_effort",
    "safety_identifier", "service_tier", "stop", "stream_options", "tool_choice", "user", "verbosity",
    "web_search_options",
];

/// The same in `ChatCompletion`, and what Azure and gateways add.
#[rustfmt::skip]
pub(crate) const RESPONSE: &[&str] = &[
    "id", "object", "model", "metadata", "moderation", "service_tier", "system_fingerprint", "usage",
    "obfuscation", "prompt_filter_results", "provider",
];

/// The same in one of its `choices`.
#[rustfmt::skip]
pub(crate) const CHOICE: &[&str] = &[
    "finish_reason", "logprobs", "content_filter_results", "native_finish_reason", "stop_reason",
    "provider_specific_fields",
];

fn image(part: &Value, origin: Origin, sink: &mut Sink) -> Outcome {
    let image = &part["image_url"];
    sink.check_members(image, &[&["url", "detail", "format"]]);
    sink.url(origin.file(), image.get("url").unwrap_or(image));
    Ok(())
}

fn audio(part: &Value, origin: Origin, sink: &mut Sink) -> Outcome {
    let audio = &part["input_audio"];
    let media_type = match audio["format"].as_str() {
        Some("wav") => Some("audio/wav"),
        Some("mp3") => Some("audio/mpeg"),
        _ => None,
    };
    sink.check_members(audio, &[&["data", "format"]]);
    sink.base64(origin.file(), media_type, &audio["data"]);
    Ok(())
}

fn nested_file(part: &Value, origin: Origin, sink: &mut Sink) -> Outcome {
    sink.check_members(&part["file"], &[FILE]);
    file(&part["file"], origin, sink)
}

pub(super) const FILE: &[&str] =
    &["file_data", "file_id", "file_url", "filename", "detail", "format"];

/// `file_data` is a `data:` URL or bare base64. Without it, the log only names the file.
pub(super) fn file(file: &Value, origin: Origin, sink: &mut Sink) -> Outcome {
    let origin =
        origin.file().named(&file["filename"]).from(&file["file_id"]).from(&file["file_url"]);
    sink.file_data(origin, None, &file["file_data"]);
    Ok(())
}
