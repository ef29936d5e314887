//! What came back for a request, in whichever form it was kept.

use encoding::{
    json::{self, Value},
    object,
};

use super::{
    response,
    stream::{self, Stream},
};
use crate::{
    message,
    value::{is_present, kind},
    warning::Note,
};

/// What came back.
pub(crate) enum Answer {
    /// A response, or a message that stands for one.
    Whole(Value),
    /// The events of a stream, put together.
    Streamed(Stream),
    Failed,
    /// Something of another shape, which is kept as an entry.
    Unreadable(Vec<u8>),
}

impl Answer {
    /// A response, a stream's events, messages, or an error.
    pub(crate) fn of_value(body: Value) -> Self {
        match body {
            _ if response::is_response(&body) || message::is_turn(&body) => Self::Whole(body),
            _ if response::is_failure(&body) || !is_present(&body) => Self::Failed,
            _ if matches!(kind(&body), "errored" | "canceled" | "expired") => Self::Failed,
            Value::Array(events) if events.iter().any(stream::is_event) => {
                Self::of_events(events, false)
            }
            Value::Array(turns) if turns.iter().any(response::is_failure) => Self::Failed,
            Value::Array(turns) if turns.iter().any(message::is_turn) => {
                Self::Whole(object! { "output" => Value::Array(turns) })
            }
            _ => Self::Unreadable(body.to_string().into()),
        }
    }

    /// The text of an HTTP body, which may have been cut off. `None` if it is neither JSON nor a stream.
    pub(crate) fn of_text(body: &str, notes: &mut Vec<Note>) -> Option<Self> {
        let body = body.trim_start_matches(['\u{feff}', ' ', '\t', '\r', '\n']);
        let mut parse = |text: &str| {
            let parsed = json::parse_lenient(text).ok()?;
            if parsed.has_replacement {
                notes.push(Note::replaced_character());
            }
            Some(parsed.value)
        };
        if !body.starts_with(['{', '[']) {
            let data = stream::sse::data(body);
            let events = Vec::from_iter(data.iter().map_while(|data| parse(data)));
            // Some servers give no reason for finishing, and only say that they are done.
            let is_done = events.len() == data.len() && body.trim_end().ends_with("[DONE]");
            return (!events.is_empty()).then(|| Self::of_events(events, is_done));
        }
        if let Some(whole) = parse(body) {
            return Some(Self::of_value(whole));
        }
        // Without `alt=sse`, Gemini streams one array.
        let pieces = json::Split::new(body.as_bytes(), usize::MAX).opening_arrays();
        let events = Vec::from_iter(pieces.map_while(|piece| parse(&piece.ok()?.text)));
        events.iter().any(stream::is_event).then(|| Self::of_events(events, false))
    }

    /// The members that describe the response.
    pub(crate) fn head(&self) -> &Value {
        match self {
            Self::Whole(response) => response,
            Self::Streamed(stream) => &stream.head,
            _ => &Value::Null,
        }
    }

    fn of_events(events: Vec<Value>, is_done: bool) -> Self {
        let mut stream = Stream::default();
        for event in events {
            // What follows an event that has no place cannot be trusted to go on from what came before.
            if stream::add(&mut stream, event).is_err() {
                return Self::Streamed(stream);
            }
        }
        stream.is_whole |= is_done && !stream.has_failed;
        Self::Streamed(stream)
    }
}
