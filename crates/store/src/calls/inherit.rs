//! An erasure holds for its whole session, and so for each conversation that was split from it.

use std::collections::BTreeSet;

use astp_context::{Role, Uuid};
use ctxseal_db::{EpisodeKey, ErasureNote};

use super::{
    conversation::Episode,
    history::{Asked, History},
    intake::Whose,
    recording::Recording,
    route::SessionKeys,
};
use crate::Result;

impl Recording<'_> {
    /// Tells the first episode of a new conversation what was erased in its session.
    pub(super) fn inherit_erasure(&self, episode: &mut Episode, whose: &Whose) -> Result<()> {
        let erased_in = self.router().erased_in(&SessionKeys::of(self.hasher, whose), None);
        if let Some(note) = erased_in.and_then(|other| self.note_of(other)) {
            episode.erasure = Some(self.batch.db.note_erased(episode.key, &note)?);
        }
        Ok(())
    }

    /// A conversation may learn its session only from a later span, and then find that the session had an
    /// erasure. What that would have kept out is erased now.
    pub(super) fn apply_earlier_erasures(&mut self) -> Result<()> {
        let mut named = Vec::new();
        for first in std::mem::take(&mut self.named_late) {
            let whose = Whose::of_episode(&self.conversations[&first].latest().labels);
            named.push((first, SessionKeys::of(self.hasher, &whose), whose));
        }
        if named.is_empty() {
            return Ok(());
        }
        let keys = Vec::from_iter(named.iter().flat_map(|(_, session, _)| session.all()));
        self.directory.look_up(self.batch.db, &keys)?;
        self.take_up(Vec::new(), &keys)?;

        for (first, session, whose) in &named {
            let Some(other) = self.router().erased_in(session, Some(*first)) else { continue };
            let Some(note) = self.note_of(other) else { continue };
            self.batch.db.note_erased(*first, &note)?;
            if !self.is_held(other, whose, "")? {
                let ids = kept_out(&self.whole(*first)?.history, &note);
                self.batch.erase_again(&ids)?;
            }
        }
        Ok(())
    }

    fn note_of(&self, first: EpisodeKey) -> Option<ErasureNote> {
        let note = self.conversations.get(&first)?.history.erasure.clone()?;
        Some(ErasureNote { took_labels: false, ..note })
    }
}

/// The turns that came only as history, the setup that was erased by id, and the calls from before the erasure.
fn kept_out(history: &History, erasure: &ErasureNote) -> Vec<Uuid> {
    let mut turns = BTreeSet::<usize>::new();
    for (number, call) in history.calls.iter().enumerate() {
        let started_at = call.sealed.started_at;
        let is_earlier = started_at.is_some() && started_at <= erasure.calls_until;
        if is_earlier {
            turns.extend(&call.replies);
        }
        let mut is_opening = true;
        for slot in history.context_of(number) {
            let role = history.role(slot);
            is_opening &= role.is_setup() || role == Role::Unread;
            let is_kept_out = match role {
                // Its own call decides.
                Role::Assistant => false,
                _ if is_opening => erasure.setup.contains(&role),
                _ => is_earlier || history.turns[slot.turn].asked == Asked::Never,
            };
            if is_kept_out {
                turns.insert(slot.turn);
            }
        }
    }
    turns.into_iter().map(|turn| history.turns[turn].noted.id).collect()
}
