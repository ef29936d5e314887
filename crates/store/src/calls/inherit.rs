//! An erasure holds for its whole session, and so for each conversation that was split from it.

use std::collections::HashSet;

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
                self.whole(*first)?;
                let [late, erased] =
                    [first, &other].map(|first| &self.conversations[first].history);
                self.batch.erase_again(*first, &kept_out(late, erased))?;
            }
        }
        Ok(())
    }

    fn note_of(&self, first: EpisodeKey) -> Option<ErasureNote> {
        let note = self.conversations.get(&first)?.history.erasure.clone()?;
        Some(ErasureNote { took_labels: false, ..note })
    }
}

/// The turns of `history` that would not have been recorded in the conversation that had the erasure.
fn kept_out(history: &History, erased: &History) -> HashSet<Uuid> {
    let Some(erasure) = &erased.erasure else { return HashSet::new() };
    // Whether an erased turn came after such a reply.
    let leads_to_erased = |slot| {
        let replies = history.print(slot).map_or(&[][..], |print| erased.slots(print.exact, None));
        replies.iter().any(|reply| erased.turns[reply.turn].erased_successor.is_some())
    };
    let mut turns = Vec::new();
    for (number, call) in history.calls.iter().enumerate() {
        let started_at = call.sealed.started_at;
        let is_earlier = started_at.is_some() && started_at <= erasure.turns_until;
        if is_earlier {
            turns.extend(&call.replies);
        }
        let mut is_opening = true;
        let mut is_in_erased_place = false;
        for slot in history.context_of(number) {
            let role = history.role(slot);
            is_opening &= role.is_setup() || role == Role::Unread;
            let is_kept_out = match role {
                // Its own call decides.
                Role::Assistant => false,
                _ if is_opening => erasure.setup.contains(&role),
                _ => {
                    is_earlier
                        || is_in_erased_place
                        || history.turns[slot.turn].asked == Asked::Never
                }
            };
            if is_kept_out {
                turns.push(slot.turn);
            }
            is_in_erased_place = leads_to_erased(slot);
        }
    }
    turns.into_iter().map(|turn| history.turns[turn].noted.id).collect()
}
