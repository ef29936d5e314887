//! One input or reply, as a reader is to see it.

use astp_context::{
    Capture, Entry, EntryType, Message, MessageTombstone, Role, SealedCall, SideChannel,
    TimeSource, Timestamp, Tombstone, Uuid, Verifiability,
};

use super::{content, hidden, reply, text::capitalized};
use crate::words::without_local_folders;

const EXCERPT_LENGTH: usize = 100;

/// One turn, as plain data.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Turn<'a> {
    /// The entry's or message's id.
    pub id: Option<Uuid>,
    /// Its place in the conversation, from 1. With 0, none is shown.
    pub number: usize,
    /// What it is.
    pub kind: TurnKind,
    /// What an input was to the model.
    pub role: Option<Role>,
    /// Who was given it, or wrote it.
    pub agent: &'a str,
    /// An input's name for people, or the cause of a gap.
    pub title: Option<&'a str>,
    /// Where an input came from.
    pub source: Option<&'a str>,
    /// When it was given or written.
    pub time: Option<Timestamp>,
    /// Where that time comes from.
    pub time_source: Option<TimeSource>,
    /// Its content, or why there is none.
    pub body: Body<'a>,
    /// The parts of an earlier reply that a context had, if not all. Only those are shown.
    pub parts: Option<&'a [u64]>,
    /// The call that a reply answered.
    pub call: Option<&'a SealedCall>,
}

/// What a [`Turn`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TurnKind {
    /// Something that an agent was given.
    Input(EntryType),
    /// Something that it wrote.
    Reply,
    /// A working note.
    Note,
    /// A signal.
    Signal,
}

/// A turn's content, or why there is none.
#[derive(Debug, Clone)]
pub enum Body<'a> {
    /// Its bytes.
    Shown(&'a [u8]),
    /// The sender holds it, or may, and left it out.
    Withheld,
    /// The recorder kept only its hash.
    NotKept,
    /// It was not captured.
    Gap,
    /// With its tombstone, where that is known.
    Erased(Option<Erasure>),
}

/// What the tombstone of an entry or a message says.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Erasure {
    /// When it was erased.
    pub at: Timestamp,
    /// By whom.
    pub by: String,
    /// Under which obligation.
    pub authority: String,
    /// For which request.
    pub request: String,
}

impl From<Tombstone> for Erasure {
    fn from(tombstone: Tombstone) -> Self {
        Self {
            at: tombstone.erased_at,
            by: tombstone.erased_by,
            authority: tombstone.erasure_authority,
            request: tombstone.erasure_request_id,
        }
    }
}

impl From<MessageTombstone> for Erasure {
    fn from(tombstone: MessageTombstone) -> Self {
        Self {
            at: tombstone.erased_at,
            by: tombstone.erased_by,
            authority: tombstone.erasure_authority,
            request: tombstone.erasure_request_id,
        }
    }
}

impl<'a> Body<'a> {
    pub(super) fn of_entry(
        entry: &Entry,
        bytes: Option<&'a [u8]>,
        erasure: Option<Erasure>,
    ) -> Self {
        match bytes {
            _ if entry.capture == Capture::DeclaredIncomplete => Self::Gap,
            _ if entry.is_erased() => Self::Erased(erasure),
            Some(bytes) => Self::Shown(bytes),
            None if entry.capture.verifiability() == Some(Verifiability::Attested) => Self::NotKept,
            None => Self::Withheld,
        }
    }

    pub(super) fn of_message(bytes: Option<&'a [u8]>, erasure: Option<Erasure>) -> Self {
        match erasure {
            Some(_) => Self::Erased(erasure),
            None => bytes.map_or(Self::Withheld, Self::Shown),
        }
    }

    /// Its state, as a count or a list names it.
    pub(super) fn in_words(&self) -> &'static str {
        match self {
            Self::Shown(_) => "shown",
            Self::Withheld => "withheld",
            Self::NotKept => "not kept",
            Self::Gap => "not captured",
            Self::Erased(_) => "erased",
        }
    }
}

impl<'a> Turn<'a> {
    /// A turn of which nothing else is known.
    pub fn new(number: usize, kind: TurnKind, agent: &'a str, body: Body<'a>) -> Self {
        Self {
            id: None,
            number,
            kind,
            role: None,
            agent,
            title: None,
            source: None,
            time: None,
            time_source: None,
            body,
            parts: None,
            call: None,
        }
    }

    /// The turn that is this entry.
    pub fn of_entry(number: usize, entry: &'a Entry, body: Body<'a>) -> Self {
        let source = entry.side.source_ref.as_deref();
        Self {
            id: Some(entry.entry_id),
            role: entry.side.role,
            title: entry.side.title.as_deref(),
            source: source.filter(|&source| source != SideChannel::SOURCE_LOCATOR),
            time: Some(entry.provided_at),
            time_source: entry.side.time_source,
            ..Self::new(number, TurnKind::Input(entry.entry_type), &entry.provided_to, body)
        }
    }

    pub(super) fn of_message(kind: TurnKind, message: &'a Message, body: Body<'a>) -> Self {
        Self {
            id: Some(message.message_id),
            time: Some(message.written_at),
            time_source: Some(message.time_source),
            call: message.call(),
            ..Self::new(0, kind, &message.author, body)
        }
    }

    /// Its heading, as text.
    pub fn label(&self) -> String {
        let kind = match (self.kind, self.role) {
            (TurnKind::Reply, _) => "reply",
            (TurnKind::Note, _) => "working note",
            (TurnKind::Signal, _) => "signal",
            (TurnKind::Input(EntryType::External), Some(Role::User)) => "sent in the user's role",
            (TurnKind::Input(_), Some(role)) => role.in_words(),
            (TurnKind::Input(entry_type), None) => entry_type.in_words(),
        };
        match self.title.map(without_local_folders) {
            Some(title) if kind == EntryType::Attachment.in_words() => title.into(),
            Some(title) if !title.eq_ignore_ascii_case(kind) => {
                format!("{}: {title}", capitalized(kind))
            }
            _ => capitalized(kind),
        }
    }

    /// The start of what it says, on one line, if it is text.
    pub fn excerpt(&self) -> Option<String> {
        let text = content::as_text(self.bytes()?)?;
        let parts = reply::parts(text).filter(|_| self.class() == "written").unwrap_or_default();
        let said = parts.iter().find(|part| part.caption.is_none()).map(|part| &part.text);
        let text = said
            .or(parts.iter().find_map(|part| part.caption.as_ref()))
            .map_or(text, String::as_str);
        let spaced =
            text.split_whitespace().flat_map(|word| std::iter::once(' ').chain(word.chars()));
        let mut characters = spaced.skip(1);
        let start = String::from_iter(characters.by_ref().take(EXCERPT_LENGTH));
        Some(if characters.next().is_some() { start + "…" } else { start })
    }

    pub(super) fn bytes(&self) -> Option<&'a [u8]> {
        if let Body::Shown(bytes) = self.body { Some(bytes) } else { None }
    }

    pub(super) fn has_hidden_text(&self) -> bool {
        let model = self.call.and_then(|call| call.model.as_deref());
        let names = [self.title, self.source, Some(self.agent), model];
        self.bytes().is_some_and(content::has_hidden_text)
            || names.into_iter().flatten().any(hidden::is_in)
    }

    /// Its class in the style sheet.
    pub(super) fn class(&self) -> &'static str {
        match self.kind {
            TurnKind::Input(EntryType::External) => "outside",
            TurnKind::Input(_) => "given",
            _ => "written",
        }
    }
}
