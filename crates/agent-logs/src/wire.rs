//! Calls as they pass a proxy: the bytes of a request, and later those of its response.
//!
//! ```
//! use ctxseal_agent_logs::wire::{Answer, Protocol, Request};
//!
//! let request = Request::read(Protocol::OpenAiChat, br#"{"messages": [{"role": "user", "content": "Hi"}]}"#)?;
//! let body = br#"data: {"choices": [{"delta": {"content": "Hel"}}]}"#;
//! let call = request.answer(Answer { status: 200, body, is_whole: false }).call;
//! assert_eq!(call.replies[0].message_text(), "Hel");
//! assert_eq!(call.outcome.as_str(), "cut_off");
//! # Ok::<(), ctxseal_agent_logs::Error>(())
//! ```

use astp_context::{Call, Outcome, Role, SeenBy};
use encoding::json::{self, ErrorKind};

pub use crate::secrets::is_credential;
use crate::{
    calls::{Draft, Reading, answer},
    error::Error,
    message::Origin,
    options::Options,
    value::{has_any, is_true},
    warning::{Cause, Note, Warning},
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

/// A request that has been read.
#[derive(Debug, Clone)]
pub struct Request {
    sent: Reading,
    is_stream: bool,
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
    /// Reads the body of a request. If that fails, record it with [`unreadable`].
    pub fn read(protocol: Protocol, body: &[u8]) -> Result<Self, Error> {
        let text = str::from_utf8(body).or(Err(json::Error::from(ErrorKind::NotUtf8)))?;
        // The place of an error is left out, since a key may be content.
        let parsed =
            json::parse_lenient(text).map_err(|error| json::Error::from(error.kind().clone()))?;
        let history: &[&str] = match protocol {
            Protocol::OpenAiChat | Protocol::Anthropic => &["messages"],
            Protocol::OpenAiResponses => {
                &["input", "prompt", "previous_response_id", "conversation"]
            }
            Protocol::Gemini => &["contents"],
        };
        if !has_any(&parsed.value, history) {
            return Err(Error::shape(format_args!("expected an object with `{}`", history[0])));
        }
        let mut draft = Draft::new(SeenBy::Proxy, &Options::default());
        draft.add_request(&parsed.value);
        if parsed.has_replacement {
            draft.notes.push(Note::replaced_character());
        }
        Ok(Self { sent: draft.into_reading(), is_stream: is_true(&parsed.value["stream"]) })
    }

    /// Whether its body asks for a stream. Gemini's path does that.
    pub fn is_stream(&self) -> bool {
        self.is_stream
    }

    /// The call so far: its context, its model, and the labels that its body has.
    pub fn call(&self) -> &Call {
        &self.sent.call
    }

    /// What there is to say about the request.
    pub fn warnings(&self) -> &[Warning] {
        &self.sent.warnings
    }

    /// The call with its outcome and replies, and what there is to say about the answer.
    pub fn answer(&self, answer: Answer) -> Reading {
        let mut draft = Draft::new(SeenBy::Proxy, &Options::default());
        draft.call = self.sent.call.clone();
        // A body that was cut off may end inside a character.
        let text = match str::from_utf8(answer.body) {
            Err(error) if error.error_len().is_none() => {
                str::from_utf8(&answer.body[..error.valid_up_to()])
            }
            other => other,
        };
        if !(200..300).contains(&answer.status) {
            draft.add_answer(answer::Answer::Failed);
        } else if let Some(read) =
            text.ok().and_then(|text| answer::Answer::of_text(text, &mut draft.notes))
        {
            draft.add_answer(read);
        } else if answer.is_whole && !answer.body.trim_ascii().is_empty() {
            draft.add_answer(answer::Answer::Unreadable(answer.body.into()));
        } else {
            draft.call.outcome = Outcome::CutOff;
        }
        let mut reading = draft.into_reading();
        reading.call.has_unread_input |= self.sent.call.has_unread_input;
        reading
    }
}

/// A call whose context is a body that could not be read, as one entry.
pub fn unreadable(body: &[u8]) -> Reading {
    let mut draft = Draft::new(SeenBy::Proxy, &Options::default());
    draft.add_history(
        Origin::of(Role::User).titled("a request that could not be read").unread(body),
    );
    let text = "a request to a model could not be read, and its body is kept as one entry";
    draft.notes.push(Note::warning(Cause::Unreadable, text));
    let mut reading = draft.into_reading();
    reading.call.has_unread_input = true;
    reading
}

/// The body of the response to such a call, as one entry.
pub fn unreadable_answer(body: &[u8]) -> Vec<astp_context::Given> {
    let mut draft = Draft::new(SeenBy::Proxy, &Options::default());
    draft.add_choice(
        Origin::of(Role::Provider).titled("a response that could not be read").unread(body),
    );
    draft.call.fetched
}
