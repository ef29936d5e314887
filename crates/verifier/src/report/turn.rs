//! One input or reply, as a reader is to see it.

use astp_context::{
    Capture, Entry, EntryType, Message, MessageTombstone, SideChannel, TimeSource, Timestamp,
    Tombstone, Uuid, Verifiability,
};
use encoding::nfc;

use super::{content::Content, text::has_invisible};

const USER: &str = "User";
const USER_OR_OTHER: &str = "User or outside source";

pub(super) struct Turn<'a> {
    pub id: Option<Uuid>,
    /// Its class in the style sheet.
    pub class: &'static str,
    pub label: String,
    /// Whether the label rests on a title or a source, which no hash covers.
    pub label_is_unsealed: bool,
    /// Who was given it, or wrote it.
    pub agent: Option<String>,
    pub source: Option<&'a str>,
    /// The time, and the words that say what it is the time of.
    pub time: Option<(&'static str, Timestamp)>,
    pub body: Body<'a>,
    /// The gap that it fills.
    pub fills: Option<Uuid>,
    /// How many turns, from this one on, stand in an order that nothing sealed.
    pub unordered: usize,
}

pub(super) enum Body<'a> {
    Shown(Content<'a>),
    /// The sender holds it, or may, and left it out.
    Withheld,
    /// The recorder kept only its hash.
    NotKept,
    /// With the turn that supplies it later.
    Gap(Option<Uuid>),
    /// With its tombstone, where the document has it.
    Erased(Option<Erasure>),
}

/// What the tombstone of an entry or a message says.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Erasure {
    pub at: Timestamp,
    pub by: String,
    pub authority: String,
    pub request: String,
}

impl From<Tombstone> for Erasure {
    fn from(tombstone: Tombstone) -> Self {
        let Tombstone { erased_at, erased_by, erasure_authority, erasure_request_id, .. } =
            tombstone;
        Self {
            at: erased_at,
            by: erased_by,
            authority: erasure_authority,
            request: erasure_request_id,
        }
    }
}

impl From<MessageTombstone> for Erasure {
    fn from(tombstone: MessageTombstone) -> Self {
        let MessageTombstone {
            erased_at, erased_by, erasure_authority, erasure_request_id, ..
        } = tombstone;
        Self {
            at: erased_at,
            by: erased_by,
            authority: erasure_authority,
            request: erasure_request_id,
        }
    }
}

impl<'a> Turn<'a> {
    /// A segment of which only the hash is known, and the agent that the inputs before it went to.
    pub(super) fn plain(id: Option<Uuid>, agent: Option<&str>, content: Option<&'a [u8]>) -> Self {
        Self {
            id,
            class: "written",
            label: "Agent".into(),
            label_is_unsealed: false,
            agent: agent.filter(|agent| !agent.is_empty()).map(|agent| nfc(agent).into()),
            source: None,
            time: None,
            body: content.map_or(Body::NotKept, |bytes| Body::Shown(Content::written(bytes))),
            fills: None,
            unordered: 0,
        }
    }

    pub(super) fn of_message(
        message: &Message,
        content: Option<&'a [u8]>,
        erasure: Option<Erasure>,
    ) -> Self {
        let plain = Self::plain(Some(message.message_id), Some(&message.author), content);
        let words =
            if message.time_source == TimeSource::Given { "written at" } else { "recorded at" };
        let body = match (erasure, plain.body) {
            (Some(erasure), _) => Body::Erased(Some(erasure)),
            (None, Body::NotKept) => Body::Withheld,
            (None, shown) => shown,
        };
        Self { time: Some((words, message.written_at)), body, ..plain }
    }

    pub(super) fn of_entry(
        entry: &'a Entry,
        content: Option<&'a [u8]>,
        erasure: Option<Erasure>,
    ) -> Self {
        let body = match (entry.capture, content) {
            (Capture::DeclaredIncomplete, _) => Body::Gap(None),
            _ if entry.is_erased() => Body::Erased(erasure),
            (_, Some(bytes)) => Body::Shown(Content::given(bytes)),
            (capture, None) if capture.verifiability() == Some(Verifiability::Attested) => {
                Body::NotKept
            }
            (_, None) => Body::Withheld,
        };
        let words = match entry.side.time_source {
            Some(TimeSource::Given) => "given at",
            Some(_) => "recorded at",
            None => "dated",
        };
        let (title, source) = (entry.side.title.as_deref(), entry.side.source_ref.as_deref());
        let source = source.filter(|&source| source != SideChannel::SOURCE_LOCATOR);
        let (class, label) = label(entry.entry_type, title, source.is_some() || entry.is_erased());
        Self {
            class,
            label,
            // "User" rests on there being no title, which is as unsealed as any.
            label_is_unsealed: title.is_some() || entry.entry_type == EntryType::External,
            // Our own locators say nothing to a reader.
            source: source
                .filter(|source| Some(*source) != title && !source.starts_with("ctxseal:")),
            time: Some((words, entry.provided_at)),
            body,
            fills: entry.resolves,
            ..Self::plain(Some(entry.entry_id), Some(&entry.provided_to), None)
        }
    }

    /// For a turn whose title and source were taken out, so that their absence says nothing.
    pub(super) fn doubt_origin(&mut self) {
        if self.label == USER {
            self.label = USER_OR_OTHER.into();
        }
    }

    /// Its author, unless that name says no more than "Agent".
    pub(super) fn author(&self) -> Option<&str> {
        let is_telling = |name: &&str| !matches!(*name, "agent" | "assistant");
        self.agent.as_deref().filter(|_| self.class == "written").filter(is_telling)
    }

    /// Whether it is a prompt, document or result, whose length is not to bury what people and agents
    /// said. Text with something hidden in it stays open.
    pub(super) fn may_fold(&self) -> bool {
        self.class == "given" && !self.has_invisible()
    }

    pub(super) fn has_invisible(&self) -> bool {
        matches!(&self.body, Body::Shown(content) if content.has_invisible)
            || [Some(&*self.label), self.source, self.agent.as_deref()]
                .into_iter()
                .flatten()
                .any(has_invisible)
    }
}

fn label(
    entry_type: EntryType,
    title: Option<&str>,
    may_have_source: bool,
) -> (&'static str, String) {
    match (entry_type, title) {
        (EntryType::Attachment, Some(title)) => ("given", title.into()),
        (EntryType::Attachment, None) => ("given", "Prompt or document".into()),
        (EntryType::ToolOutput, _) => ("given", format!("Result of {}", title.unwrap_or("a tool"))),
        (EntryType::Retrieval, _) => {
            ("given", format!("Retrieved: {}", title.unwrap_or("a document")))
        }
        (_, Some(title)) => ("outside", format!("From outside: {title}")),
        (_, None) if may_have_source => ("outside", USER_OR_OTHER.into()),
        (_, None) => ("outside", USER.into()),
    }
}
