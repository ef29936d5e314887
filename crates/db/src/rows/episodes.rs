//! Episodes.

use astp_context::{Seal, Segment};
use astp_core::episode::Status;
use encoding::{Timestamp, Uuid};

use crate::{
    Counts, Db, EpisodeKey, EpisodeRow, Error, Kind, NodeRow, Result, Track, cache::no_episode,
    sql::Sql,
};

/// The workspace of an episode that was begun with no `workspace_id` set.
pub const DEFAULT_WORKSPACE: &str = "default";

impl EpisodeRow {
    /// An open episode with nothing in it. [`Db::insert_episode`] gives it a key.
    pub fn new(episode_id: Uuid, authored_by: &str, opened_at: Timestamp) -> Self {
        Self {
            key: EpisodeKey::default(),
            episode_id,
            authored_by: authored_by.into(),
            opened_at,
            first_turn_at: None,
            first_turn_source: None,
            workspace_id: None,
            seal: None,
            awaits_witnesses: false,
            seal_is_lost: false,
            conversation: None,
            active_at: None,
            has_unread_input: false,
            begun_under: crate::driver::VERSION,
            entries: 0,
            segments: 0,
            signals: 0,
            messages: 0,
            calls: 0,
            last_call: None,
            erasure_note: None,
            label_count: 0,
            operations: 0,
            audit_sequence: 0,
            audit_hash: None,
            audit_at: None,
            edge: None,
            next_handle: 0,
            master: None,
            sealed: None,
        }
    }

    /// The episode with this id. A transaction that writes locks it.
    pub fn get(db: &Db, episode_id: Uuid) -> Result<Self> {
        db.find_episode(episode_id)?.ok_or_else(|| Kind::Episode.not_found(episode_id))
    }

    /// The episode that a row belongs to. It is not locked.
    pub fn at(db: &Db, key: EpisodeKey) -> Result<Self> {
        db.episode_at(key)?.ok_or_else(no_episode)
    }

    /// The first episode of its conversation, which may be itself.
    pub fn first(&self) -> EpisodeKey {
        self.conversation.unwrap_or(self.key)
    }

    /// The same episode, as it stands once no other writer can change it.
    pub fn locked(self, db: &Db) -> Result<Self> {
        Self::get(db, self.episode_id)
    }

    /// Its state (§4.4.1).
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

    /// The workspace that it belongs to.
    pub fn workspace(&self) -> &str {
        self.workspace_id.as_deref().unwrap_or(DEFAULT_WORKSPACE)
    }

    /// Whether it was begun before the store had a ledger.
    pub fn predates_the_ledger(&self) -> bool {
        self.workspace_id.is_none()
    }

    /// Its seal, once it has the witnesses that it needs.
    pub fn final_seal(&self) -> Result<Seal> {
        if self.awaits_witnesses {
            return Err(Error::TooFewWitnesses(self.episode_id));
        }
        self.sealed()
    }

    /// Its seal, once its root is fixed.
    pub fn sealed(&self) -> Result<Seal> {
        self.seal.as_deref().cloned().ok_or(Error::NotSealed(self.episode_id))
    }

    /// The error for rows that do not give its root.
    pub fn not_as_sealed(&self) -> Error {
        let id = self.episode_id;
        Error::Damaged(format!("episode {id} no longer gives the root that was sealed"))
    }

    /// The time of its first turn; of its opening if it has none.
    pub fn time(&self) -> Timestamp {
        self.first_turn_at.unwrap_or(self.opened_at)
    }

    /// The lengths of its tracks, as they stand now.
    pub fn counts(&self, db: &Db) -> Result<Counts> {
        db.with_held(self.key, |held| {
            let Self { entries, segments, signals, .. } = held.row;
            Counts { entries, segments, signals }
        })
    }

    /// All of its segments, or all of its signals.
    pub fn nodes(&self, db: &Db, track: Track) -> Result<Vec<NodeRow>> {
        db.nodes(self.key, track, 0..u64::MAX)
    }

    /// The leaves among `segments`.
    pub fn spine(&self, segments: &[NodeRow]) -> Vec<Segment> {
        let leaf = |row: &NodeRow| Segment {
            schema_version: row.schema_version.0.clone(),
            ..Segment::new(row.node_id, row.place.position, row.content_hash).under(self.episode_id)
        };
        segments.iter().filter(|row| !row.ephemeral).map(leaf).collect()
    }
}

const IS_LIVE: &str = "seal IS NULL AND active_at IS NOT NULL AND NOT seal_is_lost";

impl Db {
    /// Every episode's key, oldest first.
    pub fn episode_keys(&self) -> Result<Vec<EpisodeKey>> {
        self.column("SELECT id FROM episodes ORDER BY id", &[])
    }

    /// Those with no seal, oldest first.
    pub fn unsealed_episodes(&self) -> Result<Vec<EpisodeKey>> {
        self.column("SELECT id FROM episodes WHERE seal IS NULL ORDER BY id", &[])
    }

    /// Up to `limit` open episodes that a service last wrote to by `time`, longest idle first.
    pub fn idle_episodes(&self, time: Timestamp, limit: usize) -> Result<Vec<Uuid>> {
        let sql = format!(
            "SELECT episode_id FROM episodes WHERE {IS_LIVE} AND active_at <= ?1 ORDER BY active_at LIMIT ?2"
        );
        self.column(&sql, &[&time, &limit])
    }

    /// How many open episodes a service is to seal.
    pub fn live_episode_count(&self) -> Result<u64> {
        self.one(&format!("SELECT count(*) FROM episodes WHERE {IS_LIVE}"), &[])
    }

    /// Up to two ids of this kind from `low` to `high`.
    pub fn ids_between(&self, kind: Kind, low: Uuid, high: Uuid) -> Result<Vec<Uuid>> {
        const TURNS: &[(&str, &str)] =
            &[("entries", "entry_id"), ("segments", "node_id"), ("signals", "node_id")];
        let columns = match kind {
            Kind::Episode => &[("episodes", "episode_id")],
            Kind::Entry => &TURNS[..1],
            Kind::Message => &TURNS[1..],
            Kind::Turn => TURNS,
            Kind::Link => &[("links", "link_id")],
            Kind::Proposal => &[("proposals", "proposal_id")],
            Kind::Membership => &[("memberships", "record_id")],
        };
        let mut ids = Vec::new();
        for (table, id) in columns {
            let sql = format!(
                "SELECT {id} FROM {table} WHERE {id} BETWEEN ?1 AND ?2 ORDER BY {id} LIMIT 2"
            );
            ids.extend(self.column::<Uuid>(&sql, &[&low, &high])?);
        }
        ids.truncate(2);
        Ok(ids)
    }
}
