//! The store's log, as ASTP's `TransparencyLogAdapter` (§16.3.3).

use astp_context::{Digest, Seal, Uuid};
use astp_core::{
    anchor::{Anchor, LoggedSeal},
    protocol::{AnchorReceipt, TransparencyLog},
};
use ctxseal_db::{Db, EpisodeRow, LeafRow};
use encoding::sha3;
use tlog::Proof;

use super::{proofs, tree::Tree};
use crate::{Error, Result, Store};

/// A seal's leaf, in ASTP's form.
pub(crate) fn anchor_receipt(
    LoggedSeal { anchor, proof: text }: &LoggedSeal,
) -> Result<AnchorReceipt> {
    let proof: Proof =
        text.parse().map_err(|error| Error::Damaged(format!("a log proof: {error}")))?;
    Ok(AnchorReceipt {
        log_id: proof.checkpoint.origin().into(),
        log_entry_id: proof.index.to_string(),
        commitment_hash: sha3(anchor.preimage()),
        log_timestamp: anchor.anchored_at,
        inclusion_proof: Some(text.clone()),
        submitted_at: anchor.anchored_at,
    })
}

fn of_episode(db: &Db, episode: Option<EpisodeRow>) -> Result<Option<AnchorReceipt>> {
    let Some(episode) = episode else { return Ok(None) };
    proofs::member(db, &episode, &[])?.seal.as_ref().map(anchor_receipt).transpose()
}

impl TransparencyLog for Store {
    type Commitment = Anchor;
    type Error = Error;

    /// Sealing submits its commitment (G-14), and this log takes no other.
    fn submit(&mut self, anchor: &Anchor) -> Result<AnchorReceipt> {
        match self.retrieve(anchor.node_id, anchor.root)? {
            Some(logged) if logged.commitment_hash == sha3(anchor.preimage()) => Ok(logged),
            _ => Err(Error::LogConflict(
                "the log takes only this store's seals, as each is made".into(),
            )),
        }
    }

    fn verify(&self, stated: &AnchorReceipt) -> Result<bool> {
        self.read_log(|db| {
            let index = stated.log_entry_id.parse().unwrap_or(u64::MAX);
            let leaf = db.leaves(index..index.saturating_add(1))?.pop();
            let Some(leaf) = leaf.filter(LeafRow::is_seal) else { return Ok(false) };
            let Some(mut logged) = of_episode(db, db.find_episode(leaf.episode_id)?)? else {
                return Ok(false);
            };
            // The log may have grown, so the stated proof is under an earlier checkpoint.
            if let Some(text) = &stated.inclusion_proof {
                let Ok(proof) = text.parse::<Proof>() else { return Ok(false) };
                if proof.leads_from(&leaf.leaf()?.to_bytes()).is_err()
                    || Tree(db).extends(&proof.checkpoint)?.is_err()
                {
                    return Ok(false);
                }
            }
            logged.inclusion_proof = stated.inclusion_proof.clone();
            Ok(*stated == logged)
        })
    }

    fn retrieve(&self, episode_id: Uuid, root: Digest) -> Result<Option<AnchorReceipt>> {
        let has_root = |seal: &Seal| seal.episode_root_hash.0 == root;
        self.read_log(|db| {
            let episode = db.find_episode(episode_id)?;
            of_episode(db, episode.filter(|row| row.seal.as_deref().is_some_and(has_root)))
        })
    }
}
