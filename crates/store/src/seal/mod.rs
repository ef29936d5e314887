//! Closing and sealing an episode.

mod idle;
pub(crate) mod keys;
pub(crate) mod witness_state;
pub(crate) mod witnesses;

use astp_context::{ContextLeaves, Episode, Posture, Seal, Uuid};
use ctxseal_db::{EpisodeRow, Kept};

use crate::{
    Batch, Error, NewMessage, Notice, RECORDER, Result, Selector, Store, audit, ledger::Written,
    prove::trees::Leaves, read::episode::Loaded,
};

/// What the recorder writes to close an episode with no segment, since ASTP cannot seal an empty spine.
pub const CLOSING_SEGMENT: &str = Episode::CLOSING_SEGMENT;

impl Batch<'_> {
    /// Notes for good that an episode's log held something that could not be read, and that a model may
    /// have been given. It can then never be sealed as `all_external`.
    pub fn note_unread_input(&self, episode_id: Uuid) -> Result<()> {
        let key = EpisodeRow::get(self.db, episode_id)?.key;
        self.step(|| self.db.update_episode(key, |row| row.has_unread_input = true))
    }

    /// Whether nothing that [was noted](Self::note_unread_input) contradicts `posture`.
    pub fn may_claim(&self, episode_id: Uuid, posture: Posture) -> Result<bool> {
        Ok(posture != Posture::AllExternal
            || !EpisodeRow::get(self.db, episode_id)?.has_unread_input)
    }

    /// Closes an episode and seals it under version 3.
    ///
    /// If `min_counter_signatures` is set, this fixes the root and leaves it in `SEALING`, for
    /// [`Store::add_witnesses`] to finish. Called again, it seals only with enough witnesses.
    pub fn seal(&self, episode_id: Uuid, posture: Posture) -> Result<Seal> {
        Ok(self.seal_all(&[(episode_id, posture)])?.remove(0))
    }

    /// As [`Self::seal`], for each of these episodes. A few statements read hundreds of them.
    pub fn seal_all(&self, episodes: &[(Uuid, Posture)]) -> Result<Vec<Seal>> {
        self.step(|| {
            let mut seals = Vec::new();
            for page in episodes.chunks(256) {
                let ids = Vec::from_iter(page.iter().map(|&(episode_id, _)| episode_id));
                self.db.find_episodes(&ids)?;
                let keys = ids.iter().map(|&id| Ok(EpisodeRow::get(self.db, id)?.key));
                let keys = keys.collect::<Result<Vec<_>>>()?;
                self.declare_missing_replies(&keys)?;
                let logged = self.db.sealed_in_log(&ids)?;
                let mut fetched = 0;
                for (index, &(episode_id, posture)) in page.iter().enumerate() {
                    if index == fetched {
                        fetched += self.db.read_ahead(&keys[index..])?;
                    }
                    seals.push(self.seal_one(episode_id, posture, logged.contains(&episode_id))?);
                }
            }
            Ok(seals)
        })
    }

    fn seal_one(&self, episode_id: Uuid, posture: Posture, is_logged: bool) -> Result<Seal> {
        let row = EpisodeRow::get(self.db, episode_id)?;
        match &row.seal {
            None if row.seal_is_lost => Err(Error::Sealed(episode_id)),
            None if !self.may_claim(episode_id, posture)? => Err(Error::UnreadInput(episode_id)),
            // A second seal would fail every later audit of the log.
            None if is_logged => Err(Error::LogConflict(format!(
                "the log holds a seal of episode {episode_id} already; record into a new episode"
            ))),
            None => self.fix_root(&row, posture),
            Some(seal) if !row.awaits_witnesses || seal.capture_posture != posture => {
                Err(Error::Sealed(episode_id))
            }
            Some(seal) if self.complete_seal(&row, seal)? => row.sealed(),
            Some(_) => Err(Error::TooFewWitnesses(episode_id)),
        }
    }

    fn fix_root(&self, row: &EpisodeRow, posture: Posture) -> Result<Seal> {
        let episode_id = row.episode_id;
        let is_fresh = self.begun.borrow().contains(&episode_id);
        let confirm =
            |entry: &_, kept: Kept| if is_fresh { Ok(()) } else { kept.confirm(self.db, entry) };
        let (mut loaded, hashes) = Loaded::hashed(self.db, row, confirm)?;
        if !is_fresh {
            for message in &loaded.messages {
                message.confirm(self.db)?;
            }
        }
        let Episode { segments, signals, excluded, .. } = &loaded.episode;
        // A spine of only the newer leaves would deny the plain hashes that 0.1.0 may have left here.
        let needs_an_old_leaf = row.begun_under < 3
            && signals.len() + excluded.len() > 0
            && segments.iter().all(|leaf| Episode::rules_out_plain_hashes(&leaf.schema_version));
        if segments.is_empty() || needs_an_old_leaf {
            let closing = NewMessage::new(RECORDER, CLOSING_SEGMENT);
            let closing =
                self.writing(episode_id, |episode| self.insert_closing_segment(episode, &closing))?;
            loaded.episode.segments.extend(row.spine(&[closing]));
        }
        self.settle(episode_id)?;

        let tombstones = loaded.entry_tombstones(&hashes);
        let leaves = ContextLeaves::new(hashes);
        let seal = loaded.episode.seal_with(leaves.manifest(posture), self.now())?;
        Leaves::of_entries(leaves).keep(self.db, row.key)?;
        if Leaves::are_worth_keeping(loaded.episode.segments.len()) {
            Leaves::of_spine(&loaded.episode.segments).keep(self.db, row.key)?;
        }
        self.log_seal(row, &seal)?;
        self.ledger_apart(row, &Written::root_fixed(episode_id, &seal))?;
        let is_complete = self.complete_seal(row, &seal)?;
        self.db.update_episode(row.key, |row| {
            row.seal = Some(seal.clone().into());
            row.awaits_witnesses = !is_complete;
            row.edge = None;
        })?;
        if !is_complete {
            self.append_seal_event(audit::EPISODE_CRYSTALLIZED, row, &seal, 0)?;
            let required = self.settings()?.min_counter_signatures;
            self.notice_once("awaits_witnesses", Notice::AwaitsWitnesses(required));
        }
        self.restate_tombstones(row, &loaded, tombstones)?;
        Ok(seal)
    }
}

impl Store {
    /// Closes an episode and seals it under version 3. `posture` says what an absent entry means.
    pub fn seal(&mut self, episode_id: Uuid, posture: Posture) -> Result<Seal> {
        self.batch_retrying(|batch| batch.seal(episode_id, posture))
    }

    /// Seals each chosen episode that is still open, or none if one is refused. A conversation that
    /// goes on does so in a linked episode.
    pub fn seal_chosen(
        &mut self,
        selector: &Selector,
        posture: Posture,
    ) -> Result<Vec<(Uuid, Seal)>> {
        selector.require_a_condition()?;
        let open = self.read(|db| {
            let selector = Selector { open: true, ..selector.clone() };
            selector.rows(db)?.map(|row| Ok(row?.episode_id)).collect::<Result<Vec<_>>>()
        })?;
        self.batch_retrying(|batch| {
            let mut seals = Vec::new();
            for &id in &open {
                // A recorder may have sealed it meanwhile.
                if batch.is_open(id)? {
                    seals.push((id, batch.seal(id, posture)?));
                }
            }
            Ok(seals)
        })
    }
}
