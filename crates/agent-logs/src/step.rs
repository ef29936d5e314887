//! What a [`Reader`](crate::Reader) yields. Every type here can also be built by hand.

use astp_context::{Provision, Text, Timestamp};

use crate::Content;

/// An action, and where the logs have it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// Which of the reader's logs, counted from 0.
    pub log: usize,
    /// The line on which its JSON value starts.
    pub line: usize,
    /// The action.
    pub action: Action,
}

impl Step {
    /// `action`, on `line` of the log numbered `log`.
    pub fn new(log: usize, line: usize, action: Action) -> Self {
        Self { log, line, action }
    }
}

/// Something that a log says happened.
///
/// A turn belongs to the conversation that was last begun or resumed. Any conversation may be resumed
/// until the reader is finished.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// A conversation starts.
    Begin(Conversation),
    /// An earlier conversation goes on.
    Resume(ConversationId),
    /// An agent was given something, or wrote something.
    Turn(Turn),
    /// Something that the person recording should know.
    Warning(String),
    /// A warning that names something on none of the reader's lists. A model may have been given it,
    /// so a record of these logs cannot claim to hold every input.
    Unknown(String),
}

/// Tells apart the conversations of one reader.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConversationId(pub u64);

/// What a log says of a conversation as a whole.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conversation {
    /// What [`Action::Resume`] calls it.
    pub id: ConversationId,
    /// Its first agent.
    pub author: Text,
    /// The log's own name for it.
    pub session: Option<String>,
    /// The person whom the agent served.
    pub subject: Option<String>,
    /// The program that ran the agent.
    pub service: Option<String>,
    /// What tells this call from every other, so that it is known when it is delivered twice.
    pub call_id: Option<String>,
    /// Whether it is one call to a model, whose input may repeat the turns of earlier calls.
    pub is_request: bool,
    /// Whether its format joins such calls without being asked to.
    pub merges_by_default: bool,
}

impl Conversation {
    /// A conversation with no labels that repeats nothing.
    pub fn new(id: ConversationId, author: &str) -> Self {
        Self {
            id,
            author: author.into(),
            session: None,
            subject: None,
            service: None,
            call_id: None,
            is_request: false,
            merges_by_default: false,
        }
    }
}

/// One entry, gap, segment or signal.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Turn {
    /// What it is.
    pub body: Body,
    /// When the log says that it happened. A provision has the same time.
    pub time: Option<Timestamp>,
    /// Whether it may repeat an earlier turn.
    pub place: Place,
}

impl Turn {
    /// A new turn with no time but its provision's.
    pub fn new(body: Body) -> Self {
        let time = match &body {
            Body::Given { provision, .. } => provision.provided_at,
            _ => None,
        };
        Self { body, time, place: Place::New }
    }
}

/// What a turn is.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Body {
    /// An agent was given something.
    Given {
        /// What, and to whom.
        provision: Provision,
        /// The bytes.
        content: Content,
    },
    /// An agent wrote something.
    Written {
        /// The agent.
        author: Text,
        /// Its text, or its whole message as JCS when that is more than text.
        content: String,
        /// Whether it stays out of the spine.
        ephemeral: bool,
    },
    /// A signal, with its text.
    Signal(String),
}

/// Where in a log a turn stands, which says whether it may repeat an earlier one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// In a transcript, or in a call's output.
    #[default]
    New,
    /// In a call's input. What is written here is an echo: compare it by [`likeness`](crate::likeness).
    History,
    /// Beside a call's input, and sent again with every call, as tool definitions are.
    Setting,
}
