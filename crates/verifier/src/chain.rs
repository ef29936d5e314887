//! The verdict on a chain proof: ours, or the bare `ProofChain` of ASTP §16.5.2.

use astp_context::{ChainProof, Violation};
use astp_core::protocol::chain::ProofChain;
use astp_links::{End, Link};
use encoding::{Uuid, sha3};
use serde::de::IgnoredAny;

use crate::{
    Expectations, Verdict, episode,
    log::{self, Shown},
    pointers::under,
    records, witnesses,
    words::count,
};

/// What a verdict calls a bare chain, which has no `format` member.
pub(crate) const BARE: &str = "astp-proof-chain";

pub(crate) fn check(proof: &ChainProof<Link>, expectations: &Expectations, verdict: &mut Verdict) {
    let episodes = match proof.check(Link::joins) {
        Ok(episodes) => episodes,
        Err(violation) => return verdict.broken(violation.code(), violation),
    };
    for (index, findings) in episodes.iter().enumerate() {
        for violation in findings.violations() {
            verdict.broken(violation.code(), format_args!("link {index}: {violation}"));
        }
    }
    for (index, (link, episode)) in proof.chain.links.iter().zip(&proof.episodes).enumerate() {
        // The receipts put the links in order of time, so each must be what the log holds.
        let stated = link.anchor_receipt.iter().map(|receipt| {
            (receipt.commitment_hash, [receipt.log_timestamp, receipt.submitted_at])
        });
        let seal = episode.log.iter().flat_map(|log| &log.seal);
        let logged = seal.map(|seal| (sha3(seal.anchor.preimage()), [seal.anchor.anchored_at; 2]));
        if !stated.eq(logged) {
            verdict.broken(
                "foreign_log_leaf",
                format_args!("link {index}: its receipt is not its anchor's"),
            );
        }
    }
    check_ends(proof, verdict);
    if !verdict.intact() {
        return;
    }
    report(&proof.chain, verdict);
    for ((findings, link), episode) in episodes.iter().zip(&proof.chain.links).zip(&proof.episodes)
    {
        let Some(root) = findings.intact_root() else { continue };
        verdict.step(format_args!("episode_root_hash of {}", link.node_id), root);
        verdict.about(&format!("episode {}", link.node_id), |verdict| {
            verdict.pass("episode_root_hash", format_args!("its root is {root}"));
            witnesses::check(findings, expectations, verdict);
            log::check(&Shown::only(episode.log.as_ref(), &[], None), expectations, verdict);
        });
    }
    // A witness signs one episode, and a chain is several.
    verdict.subject = None;
    verdict.witnesses.clear();
    let message = "that one episode follows another: a link is unkeyed and outside both roots, so \
                   it is the recorder's word";
    verdict.skip("unkeyed_records", message);
    let message = "segments and entries: the chain withholds them, and its root binds only the \
                   spines; trust an Episode root through its witnesses or its log";
    verdict.skip("stored_nodes", message);

    let mut fields = not_covered("/chain");
    fields.extend(under(
        "/chain/links/*/anchor_receipt",
        &["log_id", "log_entry_id", "inclusion_proof"],
    ));
    fields.extend(under("/episodes/*", &["authored_by"]));
    fields.extend(under("/episodes/*/seal", &episode::UNSEALED));
    fields.extend(under("/episodes/*/cross_reference", &records::LINK_STATE));
    fields.extend(under("/episodes/*/cross_reference", &records::LINK_RESOLUTION));
    verdict.not_covered(fields);
}

/// Checks that each cross-reference binds the root of an end that was sealed before it (§20 →2).
fn check_ends(proof: &ChainProof<Link>, verdict: &mut Verdict) {
    for (index, episode) in proof.episodes.iter().enumerate().skip(1) {
        let Some(link) = &episode.cross_reference else { continue };
        let end = |id: Uuid| {
            let is_effect = proof.chain.links[index].node_id.parse::<Uuid>().ok() == Some(id);
            let seal = &proof.episodes[if is_effect { index } else { index - 1 }].seal;
            End::Sealed(seal.episode_root_hash, seal.sealed_at)
        };
        if let Err(violation) = link.check_ends(end(link.source_episode), end(link.target_episode))
        {
            verdict.broken("broken_chain", format_args!("link {index}: {violation}"));
        }
    }
}

pub(crate) fn check_bare(chain: &ProofChain<IgnoredAny>, verdict: &mut Verdict) {
    if let Err(violation) = chain.verify(|_| false).map_err(Violation::from) {
        return verdict.broken(violation.code(), violation);
    }
    report(chain, verdict);
    let mut fields = not_covered("");
    fields.extend(under(
        "/links/*",
        &["node_id", "node_type", "parent_node_id", "anchor_receipt", "witness_records"],
    ));
    verdict.not_covered(fields);
}

fn report<Witness>(chain: &ProofChain<Witness>, verdict: &mut Verdict) {
    let links = count(chain.links.len(), "link", "links");
    let message = format!("{links} in causal order, each with a path to its spine root");
    verdict.pass("chain_root", message);
    verdict.root = Some(chain.chain_root.0);
    verdict.step("chain_root", chain.chain_root);
}

fn not_covered(chain: &str) -> Vec<String> {
    let mut fields = under(chain, &["chain_id", "created_at", "protocol_version"]);
    fields.extend(under(&format!("{chain}/links/*"), &["sequence_index"]));
    fields.extend(under(&format!("{chain}/links/*/inclusion_proof"), &["leaf_count"]));
    fields
}
