//! The transparency log: its tree, its leaves and its signed texts.

use anyhow::Result;
use astp_core::anchor::{Anchor, Leaf};
use encoding::sha3;
use serde_json::{Value, json};
use tlog::{
    Checkpoint, Cosigner, Proof, Signer, SigningKey,
    rfc6962::{Nodes, Tree, leaf_hash},
    witness::Request,
};

use super::{
    Case, Construction,
    published::{EPISODE, id},
};

/// Entry `n` is `n` bytes of the value `n`.
fn entries(size: u8) -> Vec<Vec<u8>> {
    (0..size).map(|n| vec![n; n.into()]).collect()
}

fn tree_of(entries: &[Vec<u8>]) -> Tree {
    entries.iter().map(|entry| leaf_hash(entry)).collect()
}

fn hex(entries: &[Vec<u8>]) -> Value {
    entries.iter().map(const_hex::encode).collect()
}

fn tree(size: u8) -> Result<Case> {
    let entries = entries(size);
    let tree = tree_of(&entries);
    let size = u64::from(size);
    let head = tree.head(size)?;
    let mut inclusion = Vec::new();
    let mut consistency = Vec::new();
    for (index, entry) in (0..).zip(&entries) {
        head.includes(index, leaf_hash(entry), inclusion.push_mut(tree.inclusion(index, size)?))?;
        head.extends(tree.head(index)?, consistency.push_mut(tree.consistency(index, size)?))?;
    }
    let preimage = match &inclusion[..] {
        [] => Vec::new(),
        [_] => [&[0x00], &entries[0][..]].concat(),
        // The root's children end the paths of the last entry and of the first.
        [first, .., last] => {
            [&[0x01], &last[last.len() - 1].0[..], &first[first.len() - 1].0].concat()
        }
    };
    let case =
        Case::sha256(format!("size {size}"), json!({"entries_hex": hex(&entries)}), preimage);
    anyhow::ensure!(case.digest == Some(head.root), "the preimage is not the root's");
    Ok(case.with(json!({"inclusion": inclusion, "consistency": consistency})))
}

fn leaf(name: &str, inputs: Value, leaf: Leaf) -> Case {
    Case::sha256(name, inputs, [vec![0x00], leaf.to_bytes()].concat())
}

fn checkpoint() -> Result<Case> {
    let origin = "example.com/log";
    let name = "example.org/witness";
    let time = "2026-03-01T00:00:00Z";
    let secrets = [origin, name].map(sha3);
    let log = Signer::new(origin, SigningKey::from_bytes(&secrets[0].0))?;
    let witness = Cosigner::new(name, SigningKey::from_bytes(&secrets[1].0))?;
    let entries = entries(7);
    let tree = tree_of(&entries);
    let mut checkpoint = Checkpoint::sign(tree.head(7)?, &log);
    let request =
        Request { old: 3, proof: tree.consistency(3, 7)?, checkpoint: checkpoint.clone() };
    checkpoint.add(witness.cosign(&checkpoint, time.parse()?));
    let inputs = json!({
        "origin": origin, "entries_hex": hex(&entries), "log_private_key": secrets[0],
        "witness": name, "time": time, "witness_private_key": secrets[1],
    });
    Ok(Case::sha256("cosigned", inputs, checkpoint.note().text()).with(json!({
        "log_key": log.key(),
        "witness_key": witness.key(),
        "policy": format!("log {}\nwitness w {}\ngroup g any w\nquorum g\n", log.key(), witness.key()),
        "checkpoint": checkpoint,
        "proof": Proof::new(6, tree.inclusion(6, 7)?, checkpoint.clone()).to_string(),
        "request": request.to_string(),
    })))
}

pub(super) fn all() -> Result<Vec<Construction>> {
    let published = Anchor {
        node_id: EPISODE,
        node_type: Anchor::EPISODE.into(),
        workspace_id: "ws-1".into(),
        root: "13be960d1618ebc39541c6deec0d9c86f5ff8c4609538e8091f2644f52625ec7".parse()?,
        root_version: 2,
        crystallization_sequence: 7,
        logical_clock: 9,
        anchored_at: "2026-01-01T00:02:00.123Z".parse()?,
    };
    let decomposed =
        Anchor { workspace_id: "e\u{301}".into(), root_version: 3, ..published.clone() };
    let anchor = |name, anchor: &Anchor| Case::new(name, json!(anchor), anchor.preimage());
    let episode_id = EPISODE;
    let id = id(1);
    let tombstone_hash = sha3("tombstone");
    Ok(vec![
        Construction {
            file: "astp/anchor",
            specification: "ASTP §16.3.2",
            rule: "SHA3-256(\"ANCHOR_COMMITMENT:v2:\" ‖ the eight fields)",
            cases: vec![
                anchor("TL-001", &published),
                anchor("a decomposed workspace", &decomposed),
            ],
        },
        Construction {
            file: "tlog/tree",
            specification: "RFC 6962 §2.1",
            rule: "SHA-256(0x00 ‖ entry), then SHA-256(0x01 ‖ left ‖ right), \
                   split at the largest power of two",
            cases: [0, 1, 2, 3, 7, 8, 13].into_iter().map(tree).collect::<Result<_>>()?,
        },
        Construction {
            file: "tlog/leaf",
            specification: "docs/constructions/log-tree.md",
            rule: "SHA-256(0x00 ‖ the kind's prefix ‖ the raw ids and hash)",
            cases: vec![
                leaf(
                    "seal",
                    json!({"episode_id": episode_id, "commitment": sha3(published.preimage())}),
                    published.leaf(),
                ),
                leaf(
                    "erasure",
                    json!({"episode_id": episode_id, "erased_id": id, "tombstone_hash": tombstone_hash}),
                    Leaf::Erasure { episode_id, erased_id: id, tombstone_hash },
                ),
                leaf(
                    "forgotten",
                    json!({"episode_id": episode_id, "id": id}),
                    Leaf::Forgotten { episode_id, id },
                ),
            ],
        },
        Construction {
            file: "tlog/checkpoint",
            specification: "C2SP signed-note, tlog-checkpoint, tlog-cosignature, tlog-proof, tlog-witness",
            rule: "Ed25519 over the lines of the origin, the size and the root; \
                   the digest is only for comparing",
            cases: vec![checkpoint()?],
        },
    ])
}
