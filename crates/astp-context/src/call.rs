//! What a reader of logs, a proxy or an agent reports to a store: calls, and turns of transcripts.

use std::{path::PathBuf, sync::Arc};

use encoding::{Text, Timestamp};

use crate::{MessageKind, Outcome, Provision, Reply, Role, SeenBy};

/// Something to record.
#[derive(Debug, Clone, PartialEq)]
pub enum Report {
    /// A call to a model.
    Call(Box<Call>),
    /// Turns from a source that does not say what each reply had before it.
    Excerpt(Excerpt),
    /// A span that is no call, but whose labels hold for the calls beneath it.
    Parent(ParentSpan),
}

/// Whose conversation it is. Many calls may share one value, so each is reference-counted.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct CallLabels {
    /// The source's own name for the conversation.
    pub session: Option<Arc<str>>,
    /// The person whom the agent served.
    pub subject: Option<Arc<str>>,
    /// The program that ran the agent.
    pub service: Option<Arc<str>>,
}

impl CallLabels {
    /// These labels, with what they lack taken from `other`.
    #[must_use]
    pub fn filled(self, other: &Self) -> Self {
        Self {
            session: self.session.or_else(|| other.session.clone()),
            subject: self.subject.or_else(|| other.subject.clone()),
            service: self.service.or_else(|| other.service.clone()),
        }
    }
}

/// One call to a model. Its context is `setup`, then `history`, then `fetched`.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Call {
    /// With `started_at`, what tells it from every other call: a trace id and span id, or a logger's
    /// own id. It must not be made from content.
    pub id: Option<String>,
    /// The `id` of each span that it is nested in, innermost first, as far as they are known.
    pub parents: Vec<String>,
    /// Whose conversation it is.
    pub labels: CallLabels,
    /// The agent that made it.
    pub agent: Text,
    /// The model's name.
    pub model: Option<Text>,
    /// How it was seen.
    pub seen_by: SeenBy,
    /// When the request was sent.
    pub started_at: Option<Timestamp>,
    /// When the reply ended.
    pub ended_at: Option<Timestamp>,
    /// How it ended.
    pub outcome: Outcome,
    /// The provider's id of the response.
    pub response_id: Option<Text>,
    /// What was sent beside the list of messages: a system prompt, tools and settings.
    pub setup: Vec<Given>,
    /// The list of messages, part by part.
    pub history: Vec<Part>,
    /// The results that the provider fetched during the reply.
    pub fetched: Vec<Given>,
    /// One reply for each choice. A call that did not fail and has none is missing its reply.
    pub replies: Vec<Reply>,
    /// Whether its source held something that could not be read and that the model may have had. Its
    /// context then has a gap, and its episode cannot be sealed as `all_external`.
    pub has_unread_input: bool,
}

impl Call {
    /// A complete call by `agent`, as its caller reports it, with nothing in it yet.
    pub fn new(agent: &str) -> Self {
        Self {
            id: None,
            parents: Vec::new(),
            labels: CallLabels::default(),
            agent: agent.into(),
            model: None,
            seen_by: SeenBy::Caller,
            started_at: None,
            ended_at: None,
            outcome: Outcome::Complete,
            response_id: None,
            setup: Vec::new(),
            history: Vec::new(),
            fetched: Vec::new(),
            replies: Vec::new(),
            has_unread_input: false,
        }
    }
}

/// A part of a call's history.
#[derive(Debug, Clone, PartialEq)]
pub enum Part {
    /// Something that the model did not write.
    Given(Given),
    /// A turn in the assistant's role. Parts of one reply may come as several echoes in a row.
    Echo(Reply),
    /// The history and reply of an earlier call, which the provider holds.
    Held {
        /// That call's `response_id`.
        response_id: Text,
        /// Whether the provider also carries over that call's `setup`, for each role that this call
        /// does not set.
        with_setup: bool,
    },
}

/// One content part that an agent was given. Two are the same if their roles, media types and bytes are.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Given {
    /// What it is. In a call, the store takes the recipient and the time from the call.
    pub provision: Provision,
    /// Its bytes.
    pub content: Content,
}

impl Given {
    /// A text in `role`.
    pub fn text(role: Role, text: impl Into<String>) -> Self {
        let mut given = Self::gap(role);
        given.provision.media_type = Some(Text::const_new("text/plain"));
        given.content = Content::Bytes(text.into().into_bytes());
        given
    }

    /// Something in `role` that is known to be missing.
    pub fn gap(role: Role) -> Self {
        let mut provision = Provision::new(role.entry_type(), "");
        provision.role = Some(role);
        Self { provision, content: Content::Missing }
    }
}

/// The bytes of a [`Given`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Content {
    /// Here they are.
    Bytes(Vec<u8>),
    /// They are in this file, which the store reads a little at a time.
    File(PathBuf),
    /// They were not captured.
    Missing,
}

/// The next turns of a transcript.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Excerpt {
    /// Tells apart the transcripts of one recording. Excerpts with the same number follow each other.
    pub transcript: u64,
    /// Whose conversation it is.
    pub labels: CallLabels,
    /// Its first agent.
    pub author: Text,
    /// The turns, in order.
    pub turns: Vec<LoggedTurn>,
    /// As [`Call::has_unread_input`].
    pub has_unread_input: bool,
}

/// A turn of a transcript.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum LoggedTurn {
    /// An agent was given something. Its provision has the recipient and the time.
    Given(Given),
    /// An agent wrote something.
    Written {
        /// The agent. A signal's may be empty.
        author: Text,
        /// Its text, or its JSON when it is more than text.
        text: String,
        /// What kind of node it becomes.
        kind: MessageKind,
        /// When the transcript says that it was written.
        at: Option<Timestamp>,
    },
}

/// A span that is no call.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ParentSpan {
    /// Its id, as in [`Call::parents`].
    pub id: String,
    /// The id of the span that it is nested in.
    pub parent: Option<String>,
    /// Its labels.
    pub labels: CallLabels,
    /// When it began. Agents that seed their random numbers repeat ids.
    pub started_at: Option<Timestamp>,
    /// When it ended.
    pub ended_at: Option<Timestamp>,
}
