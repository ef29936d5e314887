use astp_context::{Seal, TimeSource, Timestamp, Uuid};

use crate::{Kind, Result};

/// The database's own name for an episode. Keys rise in the order that episodes were begun.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct EpisodeKey(pub i64);

#[derive(Debug)]
pub(crate) struct EpisodeRow {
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

pub(crate) trait Episodes {
    /// Adds an open episode, unless the id is used.
    fn insert_episode(
        &self,
        episode_id: Uuid,
        authored_by: &str,
        workspace_id: &str,
        at: Timestamp,
    ) -> Result<bool>;
    fn find_episode(&self, episode_id: Uuid) -> Result<Option<EpisodeRow>>;
    fn episode_at(&self, key: EpisodeKey) -> Result<Option<EpisodeRow>>;
    /// Every episode's key, oldest first.
    fn episode_keys(&self) -> Result<Vec<EpisodeKey>>;
    fn set_first_turn(&self, key: EpisodeKey, at: Timestamp, source: TimeSource) -> Result<()>;
    fn set_seal(&self, key: EpisodeKey, seal: &Seal) -> Result<()>;
    fn set_awaits_witnesses(&self, key: EpisodeKey, awaits: bool) -> Result<()>;
    fn set_seal_is_lost(&self, key: EpisodeKey) -> Result<()>;
    /// Up to two ids of this kind from `low` to `high`.
    fn ids_between(&self, kind: Kind, low: Uuid, high: Uuid) -> Result<Vec<Uuid>>;
}
