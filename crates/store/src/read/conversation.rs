//! An episode as a conversation: what was given and what was written, in the order that it happened.

use astp_context::{
    Digest, Entry, Role, Salt, SealedCall, TimeSource, Timestamp, Uuid, commit, commit_message,
};
use ctxseal_db::{Db, EntryRow, EpisodeRow, ErasureRow, NodeRow, Place, Track, each_entry};
use encoding::sha3;
use serde::Serialize;

use crate::{
    Batch, MessageKind, RECORDER, Result, Store,
    read::{
        entry::{Binder, positions},
        ids::Located,
    },
};

encoding::vocabulary! {
    /// What a [`Turn`] is.
    TurnKind {
        /// Something that an agent was given.
        Entry = "entry",
        /// Something that it was given and that could not be captured.
        Gap = "gap",
        /// Something that it wrote, whether kept or only hashed.
        Message = "message",
    }
}

/// When, why and by whom a turn was erased.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ErasureNote {
    /// When.
    pub erased_at: Timestamp,
    /// The obligation invoked.
    pub erasure_authority: String,
    /// The request's identifier.
    pub erasure_request_id: String,
    /// Who erased it.
    pub erased_by: String,
}

/// One step of a conversation. [`Store::content`] gives its bytes.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Turn {
    /// The entry's id, or the `node_id` of the segment or signal.
    pub id: Uuid,
    /// Its episode.
    pub episode_id: Uuid,
    /// What it is.
    pub kind: TurnKind,
    /// Who was given it, or who wrote it.
    pub agent: String,
    /// What an entry was to the model, if its source says; [`Role::Assistant`] for a reply.
    pub role: Option<Role>,
    /// The call that a reply answered. One from a transcript has none.
    pub call: Option<SealedCall>,
    /// When. Schema 1 kept no time for a segment.
    pub at: Option<Timestamp>,
    /// Whether `at` is known to be only the time of recording.
    pub time_is_recorded: bool,
    /// An entry's name for people.
    pub title: Option<String>,
    /// Whether the store holds its content.
    pub held: bool,
    /// Its erasure.
    pub erasure: Option<ErasureNote>,
    /// The whole entry, unless it is a message.
    pub entry: Option<Entry>,
    /// What kind of message it is.
    pub message_kind: Option<MessageKind>,
    /// A message's position among the segments, unless it is a signal.
    pub sequence_index: Option<u64>,
    #[serde(skip)]
    salt: Option<Salt>,
    #[serde(skip)]
    commitment: Option<Digest>,
}

impl Turn {
    /// Whether its content is `bytes`, held or not. There is no telling for a gap, or after erasure.
    pub fn matches(&self, bytes: impl AsRef<[u8]>) -> Option<bool> {
        let (bytes, commitment) =
            (bytes.as_ref(), self.commitment.filter(|_| self.erasure.is_none())?);
        let guess = match (self.kind, &self.salt) {
            (TurnKind::Message, None) => sha3(bytes),
            (TurnKind::Message, Some(salt)) => commit_message(salt, bytes).ok()?.0,
            (_, salt) => commit(salt.as_ref(), bytes).ok()?.0,
        };
        Some(guess == commitment)
    }

    /// The secret that opens its commitment, if it is salted and not erased.
    pub fn salt(&self) -> Option<&Salt> {
        self.salt.as_ref()
    }

    pub(crate) fn of_entry(db: &Db, row: &EntryRow, mut entry: Entry) -> Result<Self> {
        row.kept().describe(db, &mut entry)?;
        Ok(Self {
            id: row.entry_id,
            episode_id: entry.episode_id,
            kind: if row.content_hash.is_some() { TurnKind::Entry } else { TurnKind::Gap },
            agent: row.provided_to.to_string(),
            role: row.role,
            call: None,
            at: Some(row.provided_at),
            time_is_recorded: row.time_source == Some(TimeSource::Recorded),
            title: entry.side.title.as_deref().map(Into::into),
            held: row.content.is_some(),
            erasure: row.erased.then(|| note(db, Track::Entries, row.place)).transpose()?,
            entry: Some(entry),
            message_kind: None,
            sequence_index: None,
            salt: row.kept().salt(db)?,
            commitment: row.content_hash,
        })
    }

    pub(crate) fn of_node(db: &Db, row: &NodeRow, episode_id: Uuid) -> Result<Self> {
        Ok(Self {
            id: row.node_id,
            episode_id,
            kind: TurnKind::Message,
            agent: row.author.to_string(),
            role: (row.kind() == MessageKind::Segment).then_some(Role::Assistant),
            call: row.call.as_deref().cloned(),
            at: row.written_at,
            time_is_recorded: row.time_source == Some(TimeSource::Recorded),
            title: None,
            held: row.content.is_some(),
            erasure: row.erased.then(|| note(db, row.track(), row.place)).transpose()?,
            entry: None,
            message_kind: Some(row.kind()),
            sequence_index: row.sequence_index(),
            salt: row.kept().salt(db)?,
            commitment: Some(row.text_hash.unwrap_or(row.content_hash)),
        })
    }
}

impl ErasureNote {
    pub(crate) fn of(row: &ErasureRow) -> Self {
        Self {
            erased_at: row.erased_at,
            erasure_authority: row.authority.clone(),
            erasure_request_id: row.request_id.clone(),
            erased_by: row.erased_by.clone(),
        }
    }
}

fn note(db: &Db, track: Track, place: Place) -> Result<ErasureNote> {
    ErasureRow::get(db, track, place).map(|row| ErasureNote::of(&row))
}

pub(crate) fn conversation(db: &Db, episode_id: Uuid) -> Result<Vec<Turn>> {
    let episode = EpisodeRow::get(db, episode_id)?;
    let segments = episode.nodes(db, Track::Segments)?;
    let positions = positions(&segments);

    // Each turn beside how many segments, and then how many entries, came before it. A stable sort
    // leaves a signal ahead of the entry that followed it.
    let mut turns = Vec::new();
    for row in episode.nodes(db, Track::Signals)?.iter().filter(|row| row.written_at.is_some()) {
        turns.push(((row.next_segment, row.next_entry), Turn::of_node(db, row, episode_id)?));
    }
    each_entry(db, episode.key, 0, |row| {
        let mut entry = row.unbound(episode_id);
        entry.provided_before_sequence_index =
            positions.provided_before(&row.provided_to, row.next_segment);
        turns.push(((row.next_segment, row.place.position), Turn::of_entry(db, &row, entry)?));
        Ok(())
    })?;
    for row in segments.iter().filter(|row| row.author != RECORDER) {
        turns.push(((row.place.position, u64::MAX), Turn::of_node(db, row, episode_id)?));
    }
    turns.sort_by_key(|&(order, _)| order);
    Ok(turns.into_iter().map(|(_, turn)| turn).collect())
}

impl Batch<'_> {
    /// As [`Store::conversation`], in this batch.
    pub fn conversation(&self, episode_id: Uuid) -> Result<Vec<Turn>> {
        conversation(self.db, episode_id)
    }
}

impl Store {
    /// An episode's turns, in the order written. The closing segment is not one, and nor is a signal
    /// of schema 1, whose place was not kept.
    pub fn conversation(&self, episode_id: Uuid) -> Result<Vec<Turn>> {
        self.read(|db| conversation(db, episode_id))
    }

    /// One entry, segment or signal.
    pub fn turn(&self, id: Uuid) -> Result<Turn> {
        self.read(|db| {
            let found = Located::find(db, id)?;
            let episode = EpisodeRow::at(db, found.place().1.episode)?;
            match found {
                Located::Entry(row) => {
                    Turn::of_entry(db, &row, Binder::new(db, &episode).entry(&row)?)
                }
                Located::Node(row) => Turn::of_node(db, &row, episode.episode_id),
            }
        })
    }
}
