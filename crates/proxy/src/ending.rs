//! Finding the piece of a response after which its client has the whole reply.
//!
//! That is not always the last: a client stops reading a stream at its closing event.

use memchr::{memchr2_iter, memmem};

const CLOSING_EVENTS: [&str; 4] =
    ["message_stop", "response.completed", "response.incomplete", "response.failed"];
/// Gemini's streams have no closing event. This marks what is usually the last.
const GEMINI_FINISH: &[u8] = b"\"finishReason\":";

/// What may be done with a piece.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pace {
    /// It goes to the client at once.
    Pass,
    /// It waits a moment, in case the response ends.
    Pause,
    /// It waits for the response to end.
    Hold,
    /// It ends the reply.
    Last,
}

/// Watches a response grow.
pub(crate) struct Ending {
    is_stream: bool,
    /// How many bytes have been looked at.
    seen: usize,
    /// Where the first unfinished line starts; in a document, the first byte that is no white space.
    start: usize,
}

impl Ending {
    pub(crate) fn new(is_stream: bool) -> Self {
        Self { is_stream, seen: 0, start: 0 }
    }

    /// The pace of the piece that made the response `body`.
    pub(crate) fn pace(&mut self, body: &[u8]) -> Pace {
        // Our copy starts over if it turns out that it cannot be decompressed.
        if body.len() < self.seen {
            *self = Self::new(self.is_stream);
        }
        let pace = if self.is_stream { self.of_stream(body) } else { self.of_document(body) };
        self.seen = body.len();
        pace
    }

    /// Some gateways keep a client waiting by sending white space before the document.
    fn of_document(&mut self, body: &[u8]) -> Pace {
        self.start = body.len() - body[self.start..].trim_ascii_start().len();
        if self.start == body.len() && !body.is_empty() { Pace::Pass } else { Pace::Hold }
    }

    fn of_stream(&mut self, body: &[u8]) -> Pace {
        for offset in memchr2_iter(b'\n', b'\r', &body[self.seen..]) {
            let end = self.seen + offset;
            let line = &body[self.start..end];
            self.start = end + 1;
            if line.strip_prefix(b"data:").is_some_and(|data| is_closing(data.trim_ascii())) {
                return Pace::Last;
            }
        }
        let recent = &body[self.seen.saturating_sub(GEMINI_FINISH.len() - 1)..];
        if memmem::find(recent, GEMINI_FINISH).is_some() { Pace::Pause } else { Pace::Pass }
    }
}

fn is_closing(data: &[u8]) -> bool {
    let Ok(data) = str::from_utf8(data) else { return false };
    if !CLOSING_EVENTS.iter().any(|name| data.contains(name)) {
        return data == "[DONE]";
    }
    // The model may have written those words.
    let Ok(Some(kind)) = encoding::json::member(data, "type") else { return false };
    CLOSING_EVENTS.contains(&kind.trim_matches('"'))
}
