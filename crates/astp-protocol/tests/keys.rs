//! The key hierarchy vectors of `CONFORMANCE-TRUST.md`, and K1 to K3 of §17.2.
//!
//! The keys typed in here are what the reference implementation, `astp` 3.0.0, derives.

use astp_protocol::{
    Digest, SpineRoot, Uuid,
    encoding::sha3,
    keys::{Derivation, KeyError, NodeKey, NodeKeyRecord, WorkspaceKey},
};
use serde_json::json;

const NODE: Uuid = Uuid::from_u128(0x550e8400_e29b_41d4_a716_446655440000);

fn workspace(derivation: Derivation) -> WorkspaceKey {
    WorkspaceKey::derive(&[0; 32], "ws-test-001", derivation)
}

fn node(node_type: &str) -> NodeKey {
    workspace(Derivation::V2).node(NODE, node_type)
}

fn spine_root(last_digit: char) -> SpineRoot {
    format!("{}a1b{last_digit}", "a1b2c3d4e5f6".repeat(5)).parse().unwrap()
}

fn hex(key: &[u8; 32]) -> String {
    Digest(*key).to_string()
}

fn record(key_version: u64, derivation: Option<u64>, key: &NodeKey) -> Option<NodeKeyRecord> {
    let mut record = json!({
        "node_id": NODE, "node_type": "episode", "workspace_id": "ws-test-001",
        "key_version": key_version, "public_key_fingerprint": key.fingerprint(),
        "derivation_path": "", "created_at": "2026-01-01T00:00:00Z",
    });
    if let Some(derivation) = derivation {
        record["derivation_version"] = derivation.into();
    }
    serde_json::from_value(record).ok()
}

#[test]
fn kh_001_workspace_key_derivation() {
    assert_eq!(
        hex(workspace(Derivation::V2).expose()),
        "9c89f70dbe51caa4f5f89baf476cb4dfdaf10927577c6ac9154ebe952a33fc88"
    );
}

#[test]
fn kh_002_k1_node_keys_differ_by_type() {
    let [a, b, c] = ["episode", "signal", "artifact"].map(|name| *node(name).expose());
    assert!(a != b && a != c && b != c);
}

#[test]
fn kh_003_k2_the_seal_key_binds_the_spine_root() {
    let [a, b] = ['2', '3'].map(|digit| node("episode").seal(spine_root(digit)));
    assert_ne!(a.expose(), b.expose());
    let signature = a.sign(sha3("root"));
    assert_eq!(signature.verify(sha3("root")), Ok(()));
    assert_eq!(signature.verify(sha3("another")), Err(KeyError::Signature));
}

#[test]
fn kh_004_k3_a_key_version_only_rises() {
    let record = |version| record(version, Some(2), &node("episode")).unwrap();
    assert_eq!(
        [2, 3, 4].map(|version| record(version).check_after(Some(&record(3)))),
        [Err(KeyError::Version), Err(KeyError::Version), Ok(())]
    );
}

#[test]
fn kh_005_a_key_derived_without_its_type_is_not_the_nodes() {
    let untyped = record(1, Some(2), &node("")).unwrap();
    assert!(untyped.key(&[0; 32]).is_none());
}

#[test]
fn kh_006_a_record_selects_its_derivation() {
    assert_eq!(
        hex(workspace(Derivation::V1).expose()),
        "776999a5b6f8a6e024379e41d3ed252488c0c632648db9aeffe829753ce643b1"
    );
    let old = workspace(Derivation::V1).node(NODE, "episode");
    let opens = |version| record(1, version, &old).map(|record| record.key(&[0; 32]).is_some());
    assert_eq!(
        [None, Some(1), Some(2), Some(3)].map(opens),
        [Some(true), Some(true), Some(false), None]
    );
}

#[test]
fn kh_006_every_level_matches_the_reference() {
    assert_eq!(
        hex(node("episode").expose()),
        "da493c0df7ba7deafd225e6dfc241ffcedfb7b87e589b64ed9559942e117758f"
    );
    assert_eq!(
        hex(node("signal").expose()),
        "3f13fa875634c97c5851e4716bbfe5b5815b62b56acca042a500142bedcdcbb5"
    );
    assert_eq!(
        hex(node("episode").seal(spine_root('2')).expose()),
        "4a7d06689c1bb52f2606be3a1821d6ececc5a5c89d7a5eba6050fcfbaecd8d90"
    );
}
