//! One input or reply, as a reader is to see it.

use askama::Template;
use astp_context::{
    Capture, Entry, EntryType, Message, MessageTombstone, Outcome, Reply, Role, SeenBy,
    SideChannel, TimeSource, Timestamp, Tombstone, Uuid, Verifiability,
};

use super::{
    content::{self, Content, SHOWN},
    hidden, reply,
    text::{Marked, Name, capitalized, time},
};
use crate::evidence::without_local_folders;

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
    pub call: Option<Call<'a>>,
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

/// The call that a reply answered.
#[derive(Debug, Clone, Copy)]
pub struct Call<'a> {
    /// The model's name.
    pub model: Option<&'a str>,
    /// How the call ended.
    pub outcome: Outcome,
    /// How it was seen.
    pub seen_by: SeenBy,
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
            call: message.call().map(|call| Call {
                model: call.model.as_deref(),
                outcome: call.outcome,
                seen_by: call.seen_by,
            }),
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

    /// The turn as one `<article>` whose `id` is `anchor`.
    pub fn html(&self, anchor: &str) -> String {
        Article::new(self, anchor).to_string()
    }

    pub(super) fn bytes(&self) -> Option<&'a [u8]> {
        if let Body::Shown(bytes) = self.body { Some(bytes) } else { None }
    }

    pub(super) fn has_hidden_text(&self) -> bool {
        let model = self.call.and_then(|call| call.model);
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

/// A turn, with what the page around it adds.
#[derive(Template)]
#[template(path = "turn.html")]
pub(super) struct Article<'a> {
    turn: &'a Turn<'a>,
    anchor: &'a str,
    /// The text of [`Turn::parts`].
    selected: Option<String>,
    pub has_hidden_text: bool,
    /// Whether an input says whom it went to.
    pub names_agent: bool,
    /// Marks the heading as resting on something that no hash covers.
    pub label_mark: &'static str,
    /// The same for a source and an erasure.
    pub mark: &'static str,
    /// HTML for before the content, and for after it.
    pub above: String,
    pub below: String,
}

impl<'a> Article<'a> {
    pub(super) fn new(turn: &'a Turn<'a>, anchor: &'a str) -> Self {
        let parts = turn.bytes().zip(turn.parts);
        Self {
            turn,
            anchor,
            selected: parts.and_then(|(text, parts)| Reply::select(text, parts)),
            has_hidden_text: turn.has_hidden_text(),
            names_agent: false,
            label_mark: "",
            mark: "",
            above: String::new(),
            below: String::new(),
        }
    }

    fn content(&self) -> Option<Content<'_>> {
        let bytes = self.selected.as_ref().map(String::as_bytes).or(self.turn.bytes())?;
        let is_a_reply =
            self.turn.class() == "written" || self.turn.role == Some(Role::UnmatchedReply);
        Some(Content::new(bytes, is_a_reply))
    }

    /// The author, unless that name says nothing.
    fn author(&self) -> Option<&str> {
        let is_telling = !matches!(self.turn.agent, "" | "agent" | "assistant");
        (self.turn.class() == "written" && is_telling).then_some(self.turn.agent)
    }

    /// Our locators say nothing to a reader.
    fn source(&self) -> Option<&str> {
        let source = self.turn.source.filter(|source| !source.starts_with("ctxseal:"));
        source.filter(|_| self.turn.source != self.turn.title).map(without_local_folders)
    }

    fn time_words(&self) -> &'static str {
        match self.turn.time_source {
            Some(TimeSource::Given) if self.turn.class() == "written" => "written at",
            Some(TimeSource::Given) => "given at",
            Some(_) => "recorded at",
            None => "dated",
        }
    }

    /// A long prompt, document or result is not to bury what people and agents said.
    fn may_fold(&self) -> bool {
        self.turn.class() == "given" && !self.has_hidden_text
    }
}
