//! Fingerprints of turns and sessions. They could confirm a guess at erased content, so they are
//! made under a random key and never leave memory.

use std::{
    borrow::Cow,
    fs,
    hash::{BuildHasher, Hash, RandomState},
};

use encoding::{Timestamp, nfc};

use crate::{
    Error, Result,
    logs::{self, Body, Content, Place, Turn},
    store::{self, EntryType, MessageKind, Provision, TurnKind},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Print(u64);

impl Print {
    pub(crate) const MIN: Self = Self(0);
}

/// The standard library's keyed hash, which resists collisions chosen by someone without the key.
#[derive(Default)]
pub(crate) struct Key(RandomState);

/// How a conversation is logged, which decides what a turn keeps when it comes again.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    /// Call by call. A repeated turn bears the later call's time, and maybe another agent's name.
    Calls,
    /// Line by line, each with its own time and agent.
    Transcript,
}

#[derive(Clone, Copy, PartialEq, Hash)]
pub(crate) enum Kind {
    Given(EntryType),
    Gap,
    Written,
    Signal,
}

/// A turn, as it is compared with others.
pub(crate) struct Sought<'a> {
    pub kind: Kind,
    pub place: Place,
    /// Of what is still known of a turn once it is erased.
    pub outline: Print,
    /// Of the outline and the content.
    pub print: Print,
    pub bytes: Cow<'a, [u8]>,
    /// Whether the outline covers a time, and so picks out one turn.
    pub is_timed: bool,
    /// Whether every later call repeats it. Tool definitions change, and reasoning is dropped.
    pub is_lasting: bool,
}

struct Facts<'a> {
    kind: Kind,
    agent: &'a str,
    time: Option<Timestamp>,
    media_type: Option<&'a str>,
    bytes: Cow<'a, [u8]>,
}

impl Key {
    pub(crate) fn print(&self, value: impl Hash) -> Print {
        Print(self.0.hash_one(value))
    }

    /// A label's value, as a store would keep it. A blank one names nothing.
    pub(crate) fn label(&self, value: Option<&str>) -> Option<Print> {
        value.map(str::trim).filter(|value| !value.is_empty()).map(|value| self.print(nfc(value)))
    }

    /// A turn of a log.
    pub(crate) fn logged<'a>(&self, turn: &'a Turn, style: Style) -> Result<Sought<'a>> {
        let (kind, agent, media_type, bytes) = match &turn.body {
            Body::Given { provision, content } => {
                let Provision { entry_type, provided_to, media_type, .. } = provision;
                let (kind, bytes) = match content {
                    Content::Bytes(bytes) => (Kind::Given(*entry_type), bytes.into()),
                    Content::File(path) => (Kind::Given(*entry_type), fs::read(path)?.into()),
                    _ => (Kind::Gap, Cow::default()),
                };
                (kind, provided_to.as_str(), media_type.as_deref(), bytes)
            }
            Body::Written { author, content, .. } => {
                (Kind::Written, author.as_str(), None, content.as_bytes().into())
            }
            Body::Signal(text) => (Kind::Signal, "", None, text.as_bytes().into()),
            _ => return Err(Error::StrayStep),
        };
        let facts = Facts { kind, agent, time: turn.time, media_type, bytes };
        Ok(Sought { place: turn.place, ..self.sought(facts, style) })
    }

    /// A turn of the store, with as much of its content as is held.
    pub(crate) fn stored<'a>(
        &self,
        turn: &'a store::Turn,
        bytes: Vec<u8>,
        style: Style,
    ) -> Sought<'a> {
        let (kind, agent) = match &turn.entry {
            _ if turn.kind == TurnKind::Gap => (Kind::Gap, &*turn.agent),
            Some(entry) => (Kind::Given(entry.entry_type), &*turn.agent),
            None if turn.message_kind == Some(MessageKind::Signal) => (Kind::Signal, ""),
            None => (Kind::Written, &*turn.agent),
        };
        let time = turn.at.filter(|_| !turn.time_is_recorded);
        let media_type = turn.entry.as_ref().and_then(|entry| entry.media_type.as_deref());
        self.sought(Facts { kind, agent, time, media_type, bytes: bytes.into() }, style)
    }

    fn sought<'a>(&self, facts: Facts<'a>, style: Style) -> Sought<'a> {
        let Facts { kind, agent, time, media_type, bytes } = facts;
        let is_transcript = style == Style::Transcript;
        let outline = self.print((kind, is_transcript.then(|| (nfc(agent), time))));
        let (print, is_lasting) = match kind {
            Kind::Written if !is_transcript => match str::from_utf8(&bytes).map(logs::likeness) {
                Ok(Some(likeness)) => (self.print((outline, likeness)), true),
                _ => (self.print((outline, &bytes)), false),
            },
            // A store does not say which entries were settings, so both sides go by their type.
            Kind::Given(EntryType::Attachment) => {
                (self.print((outline, &bytes)), media_type != Some("application/json"))
            }
            _ => (self.print((outline, &bytes)), true),
        };
        let is_timed = is_transcript && time.is_some();
        Sought { kind, place: Place::History, outline, print, bytes, is_timed, is_lasting }
    }
}
