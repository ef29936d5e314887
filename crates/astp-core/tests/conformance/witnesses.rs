//! The witness vectors of `CONFORMANCE-TRUST.md`.

use astp_core::{
    Digest,
    encoding::sha3,
    witness::{Claim, Invalid, Record, SigningKey, Subject, count_distinct},
};
use ed25519_dalek::Signer;

use crate::{
    anchors::ROOT,
    fixture::{EPISODE, WITNESS_SECRETS, at},
    reproducibility::assert_hex,
};

const SIGNATURES: [&str; 2] = [
    "fd5c273e0113a5e72e381da28895e04d904c396aa08edc18cf73e90ea47552ce\
     fe7f3dd4187640de8accf378ca38025884575082aff93cecdb71b41b3e43f303",
    "647e093ffe0cf8c009957093d73727a53a8cc073b9bdb51a1bc085885f7a25a3\
     c24059887913aee7483fe4517b34c58b61ab3e0be2b5fa6341d33461cceb860d",
];

fn subject(author: &str) -> Subject {
    let (root, authored_by) = (ROOT.parse().unwrap(), Some(author.into()));
    Subject { episode_id: EPISODE, root, root_version: 2, leaf_count: 7, authored_by }
}

/// The claim of `witness-1` or `witness-2`, by index.
fn claim(witness: usize) -> Claim {
    Claim {
        witness_id: format!("witness-{}", witness + 1),
        node_id: EPISODE,
        node_type: "episode".into(),
        root: ROOT.parse().unwrap(),
        root_version: 2,
        sequence_index: 7,
        logical_clock: 9,
        witnessed_at: at(1),
        role: ["SEAL_WITNESS", "CUSTOM"][witness].into(),
        role_detail: (witness == 1).then(|| "notary".into()),
    }
}

fn key(index: usize) -> SigningKey {
    SigningKey::from_bytes(&WITNESS_SECRETS[index].parse::<Digest>().unwrap().0)
}

fn record(witness: usize) -> Record {
    Record::signed(claim(witness), &key(witness))
}

fn fault(witness: usize, change: impl FnOnce(&mut Record)) -> Option<Invalid> {
    let mut record = record(witness);
    change(&mut record);
    record.check(&subject("author")).err()
}

#[test]
fn ws_001_witness_commitment() {
    assert_hex(claim(0).hash(), "7eaf9a74f7f6e83f7637cead3dbbb023b0a6c7fe56148b6833b9b3b64b63cf40");
    assert_hex(claim(1).hash(), "ab96bc7d5dce90af96a84393a332012d021830f666a4c690c92847667c3c83df");
    assert_ne!(Claim { witness_id: "another".into(), ..claim(0) }.hash(), claim(0).hash());
    assert_ne!(Claim { witnessed_at: at(2), ..claim(0) }.hash(), claim(0).hash());
}

#[test]
fn ws_002_the_commitment_binds_the_root_and_its_version() {
    assert_ne!(Claim { root: sha3("another"), ..claim(0) }.hash(), claim(0).hash());
    assert_ne!(Claim { root_version: 3, ..claim(0) }.hash(), claim(0).hash());
}

#[test]
fn ws_003_signature_form() {
    assert_eq!([0, 1].map(|witness| const_hex::encode(record(witness).signature)), SIGNATURES);
    let fingerprint = record(0).public_key_fingerprint;
    assert_hex(fingerprint, "054f341a2fa584bb0c540fbf5232fcef6f76c5d5eb6a0663bacf8ccccf0d092b");
    let over_hex = key(0).sign(claim(0).hash().to_string().as_bytes()).to_vec();
    assert_eq!(fault(0, |record| record.signature = over_hex), Some(Invalid::Signature));
    assert_eq!(fault(0, |record| record.signature_scheme = "rsa".into()), Some(Invalid::Scheme));
}

#[test]
fn ws_004_validity_is_four_conditions() {
    for witness in [0, 1] {
        assert_eq!(fault(witness, |_| ()), None);
        assert_eq!(fault(witness, |own| own.claim.logical_clock = 0), Some(Invalid::Commitment));
        assert_eq!(
            fault(witness, |own| own.public_key_fingerprint.0[0] ^= 1),
            Some(Invalid::Fingerprint)
        );
        assert_eq!(fault(witness, |own| own.signature[0] ^= 1), Some(Invalid::Signature));
        assert_eq!(
            record(witness).check(&subject(&claim(witness).witness_id)),
            Err(Invalid::SelfWitness)
        );
    }
}

#[test]
fn ws_005_a_copied_record_is_invalid() {
    let rename = |record: &mut Record| record.claim.witness_id = "someone-else".into();
    let rehash = |record: &mut Record| {
        rename(record);
        record.commitment_hash = record.claim.hash();
    };
    assert_eq!(
        [fault(0, rename), fault(0, rehash)],
        [Some(Invalid::Commitment), Some(Invalid::Signature)]
    );
}

#[test]
fn ws_006_an_empty_or_unverifiable_signature_is_invalid() {
    assert_eq!(fault(0, |record| record.signature.clear()), Some(Invalid::Signature));
    assert_eq!(fault(0, |own| own.signature = record(1).signature), Some(Invalid::Signature));
}

#[test]
fn ws_007_the_author_is_no_witness() {
    assert_eq!(record(0).check(&subject("witness-1")), Err(Invalid::SelfWitness));
}

#[test]
fn ws_008_the_threshold_counts_a_maximum_matching() {
    let [a1, a2, b1] = &[(0, 0), (0, 1), (1, 0)].map(|(name, index)| {
        Record::signed(claim(name), &key(index)).check(&subject("author")).unwrap()
    });
    assert_eq!([[a1, a2, b1], [b1, a2, a1], [a1, b1, a2]].map(count_distinct), [2; 3]);
    assert_eq!([[a1, a1], [a1, a2], [a1, b1]].map(count_distinct), [1; 3]);
}

#[test]
fn ws_009_a_custom_role_binds_its_detail() {
    assert_ne!(Claim { role_detail: Some("escrow".into()), ..claim(1) }.hash(), claim(1).hash());
    let undescribed = Record::signed(Claim { role_detail: None, ..claim(1) }, &key(1));
    assert!(undescribed.check(&subject("author")).is_ok());
}
