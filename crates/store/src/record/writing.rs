//! What a batch knows of the open episodes that it is writing to.
//!
//! All the recorders of an episode share this, and it is read afresh after a seal or an undone
//! attempt. So no recorder can write to a sealed episode (G-1), or to a position that is taken.

use std::collections::btree_map::Entry;

use astp_context::{TimeSource, Timestamp, Uuid};
use astp_core::protocol::audit::Event;
use ctxseal_db::{Counts, Db, EpisodeKey, EpisodeRow, Place};

use crate::{Batch, Result, audit, ledger::Tail, record::strict::Timeline};

#[derive(Debug)]
pub(crate) struct Writing {
    pub episode_id: Uuid,
    pub key: EpisodeKey,
    pub counts: Counts,
    pub tail: Tail,
    pub timeline: Timeline,
    /// The counts that the audit chain has.
    audited: Counts,
    authored_by: String,
    first_turn: Option<(Timestamp, Option<TimeSource>)>,
    latest_recorded: Option<Timestamp>,
}

impl Writing {
    fn start(db: &Db, episode_id: Uuid) -> Result<Self> {
        let row = EpisodeRow::open(db, episode_id)?;
        let counts = row.counts(db)?;
        Ok(Self {
            episode_id,
            key: row.key,
            counts,
            tail: Tail::default(),
            timeline: Timeline::default(),
            audited: counts,
            authored_by: row.authored_by,
            first_turn: row.first_turn_at.map(|at| (at, row.first_turn_source)),
            latest_recorded: None,
        })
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

        let dates_the_episode = match self.first_turn {
            None => true,
            // A prompt with no time of its own came no later than the first turn that has one.
            Some((first, first_source)) => {
                first_source == Some(TimeSource::Recorded) && given.is_some() && at < first
            }
        };
        if dates_the_episode {
            db.set_first_turn(self.key, at, Some(source))?;
            self.first_turn = Some((at, Some(source)));
        }
        Ok((at, source))
    }
}

impl Batch<'_> {
    /// Lets `write` add rows to an episode that is still open.
    pub(crate) fn writing<T>(
        &self,
        episode_id: Uuid,
        write: impl FnOnce(&mut Writing) -> Result<T>,
    ) -> Result<T> {
        match self.writing.borrow_mut().entry(episode_id) {
            Entry::Occupied(known) => write(known.into_mut()),
            Entry::Vacant(unknown) => write(unknown.insert(Writing::start(self.db, episode_id)?)),
        }
    }

    /// Puts what was written to an episode on its audit chain.
    pub(crate) fn settle(&self, episode_id: Uuid) -> Result<()> {
        let Some(writing) = self.writing.borrow_mut().remove(&episode_id) else { return Ok(()) };
        writing.tail.store(self.db, writing.key)?;
        if writing.counts != writing.audited {
            let event = Event::new(episode_id, audit::CONTEXT_RECORDED, writing.counts.into());
            self.append(&event, &writing.authored_by)?;
        }
        Ok(())
    }

    pub(crate) fn settle_all(&self) -> Result<()> {
        let episodes = Vec::from_iter(self.writing.borrow().keys().copied());
        episodes.into_iter().try_for_each(|episode_id| self.settle(episode_id))
    }
}
