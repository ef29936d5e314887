//! What agents write: segments and signals, as messages or as plain hashes.

use std::fmt;

use astp_context::{
    Before, Committer, InputsHash, Message, MessageKind, Salt, Segment, TimeSource, Timestamp,
    commit_message,
};
use encoding::{nfc, sha3};

use crate::{
    Batch, Error, MAX_RETAINED_LENGTH, Result,
    clock::system_time,
    episode::{each_entry, page_sizes},
    ids,
    kept::{Content, not_as_recorded},
    prepared::check_name,
    rows::{Db, EntryRow, EpisodeKey, NodeRow, Place, Shelf, Track},
    writing::Writing,
};

/// What an agent wrote. By default it is a segment, written now, and kept.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct NewMessage<'a> {
    /// Who wrote it. A signal's may be empty.
    pub author: &'a str,
    /// What they wrote.
    pub text: &'a [u8],
    /// What kind of node it becomes.
    pub kind: MessageKind,
    /// When it was written; the time of recording if absent.
    pub at: Option<Timestamp>,
    /// Whether the text is salted and kept. If not, only its plain hash is, which cannot be erased.
    pub keep: bool,
}

impl<'a> NewMessage<'a> {
    /// The message `text`, by `author`.
    pub fn new(author: &'a str, text: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self { author, text: text.as_ref(), kind: MessageKind::Segment, at: None, keep: true }
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.keep && self.text.len() as u64 > MAX_RETAINED_LENGTH {
            return Err(Error::TooLongToRetain);
        }
        match (self.kind, self.author) {
            (MessageKind::Signal, "") => Ok(()),
            (_, author) => check_name(author),
        }
    }
}

impl fmt::Debug for NewMessage<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("NewMessage").field("kind", &self.kind).finish_non_exhaustive()
    }
}

impl Batch<'_> {
    /// Writes a segment or a signal.
    pub(crate) fn insert_node(&self, episode: &mut Writing, new: &NewMessage) -> Result<NodeRow> {
        let (counts, signal) = (episode.counts, new.kind == MessageKind::Signal);
        let recorded = system_time().unwrap_or_else(|| self.now());
        let (written_at, time_source) = episode.date(self.db, new.at, recorded)?;
        let position = if signal { counts.signals } else { counts.segments };
        let plain = Segment::new(ids::random()?, position, Default::default());
        let mut row = NodeRow {
            place: episode.place(position),
            node_id: plain.node_id,
            signal,
            ephemeral: new.kind == MessageKind::Ephemeral,
            author: new.author.into(),
            schema_version: plain.schema_version,
            content_hash: plain.content_hash,
            written_at: Some(written_at),
            time_source: Some(time_source),
            next_entry: counts.entries,
            next_segment: counts.segments,
            text_hash: None,
            inputs_hash: None,
            erased: false,
            content: None,
            content_length: None,
            salt: None,
        };
        if new.kind == MessageKind::Segment
            && self.drops_time(episode.timeline.segment(self.db, &row)?)?
        {
            (row.written_at, row.time_source) = (Some(recorded), Some(TimeSource::Recorded));
        }
        if new.keep {
            self.keep_text(&mut row, new.text)?;
        } else {
            row.content_hash = sha3(new.text);
        }
        self.db.insert_node(&row)?;
        self.ledger_node(episode, &row)?;
        *if signal { &mut episode.counts.signals } else { &mut episode.counts.segments } += 1;
        Ok(row)
    }

    /// Makes a message of `row`.
    fn keep_text(&self, row: &mut NodeRow, text: &[u8]) -> Result<()> {
        let (episode, salt) = (row.place.episode, Salt::from(ids::random_bytes()?));
        let mut inputs = Vec::new();
        if row.kind() == MessageKind::Segment {
            each_input(self.db, row, |entry| inputs.push(entry.entry_id))?;
        }
        let content = Content::keep(self.db, episode, text)?;
        (row.content, row.content_length) = (Some(content.secret.handle), Some(content.length));
        row.salt = self.keep(episode, Shelf::Salt, Some(salt.expose()))?;
        row.text_hash = Some(commit_message(&salt, text)?.0);
        row.inputs_hash = Some(InputsHash::of(&inputs).0);
        row.schema_version = Message::SCHEMA_VERSION.into();
        row.content_hash = row.message()?.hash().0;
        Ok(())
    }
}

/// Visits the entries given to the author of `segment` since it last wrote to the spine, in order.
pub(crate) fn each_input(
    db: &Db,
    segment: &NodeRow,
    mut visit: impl FnMut(EntryRow),
) -> Result<()> {
    let (author, Place { episode, position }) = (nfc(&segment.author), segment.place);
    let previous = previous_segment_by(db, episode, &author, position)?;
    let (first_entry, first_segment) =
        previous.map_or((0, 0), |previous| (previous.next_entry, previous.place.position + 1));
    each_entry(db, episode, first_entry, |entry| {
        if entry.next_segment >= first_segment && nfc(&entry.provided_to) == author {
            visit(entry);
        }
        Ok(())
    })
}

/// The last segment of the spine before the position `end` by `author`, a name in NFC.
pub(crate) fn previous_segment_by(
    db: &Db,
    episode: EpisodeKey,
    author: &str,
    mut end: u64,
) -> Result<Option<NodeRow>> {
    for size in page_sizes() {
        let start = end.saturating_sub(size);
        let page = db.nodes(episode, Track::Segments, start..end)?;
        let found = page.into_iter().rfind(|row| !row.ephemeral && nfc(&row.author) == author);
        if found.is_some() || start == 0 {
            return Ok(found);
        }
        end = start;
    }
    Ok(None)
}

impl NodeRow {
    pub(crate) fn kind(&self) -> MessageKind {
        match (self.signal, self.ephemeral) {
            (true, _) => MessageKind::Signal,
            (false, true) => MessageKind::Ephemeral,
            (false, false) => MessageKind::Segment,
        }
    }

    /// Whether it is a message, and not a plain hash.
    pub(crate) fn is_message(&self) -> bool {
        self.text_hash.is_some() || self.schema_version == Message::SCHEMA_VERSION
    }

    pub(crate) fn sequence_index(&self) -> Option<u64> {
        (!self.signal).then_some(self.place.position)
    }

    /// Its payload, or why it has none.
    pub(crate) fn message(&self) -> Result<Message> {
        let plain = "was recorded as a plain hash, which cannot be read or erased";
        if !self.is_message() {
            return Err(Error::NoContent(self.node_id, plain));
        }
        let (Some(written_at), Some(time_source), Some(text_hash), Some(inputs_hash)) =
            (self.written_at, self.time_source, self.text_hash, self.inputs_hash)
        else {
            return Err(not_as_recorded("payload", "message", self.node_id));
        };
        Ok(Message {
            message_id: self.node_id,
            sequence_index: self.sequence_index(),
            author: self.author.clone(),
            written_at,
            time_source,
            text_hash: text_hash.into(),
            before: Before::Inputs(inputs_hash.into()),
        })
    }

    /// Its text, or why there is none.
    pub(crate) fn retained(&self) -> Result<Content> {
        self.message()?;
        self.kept().content().ok_or(Error::NoContent(self.node_id, "was erased"))
    }

    /// Checks that a message's payload re-hashes, and its text too unless it is erased and gone.
    pub(crate) fn confirm(&self, db: &Db) -> Result<()> {
        let (message, kept) = (self.message()?, self.kept());
        if message.hash().0 != self.content_hash {
            return Err(not_as_recorded("author, time or place", "message", self.node_id));
        }
        let is_sound = match (kept.salt(db)?, kept.content()) {
            (Some(salt), Some(text)) if !self.erased => {
                let committer = Committer::for_message(&salt, text.length.into())?;
                text.commits_to(db, committer, Some(message.text_hash))?
            }
            (None, None) => self.erased,
            _ => false,
        };
        if is_sound { Ok(()) } else { Err(not_as_recorded("text", "message", self.node_id)) }
    }
}
