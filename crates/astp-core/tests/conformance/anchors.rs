//! The anchor commitment (§16.3.2). The vectors of when and where it is logged are in `ctxseal-store`.

use astp_core::{Digest, anchor::Anchor, encoding::sha3};
use serde_json::json;

use crate::{
    fixture::{EPISODE, at},
    reproducibility::assert_hex,
};

pub(crate) const ROOT: &str = "13be960d1618ebc39541c6deec0d9c86f5ff8c4609538e8091f2644f52625ec7";
const COMMITMENT: &str = "31ed0b8b98715bbef656a67914fb7110518ed3beaf69384e149aa189e5edf04f";

fn anchor() -> Anchor {
    Anchor {
        node_id: EPISODE,
        node_type: "episode".into(),
        workspace_id: "ws-1".into(),
        root: ROOT.parse().unwrap(),
        root_version: 2,
        crystallization_sequence: 7,
        logical_clock: 9,
        anchored_at: at(2),
    }
}

#[test]
fn tl_001_anchor_commitment_construction() {
    assert_hex(sha3(anchor().preimage()), COMMITMENT);
}

#[test]
fn tl_002_the_commitment_excludes_payload_internals() {
    let mut node = json!(anchor());
    assert_eq!(node.as_object().unwrap().len(), 8);
    node["payload"] = json!({"title": "Refund for Ada", "participants": ["agent"]});
    assert_hex(sha3(serde_json::from_value::<Anchor>(node).unwrap().preimage()), COMMITMENT);
}

#[test]
fn tl_003_a_second_encoder_gives_the_same_commitment() {
    let uint = |number: u64| [&[3][..], &number.to_be_bytes()].concat();
    let by_hand = [
        &b"ANCHOR_COMMITMENT:v2:\x04"[..],
        EPISODE.as_bytes(),
        b"\x02\0\0\0\x07episode\x02\0\0\0\x04ws-1\x06",
        &ROOT.parse::<Digest>().unwrap().0,
        &[uint(2), uint(7), uint(9)].concat(),
        b"\x05",
        &1_767_225_720_123_u64.to_be_bytes(),
    ];
    assert_eq!(anchor().preimage().as_ref(), by_hand.concat());
}
