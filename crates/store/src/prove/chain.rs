//! Chain proofs across linked episodes (§16.5).

use astp_context::{ChainProof, Chained, EpisodeRoot, Uuid};
use astp_core::{
    episode::EPISODE,
    protocol::chain::{ProofChain, ProofLink},
    spine_path,
    witness::Record,
};
use astp_links::Link;
use ctxseal_db::{Db, EpisodeRow, Track, random};

use super::intact;
use crate::{Error, Result, Store, clock::system_time, log::adapter::anchor_receipt};

impl Store {
    /// The proof that each of these sealed episodes follows from the one before it, to which a link
    /// must join it. It discloses no turn.
    pub fn prove_chain(&self, episode_ids: &[Uuid]) -> Result<ChainProof<Link>> {
        let proof = self.read_log(|db| {
            let mut links = Vec::new();
            let mut episodes = Vec::new();
            let mut cause = None;
            for &episode_id in episode_ids {
                let row = EpisodeRow::get(db, episode_id)?;
                let seal = row.final_seal()?;
                let effect = (episode_id, seal.episode_root_hash);
                let cross_reference =
                    cause.replace(effect).map(|cause| joining(db, [cause, effect])).transpose()?;
                let log = self.logged(&row, &[])?;
                let mut link = last_state(db, &row)?;
                if let Some(logged) = log.as_ref().and_then(|log| log.seal.as_ref()) {
                    // The proof is in the `log` member.
                    link.anchor_receipt.insert(anchor_receipt(logged)?).inclusion_proof = None;
                }
                links.push(link);
                let authored_by = Some(row.authored_by.to_string());
                episodes.push(Chained { authored_by, seal, cross_reference, log });
            }
            let created_at = system_time().map_or_else(|| db.clock(), Ok)?;
            let chain = ProofChain::new(random::id().to_string(), links, created_at);
            Ok(ChainProof::new(chain, episodes))
        })?;
        for findings in &proof.check(Link::joins)? {
            intact(findings)?;
        }
        Ok(proof)
    }
}

/// The oldest link that says that the second episode follows from the first.
fn joining(db: &Db, ends: [(Uuid, EpisodeRoot); 2]) -> Result<Link> {
    let [(cause, _), (effect, _)] = ends;
    let links = db.links(Some(effect))?.into_iter().chain(db.links(Some(cause))?);
    links
        .map(|tracked| tracked.link)
        .find(|link| link.joins(ends))
        .ok_or(Error::NotLinked(cause, effect))
}

/// An episode as of its last leaf.
fn last_state(db: &Db, row: &EpisodeRow) -> Result<ProofLink<Record>> {
    let spine = row.spine(&row.nodes(db, Track::Segments)?);
    let last = spine
        .last()
        .and_then(|last| Some((last.sequence_index, spine_path(&spine, last.node_id)?)));
    let (sequence_index, inclusion_proof) =
        last.ok_or_else(|| Error::Damaged(format!("episode {} has no spine", row.episode_id)))?;
    Ok(ProofLink {
        node_id: row.episode_id.to_string(),
        node_type: EPISODE.into(),
        spine_root: inclusion_proof.spine_root,
        sequence_index,
        inclusion_proof,
        parent_node_id: None,
        anchor_receipt: None,
        witness_records: db.witnesses(row.episode_id)?,
    })
}
