//! Closing and sealing an episode.

use astp_context::{Posture, Seal, Uuid};
use astp_core::audit::Event;
use encoding::object;
use rusqlite::params;

use crate::{
    Batch, Result, Store, audit,
    columns::{self, Json},
    episode::EpisodeRow,
    erase,
};

/// The author of the closing segment. No agent may have this name, so no entry is bound to it.
pub const RECORDER: &str = "ctxseal:recorder";
/// What the recorder writes to close an episode with no segment, since ASTP cannot seal an empty spine.
pub const CLOSING_SEGMENT: &str = "ctxseal: episode closed with no segment";

impl Batch<'_> {
    /// Closes an episode and seals it under version 3.
    pub fn seal(&self, episode_id: Uuid, posture: Posture) -> Result<Seal> {
        self.step(|| {
            let row = EpisodeRow::open(&self.db, episode_id)?;
            let sql = "SELECT 1 FROM segments WHERE id BETWEEN ? AND ? AND NOT ephemeral";
            if columns::first(&self.db, sql, row.rows(), |_| Ok(()))?.is_none() {
                self.record(episode_id, |recorder| {
                    recorder.segment(RECORDER, CLOSING_SEGMENT.as_bytes(), false)
                })?;
            }
            let loaded = row.load(&self.db)?;
            if !self.begun.borrow().contains(&episode_id) {
                let mut entries = loaded.episode.entries.iter().zip(&loaded.places);
                entries.try_for_each(|(entry, place)| place.confirm(&self.db, entry))?;
            }
            let seal = loaded.episode.seal(posture, self.now())?;
            columns::execute(
                &self.db,
                "UPDATE episodes SET seal = ? WHERE episode_id = ?",
                params![Json(&seal), episode_id],
            )?;
            let sealed = object! { "episode_root_hash" => seal.episode_root_hash };
            self.append(
                &Event::new(episode_id, audit::EPISODE_SEALED, sealed).affecting(&[episode_id]),
                &row.authored_by,
            )?;
            // Entries erased while the episode was open only now have a hash to put on a tombstone.
            for tombstone in erase::tombstones(&self.db, &row, &loaded.episode)? {
                self.append(&tombstone.append_event(), &tombstone.erased_by)?;
            }
            Ok(seal)
        })
    }
}

impl Store {
    /// Closes an episode and seals it under version 3. `posture` says what an absent entry means.
    pub fn seal(&mut self, episode_id: Uuid, posture: Posture) -> Result<Seal> {
        self.batch(|batch| batch.seal(episode_id, posture))
    }
}
