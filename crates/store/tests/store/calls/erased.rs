//! What was erased does not come back.

use ctxseal_store::astp_context::{Outcome, SeenBy};

use super::*;
use crate::fixture::erasure;

fn subject() -> Selector {
    with_label("subject=u-17")
}

#[test]
fn after_an_erasure_by_label_only_what_is_new_goes_into_a_new_unlinked_episode() {
    let mut scratch = scratch();
    let erased = scratch.episode(call(&["S:shop", "U:born in 1979"], "Noted"));
    scratch.store.erase_episodes(&subject(), &erasure()).unwrap();
    let next = scratch.record(call(&["S:shop", "U:born in 1979", "A:Noted", "U:next"], "R2"));
    assert_eq!(
        scratch.context(next.replies[0]),
        ["S:shop", "erased_history", "erased_history", "U:next"]
    );
    let episode = next.episode_id.unwrap();
    assert!(episode != erased && scratch.store.links(Some(episode)).unwrap().is_empty());
    assert_eq!(scratch.chosen(&subject())[0].episode_id, episode);

    let afresh = scratch.reply(call(&["U:a document", "U:a question"], "R3"));
    assert_eq!(scratch.context(afresh), ["U:a document", "U:a question"]);
    scratch.seal_and_check();
    assert!(!scratch.folder.holds("born in 1979"));
}

#[test]
fn an_erased_conversation_is_found_though_its_subject_is_on_one_side_only() {
    for erased_has_subject in [true, false] {
        let mut scratch = scratch();
        let mut calls = [
            call(&["U:born in 1979"], "Noted"),
            call(&["U:born in 1979", "A:Edited", "U:next"], "R2"),
        ];
        calls[usize::from(erased_has_subject)].labels.subject = None;
        let [first, second] = calls;
        let episode = scratch.episode(first);
        scratch.store.erase_episodes(&only(episode), &erasure()).unwrap();
        scratch.record(second);
        assert!(scratch.holding("1979").is_empty());
    }
}

#[test]
fn erasing_a_turn_erases_its_copies_and_a_hold_on_any_refuses_it() {
    let mut scratch = scratch();
    scratch.record(call(&["U:born in 1979"], "Noted"));
    let original = scratch.holding("1979")[0].id;
    scratch.seal_and_check();
    let mut handed_on = call(&["U:born in 1979", "A:Noted", "U:next"], "R2");
    scratch.record(handed_on.clone());
    handed_on.agent = "billing".into();
    let continuation = scratch.episode(handed_on);

    let chosen = only(continuation);
    scratch.store.place_hold("case-1", &chosen, "counsel").unwrap();
    assert_eq!(scratch.store.erase(&[original], &erasure()).unwrap_err().code(), "held");
    scratch.store.release_hold("case-1", "counsel").unwrap();
    let erased = scratch.store.erase(&[original], &erasure()).unwrap();
    assert_eq!((erased.erased.len(), erased.copies.len()), (3, 2));
    assert!(scratch.holding("1979").is_empty());
    assert_eq!(scratch.holding("Noted").len(), 3);
    scratch.seal_and_check();
}

#[test]
fn a_turn_in_an_erased_turns_place_and_a_prompt_erased_by_id_stay_out() {
    let mut scratch = scratch();
    scratch.record(call(&["S:user is Mx Doe", "U:hi"], "R1"));
    let asked = call(&["S:user is Mx Doe", "U:hi", "A:R1", "U:born in 1979"], "R2");
    scratch.record(asked.clone());
    let ids = ["Mx Doe", "1979"].map(|text| scratch.holding(text)[0].id);
    scratch.store.erase(&ids, &erasure()).unwrap();
    let again = scratch.reply(asked);
    assert_eq!(scratch.context(again), ["erased_history", "U:hi", "A:R1", "erased_history"]);
}

#[test]
fn a_log_of_erased_calls_adds_nothing_with_or_without_ids() {
    let mut calls =
        [call(&["U:born in 1979"], "R1"), call(&["U:born in 1979", "A:R1", "U:at home"], "R2")];
    calls.iter_mut().for_each(|call| call.seen_by = SeenBy::Log);
    let with_ids = [dated(calls[0].clone(), "a", 0), dated(calls[1].clone(), "b", 5)];
    for calls in [calls, with_ids] {
        let mut scratch = scratch();
        scratch.record_log(&reports(calls.clone()));
        scratch.store.erase_episodes(&subject(), &erasure()).unwrap();
        scratch.record_log(&reports(calls));
        scratch.record(dated(call(&["U:born in 1979, I said"], "R3"), "late", 9));
        assert_eq!((scratch.episodes().len(), scratch.holding("1979").len()), (1, 0));
        assert!(scratch.chosen(&subject()).is_empty());
    }
}

#[test]
fn a_conversation_under_a_hold_is_recorded_in_full() {
    let mut scratch = scratch();
    scratch.record(call(&["U:born in 1979"], "Noted"));
    scratch.store.erase_episodes(&subject(), &erasure()).unwrap();
    scratch.store.place_hold("case-1", &subject(), "counsel").unwrap();
    let reply = scratch.reply(call(&["U:born in 1979", "A:Noted", "U:next"], "R2"));
    assert_eq!(scratch.context(reply), ["U:born in 1979", "?:Noted", "U:next"]);
}

#[test]
fn a_call_that_is_split_from_its_session_brings_no_erased_turn_back() {
    for erased_has_subject in [true, false] {
        let mut scratch = scratch();
        let mut calls = [
            call(&["S:Monday", "U:born in 1979"], "R1"),
            call(&["S:Tuesday", "U:born in 1979", "A:R1", "U:next"], "R2"),
        ];
        calls[usize::from(erased_has_subject)].labels.subject = None;
        let [first, second] = calls;
        let episode = scratch.episode(first);
        scratch.store.erase(&[scratch.holding("1979")[0].id], &erasure()).unwrap();
        assert_ne!(scratch.episode(second), episode);
        assert_eq!((scratch.holding("1979").len(), scratch.holding("next").len()), (0, 1));
        scratch.seal_and_check();
    }
}

#[test]
fn an_erased_person_does_not_join_a_stranger_who_has_used_their_session_id_since() {
    let mut scratch = scratch();
    let mut first = call(&["U:born in 1979"], "R1");
    first.seen_by = SeenBy::Log;
    scratch.record(first.clone());
    scratch.store.erase_episodes(&subject(), &erasure()).unwrap();
    let mut stranger = call(&["U:I am a stranger"], "R2");
    stranger.labels.subject = None;
    let strangers = scratch.episode(stranger);
    assert!(scratch.record(first).is_repeat);
    assert_ne!(scratch.episode(call(&["U:born in 1979", "A:R1", "U:next"], "R3")), strangers);
    assert!(scratch.holding("1979").is_empty());
}

#[test]
fn a_system_message_among_earlier_turns_and_a_failed_question_stay_out() {
    let mut scratch = scratch();
    let asked = |prompt, more: &[&str]| {
        let mut call = call(&[&[prompt, "U:hi", "A:R1", "U:born in 1979"], more].concat(), "R2");
        call.history.insert(1, Part::Given(Given::text(Role::System, "recalled: 1979")));
        call
    };
    let mut failed = asked("S:Monday", &[]);
    (failed.outcome, failed.replies) = (Outcome::Failed, Vec::new());
    scratch.record(failed);
    scratch.store.erase_episodes(&subject(), &erasure()).unwrap();
    let reply = scratch.reply(asked("S:Tuesday", &["U:hello?"]));
    let gaps = ["erased_history"; 4];
    assert_eq!(scratch.context(reply), [&["S:Tuesday"], &gaps[..], &["U:hello?"]].concat());
}

#[test]
fn a_rewritten_echo_that_opens_a_window_is_erased_with_its_reply() {
    for later in [&["U:third"][..], &["U:second", "A:R2", "U:third"]] {
        let mut scratch = scratch();
        let reply = scratch.reply(call(&["U:first"], "Born in 1979 "));
        if later.len() > 1 {
            scratch.record(call(&["U:first", "A:Born in 1979 ", "U:second"], "R2"));
        }
        scratch.record(call(&[&["S:shop", "A:Born in 1979"], later].concat(), "R3"));
        scratch.store.erase(&[reply], &erasure()).unwrap();
        assert!(scratch.holding("1979").is_empty());
        assert_eq!(scratch.holding("third").len(), 1);
    }
}

#[test]
fn erasing_a_made_up_reply_leaves_the_real_one_in_whose_place_it_was_sent() {
    let mut scratch = scratch();
    scratch.record(call(&["U:first"], "Real"));
    scratch.record(call(&["U:first", "A:Made up", "U:second"], "R2"));
    scratch.store.erase(&[scratch.holding("Made up")[0].id], &erasure()).unwrap();
    assert_eq!(scratch.holding("Real").len(), 1);
}

#[test]
fn asking_again_for_an_earlier_reply_does_not_bring_its_question_back() {
    let mut scratch = scratch();
    let turns = ["U:first", "A:R1", "U:born in 1979", "A:R2", "U:third"];
    scratch.record_log(&reports([
        call(&turns[..1], "R1"),
        call(&turns[..3], "R2"),
        call(&turns, "R3"),
    ]));
    scratch.store.erase_episodes(&subject(), &erasure()).unwrap();
    scratch.record(call(&turns[..3], "Another R2"));
    assert!(scratch.holding("1979").is_empty());
}
