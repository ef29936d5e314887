//! `ctxseal-chain-proof/1`: ASTP's chain proof (§16.5) over sealed episodes, with what ties each
//! link to its Episode root and to the link before it.

use astp_core::{
    EpisodeRoot,
    anchor::Logged,
    episode::EPISODE,
    protocol::chain::{ProofChain, ProofLink},
    witness,
};
use encoding::Uuid;
use serde::{Deserialize, Serialize};

use crate::{Findings, Member, Seal, Violation};

encoding::vocabulary! {
    /// The `format` member.
    Format {
        V1 = "ctxseal-chain-proof/1",
    }
}

/// Sealed episodes in causal order. It discloses no turn of any.
///
/// `Reference` is a record that joins two episodes, such as the `Link` of `astp-links`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ChainProof<Reference> {
    format: Format,
    /// The chain, as ASTP defines it.
    pub chain: ProofChain<witness::Record>,
    /// One for each link.
    pub episodes: Vec<Chained<Reference>>,
}

/// What stands behind one link of a chain.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Chained<Reference> {
    /// The episode's author, who may not witness it (G-12). No hash covers this.
    pub authored_by: Option<String>,
    /// Its seal.
    pub seal: Seal,
    /// What joins it to the episode before. The first has none.
    pub cross_reference: Option<Reference>,
    /// Its seal's place in a transparency log. [`ChainProof::check`] does not read it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<Logged>,
}

impl<Reference> ChainProof<Reference> {
    /// The value of the `format` member.
    pub const FORMAT: &'static str = Format::V1.as_str();

    /// A proof that is not yet checked.
    pub fn new(chain: ProofChain<witness::Record>, episodes: Vec<Chained<Reference>>) -> Self {
        Self { format: Format::V1, chain, episodes }
    }

    /// Checks the chain, and then recomputes each link's Episode root and checks its witnesses.
    ///
    /// `joins(reference, [cause, effect])` says whether a reference is valid for two sealed episodes.
    pub fn check(
        &self,
        joins: impl Fn(&Reference, [(Uuid, EpisodeRoot); 2]) -> bool,
    ) -> Result<Vec<Findings>, Violation> {
        let links = &self.chain.links;
        if links.len() != self.episodes.len() {
            return Err(Violation::Missing("episodes"));
        }
        if self.episodes.first().is_some_and(|first| first.cross_reference.is_some()) {
            return Err(Violation::Unexpected("cross_reference"));
        }
        // An episode has no parent, and a stated one would stand in for a reference unchecked.
        if links.iter().any(|link| link.parent_node_id.is_some()) {
            return Err(Violation::Unexpected("parent_node_id"));
        }
        let ids =
            links.iter().map(|link| link.node_id.parse().or(Err(Violation::Missing("node_id"))));
        let ids: Vec<Uuid> = ids.collect::<Result<_, _>>()?;
        let sealed = |index: usize| (ids[index], self.episodes[index].seal.episode_root_hash);
        self.chain.verify(|index| {
            let reference = self.episodes[index].cross_reference.as_ref();
            reference.is_some_and(|reference| joins(reference, [sealed(index - 1), sealed(index)]))
        })?;
        let episodes = ids.iter().zip(links).zip(&self.episodes);
        Ok(episodes.map(|((id, link), episode)| episode.check(*id, link)).collect())
    }
}

impl<Reference> Chained<Reference> {
    fn check(&self, episode_id: Uuid, link: &ProofLink<witness::Record>) -> Findings {
        let (seal, mut findings) = (&self.seal, Findings::new());
        findings.require(link.node_type == EPISODE, Violation::Missing("node_type"));
        let subject = seal.subject(episode_id, self.authored_by.as_deref());
        findings.check_witnesses(Some(subject), &link.witness_records);
        findings.compare_count(
            "leaf_count",
            Some(link.inclusion_proof.leaf_count),
            seal.leaf_count,
        );
        let spine_root = findings.compare(Member::SpineRoot, seal.spine_root, link.spine_root);
        seal.check_root(episode_id, spine_root, seal.context_manifest_hash, &mut findings);
        findings
    }
}
