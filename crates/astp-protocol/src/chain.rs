//! Proof that one node's state is causally downstream of another's (§16.5).

use encoding::{Preimage, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{AnchorReceipt, InclusionProof, SpineRoot};

encoding::digest_types! {
    /// The hash of a chain's spine roots, in order (G-13).
    ChainRoot;
}

/// One node's state (§16.5.2). `Witness` is a witness record, which §16.5.3 does not look at.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProofLink<Witness> {
    /// The node.
    pub node_id: String,
    /// Its type, which may differ from link to link.
    pub node_type: String,
    /// Its spine.
    pub spine_root: SpineRoot,
    /// The position of the proven child.
    pub sequence_index: u64,
    /// That child's path to `spine_root`.
    pub inclusion_proof: InclusionProof,
    /// The node's parent.
    pub parent_node_id: Option<String>,
    /// A log's receipt for the node's seal.
    pub anchor_receipt: Option<AnchorReceipt>,
    /// The witnesses of the node's seal.
    #[serde(default = "Vec::new")]
    pub witness_records: Vec<Witness>,
}

/// Nodes in order, from first cause to last effect (§16.5.2).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProofChain<Witness> {
    /// Its identifier. No hash covers it.
    pub chain_id: String,
    /// The nodes.
    pub links: Vec<ProofLink<Witness>>,
    /// Its stated root.
    pub chain_root: ChainRoot,
    /// When it was made. No hash covers it.
    pub created_at: Timestamp,
    /// The version of ASTP that its maker followed. No hash covers it.
    pub protocol_version: String,
}

/// The first condition of §16.5.3 that a chain fails. A number is a link's index, from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BrokenChain {
    /// It has no link.
    #[error("the chain has no link (§16.5.2)")]
    Empty,
    /// Condition 1.
    #[error("link {0} inclusion proof verification failed (§16.5.3)")]
    Inclusion(usize),
    /// Condition 2.
    #[error(
        "causal order violation: link {0} has no causal relationship to the link before it (§16.5.3)"
    )]
    Causality(usize),
    /// Condition 3.
    #[error("link {0} was anchored before a link that it is said to follow (§16.5.3)")]
    Time(usize),
    /// Condition 4.
    #[error("chain_root integrity failure (G-13)")]
    Root,
}

/// `spine_root₀ ‖ … ‖ spine_rootₙ`, 32 raw bytes each, with no prefix (G-13)
pub fn preimage(spine_roots: impl IntoIterator<Item = SpineRoot>) -> Preimage {
    spine_roots.into_iter().fold(Preimage::new(""), |preimage, root| preimage.raw(&root.0.0))
}

impl<Witness> ProofChain<Witness> {
    /// The chain over `links`, not yet verified.
    pub fn new(chain_id: String, links: Vec<ProofLink<Witness>>, created_at: Timestamp) -> Self {
        let chain_root = preimage(links.iter().map(|link| link.spine_root)).finish();
        Self { chain_id, links, chain_root, created_at, protocol_version: "7.0.0".into() }
    }

    /// Checks the four conditions of §16.5.3. `refers_back(index)` says whether a valid
    /// cross-reference joins that link to the one before it, for a link that is not its child.
    ///
    /// Clocks of different nodes are never compared: only the logs' times order them (§16.5.4).
    pub fn verify(&self, refers_back: impl Fn(usize) -> bool) -> Result<(), BrokenChain> {
        let require = |holds: bool, otherwise| holds.then_some(()).ok_or(otherwise);
        require(!self.links.is_empty(), BrokenChain::Empty)?;
        let root = preimage(self.links.iter().map(|link| link.spine_root)).finish();
        require(self.chain_root == root, BrokenChain::Root)?;
        let mut anchored = None;
        for (index, link) in self.links.iter().enumerate() {
            let proof = &link.inclusion_proof;
            let is_included = proof.spine_root == link.spine_root && proof.holds();
            require(is_included, BrokenChain::Inclusion(index))?;
            if let Some(cause) = self.links[..index].last() {
                let is_child = link.parent_node_id.as_ref() == Some(&cause.node_id);
                require(is_child || refers_back(index), BrokenChain::Causality(index))?;
            }
            if let Some(receipt) = &link.anchor_receipt {
                let time = receipt.log_timestamp;
                require(anchored.replace(time) <= Some(time), BrokenChain::Time(index))?;
            }
        }
        Ok(())
    }
}
