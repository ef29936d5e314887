//! The store's log, as ASTP's `TransparencyLogAdapter` (§16.3.3).

use astp_context::{Digest, Seal, Uuid};
use astp_core::{
    anchor::{Anchor, LoggedSeal},
    protocol::{AnchorReceipt, TransparencyLog},
};
use encoding::sha3;
use tlog::Proof;

use super::{Tree, proofs::Prover};
use crate::{Error, Result, Store};

/// The receipt for a seal's leaf.
pub(crate) fn receipt(LoggedSeal { anchor, proof: text }: &LoggedSeal) -> Result<AnchorReceipt> {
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

impl TransparencyLog for Store {
    type Commitment = Anchor;
    type Error = Error;

    /// Sealing submits its own commitment (G-14), and this log takes no other.
    fn submit(&mut self, anchor: &Anchor) -> Result<AnchorReceipt> {
        let receipt = self.retrieve(anchor.node_id, anchor.root)?;
        receipt.filter(|receipt| receipt.commitment_hash == sha3(anchor.preimage())).ok_or_else(
            || Error::LogConflict("the log takes only this store's seals, as each is made".into()),
        )
    }

    fn verify(&self, stated: &AnchorReceipt) -> Result<bool> {
        self.read_log(|db| {
            let index = stated.log_entry_id.parse().unwrap_or(u64::MAX);
            let size = db.log_size()?;
            let Some(leaf) = db.leaves(index.min(size)..index.saturating_add(1).min(size))?.pop()
            else {
                return Ok(false);
            };
            let Some(episode) = db.find_episode(leaf.episode_id)?.filter(|_| leaf.is_seal()) else {
                return Ok(false);
            };
            let logged = Prover::new(db)?.seal(&episode)?;
            // The log may have grown, so the stated proof is under a checkpoint of its own.
            if let Some(text) = &stated.inclusion_proof {
                let leaf = logged.anchor.leaf().to_bytes();
                let Some(proof) =
                    text.parse::<Proof>().ok().filter(|proof| proof.leads_from(&leaf).is_ok())
                else {
                    return Ok(false);
                };
                if Tree(db).extends(&proof.checkpoint)?.is_err() {
                    return Ok(false);
                }
            }
            Ok(*stated
                == AnchorReceipt {
                    inclusion_proof: stated.inclusion_proof.clone(),
                    ..receipt(&logged)?
                })
        })
    }

    fn retrieve(&self, episode_id: Uuid, root: Digest) -> Result<Option<AnchorReceipt>> {
        self.read_log(|db| {
            let has_root = |seal: &Seal| seal.episode_root_hash.0 == root;
            let episode =
                db.find_episode(episode_id)?.filter(|row| row.seal.as_ref().is_some_and(has_root));
            episode.map(|episode| receipt(&Prover::new(db)?.seal(&episode)?)).transpose()
        })
    }
}
