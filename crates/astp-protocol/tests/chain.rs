//! The chain vectors of `CONFORMANCE-TRUST.md`, and C1 to C4 of §17.2.

use astp_protocol::{
    AnchorReceipt, InclusionProof,
    chain::{BrokenChain, ProofChain, ProofLink},
    encoding::sha3,
};

type Link = ProofLink<()>;

/// The child at `sequence_index` of a node with 43, whose parent is `parent`.
fn link(node_id: &str, sequence_index: u64, parent: Option<&str>) -> Link {
    let leaves = Vec::from_iter((0..43).map(|index| sha3(format!("{node_id}/{index}"))));
    let inclusion_proof = InclusionProof::of(&leaves, sequence_index as usize).unwrap();
    Link {
        node_id: node_id.into(),
        node_type: "episode".into(),
        spine_root: inclusion_proof.spine_root,
        sequence_index,
        inclusion_proof,
        parent_node_id: parent.map(Into::into),
        anchor_receipt: None,
        witness_records: Vec::new(),
    }
}

fn chain(links: impl Into<Vec<Link>>) -> ProofChain<()> {
    ProofChain::new("chain-001".into(), links.into(), "2026-04-12T11:00:00Z".parse().unwrap())
}

fn pair() -> [Link; 2] {
    [link("node-A", 10, None), link("node-B", 5, Some("node-A"))]
}

fn fault(chain: &ProofChain<()>) -> Option<BrokenChain> {
    chain.verify(|_| false).err()
}

#[test]
fn cp_001_single_link_chain() {
    let single = chain([link("550e8400-e29b-41d4-a716-446655440000", 42, None)]);
    assert_eq!(single.chain_root.0, sha3(single.links[0].spine_root.0.0));
    assert_eq!([fault(&single), fault(&chain([]))], [None, Some(BrokenChain::Empty)]);
}

#[test]
fn cp_002_c1_links_with_direct_parentage() {
    let [a, b] = pair();
    assert_eq!(chain(pair()).chain_root.0, sha3([a.spine_root.0.0, b.spine_root.0.0].concat()));
    assert_eq!(fault(&chain(pair())), None);
    assert_eq!(fault(&chain([a, b, link("node-C", 0, Some("node-B"))])), None);
}

#[test]
fn cp_003_c2_chain_root_integrity() {
    let (mut wrong_root, mut wrong_link) = (chain(pair()), chain(pair()));
    wrong_root.chain_root = sha3("another").into();
    wrong_link.links[1] = Link { node_id: "node-B".into(), ..link("another", 5, Some("node-A")) };
    assert_eq!([fault(&wrong_root), fault(&wrong_link)], [Some(BrokenChain::Root); 2]);
}

#[test]
fn cp_004_c3_causal_order_violation() {
    let [a, b] = pair();
    let unrelated = chain([a.clone(), link("node-B", 5, Some("node-C"))]);
    assert_eq!([fault(&unrelated), fault(&chain([b, a]))], [Some(BrokenChain::Causality(1)); 2]);
    assert_eq!(unrelated.verify(|index| index == 1), Ok(()));
}

#[test]
fn cp_005_an_inclusion_failure_invalidates_its_link() {
    let (mut altered, mut foreign) = (pair(), pair());
    altered[1].inclusion_proof.siblings[0].0[0] ^= 1;
    foreign[1].inclusion_proof = foreign[0].inclusion_proof.clone();
    assert_eq!(
        [altered, foreign].map(|links| fault(&chain(links))),
        [Some(BrokenChain::Inclusion(1)); 2]
    );
}

#[test]
fn cp_006_a_chain_spans_node_types() {
    let signal = Link { node_type: "signal".into(), ..link("signal-001", 0, None) };
    assert_eq!(fault(&chain([signal, link("episode-001", 0, Some("signal-001"))])), None);
}

#[test]
fn cp_007_c4_a_chain_verifies_from_its_text_alone() {
    let text = serde_json::to_string(&chain(pair())).unwrap();
    assert_eq!(fault(&serde_json::from_str(&text).unwrap()), None);
}

#[test]
fn cp_008_log_times_order_nodes_whose_clocks_differ() {
    let anchored = |hours: [u8; 2]| {
        let mut links = pair();
        for (link, hour) in links.iter_mut().zip(hours) {
            let at = format!("2026-04-12T{hour}:00:00Z").parse().unwrap();
            link.anchor_receipt = Some(AnchorReceipt {
                log_id: link.node_id.clone(),
                log_entry_id: "0".into(),
                commitment_hash: link.spine_root.0,
                log_timestamp: at,
                inclusion_proof: None,
                submitted_at: at,
            });
        }
        let mut text = serde_json::json!(chain(links));
        text["links"][0]["logical_clock"] = 5000.into();
        text["links"][1]["logical_clock"] = 100.into();
        fault(&serde_json::from_value(text).unwrap())
    };
    assert_eq!([[10, 11], [11, 10]].map(anchored), [None, Some(BrokenChain::Time(1))]);
}
