//! Calls as they pass a proxy: the bytes of a request, and later those of its response.
//!
//! ```
//! use ctxseal_agent_logs::wire::{Answer, Protocol, Request};
//!
//! let body = br#"{"messages": [{"role": "user", "content": "Hi"}]}"#;
//! let request = Request::read(Some(Protocol::OpenAiChat), body);
//! let body = br#"data: {"choices": [{"delta": {"content": "Hel"}}]}"#;
//! let call = request.answer(Answer { status: 200, body, is_whole: false }).call;
//! assert_eq!(call.replies[0].message_text(), "Hel");
//! assert_eq!(call.outcome.as_str(), "cut_off");
//! ```

use astp_context::Outcome;

pub use crate::secrets::is_credential;
use crate::{
    calls::{self, Draft, Reading, stream},
    message::{Origin, Parts, Trust},
    options::Options,
    value::*,
    warning::{Cause, Note},
};

/// An API for calling a model.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    /// OpenAI Chat Completions.
    OpenAiChat,
    /// OpenAI Responses.
    OpenAiResponses,
    /// Anthropic Messages.
    Anthropic,
    /// Gemini's `generateContent` and `streamGenerateContent`.
    Gemini,
}

/// A request that waits for its answer.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Request {
    /// The call so far: its context, its model, and the labels that its body has.
    pub sent: Reading,
    /// Whether its body asks for a stream; Gemini's path does that. `None` if the body could not be read.
    pub is_stream: Option<bool>,
}

/// What came back.
#[derive(Debug, Clone, Copy)]
pub struct Answer<'a> {
    /// The HTTP status.
    pub status: u16,
    /// The body, decompressed: JSON, or the text of a stream.
    pub body: &'a [u8],
    /// Whether the body arrived to its end.
    pub is_whole: bool,
}

impl Request {
    /// Reads the body of a request. One that cannot be read, or is of no known protocol, is one entry.
    pub fn read(protocol: Option<Protocol>, body: &[u8]) -> Self {
        let history: &[&str] = match protocol {
            Some(Protocol::OpenAiChat | Protocol::Anthropic) => &["messages"],
            Some(Protocol::OpenAiResponses) => {
                &["input", "prompt", "previous_response_id", "conversation"]
            }
            Some(Protocol::Gemini) => &["contents"],
            None => &[],
        };
        let mut draft = Draft::new(Trust::Wire);
        let text = protocol.and(str::from_utf8(body).ok());
        let request = text.and_then(|text| stream::parse(text, &mut draft.notes));
        let request = request.filter(|request| has_any(request, history));
        if let Some(request) = &request {
            draft.add_request(request);
        } else {
            let mut parts = Parts::new(Trust::Wire);
            parts.unread(Origin::USER.titled("a request that could not be read"), body);
            let text = "a request to a model could not be read, and its body is kept as one entry";
            parts.notes.push(Note::warning(Cause::Unreadable, text));
            draft.add_history(parts);
            draft.call.has_unread_input = true;
        }
        let is_stream = request.map(|request| is_true(&request["stream"]));
        Self { sent: draft.into_reading(&Options::default()), is_stream }
    }

    /// The call with its outcome and replies, and what there is to say about the answer.
    pub fn answer(self, Answer { status, body, is_whole }: Answer) -> Reading {
        let mut draft = Draft::new(Trust::Wire);
        draft.call = self.sent.call;
        draft.call.outcome = if is_whole { Outcome::Complete } else { Outcome::CutOff };
        // A body that was cut off may end inside a character.
        let end = str::from_utf8(body).err().filter(|error| error.error_len().is_none());
        let text = str::from_utf8(&body[..end.map_or(body.len(), |end| end.valid_up_to())]);
        let is_read = self.is_stream.is_some();
        let text = text.ok().filter(|_| is_read);
        if !(200..300).contains(&status) {
            draft.add_answer(calls::Answer::Failed);
        } else if let Some(read) = calls::Answer::of_text(text.unwrap_or(""), &mut draft.notes) {
            draft.add_answer(read);
        } else if (is_whole || !is_read) && !body.trim_ascii().is_empty() {
            draft.add_answer(calls::Answer::Unreadable(body.into()));
        } else {
            draft.call.outcome = Outcome::CutOff;
        }
        // The request's warning has said it all.
        if !is_read {
            draft.notes.clear();
        }
        draft.into_reading(&Options::default())
    }
}
