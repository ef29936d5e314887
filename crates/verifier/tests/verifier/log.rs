//! Documents and exported logs, honest and not.

use astp_context::{ErasureReceipt, ProofOfRecord};
use ctxseal_verifier::{Expectations, ExportedLog, LogAudit, VoucherKind, verify_log};
use encoding::sha3;
use tlog::{Checkpoint, Signer};

use crate::{
    fixture::{Conversation, EPISODE, at, codes, key, verdict},
    recorder::{Log, anchor, another_seal, before_and_after, policy, receipt, recorder, witness},
};

/// The failures of a document under the quorum of both witnesses, and beside `log` if there is one.
fn failures(document: impl serde::Serialize, log: Option<&Log>) -> Vec<&'static str> {
    let (policy, log) = (policy("both"), log.map(|log| ExportedLog::read(log.files()).unwrap()));
    let verdict =
        verdict(document, &log.iter().fold(Expectations::new().policy(&policy), Expectations::log));
    assert_eq!(verdict.trusted(), verdict.ok());
    codes(verdict.failures())
}

#[test]
fn the_verdict_names_who_vouches_and_since_when() {
    let (_, erased, _) = before_and_after();
    let log = Log::of(&erased);
    let cosigned = verdict(log.export(&erased), &Expectations::new().policy(&policy("both")));
    let vouchers = Vec::from_iter(
        cosigned
            .vouchers()
            .iter()
            .map(|voucher| (voucher.kind, voucher.name.as_deref().unwrap(), voucher.since)),
    );
    let witness = |name| (VoucherKind::Witness, name, Some(at()));
    assert_eq!(
        vouchers,
        [witness("w1"), witness("w2"), (VoucherKind::Recorder, "example.com/log", None)]
    );
    assert!(codes(cosigned.checks()).contains(&"trusted_erasure"));

    let alone = verdict(
        log.cosigned_by(&[9]).export(&erased),
        &Expectations::new().policy(&policy("none")),
    );
    assert_eq!(
        Vec::from_iter(alone.vouchers().iter().map(|voucher| voucher.kind)),
        [VoucherKind::Recorder]
    );
    assert!(
        alone.checks().iter().any(|check| check.message.starts_with("only the recorder vouches"))
    );

    let unasked = verdict(log.export(&erased), &Expectations::new());
    assert!(
        unasked.ok()
            && !unasked.trusted()
            && codes(unasked.not_checked()).contains(&"log_signature")
    );
}

#[test]
fn unknown_keys_and_too_few_witnesses_are_not_trusted() {
    let (conversation, ..) = before_and_after();
    let log = Log::of(&conversation);
    for cosigners in [&[][..], &[1], &[1, 9], &[8, 9]] {
        let log = log.cosigned_by(cosigners);
        assert_eq!(failures(log.export(&conversation), None), ["too_few_cosignatures"]);
        assert_eq!(codes(&log.audit(None).failures), ["too_few_cosignatures"]);
    }
    let stranger = Signer::new("example.com/log", key(7)).unwrap();
    let policy = format!("log {}\nquorum none", stranger.key()).parse().unwrap();
    let judged = verdict(log.export(&conversation), &Expectations::new().policy(&policy));
    assert_eq!(codes(judged.failures()), ["unknown_log"]);
    assert_eq!(failures(conversation.export(), None), ["not_logged"]);
}

#[test]
fn a_proof_made_before_the_cosigning_is_trusted_through_the_exported_log() {
    let (_, erased, _) = before_and_after();
    let log = Log::of(&erased);
    let grown = log.edited(|leaves| leaves.extend((1..300).map(another_seal)));
    assert!(failures(log.cosigned_by(&[]).export(&erased), Some(&grown)).is_empty());
    assert!(failures(grown.export(&erased), Some(&grown)).is_empty());
    assert_eq!(
        failures(log.export(&erased), Some(&grown.cosigned_by(&[1]))),
        ["too_few_cosignatures"]
    );
}

#[test]
fn a_replaced_episode_is_caught() {
    let (honest, ..) = before_and_after();
    let mut replaced = honest.clone();
    replaced.user("I never said that.");
    let log = Log::of(&honest);
    let mut under_the_old_leaf = replaced.export();
    under_the_old_leaf.log = log.export(&honest).log;
    assert_eq!(failures(under_the_old_leaf, None), ["foreign_log_leaf"]);

    let fork = Log::of(&replaced);
    assert_eq!(failures(fork.export(&replaced), Some(&log)), ["not_logged", "log_forked"]);
    let twice = log.edited(|leaves| leaves.push(anchor(&replaced).leaf()));
    assert_eq!(failures(twice.export(&replaced), Some(&twice)), ["sealed_twice"]);
    let audit = twice.audit(None);
    assert_eq!(codes(&audit.failures), ["sealed_twice"]);
    assert!(audit.failures[0].message.contains(&EPISODE.to_string()) && audit.vouchers.is_empty());
}

#[test]
fn a_hidden_erasure_is_caught() {
    let (before, after, [entry, message]) = before_and_after();
    let log = Log::of(&after);
    let hiding = log.export(&before);
    assert!(failures(&hiding, None).is_empty());
    assert_eq!(failures(&hiding, Some(&log)), ["hidden_erasure"; 2]);

    let (mut of_entry, mut of_message) = (before.entry_proof(entry), before.message_proof(message));
    (of_entry.log, of_message.log) = (hiding.log.clone(), hiding.log.clone());
    assert_eq!(failures(&of_entry, Some(&log)), ["hidden_erasure"]);
    assert_eq!(failures(&of_message, Some(&log)), ["hidden_erasure"]);
    of_entry.log = log.export(&after).log;
    assert_eq!(failures(&of_entry, None), ["hidden_erasure"]);

    let mut attested = ProofOfRecord::attested(EPISODE, before.seal());
    attested.log = hiding.log;
    assert!(failures(attested, Some(&log)).is_empty());
}

#[test]
fn an_invented_erasure_is_caught() {
    let (before, after, _) = before_and_after();
    let log = Log::of(&before);
    let mut invented = log.export(&after);
    assert_eq!(failures(&invented, None), ["unlogged_erasure"; 2]);
    (invented.codicils, invented.audit) = (None, None);
    assert_eq!(failures(&invented, None), ["unlogged_erasure"]);

    // The recorder can sign a longer log, but that proves nothing until it is cosigned.
    let mut self_signed = Log::of(&after).cosigned_by(&[]).export(&after);
    self_signed.log.as_mut().unwrap().seal = log.export(&before).log.unwrap().seal;
    assert_eq!(failures(&self_signed, Some(&log)), ["too_few_cosignatures"]);
    let exported = ExportedLog::read(log.files()).unwrap();
    assert_eq!(
        codes(verdict(&self_signed, &Expectations::new().log(&exported)).failures()),
        ["unlogged_erasure"; 2]
    );
    assert!(failures(Log::of(&after).export(&after), Some(&log)).is_empty());
}

#[test]
fn an_audit_lists_what_came_after_the_checkpoint_kept() {
    let (before, after, ids) = before_and_after();
    let (kept, log) = (
        Log::of(&before).checkpoint(),
        Log::of(&after).edited(|leaves| leaves.push(another_seal(1))),
    );
    let audit = log.audit(Some(&kept));
    assert!(audit.ok && audit.existed_before == Some(at()));
    assert_eq!(
        Vec::from_iter(audit.sealed.iter().map(|leaf| (leaf.index, leaf.episode_id))),
        [(4, another_seal(1).episode_id())]
    );
    assert_eq!(Vec::from_iter(audit.erased.iter().flat_map(|leaf| leaf.erased_id)), ids);
    assert_eq!(log.audit(None).sealed.len(), 3);
    assert_eq!(log.audit(Some(&log.edited(Vec::clear).checkpoint())).sealed.len(), 3);
    assert!(log.audit(Some(&log.checkpoint())).sealed.is_empty());
}

#[test]
fn a_log_that_was_cut_short_or_forked_is_caught() {
    let log = Log::of(&before_and_after().1);
    let failures = |other: Log| codes(&other.audit(Some(&log.checkpoint())).failures);
    assert_eq!(failures(log.edited(|leaves| leaves.truncate(3))), ["log_cut_short"]);
    assert_eq!(failures(log.edited(|leaves| leaves[0] = another_seal(1))), ["log_forked"]);
    let dropped = |leaves: &mut Vec<_>| {
        *leaves = [&leaves[1..], &[another_seal(1), another_seal(2)]].concat()
    };
    assert_eq!(failures(log.edited(dropped)), ["log_forked"]);

    let foreign =
        Checkpoint::sign(log.checkpoint().head(), &Signer::new("example.com/log", key(7)).unwrap());
    assert_eq!(codes(&log.audit(Some(&foreign)).failures), ["foreign_checkpoint"]);

    let (mut honest, mut other) =
        (log.files(), log.edited(|leaves| leaves[0] = another_seal(1)).files());
    let mixed = |path: &str| if path == "checkpoint" { honest(path) } else { other(path) };
    let audit = verify_log(mixed, &LogAudit::new(&policy("both"))).unwrap();
    assert_eq!((codes(&audit.failures), audit.sealed), (vec!["bad_log"], Vec::new()));
}

#[test]
fn a_receipt_is_trusted_through_the_witnesses_of_all_its_checkpoints() {
    let (_, after, _) = before_and_after();
    let (log, one, both) = (Log::of(&after), policy("a"), policy("both"));
    let mut mixed = receipt(&log, &after);
    mixed.log.erasures[1] = receipt(&log.cosigned_by(&[1]), &after).log.erasures.remove(1);
    assert!(
        verdict(&mixed, &Expectations::new()).ok()
            && !verdict(&mixed, &Expectations::new()).trusted()
    );

    let under_one = verdict(&mixed, &Expectations::new().policy(&one));
    let names =
        Vec::from_iter(under_one.vouchers().iter().flat_map(|voucher| voucher.name.as_deref()));
    assert_eq!(names, ["w1", "example.com/log"]);
    let under_both = verdict(&mixed, &Expectations::new().policy(&both));
    assert_eq!(codes(under_both.failures()), ["too_few_cosignatures"]);

    let other =
        ExportedLog::read(log.edited(|leaves| leaves[3] = another_seal(9)).files()).unwrap();
    let against_it = verdict(&mixed, &Expectations::new().log(&other));
    assert_eq!(codes(against_it.failures()), ["unlogged_erasure", "log_forked"]);
}

#[test]
fn a_receipt_that_says_more_or_less_than_the_log_fails() {
    let (_, after, _) = before_and_after();
    let changes: [fn(&mut ErasureReceipt); 5] = [
        |receipt| receipt.erasure_request_id = Some("dsr-7".into()),
        |receipt| receipt.messages[0].erased_by = "another".into(),
        |receipt| receipt.entries[0].tombstone_hash.0 = sha3("another"),
        |receipt| *receipt = ErasureReceipt::new(None),
        |receipt| {
            receipt.messages.push(receipt.messages[0].clone());
            receipt.log.erasures.push(receipt.log.erasures[1].clone());
        },
    ];
    for change in changes {
        let mut receipt = receipt(&Log::of(&after), &after);
        change(&mut receipt);
        assert_eq!(codes(verdict(receipt, &Expectations::new()).failures()), ["altered_receipt"]);
    }
}

/// `receipt`, with its first erasure pending, as `signer` would state it.
fn signed(mut receipt: ErasureReceipt, signer: &Signer) -> ErasureReceipt {
    receipt.pending = vec![receipt.entries[0].tombstone.entry_id];
    receipt.conversations = vec![astp_context::ErasedConversation {
        episode_id: EPISODE,
        whole: false,
        labels: Some(0),
        sources: Some(1),
    }];
    let mut leaves = astp_context::LeafChain::default();
    leaves.extend(receipt.leaves());
    let note = signer.sign(receipt.statement_text(leaves)).to_string();
    receipt.statement = Some(astp_context::Statement { key: signer.key().to_string(), note });
    receipt
}

#[test]
fn a_pending_erasure_cannot_be_made_to_pass_for_final() {
    let (_, after, _) = before_and_after();
    let policy = policy("a");
    let trusting = Expectations::new().policy(&policy);
    let unsigned = receipt(&Log::of(&after), &after);
    let honest = signed(unsigned.clone(), &recorder());
    assert!(verdict(&honest, &trusting).trusted());
    assert_eq!(codes(verdict(&honest, &trusting).warnings()), ["erasure_pending"]);

    let changes: [fn(&mut ErasureReceipt); 5] = [
        |receipt| receipt.pending.clear(),
        |receipt| receipt.conversations[0].whole = true,
        |receipt| receipt.conversations[0].labels = Some(3),
        |receipt| receipt.conversations.clear(),
        |receipt| {
            receipt.messages.clear();
            receipt.log.erasures.pop();
        },
    ];
    for change in changes {
        let mut changed = honest.clone();
        change(&mut changed);
        assert_eq!(codes(verdict(changed, &trusting).failures()), ["altered_receipt"]);
    }
    let forger = Signer::new("example.com/log", key(9)).unwrap();
    assert_eq!(
        codes(verdict(signed(unsigned.clone(), &forger), &trusting).failures()),
        ["unknown_log"]
    );
    assert_eq!(codes(verdict(unsigned, &trusting).warnings()), ["receipt_unsigned"]);
}

#[cfg(feature = "report")]
#[test]
fn a_senders_policy_names_witnesses_on_its_page_but_earns_no_trust() {
    let (_, after, _) = before_and_after();
    let text = format!("log {}\nwitness a {}\nquorum a", recorder().key(), witness(1).key());
    let page = |log: Log| {
        let transcript = astp_context::Transcript::new(log.export(&after), Vec::new(), |_| false);
        let mut evidence = ctxseal_verifier::Evidence::new(vec![transcript], at(), "e.html");
        evidence.policy = Some(text.clone());
        evidence.page()
    };
    let cosigned = page(Log::of(&after));
    assert!(cosigned.contains("verdict independent") && cosigned.contains("on the word of w1"));
    assert!(cosigned.contains("--policy") && cosigned.contains(&witness(1).key().to_string()));
    let readers_policy = policy("both");
    let verified = |expectations| ctxseal_verifier::verify(&cosigned, &expectations).unwrap();
    assert!(verified(Expectations::new()).ok() && !verified(Expectations::new()).trusted());
    assert!(verified(Expectations::new().policy(&readers_policy)).trusted());
    let warnings = |expectations| codes(verified(expectations).warnings());
    let without_witnesses = format!("log {}\nquorum none", recorder().key()).parse().unwrap();
    assert_eq!(warnings(after.trusting_its_root()), ["heading_unconfirmed"]);
    assert_eq!(warnings(Expectations::new().policy(&without_witnesses)), ["heading_unconfirmed"]);
    assert_eq!(warnings(Expectations::new().policy(&readers_policy)), [""; 0]);
    assert!(page(Log::of(&after).cosigned_by(&[])).contains("Only the recorder vouches"));
}

#[test]
fn the_erasures_in_a_context_are_held_to_the_log() {
    let mut conversation = Conversation::new();
    let address = conversation.turn(astp_context::Role::User, "1 Example Lane");
    let reply = conversation.call(&[&address], "Noted.");
    let unerased = conversation.clone();
    conversation.erase(address.turn_id);
    let policy = policy("a");
    let failures = |shown: &Conversation, logged: &Conversation| {
        let mut proof = shown.context_proof(&reply, &[&address]);
        proof.log = Log::of(logged).export(logged).log;
        codes(verdict(proof, &Expectations::new().policy(&policy)).failures())
    };
    assert_eq!(failures(&conversation, &conversation), [""; 0]);
    assert_eq!(failures(&conversation, &unerased), ["unlogged_erasure"]);
    assert_eq!(failures(&unerased, &conversation), ["hidden_erasure"]);
}
