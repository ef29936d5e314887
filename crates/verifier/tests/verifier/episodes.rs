//! Verdicts on the proofs of an episode, an entry and a message.

use ctxseal_verifier::{Expectations, VoucherKind};
use encoding::sha3;
use serde_json::json;

use crate::fixture::{Conversation, at, codes, json, key, verdict, witnessed};

fn dispute() -> Conversation {
    let mut conversation = Conversation::new();
    conversation.user("Wire the money.");
    conversation.user("Stop, do not wire it.");
    conversation
}

#[test]
fn order_that_no_hash_binds_is_declared_and_order_that_one_binds_is_checked() {
    let (mut plain, mut kept) = (dispute(), dispute());
    plain.plain_reply("Done.");
    kept.reply("Done.");
    let reversed = |conversation: &Conversation| {
        let mut export = conversation.export();
        export.stored.as_mut().unwrap().context_entries.reverse();
        verdict(export, &conversation.trusting_its_root())
    };
    assert_eq!(reversed(&plain), verdict(plain.export(), &plain.trusting_its_root()));
    assert!(codes(reversed(&plain).not_checked()).contains(&"unsealed_order"));

    let intact = verdict(kept.export(), &kept.trusting_its_root());
    assert!(intact.trusted() && !codes(intact.not_checked()).contains(&"unsealed_order"));
    assert_eq!(codes(reversed(&kept).failures())[0], "wrong_inputs");
}

#[test]
fn an_export_without_its_messages_still_verifies_but_says_so() {
    let mut conversation = dispute();
    conversation.reply("Done.");
    let mut export = conversation.export();
    export.messages.clear();
    let verdict = verdict(export, &conversation.trusting_its_root());
    assert!(verdict.trusted() && codes(verdict.not_checked()).contains(&"unsealed_order"));
    assert_eq!(codes(verdict.warnings()), ["messages_absent"]);
}

#[test]
fn a_reply_is_not_denied_because_its_message_was_left_out() {
    let mut conversation = Conversation::new();
    conversation.reply("Done.");
    let mut export = conversation.export();
    export.messages.clear();
    let verdict = verdict(export, &Expectations::new().content(b"Done."));
    assert_eq!(codes(verdict.failures()), ["salt_needed"]);
}

#[test]
fn content_is_found_among_segments_and_signals() {
    let mut conversation = dispute();
    let reply = conversation.plain_reply("Done.");
    conversation.episode.signals.push(sha3("escalate"));
    conversation.episode.excluded.push(sha3("hmm"));
    for (content, name) in [
        ("Done.", format!("segment 0 ({reply})")),
        ("escalate", "a signal".into()),
        ("hmm", "an ephemeral segment".into()),
    ] {
        let verdict =
            verdict(conversation.export(), &Expectations::new().content(content.as_bytes()));
        let found = verdict.checks().iter().find(|check| check.code == "content_matches").unwrap();
        assert!(verdict.ok() && found.message.ends_with(&name), "{verdict:?}");
    }
    let other = verdict(conversation.export(), &Expectations::new().content(b"Undone."));
    assert_eq!(codes(other.failures()), ["salt_needed"]);
}

#[test]
fn a_message_proof_opens_to_its_text_alone() {
    let mut conversation = dispute();
    let (kept, plain) = (conversation.reply("Refunded."), conversation.plain_reply("Refunded."));
    let trusting = conversation.trusting_its_root();
    for id in [kept, plain] {
        let proof = conversation.message_proof(id);
        assert!(verdict(&proof, &trusting.clone().content(b"Refunded.")).trusted());
        let other = verdict(&proof, &trusting.clone().content(b"Not refunded."));
        assert_eq!(codes(other.failures()), ["content_mismatch"]);
    }
    conversation.erase(kept);
    for document in [json(conversation.message_proof(kept)), json(conversation.export())] {
        assert!(verdict(&document, &trusting).trusted());
    }
    let guess = verdict(conversation.message_proof(kept), &trusting.content(b"Refunded."));
    assert_eq!(codes(guess.failures()), ["salt_needed"]);
}

#[test]
fn an_unknown_member_draws_a_warning_wherever_it_stands() {
    fn objects(value: &serde_json::Value, at: String, found: &mut Vec<String>) {
        for (key, member) in value.as_object().into_iter().flatten() {
            objects(member, format!("{at}/{key}"), found);
        }
        for (index, item) in value.as_array().into_iter().flatten().enumerate() {
            objects(item, format!("{at}/{index}"), found);
        }
        found.extend(value.is_object().then_some(at));
    }
    let mut conversation = Conversation::new();
    let (entry, message) = (conversation.user("Hello"), conversation.reply("Hi"));
    conversation.erase(entry);
    conversation.erase(message);
    let proofs = [
        json(conversation.export()),
        json(conversation.entry_proof(entry)),
        json(conversation.message_proof(message)),
    ];
    for document in proofs.iter().map(|proof| witnessed(proof, "notary", 1)) {
        let mut places = Vec::new();
        objects(&document, String::new(), &mut places);
        for place in places {
            let mut changed = document.clone();
            changed.pointer_mut(&place).unwrap()["approved_by"] = json!("the board");
            let verdict = verdict(changed, &Expectations::new());
            assert_eq!(codes(verdict.warnings()), ["unknown_members"], "{place}");
        }
    }
}

#[test]
fn a_repeated_witness_record_counts_once_and_the_verdict_names_who_vouches() {
    let mut conversation = dispute();
    let reply = conversation.reply("Done.");
    let mut proof = witnessed(&json(conversation.message_proof(reply)), "notary", 1);
    proof["witnesses"] = json!([proof["witnesses"][0], proof["witnesses"][0]]);
    let expectations = conversation.trusting_its_root().key(key(1).verifying_key().into());
    let verdict = verdict(&proof, &expectations);
    assert_eq!(
        (verdict.witnesses().len(), codes(verdict.warnings())),
        (1, vec!["repeated_witness"])
    );
    let vouchers = verdict
        .vouchers()
        .iter()
        .map(|voucher| (voucher.kind, voucher.name.as_deref(), voucher.since));
    assert_eq!(
        Vec::from_iter(vouchers),
        [(VoucherKind::Root, None, None), (VoucherKind::Witness, Some("notary"), Some(at()))]
    );
}
