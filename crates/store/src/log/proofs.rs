//! The `log` member of a proof.

use std::collections::{BTreeSet, HashMap};

use astp_context::{Codicil, Uuid};
use astp_core::anchor::{Consistency, DatedCheckpoint, Leaf, Logged, LoggedErasure, LoggedSeal};
use ctxseal_db::{Db, EpisodeRow, LeafRow};
use tlog::{Checkpoint, Proof, rfc6962::Nodes};

use super::{checkpoints, leaves::anchor_of, stamps, tree::Tree};
use crate::{Error, Notice, Result, Store};

/// Proves some leaves within one snapshot, and signs at most one checkpoint for them.
pub(crate) struct Prover<'a> {
    db: &'a Db,
    /// Best first. The one that only the log signed comes last, if it is needed.
    checkpoints: Vec<Checkpoint>,
    /// The sizes of those under which a leaf is proven.
    used: BTreeSet<u64>,
}

impl<'a> Prover<'a> {
    /// For the leaves at these positions.
    pub(crate) fn of(db: &'a Db, positions: impl IntoIterator<Item = u64>) -> Result<Self> {
        let cosigned = checkpoints::cosigned(db)?.into_iter().map(|(checkpoint, _)| checkpoint);
        let mut prover = Self { db, checkpoints: cosigned.collect(), used: BTreeSet::new() };
        for position in positions {
            if position == LeafRow::QUEUED {
                return Err(Error::NotNumbered);
            } else if prover.covering(position).is_err() {
                prover.checkpoints.push(checkpoints::current(db)?);
            }
            prover.used.insert(prover.covering(position)?.head().size);
        }
        Ok(prover)
    }

    /// The best checkpoint that holds the leaf at `position`.
    fn covering(&self, position: u64) -> Result<&Checkpoint> {
        self.checkpoints.iter().find(|kept| position < kept.head().size).ok_or(Error::NotNumbered)
    }

    /// The `tlog-proof` of a leaf.
    fn proof(&self, leaf: Leaf, position: u64) -> Result<String> {
        let checkpoint = self.covering(position)?.clone();
        let path = Tree(self.db).inclusion(position, checkpoint.head().size)?;
        let proof = Proof::new(position, path, checkpoint);
        proof.leads_from(&leaf.to_bytes())?;
        Ok(proof.to_string())
    }

    /// The proof of a tombstone's leaf.
    pub(crate) fn erasure(&self, leaf: Leaf, position: u64) -> Result<LoggedErasure> {
        let Leaf::Erasure { episode_id, erased_id, tombstone_hash } = leaf else {
            return Err(not_logged(leaf.episode_id()));
        };
        Ok(LoggedErasure {
            episode_id,
            erased_id,
            tombstone_hash,
            proof: self.proof(leaf, position)?,
        })
    }

    /// The earliest stamped and the earliest cosigned checkpoint that hold the leaf at `position`, each
    /// tied to the checkpoints of the proofs.
    pub(crate) fn stamps(&self, position: u64) -> Result<Vec<DatedCheckpoint>> {
        let mut all = Vec::new();
        for is_cosigned in [false, true] {
            let Some(row) = self.db.first_stamp_past(position, is_cosigned)? else { continue };
            let mut dated = stamps::dated(row);
            let checkpoint = stamps::verify(self.db, &dated)?
                .map_err(|cause| Error::Damaged(format!("a time stamp: {cause}")))?;
            if is_cosigned && self.checkpoints.first() == Some(&checkpoint) {
                // The proofs have it already.
                continue;
            }
            let stamped = checkpoint.head().size;
            for &size in self.used.iter().filter(|size| **size != stamped) {
                let path = Tree(self.db).consistency(size.min(stamped), size.max(stamped))?;
                dated.consistency.push(Consistency { size, path });
            }
            all.push(dated);
        }
        Ok(all)
    }
}

pub(crate) fn not_logged(episode_id: Uuid) -> Error {
    Error::Damaged(format!("the seal or a tombstone of episode {episode_id} is not in the log"))
}

/// The `log` member of a proof of `episode` that carries these tombstones.
pub(super) fn member(db: &Db, episode: &EpisodeRow, codicils: &[Codicil]) -> Result<Logged> {
    let missing = || not_logged(episode.episode_id);
    let mut seal = None;
    let mut positions = HashMap::new();
    for row in db.leaves_of(episode.episode_id)? {
        positions.insert(row.leaf()?, row.position);
        seal = seal.or_else(|| Some((anchor_of(&row, episode)?, row.position)));
    }
    let (anchor, seal_position) = seal.ok_or_else(missing)?;
    let mut erasures = Vec::new();
    for codicil in codicils {
        let leaf = codicil.leaf().ok_or_else(missing)?;
        erasures.push((leaf, *positions.get(&leaf).ok_or_else(missing)?));
    }

    let prover =
        Prover::of(db, erasures.iter().map(|&(_, position)| position).chain([seal_position]))?;
    let mut logged = Logged::default();
    logged.seal = Some(LoggedSeal { proof: prover.proof(anchor.leaf(), seal_position)?, anchor });
    for (leaf, position) in erasures {
        logged.erasures.push(prover.erasure(leaf, position)?);
    }
    logged.stamps = prover.stamps(seal_position)?;
    Ok(logged)
}

impl Store {
    /// The `log` member of a proof that carries these tombstones. If it needs a signature that the
    /// store cannot give, there is none, and a notice says why.
    pub(crate) fn logged(
        &self,
        episode: &EpisodeRow,
        codicils: &[Codicil],
    ) -> Result<Option<Logged>> {
        match member(&self.db, episode, codicils) {
            Err(error @ Error::NoLogKey(..)) => {
                (self.notify)(Notice::NotLogged(error.to_string()));
                Ok(None)
            }
            proven => proven.map(Some),
        }
    }
}
