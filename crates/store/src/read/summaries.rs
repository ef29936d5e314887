//! Episodes at a glance, and the content of their turns.

use std::io::Write;

use astp_context::{Digest, Entry, Seal, Timestamp, Uuid, commit, commit_message};
use ctxseal_db::{Content, Db, EpisodeRow, Track};
use serde::Serialize;

use crate::{Batch, Error, Labels, Result, Selector, Status, Store, labels, read::ids::Located};

/// An episode at a glance.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct EpisodeSummary {
    /// Its id.
    pub episode_id: Uuid,
    /// Who began it.
    pub authored_by: String,
    /// When.
    pub opened_at: Timestamp,
    /// How many entries it has.
    pub entries: u64,
    /// How many segments, ephemeral ones included.
    pub segments: u64,
    /// Its seal, once it has one.
    pub seal: Option<Seal>,
    /// The time of its first turn; of its opening if it has none.
    pub time: Timestamp,
    /// How many of its segments and signals are messages, erased ones included.
    pub messages: u64,
    /// Its labels.
    pub labels: Labels,
    /// Its state (§4.4.1). In `SEALING` it has its seal, and awaits witnesses.
    pub status: Status,
}

/// What is kept of a segment.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SegmentSummary {
    /// Its position.
    pub sequence_index: u64,
    /// Its id.
    pub node_id: Uuid,
    /// Who wrote it.
    pub author: String,
    /// The hash of its payload if it is a message, else plain SHA3-256 of what was written.
    pub content_hash: Digest,
    /// Whether it is left out of the spine.
    pub ephemeral: bool,
}

impl EpisodeSummary {
    pub(crate) fn of(db: &Db, row: EpisodeRow) -> Result<Self> {
        Ok(Self {
            entries: db.track_length(row.key, Track::Entries)?,
            segments: db.track_length(row.key, Track::Segments)?,
            messages: db.message_count(row.key)?,
            labels: labels::of(db, row.key)?,
            time: row.time(),
            status: row.status(),
            episode_id: row.episode_id,
            authored_by: row.authored_by.into(),
            opened_at: row.opened_at,
            seal: row.seal.as_deref().cloned(),
        })
    }
}

/// The content of an entry or a message, once it is seen to re-hash.
fn confirmed_content(db: &Db, id: Uuid) -> Result<Content> {
    match Located::find(db, id)? {
        Located::Node(row) => row.confirm(db).and_then(|()| row.retained()),
        Located::Entry(row) => {
            let entry = row.unbound(EpisodeRow::at(db, row.place.episode)?.episode_id);
            row.kept().confirm(db, &entry).and_then(|()| row.kept().retained(&entry))
        }
    }
}

impl Batch<'_> {
    /// One episode, as it stands in this batch.
    pub fn episode(&self, episode_id: Uuid) -> Result<EpisodeSummary> {
        EpisodeSummary::of(self.db, EpisodeRow::get(self.db, episode_id)?)
    }

    /// Whether a turn's content, held or not, is other than `bytes`. Of a gap, or after erasure, there is no
    /// telling, and so it is not.
    pub fn differs(&self, id: Uuid, bytes: &[u8]) -> Result<bool> {
        let Some(row) = Located::look_up(self.db, id)?.filter(|row| !row.is_erased()) else {
            return Ok(false);
        };
        Ok(match (&row, row.kept().salt(self.db)?) {
            (Located::Entry(row), salt) => {
                let guess = commit(salt.as_ref(), bytes)?.0;
                row.content_hash.is_some_and(|hash| hash != guess)
            }
            (Located::Node(row), Some(salt)) => {
                row.text_hash != Some(commit_message(&salt, bytes)?.0)
            }
            (Located::Node(row), None) => row.content_hash != encoding::sha3(bytes),
        })
    }

    /// Whether there is such an episode, and it is not sealed. This is quick however long it is.
    pub fn is_open(&self, episode_id: Uuid) -> Result<bool> {
        Ok(self.db.find_episode(episode_id)?.is_some_and(|row| row.status().admits_content()))
    }
}

impl Store {
    /// Every episode, oldest first. [`Self::select`] reads them one at a time.
    pub fn episodes(&self) -> Result<Vec<EpisodeSummary>> {
        self.select(&Selector::default()).collect()
    }

    /// One episode.
    pub fn episode(&self, episode_id: Uuid) -> Result<EpisodeSummary> {
        self.read(|db| EpisodeSummary::of(db, EpisodeRow::get(db, episode_id)?))
    }

    /// An episode's entries, in the order written. Their positions are final only once it is sealed.
    pub fn entries(&self, episode_id: Uuid) -> Result<Vec<Entry>> {
        Ok(self.conversation(episode_id)?.into_iter().filter_map(|turn| turn.entry).collect())
    }

    /// An episode's segments, in the order written.
    pub fn segments(&self, episode_id: Uuid) -> Result<Vec<SegmentSummary>> {
        let rows = self.read(|db| EpisodeRow::get(db, episode_id)?.nodes(db, Track::Segments))?;
        let summaries = rows.into_iter().map(|row| SegmentSummary {
            sequence_index: row.place.position,
            node_id: row.node_id,
            author: row.author.into(),
            content_hash: row.content_hash,
            ephemeral: row.ephemeral,
        });
        Ok(summaries.collect())
    }

    /// The content of an entry or the text of a message, if the store holds it.
    pub fn content(&self, id: Uuid) -> Result<Option<Vec<u8>>> {
        self.read(|db| match confirmed_content(db, id) {
            Err(Error::NoContent(..)) => Ok(None),
            content => content?.bytes(db).map(Some),
        })
    }

    /// Writes the content of an entry or a message to `out`, byte for byte, once it is seen to re-hash.
    pub fn copy_content(&self, id: Uuid, mut out: impl Write) -> Result<()> {
        self.read(|db| {
            for chunk in confirmed_content(db, id)?.chunks(db) {
                out.write_all(&chunk?)?;
            }
            Ok(())
        })
    }

    /// How many bytes [`Self::content`] would give.
    pub fn content_length(&self, id: Uuid) -> Result<u64> {
        let row = self.read(|db| Located::find(db, id))?;
        Ok(row.kept().content().map_or(0, |content| content.length.into()))
    }

    /// The chosen episodes, in the order begun. Each is read only when asked for, as it then stands,
    /// so a slow consumer holds up no erasure.
    pub fn select(
        &self,
        selector: &Selector,
    ) -> impl DoubleEndedIterator<Item = Result<EpisodeSummary>> + use<'_> {
        let (keys, error) = match self.read(|db| selector.candidates(db)) {
            Ok(keys) => (keys, None),
            Err(error) => (Vec::new(), Some(Err(error))),
        };
        let selector = selector.clone();
        let summary = move |key| {
            self.read(|db| {
                selector.admitted(db, key)?.map(|row| EpisodeSummary::of(db, row)).transpose()
            })
        };
        error.into_iter().chain(keys.into_iter().filter_map(move |key| summary(key).transpose()))
    }
}
