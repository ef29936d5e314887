//! Closing and sealing an episode.

pub(crate) mod keys;
pub(crate) mod witness_state;
pub(crate) mod witnesses;

use astp_context::{ContextLeaves, Posture, Seal, Uuid};
use ctxseal_db::{EpisodeRow, Kept};

use crate::{
    Batch, Error, NewMessage, Notice, Result, Store, audit, ledger::Written, prove::trees::Leaves,
    read::episode::Loaded,
};

/// The author of the closing segment. No agent may have this name, so no entry is bound to it.
pub const RECORDER: &str = "ctxseal:recorder";
/// What the recorder writes to close an episode with no segment, since ASTP cannot seal an empty spine.
pub const CLOSING_SEGMENT: &str = astp_context::Episode::CLOSING_SEGMENT;

/// The key under which a store remembers that an episode has unread input.
fn unread_input(episode_id: Uuid) -> [u8; 16] {
    let hash = encoding::sha3([b"u".as_slice(), episode_id.as_bytes()].concat()).0;
    std::array::from_fn(|index| hash[index])
}

impl Batch<'_> {
    /// Notes for good that an episode's log held something that could not be read, and that a model may
    /// have been given. It can then never be sealed as `all_external`.
    pub fn note_unread_input(&self, episode_id: Uuid) -> Result<()> {
        self.remember(&unread_input(episode_id), &[])
    }

    /// Whether nothing that [was noted](Self::note_unread_input) contradicts `posture`.
    pub fn may_claim(&self, episode_id: Uuid, posture: Posture) -> Result<bool> {
        Ok(posture != Posture::AllExternal || self.recall(&unread_input(episode_id))?.is_none())
    }

    /// Closes an episode and seals it under version 3.
    ///
    /// If `min_counter_signatures` is set, this fixes the root and leaves it in `SEALING`, for
    /// [`Store::add_witnesses`] to finish. Called again, it seals only with enough witnesses.
    pub fn seal(&self, episode_id: Uuid, posture: Posture) -> Result<Seal> {
        self.step(|| {
            let row = EpisodeRow::get(self.db, episode_id)?;
            match &row.seal {
                None if row.seal_is_lost => return Err(Error::Sealed(episode_id)),
                None if !self.may_claim(episode_id, posture)? => {
                    return Err(Error::UnreadInput(episode_id));
                }
                None => {}
                Some(seal) if !row.awaits_witnesses || seal.capture_posture != posture => {
                    return Err(Error::Sealed(episode_id));
                }
                Some(seal) if self.complete_seal(&row, seal)? => return Ok(seal.clone()),
                Some(_) => return Err(Error::TooFewWitnesses(episode_id)),
            }
            let is_fresh = self.begun.borrow().contains(&episode_id);
            let confirm = |entry: &_, kept: Kept| {
                if is_fresh { Ok(()) } else { kept.confirm(self.db, entry) }
            };
            let (mut loaded, hashes) = Loaded::hashed(self.db, &row, confirm)?;
            if loaded.episode.segments.is_empty() {
                let closing =
                    NewMessage { keep: false, ..NewMessage::new(RECORDER, CLOSING_SEGMENT) };
                let closing =
                    self.writing(episode_id, |episode| self.insert_node(episode, &closing))?;
                loaded.episode.segments = row.spine(&[closing]);
            }
            self.end_spine(&row)?;
            self.settle(episode_id)?;
            if !is_fresh {
                loaded.messages.iter().try_for_each(|message| message.confirm(self.db))?;
            }

            let tombstones = loaded.entry_tombstones(&hashes);
            let leaves = ContextLeaves::new(hashes);
            let seal = loaded.episode.seal_with(leaves.manifest(posture), self.now())?;
            Leaves::of_entries(leaves).keep(self.db, row.key)?;
            if Leaves::are_worth_keeping(loaded.episode.segments.len()) {
                Leaves::of_spine(&loaded.episode.segments).keep(self.db, row.key)?;
            }
            self.db.set_seal(row.key, &seal)?;
            self.log_seal(&row, &seal)?;
            self.ledger_apart(&row, &Written::seal(episode_id, &seal)[..3])?;
            if !self.complete_seal(&row, &seal)? {
                self.db.set_awaits_witnesses(row.key, true)?;
                self.append_seal_event(audit::EPISODE_CRYSTALLIZED, &row, &seal, 0)?;
                let required = self.settings()?.min_counter_signatures;
                self.notice_once("awaits_witnesses", Notice::AwaitsWitnesses(required));
            }
            self.restate_tombstones(&row, &loaded, tombstones)?;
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
