//! The `places` member: each reply's context against the turns of the episode.

use std::collections::HashMap;

use super::ProofOfRecord;
use crate::{Findings, Message, Outline, Place, Places, Role, Run, Violation};

impl ProofOfRecord {
    /// Takes time for each place and each run, and not for each turn of each context.
    pub(super) fn check_contexts(&self, entries: &[Outline], findings: &mut Findings) {
        if self.places.is_empty() && self.messages.iter().all(|message| message.call().is_none()) {
            return;
        }
        let Some(places) = Places::new(&self.places) else {
            return findings.fail(Violation::Missing("places"));
        };
        let ready_at = ready_at(&places, entries, &self.messages);

        let mut runs = Vec::<Run>::new();
        for message in &self.messages {
            let Some(call) = message.call() else { continue };
            let was_on_record = |&run| {
                places
                    .end_of(run)
                    .is_some_and(|last| Some(ready_at[last]) <= message.sequence_index)
            };
            let holds = message.sequence_index.is_some() && call.context.iter().all(was_on_record);
            findings.require(holds, Violation::WrongContext(message.message_id));
            runs.extend(&call.context);
        }
        findings.require(
            places.bound_by(runs).len() == places.count(),
            Violation::Unexpected("places"),
        );
    }
}

/// For each place, the first sequence index at which its turn and all before it were on record.
/// `u64::MAX` where one of them is no turn of the episode, or has another role.
fn ready_at(places: &Places, entries: &[Outline], messages: &[Message]) -> Vec<u64> {
    let mut turns = HashMap::new();
    for entry in entries.iter().filter(|entry| entry.role != Some(Role::Assistant)) {
        turns.insert(entry.entry_id, (entry.role, entry.provided_before_sequence_index));
    }
    for message in messages {
        let after = message.sequence_index.map(|index| index.saturating_add(1));
        turns.insert(message.message_id, (Some(Role::Assistant), after));
    }

    let mut ready_at = Vec::<u64>::new();
    for index in 0..places.count() {
        let Place { turn_id, role, parts, .. } = places.place(index);
        let may_have_parts = parts.is_none() || *role == Role::Assistant;
        let turn = match turns.get(turn_id) {
            Some(&(Some(recorded), Some(at))) if recorded == *role && may_have_parts => at,
            _ => u64::MAX,
        };
        ready_at.push(places.previous(index).map_or(turn, |previous| turn.max(ready_at[previous])));
    }
    ready_at
}
