//! Erased stays erased: which parts of a request are not recorded again.

use astp_context::{Outcome, Role};
use ctxseal_db::ErasureNote;

use super::{
    fingerprint::Hasher,
    history::{Asked, History, Slot},
    request::{Request, Sent},
};

/// Puts a gap in place of each part that is not on record and may have been erased. `slots` are the
/// parts on record, and the first `sent_before` parts are known to repeat an earlier request.
pub(super) fn replace_erased(
    hasher: &Hasher,
    history: &History,
    erasure: &ErasureNote,
    request: &mut Request,
    slots: &[Option<Slot>],
    sent_before: usize,
) {
    let question = request.question_start();
    let carries_history = request.carries_history();
    let sent_before = sent_before.max(question + asked_in_vain(history, request));
    // A system message among the earlier turns is history, and no system prompt.
    let is_opening = |sent: &&Sent| sent.role.is_setup() || sent.role == Role::Unread;
    let earlier_turns = request.parts.iter().take_while(is_opening).count()..question;
    let mut previous: Option<usize> = None;
    for (index, (sent, slot)) in request.parts.iter_mut().zip(slots).enumerate() {
        if let Some(slot) = slot {
            previous = Some(slot.turn).filter(|_| !sent.role.is_setup());
            continue;
        }
        previous = previous.and_then(|turn| history.turns[turn].erased_successor);
        let may_be_erased = if sent.role.is_setup() && !earlier_turns.contains(&index) {
            erasure.setup.contains(&sent.role)
        } else {
            let is_in_erased_place = previous.is_some() || index < sent_before;
            index >= request.setup && carries_history && (index < question || is_in_erased_place)
        };
        if may_be_erased {
            *sent = Sent { is_held: sent.is_held, ..Sent::gap(hasher, Role::ErasedHistory) };
        }
    }
}

/// How many parts of the question stand where the latest call, which failed, had erased ones. A client
/// sends those again, though they follow the last reply.
fn asked_in_vain(history: &History, request: &Request) -> usize {
    if history.calls.last().is_none_or(|last| last.sealed.outcome != Outcome::Failed) {
        return 0;
    }
    let mut slots = history.context_of(history.calls.len() - 1);
    slots.retain(|&slot| !history.role(slot).is_setup());
    let earlier =
        request.parts[..request.question_start()].iter().filter(|sent| !sent.role.is_setup());
    let is_erased = |slot: &&Slot| {
        history.turns[slot.turn].asked == Asked::InVain
            && (history.print(**slot).is_none() || history.role(**slot) == Role::ErasedHistory)
    };
    slots.iter().skip(earlier.count()).take_while(is_erased).count()
}
