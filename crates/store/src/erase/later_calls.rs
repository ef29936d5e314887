//! What an erasure leaves behind, so that later calls do not bring its turns back.

use std::collections::HashSet;

use astp_context::{Role, Timestamp, Uuid};
use ctxseal_db::{CallKey, EpisodeKey, EpisodeRow, ErasureNote, Place, Shelf};

use super::{
    plan::{Chosen, Plan, is_erasable},
    request::Erasure,
};
use crate::{
    Batch, RECORDER, Result,
    calls::{
        fingerprint::Hasher,
        intake,
        journal::{self, Stored},
        keys,
    },
    clock::system_time,
    holds::Holds,
    read::ids::Located,
};

impl Batch<'_> {
    /// Destroys the fingerprints of the turns of `plan`, and notes the erasure for later calls. Its
    /// labels must not be destroyed yet.
    pub(super) fn note_for_later_calls(&self, plan: &Plan) -> Result<()> {
        let episode = EpisodeRow::at(self.db, plan.episode.key)?;
        let names = intake::names_in(&plan.labels);
        if episode.calls == 0 && names.session.is_none() {
            return Ok(());
        }
        let mut note = ErasureNote { took_labels: plan.is_whole, ..ErasureNote::default() };
        self.forget_fingerprints(&episode, plan, &mut note)?;
        if plan.chosen == Chosen::BySelector {
            note.calls_until = system_time();
            note.turns_until = note.calls_until;
        } else if episode.begun_under < 3 {
            // It has no journal by which to know its turns again, so only their times tell.
            note.turns_until = plan.turns.iter().filter_map(time_of).max();
            note.calls_until = note.turns_until;
        }
        self.db.note_erased(episode.key, &note)?;

        let hasher = Hasher::new(self.db.secret()?);
        let session = keys::session(&hasher, &names);
        // The session may go on in a conversation that was split from this one.
        let leads = self.db.call_keys(&Vec::from_iter(session.map(Uuid::into_bytes)))?;
        for later in
            leads.iter().rev().map(|row| row.place.episode).take_while(|&key| key > episode.first())
        {
            if intake::names_in(&self.db.labels(later)?) == names {
                self.db.note_erased(later, &ErasureNote { took_labels: false, ..note })?;
                break;
            }
        }
        let erased_session = keys::erased_session(&hasher, &names, names.subject.is_some());
        for key in session.into_iter().chain(erased_session) {
            let place = Place { episode: episode.first(), position: 0 };
            self.db.insert_call_key(&CallKey { place, key: key.into_bytes(), expires_at: None })?;
        }
        Ok(())
    }

    /// Erases the turns of a conversation that an earlier erasure would have kept out, had its session been
    /// known in time. An episode that has no other turn loses its labels too.
    pub(crate) fn erase_again(&self, first: EpisodeKey, ids: &HashSet<Uuid>) -> Result<()> {
        let erasure = Erasure::under("earlier-erasure").request("sent-again").by(RECORDER);
        let holds = Holds::of(self.db)?;
        for episode in self.db.conversations(&[first])? {
            let mut plan = Plan::of_episode(self.db, episode)?;
            plan.chosen = Chosen::Again;
            plan.turns.retain(is_erasable);
            plan.is_whole =
                plan.turns.iter().all(|turn| ids.contains(&turn.id()) || is_setup(turn));
            if !plan.is_whole {
                plan.turns.retain(|turn| ids.contains(&turn.id()));
            }
            let has_any = plan.turns.iter().any(|turn| ids.contains(&turn.id()));
            if has_any && holds.on(self.db, &plan.episode)?.is_empty() {
                self.carry_out(plan, &erasure)?;
            }
        }
        Ok(())
    }

    /// Also tells `note` what later calls must know of the turns that lose theirs.
    fn forget_fingerprints(
        &self,
        episode: &EpisodeRow,
        plan: &Plan,
        note: &mut ErasureNote,
    ) -> Result<()> {
        let now = system_time();
        let ids = HashSet::<_>::from_iter(plan.turns.iter().map(Located::id));
        let mut journals = journal::read(self.db, &[(episode.key, 0..episode.calls)])?;
        for Stored { mut row, record, mut prints } in
            journals.remove(&episode.key).unwrap_or_default()
        {
            let mut has_changed = false;
            for (index, (turn, print)) in record.turns.iter().zip(&mut prints).enumerate() {
                if !ids.contains(&turn.id) || print.take().is_none() {
                    continue;
                }
                has_changed = true;
                let is_original =
                    index >= record.carried && turn.copy_of.or(turn.may_echo).is_none();
                match record.call() {
                    _ if plan.chosen == Chosen::Again => {}
                    _ if turn.role.is_setup() && plan.chosen == Chosen::ById => {
                        note.setup.push(turn.role)
                    }
                    // An earlier call that arrives late may have it as its question, or as its reply.
                    Some(call) if is_original && !turn.role.is_setup() => {
                        note.calls_until = note.calls_until.max(call.sealed.started_at.min(now));
                    }
                    _ => {}
                }
            }
            if has_changed {
                self.destroy(episode.key, Shelf::Salt, row.fingerprints)?;
                row.fingerprints = journal::keep(self.db, episode.key, &record.turns, &prints)?;
                self.db.update_call(&row)?;
            }
        }
        Ok(())
    }
}

fn is_setup(turn: &Located) -> bool {
    matches!(turn, Located::Entry(row) if row.role.is_some_and(Role::is_setup))
}

fn time_of(turn: &Located) -> Option<Timestamp> {
    match turn {
        Located::Entry(entry) => Some(entry.provided_at),
        Located::Node(message) => message.written_at,
    }
}
