//! What a batch knows of the open episodes that it is writing to.
//!
//! All the recorders of an episode share this, and it is read afresh after a seal or an undone
//! attempt. So no recorder can write to a sealed episode (G-1), or to a position that is taken.

use std::{collections::HashMap, sync::Arc};

use astp_context::{Text, TimeSource, Timestamp, Uuid};
use ctxseal_db::{Counts, Db, EntryRow, EpisodeKey, EpisodeRow, Place, pages};
use encoding::{Digest, json::Value, nfc};

use super::{
    ages::{Ages, FirstTurn, first_turn},
    edge::OpenEdge,
};
use crate::{Error, Result};

#[derive(Debug)]
pub(crate) struct Writing {
    pub episode_id: Uuid,
    pub key: EpisodeKey,
    pub counts: Counts,
    pub edge: OpenEdge,
    /// The root of `edge`'s spine.
    pub spine_root: Option<Digest>,
    /// Whether it may hold plain hashes, which 0.1.0 wrote.
    pub predates_schema_3: bool,
    /// Of the turns that the audit chain does not have yet.
    pub ages: Ages,
    /// The counts that the audit chain has.
    audited: Counts,
    /// The entries after those that each agent has been given since its last segment.
    new_inputs: HashMap<Text, Vec<Uuid>>,
    pub authored_by: Text,
    first_turn: FirstTurn,
    latest_recorded: Option<Timestamp>,
}

impl Writing {
    pub(super) fn start(db: &Db, episode_id: Uuid) -> Result<Self> {
        let mut row = EpisodeRow::get(db, episode_id)?;
        if !row.status().admits_content() {
            return Err(Error::Sealed(episode_id));
        }
        let counts = row.counts(db)?;
        // The edge is moved here and back, since an episode may have thousands of agents.
        db.update_episode(row.key, |stored| stored.edge = None)?;
        let edge = match row.edge.take() {
            Some(edge) => OpenEdge::resume(Arc::unwrap_or_clone(edge))?,
            None => OpenEdge::of_turns(db, &row)?,
        };
        Ok(Self {
            episode_id,
            key: row.key,
            counts,
            spine_root: edge.spine_root(),
            edge,
            predates_schema_3: row.begun_under < 3,
            ages: Ages::default(),
            audited: counts,
            new_inputs: HashMap::new(),
            authored_by: row.authored_by,
            first_turn: row.first_turn_at.map(|at| (at, row.first_turn_source)),
            latest_recorded: None,
        })
    }

    /// Puts the edge back in the episode's head. Gives the delta of an audit record, if a turn was written.
    pub(super) fn finish(self, db: &Db) -> Result<Option<Value>> {
        db.update_episode(self.key, |row| row.edge = Some(self.edge.into_stored().into()))?;
        Ok((self.counts != self.audited).then(|| self.ages.delta(self.counts)))
    }

    pub(crate) fn place(&self, position: u64) -> Place {
        Place { episode: self.key, position }
    }

    /// Dates the next turn: to the time `given`, or else to that of recording.
    pub(crate) fn date(
        &mut self,
        db: &Db,
        given: Option<Timestamp>,
        recorded: Timestamp,
    ) -> Result<(Timestamp, TimeSource)> {
        // An entry may have been prepared before the segment that precedes it was written.
        let recorded = self.latest_recorded.map_or(recorded, |latest| latest.max(recorded));
        self.latest_recorded = Some(recorded);
        let (at, source) =
            given.map_or((recorded, TimeSource::Recorded), |at| (at, TimeSource::Given));

        let first = first_turn(self.first_turn, at, Some(source));
        if std::mem::replace(&mut self.first_turn, first) != first {
            db.update_episode(self.key, |row| {
                row.first_turn_at = Some(at);
                row.first_turn_source = Some(source);
            })?;
        }
        Ok((at, source))
    }

    pub(crate) fn add_entry(&mut self, entry: &EntryRow) {
        self.edge.add_entry(entry);
        self.ages.add(entry.into());
        self.new_inputs.entry(nfc(&entry.provided_to).into()).or_default().push(entry.entry_id);
        self.counts.entries += 1;
    }

    /// Forgets the entries that `agent` has been given since its last segment.
    pub(crate) fn clear_inputs(&mut self, agent: &str) {
        self.new_inputs.remove(&*nfc(agent));
    }

    /// Those entries, in order. Only the ones from earlier batches are read.
    pub(crate) fn inputs(&self, db: &Db, agent: &str) -> Result<Vec<Uuid>> {
        let agent = nfc(agent);
        let mut inputs = Vec::new();
        let first = self.edge.agent(&agent).first_input.unwrap_or(u64::MAX);
        for page in pages(first.min(self.audited.entries)..self.audited.entries) {
            let given = db
                .entries(self.key, page)?
                .into_iter()
                .filter(|entry| nfc(&entry.provided_to) == agent);
            inputs.extend(given.map(|entry| entry.entry_id));
        }
        inputs.extend(self.new_inputs.get(&*agent).into_iter().flatten());
        Ok(inputs)
    }
}
