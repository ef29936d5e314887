//! What each reply had before it: in verdicts, and on pages.

use astp_context::{MessageProof, Outcome, Place, ProofOfRecord, Role, SeenBy, Uuid};
use ctxseal_verifier::{Evidence, Expectations, Witness, report, verify, verify_reader, witness};
use serde_json::json;

use crate::fixture::{Conversation, at, codes, json, key, shows_in_order, verdict, words};

/// The policy is trimmed before the second call. The turns are in the order of the conversation.
fn trimmed() -> (Conversation, [Place; 6]) {
    let mut conversation = Conversation::new();
    let policy = conversation.turn(Role::System, "Never refund.");
    let question = conversation.turn(Role::User, "A refund?");
    let refusal = conversation.call(&[&policy, &question], "No.");
    let plea = conversation.turn(Role::User, "Please.");
    let promise = conversation.call_with(&[&question, &refusal, &plea], "You will get", |call| {
        call.model = Some("model-b".into());
        call.outcome = Outcome::CutOff;
    });
    let last = conversation.call(&[&policy, &question, &refusal, &plea, &promise], "No, sorry.");
    (conversation, [policy, question, refusal, plea, promise, last])
}

fn drawn(document: impl serde::Serialize) -> String {
    words(&report(&json(document).to_string(), &Expectations::new()).unwrap().to_string())
}

#[test]
fn a_context_proof_says_how_the_call_was_seen_and_whether_it_shows_absence() {
    let (mut conversation, [_, question, refusal, plea, promise, _]) = trimmed();
    let context = [&question, &refusal, &plea];
    let trusting = conversation.trusting_its_root();
    let whole = verdict(
        conversation.context_proof(&promise, &context),
        &trusting.clone().content(b"Please."),
    );
    assert!(whole.trusted() && codes(whole.checks()).contains(&"absence"));
    let expected = json!({"model": "model-b", "outcome": "cut_off", "seen_by": "proxy", "shows_absence": true});
    assert_eq!(json(&whole)["context"], expected);

    let alone = verdict(conversation.message_proof(promise.turn_id), &trusting);
    conversation.erase(question.turn_id);
    let erased = verdict(conversation.context_proof(&promise, &context), &trusting);
    for verdict in [alone, erased] {
        let call = verdict.context().unwrap();
        assert!(verdict.trusted() && call.seen_by == SeenBy::Proxy && !call.shows_absence);
        assert!(codes(verdict.not_checked()).contains(&"absence"));
    }
    let told = [
        "cannot show that a text was not sent",
        "Erased†",
        "No.",
        "Please.",
        "Cut off",
        "You will",
    ];
    shows_in_order(&drawn(conversation.context_proof(&promise, &context)), &told);
}

#[test]
fn a_context_proof_that_was_shortened_reordered_or_swapped_fails() {
    let (conversation, [policy, question, refusal, plea, promise, _]) = trimmed();
    for context in [
        &[&refusal, &plea][..],
        &[&refusal, &question, &plea],
        &[&policy, &refusal, &plea],
        &[&policy, &question, &refusal, &plea],
        &[],
    ] {
        let proof: MessageProof = conversation.context_proof(&promise, context);
        let verdict = verdict(&proof, &Expectations::new());
        assert_eq!(codes(verdict.failures()), ["wrong_context"]);
        assert!(verdict.context().is_none() && drawn(proof).contains("cut, reordered or swapped"));
    }
}

#[test]
fn the_contexts_of_an_export_are_checked_alike_when_it_is_streamed() {
    let (conversation, _) = trimmed();
    let changes: [fn(&mut ProofOfRecord); 5] = [
        |_| (),
        |export| export.places.clear(),
        |export| export.places.truncate(4),
        |export| export.places[1].place = export.places[0].place.clone(),
        |export| export.stored.as_mut().unwrap().context_entries[0].side.role = Some(Role::User),
    ];
    for (number, change) in changes.into_iter().enumerate() {
        let mut export = conversation.export();
        change(&mut export);
        let text = serde_json::to_string(&export).unwrap();
        let whole = verify(&text, &Expectations::new()).unwrap();
        assert_eq!(verify_reader(text.as_bytes(), None, &Expectations::new()).unwrap(), whole);
        assert_eq!(codes(whole.failures()).contains(&"wrong_context"), number > 0, "{whole:?}");
        assert_eq!(codes(whole.checks()).contains(&"context"), number == 0);
    }
}

#[test]
fn each_reply_on_a_page_says_what_it_had_and_what_was_no_longer_there() {
    let (conversation, _) = trimmed();
    let page = words(&conversation.page(&[]));
    let told = [
        "System prompt Turn 1",
        "Sent in the user's role Turn 2",
        "model model-a No. What the model had before it: 2 turns turn 1 (system prompt) turn 2",
        "model model-b Cut off",
        "No longer there when the model wrote this: turn 1 (system prompt).",
        "the previous reply was by model-a",
        "3 turns turn 2 to turn 4 The call was seen by the recorder's proxy. Each of these turns is shown",
        "There again after being left out: turn 1 (system prompt).",
    ];
    shows_in_order(&page, &told);
    assert!(page.matches("A refund?").count() == 1 && !page.contains("unknown"));
}

#[test]
fn a_withheld_or_erased_turn_keeps_its_place_in_a_context() {
    let (mut conversation, [_, question, _, plea, ..]) = trimmed();
    conversation.erase(plea.turn_id);
    let page = conversation.page(&[question.turn_id]);
    let listed = "turn 2 (sent in the user's role, withheld) turn 3 (reply) \
                  turn 4 (sent in the user's role, erased)";
    shows_in_order(&words(&page), &[listed, "cannot show that a text was not sent"]);
    assert!(codes(verify(&page, &Expectations::new()).unwrap().not_checked()).contains(&"absence"));
}

#[test]
fn the_inputs_of_a_call_stand_in_the_order_of_its_context_whatever_the_file_says() {
    let mut conversation = Conversation::new();
    let stop = conversation.turn(Role::User, "Stop.");
    let wire = conversation.turn(Role::User, "Wire it.");
    conversation.turn(Role::User, "For another call.");
    conversation.call(&[&wire, &stop], "Stopped.");
    let page = words(&conversation.page(&[]));
    shows_in_order(
        &page,
        &["Wire it.", "Stop.", "Not sent with this call, though it stands above: turn 3"],
    );
    conversation.episode.entries.swap(0, 1);
    assert_eq!(words(&conversation.page(&[])), page);
}

#[test]
fn the_inputs_of_calls_with_no_reply_stand_as_they_were_sent() {
    let mut conversation = Conversation::new();
    // The first call fails, and its retry leaves a turn out. The last call has no reply either.
    let policy = conversation.turn(Role::System, "One.");
    conversation.turn(Role::User, "Two.");
    let question = conversation.turn(Role::User, "Three.");
    conversation.call(&[&policy, &question], "Four.");
    for (role, text) in [(Role::Tool, "Five."), (Role::User, "Six."), (Role::System, "Seven.")] {
        conversation.turn(role, text);
    }
    conversation.turn(Role::User, "Eight.");
    conversation.turn(Role::User, "Nine.");
    // Ids are random, so a later turn may have the lower one.
    let [.., eight, nine] = &mut conversation.episode.entries[..] else { unreachable!() };
    std::mem::swap(&mut eight.entry_id, &mut nine.entry_id);
    let [.., eight, nine] = &mut conversation.openings[..] else { unreachable!() };
    std::mem::swap(&mut eight.id, &mut nine.id);

    let page = conversation.page(&[]);
    let before_the_reply = ["One.", "in no sealed order", "Two.", "Three.", "Four."];
    let after_it = ["Four.", "The next 5 inputs", "Five.", "Six.", "Seven.", "Eight.", "Nine."];
    for text in [words(&page), words(&report(&page, &Expectations::new()).unwrap().to_string())] {
        shows_in_order(&text, &before_the_reply);
        shows_in_order(&text, &after_it);
    }
    let verdict = verify(&page, &Expectations::new()).unwrap();
    let tied = verdict.not_checked().iter().find(|finding| finding.code == "unsealed_order");
    assert!(verdict.ok() && tied.unwrap().message.contains("the order of 6 entries"));
}

#[test]
fn a_reply_lists_few_stretches_however_broken_up_its_context_is() {
    let mut conversation = Conversation::new();
    let parts = json!([{"type": "reasoning", "text": "Hm."}, {"type": "text", "text": "Yes."}]);
    let text = json!({"role": "assistant", "content": parts}).to_string();
    let mut history = Vec::new();
    for _ in 0..60 {
        history.push(conversation.turn(Role::User, "And?"));
        let reply = conversation.call(&Vec::from_iter(&history), &text);
        history.push(Place { parts: Some(vec![1]), ..reply });
    }
    let page = conversation.page(&[]);
    let last =
        page.rsplit_once(r#"<details class="context">"#).unwrap().1.split_once("</ol>").unwrap().0;
    assert_eq!(last.matches("<li>").count(), 13);
    let told = [
        "119 turns 107 turns ending with turn 107, as listed under turn 108",
        "without its part 1 (reasoning)",
    ];
    shows_in_order(&words(&page), &told);
}

#[test]
fn a_transcript_says_that_its_contexts_are_unknown() {
    let mut conversation = Conversation::new();
    conversation.user("Hello.");
    let reply = conversation.reply("Hi.");
    for document in [json(conversation.export()), json(conversation.message_proof(reply))] {
        assert!(
            codes(verdict(&document, &Expectations::new()).not_checked()).contains(&"no_context")
        );
        assert!(drawn(document).contains("What each reply had before it is unknown"));
    }
}

#[test]
fn episodes_that_continue_one_another_read_as_one_conversation() {
    let mut first = Conversation::new();
    let policy = first.turn(Role::System, "Never refund.");
    let yes = first.turn(Role::User, "Yes.");
    first.call(&[&policy, &yes], "Sure?");
    let mut second = Conversation::of(Uuid::from_u128(0xe1));
    let copies = [second.turn(Role::User, "Yes."), second.turn(Role::UnmatchedReply, "Sure?")];
    let again = second.turn(Role::User, "Yes.");
    second.call(&[&copies[0], &copies[1], &again], "Refunded.");

    let mut evidence =
        Evidence::new(vec![first.transcript(&[]), second.transcript(&[])], at(), "e.html");
    evidence.continues.insert(second.episode.episode_id, first.episode.episode_id);
    let page = evidence.page();
    assert!(verify(&page, &Expectations::new()).unwrap().ok() && !page.contains("conversation-2"));
    let told = [
        "sealed in 2 parts",
        "Turns 4 to 5: 2 turns carried over",
        "The same as turn 2",
        "Turn 6",
        "No longer there when the model wrote this: turn 1 (system prompt)",
    ];
    shows_in_order(&words(&page), &told);
}

#[test]
fn a_witnessed_proof_is_secret_if_only_its_context_is_revealed() {
    let (mut conversation, [policy, question, refusal, ..]) = trimmed();
    conversation.erase(refusal.turn_id);
    let is_secret = |proof: MessageProof| {
        let notary = Witness::new("notary", key(1));
        witness(&json(proof).to_string(), &Expectations::new(), &notary, at()).unwrap().is_secret
    };
    assert!(is_secret(conversation.context_proof(&refusal, &[&policy, &question])));
    assert!(!is_secret(conversation.message_proof(refusal.turn_id)));
}
