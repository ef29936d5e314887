//! OpenAI Chat Completions conversations.

use encoding::json::Value;

use crate::{
    Error, message,
    sink::{Origin, Sink},
};

pub(crate) fn read(value: &Value, sink: &mut Sink) -> Result<(), Error> {
    message::conversation(value, sink, |item, sink| message::by_role(item, sink, part), part)
}

pub(crate) fn part(part: &Value, origin: Origin, sink: &mut Sink) -> Result<(), Error> {
    let kind = message::kind(part);
    match (kind, part.get(kind)) {
        ("text", _) => message::text_part(part, origin, sink),
        ("image_url", Some(image)) => sink.url(origin.file(), image.get("url").unwrap_or(image)),
        ("input_audio", Some(audio)) => audio_part(audio, origin, sink),
        ("file", Some(file)) => file_part(file, origin, sink),
        _ => sink.value(origin, part),
    }
    Ok(())
}

fn audio_part(audio: &Value, origin: Origin, sink: &mut Sink) {
    let media_type = match audio["format"].as_str() {
        Some("wav") => Some("audio/wav"),
        Some("mp3") => Some("audio/mpeg"),
        _ => None,
    };
    sink.base64(origin.file(), media_type, &audio["data"]);
}

/// `file_data` is a `data:` URL or bare base64. Without it, the log only names the file.
pub(crate) fn file_part(file: &Value, origin: Origin, sink: &mut Sink) {
    let origin =
        origin.file().from(&file["filename"]).from(&file["file_id"]).from(&file["file_url"]);
    match &file["file_data"] {
        Value::Null => sink.pointer(origin),
        data @ Value::String(text) if text.starts_with("data:") => sink.url(origin, data),
        data => sink.base64(origin, None, data),
    }
}
