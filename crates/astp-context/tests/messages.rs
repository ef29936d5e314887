//! Messages: their proofs, their place in an export, and their erasure.

use astp_context::{
    Before, Capture, Entry, EntryType, Episode, Findings, InputsHash, Message, MessageProof,
    MessageTombstone, Opening, Posture, ProofOfRecord, Salt, Segment, SideChannel, TimeSource,
    Timestamp, Transcript, Uuid, Verifiability, Violation, astp_core::protocol::audit::Stamp,
    commit, commit_message,
};
use encoding::sha3;

const EPISODE: Uuid = Uuid::from_u128(1);
const REPLY: &[u8] = b"You will be refunded.";

fn id(number: u128) -> Uuid {
    Uuid::from_u128(number)
}

fn at() -> Timestamp {
    "2026-03-03T10:00:00Z".parse().unwrap()
}

fn salt() -> Salt {
    [7; 32].into()
}

fn input(number: u128, text: &str) -> Entry {
    Entry {
        entry_id: id(number),
        episode_id: EPISODE,
        entry_type: EntryType::External,
        provided_to: "agent".into(),
        provided_at: at(),
        provided_before_sequence_index: Some(1),
        capture: Capture::Captured {
            content_hash: commit(Some(&salt()), text.as_bytes()).unwrap(),
            salted: true,
            verifiability: Verifiability::Verifiable,
        },
        media_type: None,
        source_version_hash: None,
        resolves: None,
        side: SideChannel::default(),
    }
}

fn message(number: u128, sequence_index: Option<u64>, inputs: &[Uuid]) -> Message {
    Message {
        message_id: id(number),
        sequence_index,
        author: "agent".into(),
        written_at: at(),
        time_source: TimeSource::Given,
        text_hash: commit_message(&salt(), REPLY).unwrap(),
        before: Before::Inputs(InputsHash::of(inputs)),
    }
}

/// An ephemeral message (20), a reply (21) to two inputs, a plain segment (22) and a signal (23).
fn messages() -> Vec<Message> {
    vec![message(20, Some(0), &[]), message(21, Some(1), &[id(10), id(11)]), message(23, None, &[])]
}

fn episode() -> Episode {
    let (mut episode, messages) = (Episode::new(EPISODE), messages());
    episode.entries = vec![input(10, "Wire the money."), input(11, "Stop, do not wire it.")];
    let plain = Segment::new(id(22), 2, sha3("plain")).under(EPISODE);
    episode.segments = vec![messages[1].segment(EPISODE).unwrap(), plain];
    episode.excluded = vec![messages[0].hash().0];
    episode.signals = vec![messages[2].hash().0];
    episode
}

fn export() -> ProofOfRecord {
    let seal = episode().seal(Posture::None, at()).unwrap();
    let mut proof = ProofOfRecord::full(episode(), seal);
    proof.messages = messages();
    proof
}

fn proof_of(number: u128) -> Option<MessageProof> {
    let seal = episode().seal(Posture::None, at()).unwrap();
    MessageProof::new(EPISODE, seal, &episode().segments, id(number))
}

fn revealed() -> MessageProof {
    let mut proof = proof_of(21).unwrap();
    proof.message = Some(messages().remove(1));
    (proof.salt, proof.content) = (Some(salt()), Some(REPLY.into()));
    proof
}

fn tombstone(message: &Message) -> MessageTombstone {
    MessageTombstone {
        tombstone_id: id(30),
        episode_id: EPISODE,
        message_id: message.message_id,
        message_hash: message.hash(),
        erased_at: at(),
        erasure_authority: "GDPR-Art17".into(),
        erasure_request_id: "dsr-7".into(),
        erased_by: "officer".into(),
    }
}

fn export_with(tombstone: &MessageTombstone) -> ProofOfRecord {
    let stamp = Stamp { audit_id: id(40), agent_id: "officer", session_id: id(41), at: at() };
    let mut proof = export();
    proof.codicils = Some(vec![tombstone.codicil()]);
    proof.audit = Some(vec![tombstone.append_event().after(None, stamp).unwrap()]);
    proof
}

fn codes(findings: Findings) -> Vec<&'static str> {
    findings.violations().iter().map(Violation::code).collect()
}

#[test]
fn a_revealed_message_reaches_the_root_of_its_export() {
    assert!(export().check().intact_root().is_some());
    assert_eq!(revealed().check().intact_root(), export().check().intact_root());
    assert!(proof_of(20).is_none(), "an ephemeral segment is no leaf");
}

#[test]
fn changing_its_text_author_time_or_position_fails() {
    let changed = |change: fn(&mut MessageProof)| {
        let mut proof = revealed();
        change(&mut proof);
        codes(proof.check())
    };
    fn payload(proof: &mut MessageProof) -> &mut Message {
        proof.message.as_mut().unwrap()
    }
    assert_eq!(changed(|proof| proof.content = Some("No refund.".into())), ["hash_mismatch"]);
    assert_eq!(changed(|proof| payload(proof).author = "user".into()), ["unsealed_message"]);
    let backdate = |proof: &mut MessageProof| {
        payload(proof).written_at = Timestamp::from_millis(0).unwrap();
    };
    assert_eq!(changed(backdate), ["unsealed_message"]);
    assert_eq!(changed(|proof| payload(proof).sequence_index = Some(0)), ["unsealed_message"]);
    assert!(changed(|proof| proof.proof.leaf_index = 1).contains(&"hash_mismatch"));
    assert_eq!(changed(|proof| proof.seal.spine_root.0 = sha3("other")), ["hash_mismatch"]);
    assert_eq!(changed(|proof| proof.seal.leaf_count = 3), ["count_mismatch"]);
    assert_eq!(changed(|proof| proof.salt = None), ["missing_member"]);
}

#[test]
fn a_plain_segment_is_proven_by_its_text_and_a_message_cannot_pass_for_one() {
    let mut plain = proof_of(22).unwrap();
    plain.content = Some("plain".into());
    assert_eq!(plain.check().intact_root(), export().check().intact_root());
    plain.content = Some("other".into());
    assert_eq!(codes(plain.check()), ["hash_mismatch"]);

    let mut disguised = proof_of(21).unwrap();
    disguised.content = Some(messages()[1].preimage().as_ref().into());
    assert_eq!(codes(disguised.check()), ["missing_message"]);
}

#[test]
fn an_export_binds_the_order_of_a_messages_inputs() {
    let mut proof = export();
    proof.stored.as_mut().unwrap().context_entries.reverse();
    assert_eq!(proof.check().violations(), [Violation::WrongInputs(id(21))]);
}

#[test]
fn an_export_binds_each_kind_of_message() {
    for index in 0..3 {
        let mut proof = export();
        proof.messages[index].author = "other".into();
        let id = proof.messages[index].message_id;
        assert!(proof.check().violations().contains(&Violation::UnsealedMessage(id)));

        let mut proof = export();
        proof.messages.push(messages().remove(index));
        assert_eq!(proof.check().violations(), [Violation::UnsealedMessage(id)]);
    }
    let mut proof = export();
    proof.messages.remove(1);
    assert_eq!(proof.check().violations(), [Violation::MissingMessage(id(21))]);
}

#[test]
fn an_erased_message_keeps_the_root_and_is_never_opened() {
    for message in messages() {
        let proof = export_with(&tombstone(&message));
        assert_eq!(proof.check().intact_root(), export().check().intact_root());
        let opening = Opening { id: message.message_id, salt: Some(salt()), content: REPLY.into() };
        assert_eq!(
            codes(Transcript::new(proof, vec![opening], |_| false).check()),
            ["half_erased"]
        );
    }
    let stray = MessageTombstone { message_id: id(22), ..tombstone(&messages()[1]) };
    assert_eq!(codes(export_with(&stray).check()), ["stray_tombstone"]);

    let mut proof = revealed();
    proof.tombstone = Some(tombstone(&messages()[1]));
    assert_eq!(codes(proof.check()), ["half_erased"]);
    (proof.salt, proof.content) = (None, None);
    assert_eq!(proof.check().violations(), []);
}

#[test]
fn a_transcript_checks_each_opening_and_drops_what_is_withheld() {
    let open =
        |number, text: &[u8]| Opening { id: id(number), salt: Some(salt()), content: text.into() };
    let openings = vec![open(10, b"Wire the money."), open(21, REPLY)];
    let mut record = export();
    record.stored.as_mut().unwrap().context_entries[0].side.title = Some("secret".into());
    let withheld = Transcript::new(record, openings.clone(), |turn| turn == id(10));
    assert_eq!((withheld.check().violations(), withheld.openings.len()), (&[][..], 1));
    assert_eq!(withheld.record.sealed_entries()[0].side.title, None);

    for wrong in
        [open(11, b"Wire the money."), open(20, b"other"), open(99, REPLY), open(21, REPLY)]
    {
        let id = wrong.id;
        let transcript =
            Transcript::new(export(), [openings.clone(), vec![wrong]].concat(), |_| false);
        assert_eq!(transcript.check().violations(), [Violation::WrongOpening(id)]);
    }
}
