//! Erased stays erased: which parts of a request are not recorded again.

use astp_context::Role;

use super::{
    fingerprint::Hasher,
    history::{History, Slot},
    journal::NotedErasure,
    request::{Request, Sent},
};

/// Puts a gap in place of each part that is not on record and may have been erased. `slots` are the
/// parts on record, and the first `sent_before` parts are known to repeat an earlier request.
pub(super) fn replace_erased(
    hasher: &Hasher,
    history: &History,
    erasure: &NotedErasure,
    request: &mut Request,
    slots: &[Option<Slot>],
    sent_before: usize,
) {
    let question = request.question_start();
    let carries_history = request.carries_history();
    let mut previous: Option<usize> = None;
    for (index, (sent, slot)) in request.parts.iter_mut().zip(slots).enumerate() {
        if let Some(slot) = slot {
            previous = Some(slot.turn).filter(|_| !sent.role.is_setup());
            continue;
        }
        previous = previous.and_then(|turn| history.turns[turn].erased_successor);
        let may_be_erased = if sent.role.is_setup() {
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
