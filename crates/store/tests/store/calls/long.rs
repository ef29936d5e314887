//! Conversations that are longer than what recording keeps in memory.

use std::ops::Range;

use super::*;
use crate::fixture::erasure;

const CALLS: usize = 2100;

/// A system prompt, a document that is never trimmed, the last exchange, and a question.
fn window(number: usize) -> Vec<String> {
    let mut turns = vec!["S:Never refund".to_owned(), "U:the contract".to_owned()];
    if let Some(earlier) = number.checked_sub(1) {
        turns.extend([format!("U:question {earlier}."), format!("A:reply {earlier}.")]);
    }
    turns.push(format!("U:question {number}."));
    turns
}

fn numbered(number: usize, turns: &[impl AsRef<str>]) -> Call {
    dated(call(turns, &format!("reply {number}.")), &number.to_string(), 2 * number as u64)
}

fn calls(numbers: Range<usize>) -> Vec<Report> {
    reports(numbers.map(|number| numbered(number, &window(number))))
}

#[test]
fn a_long_conversation_keeps_each_turn_once_and_knows_its_earliest_calls() {
    let mut scratch = scratch();
    let quiet = |number, turns: &[&str]| {
        let mut call = numbered(number, turns);
        call.agent = "billing".into();
        call.replies = vec![Reply::text("reply 2099.")];
        reports([call])
    };
    let mut replies = Vec::new();
    scratch.record_log(&quiet(2 * CALLS, &["U:the policy"]));
    for start in (0..CALLS).step_by(700) {
        let recorded = scratch.record_log(&calls(start..start + 700));
        replies.extend(recorded.iter().map(|call| call.replies[0]));
    }
    let episode = scratch.episodes()[0];
    for number in [1022, 1023, 2047] {
        assert_eq!(scratch.context(replies[number]), window(number));
    }

    // Each of these is the first thing that its recording sees.
    assert_eq!(scratch.record_log(&calls(CALLS..CALLS + 1))[0].entries.values().sum::<u64>(), 1);
    assert!(scratch.record_log(&calls(3..4))[0].is_repeat);
    let fork = ["S:Never refund", "U:question 5.", "A:reply 5.", "U:and then?"];
    let forked = scratch.record_log(&reports([numbered(CALLS + 1, &fork)]))[0].replies[0];
    assert_eq!(scratch.context(forked), fork);
    assert_eq!(scratch.store.episode(episode).unwrap().entries, CALLS as u64 + 5);

    let contract = scratch.store.context(replies[0]).unwrap().turns[1].turn.id;
    scratch.store.erase(&[contract], &erasure()).unwrap();
    let next =
        scratch.record_log(&reports([numbered(CALLS + 2, &window(CALLS + 1))]))[0].replies[0];
    assert_eq!(scratch.context(next)[..2], ["S:Never refund", "erased_history"]);
    let turns = ["U:the policy", "A:reply 2099.", "U:and now?"];
    let after_a_pause = scratch.record_log(&quiet(2 * CALLS + 1, &turns))[0].replies[0];
    assert_eq!(scratch.context(after_a_pause), turns);
    scratch.seal_and_check();
    assert!(!scratch.folder.holds("the contract"));
}
