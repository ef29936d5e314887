//! Closing and sealing an episode.

use astp_context::{Posture, Seal, Uuid};
use astp_core::audit::Event;
use encoding::object;

use crate::{Batch, NewMessage, Result, Store, audit, rows::EpisodeRow};

/// The author of the closing segment. No agent may have this name, so no entry is bound to it.
pub const RECORDER: &str = "ctxseal:recorder";
/// What the recorder writes to close an episode with no segment, since ASTP cannot seal an empty spine.
pub const CLOSING_SEGMENT: &str = "ctxseal: episode closed with no segment";

impl Batch<'_> {
    /// Closes an episode and seals it under version 3.
    pub fn seal(&self, episode_id: Uuid, posture: Posture) -> Result<Seal> {
        self.step(|| {
            let row = EpisodeRow::open(self.db, episode_id)?;
            let mut loaded = row.load(self.db)?;
            if loaded.episode.segments.is_empty() {
                let closing = NewMessage { keep: false, ..NewMessage::new(RECORDER, CLOSING_SEGMENT) };
                let closing = self.writing(episode_id, |episode| self.insert_node(episode, &closing))?;
                loaded.episode.segments = row.spine(&[closing]);
            }
            self.settle(episode_id)?;
            if !self.begun.borrow().contains(&episode_id) {
                let mut entries = loaded.episode.entries.iter().zip(&loaded.kept);
                entries.try_for_each(|(entry, kept)| kept.confirm(self.db, entry))?;
                loaded.messages.iter().try_for_each(|message| message.confirm(self.db))?;
            }

            let seal = loaded.episode.seal(posture, self.now())?;
            self.db.set_seal(row.key, &seal)?;
            let sealed =
                object! { "episode_root_hash" => seal.episode_root_hash, "sealed_at" => seal.sealed_at };
            self.append(
                &Event::new(episode_id, audit::EPISODE_SEALED, sealed).affecting(&[episode_id]),
                &row.authored_by,
            )?;
            // Entries erased while the episode was open only now have a hash to put on a tombstone.
            for tombstone in loaded.entry_tombstones()? {
                self.append_codicil(&tombstone.append_event(), &tombstone.erased_by)?;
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
