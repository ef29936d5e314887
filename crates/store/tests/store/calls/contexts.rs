//! What a reply had before it.

use ctxseal_store::astp_context::{MessageProof, Outcome, ProofOfRecord, ReplyPart, Violation};
use encoding::object;

use super::*;
use crate::fixture::{erasure, texts};

#[test]
fn a_prompt_that_changes_back_and_a_trimmed_policy_are_sealed_as_sent() {
    let mut scratch = scratch();
    let sent = [
        &["S:Never refund", "U:policy", "U:one"][..],
        &["S:Always refund", "U:policy", "U:one", "A:R0", "U:two"],
        &["S:Never refund", "U:one", "A:R0", "U:two", "A:R1", "U:three"],
    ];
    let replies = [0, 1, 2].map(|number| scratch.reply(call(sent[number], &format!("R{number}"))));
    scratch.seal_and_check();
    for (reply, sent) in replies.iter().zip(sent) {
        assert_eq!(scratch.context(*reply), sent);
    }
    let id = |text| scratch.holding(text)[0].id;
    let notes = scratch.store.notes(scratch.episodes()[0]).unwrap();
    assert_eq!(notes.changes[&replies[2]].left, [id("Always"), id("policy")]);
    assert_eq!(notes.changes[&replies[2]].came_back, [id("Never")]);
    assert_eq!(scratch.holding("Never").len(), 1);
}

#[test]
fn a_made_up_reply_is_an_entry_and_never_a_message() {
    let mut scratch = scratch();
    let reply = scratch.reply(call(&["U:hi", "A:I promise a refund", "U:thanks"], "Bye"));
    assert_eq!(scratch.context(reply), ["U:hi", "?:I promise a refund", "U:thanks"]);
    assert_eq!(scratch.holding("promise")[0].kind, TurnKind::Entry);
}

#[test]
fn an_echo_stands_only_for_the_parts_that_it_repeats() {
    let tool_call =
        |command: &str| ReplyPart::Other(object! { "type" => "tool_use", "input" => command });
    let reasoning =
        ReplyPart::Aside(object! { "type" => "thinking", "thinking" => "a secret plan" });
    let words = ReplyPart::Text("Let me look.".into());
    let mut scratch = scratch();
    let mut first = call(&["U:go"], "");
    first.replies = vec![Reply { parts: vec![reasoning, words.clone(), tool_call("cd /a && ls")] }];
    let original = scratch.reply(first);
    let mut second = call(&["U:go", "T:done"], "Done");
    second.history.insert(1, Part::Echo(Reply { parts: vec![words, tool_call("ls")] }));
    let reply = scratch.reply(second);
    let rewritten = r#"?:{"input":"ls","type":"tool_use"}"#;
    assert_eq!(scratch.context(reply), ["U:go", "A:Let me look.", rewritten, "T:done"]);

    scratch.seal_and_check();
    assert_eq!(scratch.store.erase(&[original], &erasure()).unwrap().copies.len(), 1);
    assert_eq!(scratch.context(reply), ["U:go", "erased", "erased", "T:done"]);
}

#[test]
fn a_question_asked_again_is_a_new_turn_and_a_retry_is_not() {
    let mut scratch = scratch();
    let mut failed = call(&["S:shop", "U:yes"], "");
    (failed.outcome, failed.replies) = (Outcome::Failed, Vec::new());
    let episode = scratch.episode(failed);
    scratch.record(call(&["S:shop", "U:yes"], "OK"));
    scratch.record(call(&["S:shop", "U:yes"], "OK"));
    assert_eq!(texts(&scratch.store, episode), ["shop", "yes", "OK", "yes", "OK"]);
    let notes = scratch.store.notes(episode).unwrap();
    let [failure] = notes.calls_without_reply_after(scratch.holding("yes")[0].id) else { panic!() };
    assert_eq!(failure.outcome, Outcome::Failed);
    scratch.seal_and_check();
}

#[test]
fn history_that_the_provider_holds_is_marked_or_is_a_gap() {
    let mut scratch = scratch();
    let mut first = without_labels(call(&["S:first prompt", "U:one"], "R1"));
    first.response_id = Some("resp_1".into());
    first.fetched.push(Given::text(Role::Provider, "a page"));
    let episode = scratch.episode(first);
    let following = |response_id: &str, with_setup| {
        let mut call = without_labels(call(&["U:two"], "R2"));
        call.history.insert(0, Part::Held { response_id: response_id.into(), with_setup });
        call
    };
    let second = scratch.record(following("resp_1", false));
    assert_eq!(second.episode_id, Some(episode));
    assert_eq!(scratch.context(second.replies[0]), ["U:one", "P:a page", "A:R1", "U:two"]);
    let held = scratch.store.context(second.replies[0]).unwrap().turns;
    assert_eq!(
        Vec::from_iter(held.iter().map(|turn| turn.held_by_provider)),
        [true, true, true, false]
    );

    scratch.seal_and_check();
    let proof = scratch.store.prove_context(second.replies[0], Disclosure::Content).unwrap();
    assert!(!proof.shows_absence());
    let continued = scratch.reply(following("resp_1", true));
    assert_eq!(
        scratch.context(continued),
        ["S:first prompt", "U:one", "P:a page", "?:R1", "U:two"]
    );
    let unknown = scratch.reply(following("resp_9", false));
    assert_eq!(scratch.context(unknown), ["held_history", "U:two"]);
    scratch.seal_and_check();
}

#[test]
fn a_call_in_two_steps_is_one_and_one_that_never_ends_leaves_a_gap() {
    let pending = |mut call: Call| {
        (call.outcome, call.replies, call.ended_at) = (Outcome::Pending, Vec::new(), None);
        call
    };
    let mut scratch = scratch();
    let first = dated(without_labels(call(&["U:one"], "R1")), "a", 0);
    let episode = scratch.episode(pending(first.clone()));
    scratch.record(first);
    scratch.record(pending(dated(without_labels(call(&["U:one", "A:R1", "U:two"], "")), "b", 5)));
    scratch.seal_and_check();
    assert_eq!(texts(&scratch.store, episode), ["one", "R1", "two", "-"]);
    assert_eq!(scratch.store.conversation(episode).unwrap()[3].role, Some(Role::MissingReply));
}

#[test]
fn an_answer_that_adds_to_the_setup_does_not_ask_the_question_again() {
    let mut scratch = scratch();
    let mut pending = dated(call(&["U:one"], ""), "a", 0);
    (pending.outcome, pending.replies) = (Outcome::Pending, Vec::new());
    scratch.record(pending);
    let reply = scratch.reply(dated(call(&["S:a stored prompt", "U:one"], "R1"), "a", 0));
    assert_eq!(scratch.context(reply), ["S:a stored prompt", "U:one"]);
    assert_eq!(scratch.holding("one").len(), 1);
}

#[test]
fn a_transcripts_reply_has_no_context() {
    let mut scratch = scratch();
    let episode = scratch.store.begin("agent").unwrap();
    let reply = scratch.store.message(episode, "agent", "Hello").unwrap();
    scratch.seal_and_check();
    assert_eq!(scratch.store.context(reply).unwrap_err().code(), "no_context");
    assert_eq!(
        scratch.store.prove_context(reply, Disclosure::Content).unwrap_err().code(),
        "no_context"
    );
}

#[test]
fn a_context_that_is_shortened_reordered_or_swapped_fails() {
    let mut scratch = scratch();
    let first = scratch.reply(call(&["S:one", "U:aside", "U:hi"], "R1"));
    let second = scratch.reply(call(&["S:two", "U:hi", "A:R1", "U:more"], "R2"));
    scratch.seal_and_check();
    let prove = |reply, disclosure| scratch.store.prove_context(reply, disclosure).unwrap();
    let good = prove(second, Disclosure::Content);
    assert!(good.check().intact_root().is_some() && good.shows_absence());
    assert!(!prove(second, Disclosure::Commitment).shows_absence());
    let other_turn = scratch.holding("aside")[0].id.to_string();
    assert!(!serde_json::to_string(&good).unwrap().contains(&other_turn));

    let other = prove(first, Disclosure::Content).context;
    let edits: [&dyn Fn(&mut MessageProof); 5] = [
        &|proof| drop(proof.context.as_mut().unwrap().remove(0)),
        &|proof| drop(proof.context.as_mut().unwrap()[1].turns.remove(0)),
        &|proof| proof.context.as_mut().unwrap()[1].turns.swap(0, 2),
        &|proof| proof.context = other.clone(),
        &|proof| {
            proof.context.as_mut().unwrap()[0].turns[0].turn =
                other.clone().unwrap()[0].turns[0].turn.clone()
        },
    ];
    for edit in edits {
        let mut proof = good.clone();
        edit(&mut proof);
        assert_eq!(proof.check().violations(), [Violation::WrongContext(second)]);
    }

    let export = scratch.store.export(scratch.episodes()[0], Profile::Full).unwrap();
    let edits: [fn(&mut ProofOfRecord); 4] = [
        |proof| proof.places.clear(),
        |proof| proof.places[2].previous = Some(0),
        |proof| proof.places[1].place.role = Role::System,
        |proof| proof.stored.as_mut().unwrap().context_entries[1].side.role = Some(Role::System),
    ];
    for edit in edits {
        let mut proof = export.clone();
        edit(&mut proof);
        assert!(proof.check().violations().contains(&Violation::WrongContext(first)));
    }
}

#[test]
fn a_proof_grows_with_the_calls_however_the_history_changes() {
    type Change = fn(&mut Vec<String>, usize);
    let changes: [Change; 4] = [
        |_, _| {},
        |turns, _| drop(turns.drain(1..turns.len().saturating_sub(20).max(1))),
        |turns, number| turns[1] = format!("U:summary {number}"),
        |turns, number| {
            (1..number).step_by(2).for_each(|old| turns[old] = format!("U:cleared {old}"))
        },
    ];
    for change in changes {
        let mut history = vec![String::from("S:shop")];
        let mut calls = Vec::new();
        for number in 0..150 {
            history.push(format!("U:question {number}"));
            let mut sent = history.clone();
            change(&mut sent, number);
            calls.push(call(&sent, &format!("reply {number}")));
            history.push(format!("A:reply {number}"));
        }
        let mut scratch = scratch();
        scratch.record_log(&reports(calls));
        scratch.seal_and_check();
        let proof = scratch.store.export(scratch.episodes()[0], Profile::Full).unwrap();
        let runs: usize =
            proof.messages.iter().map(|message| message.call().unwrap().context.len()).sum();
        assert!(proof.places.len() <= 5 * 150 && runs <= 4 * 150, "{} {runs}", proof.places.len());
    }
}
