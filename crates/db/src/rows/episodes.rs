use astp_context::{Seal, Segment, TimeSource, Timestamp, Uuid};
use astp_core::episode::Status;

use super::{Counts, Db, NodeRow, Track};
use crate::{Error, Kind, Result};

/// The database's own name for an episode. Keys rise in the order that episodes were begun.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EpisodeKey(pub i64);

#[derive(Debug, Clone)]
pub struct EpisodeRow {
    pub key: EpisodeKey,
    pub episode_id: Uuid,
    pub authored_by: String,
    pub opened_at: Timestamp,
    pub first_turn_at: Option<Timestamp>,
    pub first_turn_source: Option<TimeSource>,
    /// None if it was begun before the store had a ledger.
    pub workspace_id: Option<String>,
    pub seal: Option<Seal>,
    /// Whether its root is fixed, but it has too few witnesses to be sealed (G-11).
    pub awaits_witnesses: bool,
    /// Whether the log has its seal, and the backup that the store was restored from did not.
    pub seal_is_lost: bool,
}

pub trait Episodes {
    /// Adds an open episode, unless the id is used.
    fn insert_episode(
        &self,
        episode_id: Uuid,
        authored_by: &str,
        workspace_id: Option<&str>,
        at: Timestamp,
    ) -> Result<bool>;
    /// In a transaction that writes, no other can then change the episode until this one ends.
    fn find_episode(&self, episode_id: Uuid) -> Result<Option<EpisodeRow>>;
    /// This keeps no other transaction from changing it.
    fn episode_at(&self, key: EpisodeKey) -> Result<Option<EpisodeRow>>;
    /// Every episode's key, oldest first.
    fn episode_keys(&self) -> Result<Vec<EpisodeKey>>;
    /// Those with no seal, oldest first.
    fn unsealed_episodes(&self) -> Result<Vec<(EpisodeKey, Uuid)>>;
    fn set_first_turn(
        &self,
        key: EpisodeKey,
        at: Timestamp,
        source: Option<TimeSource>,
    ) -> Result<()>;
    fn set_seal(&self, key: EpisodeKey, seal: &Seal) -> Result<()>;
    fn set_awaits_witnesses(&self, key: EpisodeKey, awaits: bool) -> Result<()>;
    fn set_seal_is_lost(&self, key: EpisodeKey) -> Result<()>;
    /// Up to two ids of this kind from `low` to `high`.
    fn ids_between(&self, kind: Kind, low: Uuid, high: Uuid) -> Result<Vec<Uuid>>;
}

impl Kind {
    /// The tables that hold ids of this kind, and the column of each, in any database.
    pub fn id_columns(self) -> &'static [(&'static str, &'static str)] {
        const TURNS: &[(&str, &str)] =
            &[("entries", "entry_id"), ("segments", "node_id"), ("signals", "node_id")];
        match self {
            Self::Episode => &[("episodes", "episode_id")],
            Self::Entry => &TURNS[..1],
            Self::Message => &TURNS[1..],
            Self::Turn => TURNS,
            Self::Link => &[("links", "link_id")],
            Self::Proposal => &[("proposals", "proposal_id")],
            Self::Membership => &[("memberships", "record_id")],
        }
    }
}

/// The workspace of an episode that was begun with no `workspace_id` set.
pub const DEFAULT_WORKSPACE: &str = "default";

impl EpisodeRow {
    pub fn get(db: &Db, episode_id: Uuid) -> Result<Self> {
        db.find_episode(episode_id)?.ok_or_else(|| Kind::Episode.not_found(episode_id))
    }

    /// The episode that a row belongs to.
    pub fn at(db: &Db, key: EpisodeKey) -> Result<Self> {
        let missing = || Error::Damaged("an entry or a message belongs to no episode".into());
        db.episode_at(key)?.ok_or_else(missing)
    }

    /// The same episode, as it stands once no other writer can change it.
    pub fn locked(self, db: &Db) -> Result<Self> {
        if db.shared().is_some() { Self::get(db, self.episode_id) } else { Ok(self) }
    }

    /// The episode, if it may still be written to (G-1).
    pub fn open(db: &Db, episode_id: Uuid) -> Result<Self> {
        Some(Self::get(db, episode_id)?)
            .filter(|episode| episode.status().admits_content())
            .ok_or(Error::Sealed(episode_id))
    }

    pub fn status(&self) -> Status {
        match (&self.seal, self.awaits_witnesses) {
            (Some(_), true) => Status::Sealing,
            (Some(_), false) => Status::Sealed,
            (None, _) if self.seal_is_lost => Status::Closed,
            (None, _) if self.first_turn_at.is_some() || self.predates_the_ledger() => {
                Status::Active
            }
            (None, _) => Status::Created,
        }
    }

    pub fn workspace(&self) -> &str {
        self.workspace_id.as_deref().unwrap_or(DEFAULT_WORKSPACE)
    }

    pub fn predates_the_ledger(&self) -> bool {
        self.workspace_id.is_none()
    }

    /// Its seal, once it has the witnesses that it needs.
    pub fn final_seal(&self) -> Result<Seal> {
        if self.awaits_witnesses {
            Err(Error::TooFewWitnesses(self.episode_id))
        } else {
            self.sealed()
        }
    }

    /// Its seal, once its root is fixed.
    pub fn sealed(&self) -> Result<Seal> {
        self.seal.clone().ok_or(Error::NotSealed(self.episode_id))
    }

    pub fn not_as_sealed(&self) -> Error {
        Error::Damaged(format!(
            "episode {} no longer gives the root that was sealed",
            self.episode_id
        ))
    }

    pub fn time(&self) -> Timestamp {
        self.first_turn_at.unwrap_or(self.opened_at)
    }

    pub fn counts(&self, db: &Db) -> Result<Counts> {
        Ok(Counts {
            entries: db.track_length(self.key, Track::Entries)?,
            segments: db.track_length(self.key, Track::Segments)?,
            signals: db.track_length(self.key, Track::Signals)?,
        })
    }

    /// All of its segments, or all of its signals.
    pub fn nodes(&self, db: &Db, track: Track) -> Result<Vec<NodeRow>> {
        db.nodes(self.key, track, 0..u64::MAX)
    }

    /// The leaves among `segments`.
    pub fn spine(&self, segments: &[NodeRow]) -> Vec<Segment> {
        let leaf = |row: &NodeRow| Segment {
            schema_version: row.schema_version.clone(),
            ..Segment::new(row.node_id, row.place.position, row.content_hash).under(self.episode_id)
        };
        segments.iter().filter(|row| !row.ephemeral).map(leaf).collect()
    }
}
