//! An episode as a conversation: what was given and what was written, in the order that it happened.

use astp_context::{Entry, Role, SealedCall, TimeSource, Timestamp, Uuid};
use ctxseal_db::{Db, EpisodeRow, ErasureRow};
use serde::Serialize;

use crate::{
    Batch, MessageKind, Result, Store,
    read::{entry::Binder, ids::Located},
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
}

impl Turn {
    /// `binder` gives an entry its position.
    pub(crate) fn of(db: &Db, binder: &mut Binder, row: &Located) -> Result<Self> {
        let episode_id = binder.episode.episode_id;
        let held = row.kept().content().is_some();
        let (track, place) = row.place();
        let erasure =
            if row.is_erased() { Some(ErasureRow::get(db, track, place)?.into()) } else { None };
        Ok(match row {
            Located::Entry(row) => {
                let mut entry = binder.entry(row)?;
                row.kept().describe(db, &mut entry)?;
                Self {
                    id: row.entry_id,
                    episode_id,
                    kind: if row.content_hash.is_some() { TurnKind::Entry } else { TurnKind::Gap },
                    agent: row.provided_to.to_string(),
                    role: row.role,
                    call: None,
                    at: Some(row.provided_at),
                    time_is_recorded: row.time_source == Some(TimeSource::Recorded),
                    title: entry.side.title.as_deref().map(Into::into),
                    held,
                    erasure,
                    entry: Some(entry),
                    message_kind: None,
                    sequence_index: None,
                }
            }
            Located::Node(row) => Self {
                id: row.node_id,
                episode_id,
                kind: TurnKind::Message,
                agent: row.author.to_string(),
                role: (row.kind() == MessageKind::Segment).then_some(Role::Assistant),
                call: row.call.as_deref().cloned(),
                at: row.written_at,
                time_is_recorded: row.time_source == Some(TimeSource::Recorded),
                title: None,
                held,
                erasure,
                entry: None,
                message_kind: Some(row.kind()),
                sequence_index: row.sequence_index(),
            },
        })
    }
}

impl From<ErasureRow> for ErasureNote {
    fn from(row: ErasureRow) -> Self {
        Self {
            erased_at: row.erased_at,
            erasure_authority: row.authority,
            erasure_request_id: row.request_id,
            erased_by: row.erased_by,
        }
    }
}

pub(crate) fn conversation(db: &Db, episode_id: Uuid) -> Result<Vec<Turn>> {
    let episode = EpisodeRow::get(db, episode_id)?;
    let mut binder = Binder::for_all(db, &episode)?;
    let mut rows = Located::all(db, episode.key)?;
    rows.retain(Located::is_in_conversation);
    rows.sort_by_key(Located::order);
    rows.iter().map(|row| Turn::of(db, &mut binder, row)).collect()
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
            let row = Located::find(db, id)?;
            let episode = EpisodeRow::at(db, row.place().1.episode)?;
            Turn::of(db, &mut Binder::new(db, &episode), &row)
        })
    }
}
