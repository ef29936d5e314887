use astp_context::{Seal, TimeSource, Timestamp, Uuid};

use crate::{Kind, Result};

/// The database's own name for an episode. Keys rise in the order that episodes were begun.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct EpisodeKey(pub i64);

#[derive(Debug, Clone)]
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
    pub(crate) fn id_columns(self) -> &'static [(&'static str, &'static str)] {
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
