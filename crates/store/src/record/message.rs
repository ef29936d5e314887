//! What agents write: segments and signals, as messages or as plain hashes.

use std::fmt;

use astp_context::{
    InputsHash, Message, MessageKind, Salt, Segment, TimeSource, Timestamp, commit_message,
};
use ctxseal_db::{
    Content, Db, EntryRow, EpisodeKey, NodeRow, Place, Shelf, Track, each_entry, page_sizes, random,
};
use encoding::{nfc, sha3};

use crate::{
    Batch, Error, MAX_RETAINED_LENGTH, Result,
    clock::system_time,
    record::{prepared::check_name, writing::Writing},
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
        let plain = Segment::new(random::id()?, position, Default::default());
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
        let (episode, salt) = (row.place.episode, Salt::from(random::bytes()?));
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
