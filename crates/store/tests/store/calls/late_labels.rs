//! A session that is named only on a root span, which comes after its calls.

use ctxseal_store::astp_context::ParentSpan;

use super::*;
use crate::fixture::erasure;

impl Scratch {
    /// Records a call with no labels, and then in another batch its root span, which has them.
    fn record_then_name(&mut self, trace: &str, turns: &[&str], reply: &str) -> Uuid {
        self.record_then_name_at(soon(), trace, turns, reply)
    }

    fn record_then_name_at(
        &mut self,
        at: Timestamp,
        trace: &str,
        turns: &[&str],
        reply: &str,
    ) -> Uuid {
        let mut child = call(turns, reply);
        let labels = std::mem::take(&mut child.labels);
        child.id = Some(format!("{trace} call"));
        child.parents = vec![format!("{trace} root")];
        child.started_at = Some(at);
        let reply_id = self.reply(child);
        let root = ParentSpan {
            id: format!("{trace} root"),
            parent: None,
            labels,
            started_at: None,
            ended_at: None,
        };
        self.record_log(&[Report::Parent(root)]);
        reply_id
    }
}

const FIRST: [&str; 2] = ["S:shop", "U:born in 1979"];
const SECOND: [&str; 4] = ["S:sale", "U:born in 1979", "A:Noted", "U:next"];
const THIRD: [&str; 6] = ["S:sale", "U:born in 1979", "A:Noted", "U:next", "A:R2", "U:last"];

#[test]
fn erased_history_that_came_before_its_session_was_named_is_erased_again() {
    for is_by_id in [false, true] {
        let mut scratch = scratch();
        scratch.record_then_name("a", &FIRST, "Noted");
        if is_by_id {
            scratch.store.erase(&[scratch.holding("1979")[0].id], &erasure()).unwrap();
        } else {
            scratch.store.erase_episodes(&with_label("subject=u-17"), &erasure()).unwrap();
        }
        let second = scratch.record_then_name("b", &SECOND, "R2");
        assert_eq!(scratch.context(second), ["S:sale", "erased", "erased", "U:next"]);
        let third = scratch.record_then_name("c", &THIRD, "R3");
        assert_eq!(scratch.context(third)[1], "erased_history");
        assert_eq!(scratch.context(third)[3..], THIRD[3..]);
        scratch.seal_and_check();
        assert!(!scratch.folder.holds("born in 1979"));
    }
}

#[test]
fn a_hold_keeps_such_history() {
    let mut scratch = scratch();
    let subject = with_label("subject=u-17");
    scratch.record_then_name("a", &FIRST, "Noted");
    scratch.store.erase_episodes(&subject, &erasure()).unwrap();
    scratch.store.place_hold("case-1", &subject, "counsel").unwrap();
    let second = scratch.record_then_name("b", &SECOND, "R2");
    assert_eq!(scratch.context(second)[1], "U:born in 1979");
}

#[test]
fn erasing_a_turn_reaches_every_conversation_that_its_session_was_split_into() {
    let mut scratch = scratch();
    scratch.record_then_name("a", &FIRST, "Noted");
    scratch.record_then_name("b", &SECOND, "R2");
    scratch.record_then_name("c", &["U:something else"], "Fine");
    let mut strangers = call(&FIRST, "Noted");
    strangers.labels.subject = Some("u-18".into());
    scratch.record(strangers);
    assert_eq!(scratch.episodes().len(), 4);

    let erased = scratch.store.erase(&[scratch.holding("1979")[0].id], &erasure()).unwrap();
    assert_eq!(erased.copies.len(), 1);
    scratch.record(call(&THIRD, "R3"));
    assert_eq!(scratch.holding("1979").len(), 1, "only the stranger's is left");
    scratch.seal_and_check();
}

#[test]
fn a_question_in_the_place_of_an_erased_one_is_erased_again() {
    let mut scratch = scratch();
    scratch.record_then_name("a", &["S:shop", "U:first"], "R1");
    scratch.record_then_name("b", &["S:shop", "U:first", "A:R1", "U:born in 1979"], "R2");
    scratch.store.erase(&[scratch.holding("1979")[0].id], &erasure()).unwrap();
    scratch.record_then_name("c", &["S:sale", "U:first", "A:R1", "U:born in 1979"], "Another R2");
    assert!(scratch.holding("1979").is_empty());
    assert_eq!(scratch.holding("Another R2").len(), 1);
}

#[test]
fn an_earlier_call_goes_with_its_person_and_not_with_one_turn() {
    for is_by_id in [false, true] {
        let mut scratch = scratch();
        let subject = with_label("subject=u-17");
        scratch.record_then_name("a", &FIRST, "Noted");
        if is_by_id {
            scratch.store.erase(&[scratch.holding("1979")[0].id], &erasure()).unwrap();
        } else {
            scratch.store.erase_episodes(&subject, &erasure()).unwrap();
        }
        let earlier = "2026-03-01T00:00:00Z".parse().unwrap();
        scratch.record_then_name_at(earlier, "b", &["S:shop", "U:another question"], "Fine");
        assert_eq!(scratch.holding("another question").len(), usize::from(is_by_id));
        assert_eq!(scratch.chosen(&subject).is_empty(), !is_by_id);
        scratch.seal_and_check();
    }
}

#[test]
fn a_root_names_the_calls_that_began_in_it_whichever_comes_first_and_by_either_clock() {
    let at = |second| dated(Call::new("agent"), "", second).started_at;
    for (is_root_first, second, is_named) in
        [(true, 11, true), (true, 9, true), (false, 9, true), (true, 13, false), (false, 1, false)]
    {
        let mut child = dated(call(&FIRST, "Noted"), "call", second);
        child.parents = vec!["step".into()];
        let span = |id: &str, parent: Option<&str>, labels| {
            let parent = parent.map(Into::into);
            Report::Parent(ParentSpan {
                id: id.into(),
                parent,
                labels,
                started_at: at(10),
                ended_at: at(12),
            })
        };
        let labels = std::mem::take(&mut child.labels);
        let mut batches = [
            reports([child]),
            vec![span("step", Some("root"), Default::default())],
            vec![span("root", None, labels)],
        ];
        if is_root_first {
            batches.reverse();
        }

        let mut scratch = scratch();
        let mut intake = Intake::new(IntakeOptions::default());
        for reports in batches {
            scratch.store.batch(|batch| batch.record_all(&mut intake, &reports)).unwrap();
        }
        assert_eq!(
            scratch.chosen(&with_label("subject=u-17")).len(),
            usize::from(is_named),
            "{second}"
        );
    }
}
