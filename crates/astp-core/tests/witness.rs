//! The witness tests W1 to W9 of ASTP §16.

use astp_core::{
    Digest, Uuid,
    encoding::sha3,
    witness::{Invalid, Record, Role, SigningKey, Subject, Witness, count_distinct},
};

fn subject() -> Subject {
    let (episode_id, authored_by) = (Uuid::from_u128(1), Some("caf\u{e9}".into()));
    Subject { episode_id, root: sha3("root"), root_version: 3, leaf_count: 7, authored_by }
}

fn sign(name: &str, key: u8, subject: &Subject) -> Result<Record, Invalid> {
    let at = "2026-01-01T00:00:00.123Z".parse().unwrap();
    Witness::new(name, SigningKey::from_bytes(&[key; 32])).sign(subject, at)
}

fn fault(change: impl FnOnce(&mut Record)) -> Option<Invalid> {
    let mut record = sign("A", 1, &subject()).unwrap();
    change(&mut record);
    record.check(&subject()).err()
}

fn count(pairs: &[(&str, u8)]) -> usize {
    let valid = |&(name, key)| sign(name, key, &subject()).unwrap().check(&subject()).unwrap();
    count_distinct(&Vec::from_iter(pairs.iter().map(valid)))
}

#[test]
fn w1_w2_the_commitment_must_recompute() {
    assert_eq!(fault(|_| ()), None);
    assert_eq!(fault(|record| record.commitment_hash.0.0[0] ^= 1), Some(Invalid::Commitment));
    assert_eq!(fault(|record| record.claim.logical_clock = 1), Some(Invalid::Commitment));
}

#[test]
fn w3_w4_w5_no_name_or_key_counts_twice() {
    assert_eq!(count(&[("A", 1)]), 1);
    assert_eq!(count(&[("A", 1), ("A", 2)]), 1);
    assert_eq!(count(&[("\u{c5}", 1), ("A\u{30a}", 2)]), 1);
    assert_eq!(count(&[("A", 1), ("B", 1)]), 1);
}

#[test]
fn w6_a_copy_under_another_name_is_invalid() {
    let copy = |record: &mut Record| {
        record.claim.witness_id = "B".into();
        record.commitment_hash = record.claim.hash();
    };
    assert_eq!(fault(copy), Some(Invalid::Signature));
}

#[test]
fn w7_an_unverifiable_signature_is_invalid() {
    assert_eq!(fault(|record| record.signature.clear()), Some(Invalid::Signature));
    assert_eq!(fault(|record| record.signature_scheme = "rsa".into()), Some(Invalid::Scheme));
    assert_eq!(fault(|record| record.public_key[0] ^= 1), Some(Invalid::Fingerprint));
    // Under lax Ed25519, this key of small order has this signature of every message.
    let weak = |record: &mut Record| {
        record.signature = [&[1][..], &[0; 63]].concat();
        record.public_key = record.signature[..32].into();
        record.public_key_fingerprint = sha3(&record.public_key);
    };
    assert_eq!(fault(weak), Some(Invalid::Signature));
}

#[test]
fn w8_the_author_is_no_witness() {
    assert_eq!(sign("cafe\u{301}", 1, &subject()), Err(Invalid::SelfWitness));
    let record = sign("caf\u{e9}", 1, &Subject { authored_by: None, ..subject() }).unwrap();
    assert_eq!(record.check(&subject()), Err(Invalid::SelfWitness));
}

#[test]
fn w9_the_count_is_a_maximum_matching() {
    assert_eq!(count(&[("A", 1), ("A", 2), ("B", 1)]), 2);

    fn by_trying_all(pairs: &[(&str, u8)]) -> usize {
        let Some((&(name, key), rest)) = pairs.split_first() else { return 0 };
        let apart =
            Vec::from_iter(rest.iter().copied().filter(|own| own.0 != name && own.1 != key));
        by_trying_all(rest).max(1 + by_trying_all(&apart))
    }
    let all = Vec::from_iter((0..9).map(|n| (["A", "B", "C"][n / 3], n as u8 % 3)));
    for chosen in 0..1 << 9 {
        let pairs = Vec::from_iter((0..9).filter(|n| chosen >> n & 1 == 1).map(|n| all[n]));
        assert_eq!(count(&pairs), by_trying_all(&pairs), "{pairs:?}");
    }
}

#[test]
fn a_record_is_about_one_root_of_one_episode() {
    for other in [
        Subject { root: Digest::default(), ..subject() },
        Subject { episode_id: Uuid::nil(), ..subject() },
        Subject { root_version: 2, ..subject() },
    ] {
        assert_eq!(sign("A", 1, &other).unwrap().check(&subject()), Err(Invalid::Foreign));
    }
}

#[test]
fn a_witness_signs_only_with_a_name_and_a_described_role() {
    assert_eq!(sign("", 1, &subject()), Err(Invalid::Nameless));
    assert_eq!(sign(" ", 1, &subject()), Err(Invalid::Nameless));
    let at = "2026-01-01T00:00:00Z".parse().unwrap();
    let custom = Witness::new("A", SigningKey::from_bytes(&[1; 32])).role(Role::Custom);
    assert_eq!(custom.sign(&subject(), at), Err(Invalid::MissingDetail));
    assert_eq!(custom.clone().detail("").sign(&subject(), at), Err(Invalid::MissingDetail));
    assert!(custom.detail("escrow").sign(&subject(), at).is_ok());
}
