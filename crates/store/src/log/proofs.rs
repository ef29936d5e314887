//! The `log` member of a proof.

use std::collections::{BTreeMap, HashMap};

use astp_context::Codicil;
use astp_core::anchor::{Consistency, DatedCheckpoint, Leaf, Logged, LoggedErasure, LoggedSeal};
use ctxseal_db::{Db, EpisodeRow, LeafRow};
use tlog::{Checkpoint, Proof, rfc6962::Nodes};

use super::{Tree, checkpoints, stamps};
use crate::{Error, Notice, Result, Store};

/// Proves leaves within one snapshot, and signs at most one checkpoint for them.
pub(crate) struct Prover<'a> {
    db: &'a Db,
    /// Best first. The one that only the log signed comes last, once it is needed.
    checkpoints: Vec<Checkpoint>,
    /// For the size of each checkpoint that was used, the last leaf that was proven under it.
    used: BTreeMap<u64, u64>,
}

impl<'a> Prover<'a> {
    pub(crate) fn new(db: &'a Db) -> Result<Self> {
        let cosigned = checkpoints::cosigned(db)?.into_iter();
        Ok(Self {
            db,
            checkpoints: cosigned.map(|(checkpoint, _)| checkpoint).collect(),
            used: BTreeMap::new(),
        })
    }

    /// The `tlog-proof` of a leaf, under the best checkpoint that covers it.
    pub(crate) fn proof(&mut self, row: &LeafRow) -> Result<String> {
        if row.position == LeafRow::QUEUED {
            return Err(Error::NotNumbered);
        }
        let checkpoint = match self.checkpoints.iter().find(|kept| row.position < kept.head().size)
        {
            Some(covering) => covering.clone(),
            None => self.checkpoints.push_mut(checkpoints::current(self.db)?).clone(),
        };
        let last = self.used.entry(checkpoint.head().size).or_default();
        *last = row.position.max(*last);
        let path = Tree(self.db).inclusion(row.position, checkpoint.head().size)?;
        let proof = Proof::new(row.position, path, checkpoint);
        proof.leads_from(&row.leaf()?.to_bytes())?;
        Ok(proof.to_string())
    }

    /// The leaf of an episode's seal.
    pub(crate) fn seal(&mut self, episode: &EpisodeRow) -> Result<LoggedSeal> {
        let rows = self.db.leaves_of(episode.episode_id)?;
        let (anchor, row) = rows
            .iter()
            .find_map(|row| Some((super::anchor_of(row, episode)?, row)))
            .ok_or_else(|| {
                Error::Damaged(format!(
                    "the seal of episode {} is not in the log",
                    episode.episode_id
                ))
            })?;
        Ok(LoggedSeal { anchor, proof: self.proof(row)? })
    }

    /// The earliest stamped and the earliest cosigned checkpoint that hold every leaf proven so far.
    pub(crate) fn stamps(&self) -> Result<Vec<DatedCheckpoint>> {
        self.last_proven().map_or(Ok(Vec::new()), |position| self.stamps_of(position))
    }

    fn last_proven(&self) -> Option<u64> {
        self.used.values().max().copied()
    }

    /// Those that hold the leaf at `position`, each tied to the checkpoints that were used.
    fn stamps_of(&self, position: u64) -> Result<Vec<DatedCheckpoint>> {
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
            for &size in self.used.keys().filter(|size| **size != stamped) {
                let path = Tree(self.db).consistency(size.min(stamped), size.max(stamped))?;
                dated.consistency.push(Consistency { size, path });
            }
            all.push(dated);
        }
        Ok(all)
    }

    /// The `log` member of a proof of `episode` that carries these tombstones.
    fn member(&mut self, episode: &EpisodeRow, codicils: &[Codicil]) -> Result<Logged> {
        let mut logged = Logged::default();
        logged.seal = Some(self.seal(episode)?);
        let position = self.last_proven().expect("the seal was proven");
        logged.erasures = self.erasures(codicils)?;
        logged.stamps = self.stamps_of(position)?;
        Ok(logged)
    }

    /// The leaves of tombstones, which are all of one episode.
    fn erasures(&mut self, codicils: &[Codicil]) -> Result<Vec<LoggedErasure>> {
        let Some(first) = codicils.first() else { return Ok(Vec::new()) };
        let rows = self.db.leaves_of(first.episode_id)?.into_iter();
        let rows: HashMap<_, _> = rows.map(|row| Ok((row.leaf()?, row))).collect::<Result<_>>()?;
        let prove = |codicil: &Codicil| match codicil
            .leaf()
            .and_then(|leaf| rows.get_key_value(&leaf))
        {
            Some((&Leaf::Erasure { episode_id, erased_id, tombstone_hash }, row)) => {
                Ok(LoggedErasure { episode_id, erased_id, tombstone_hash, proof: self.proof(row)? })
            }
            _ => Err(Error::Damaged(format!(
                "a tombstone of episode {} is not in the log",
                first.episode_id
            ))),
        };
        codicils.iter().map(prove).collect()
    }
}

impl Store {
    /// The `log` member of a proof that carries these tombstones. If it needs a signature that the
    /// store cannot give, there is none, and a notice says why.
    pub(crate) fn logged(
        &self,
        episode: &EpisodeRow,
        codicils: &[Codicil],
    ) -> Result<Option<Logged>> {
        match Prover::new(&self.db)?.member(episode, codicils) {
            Err(error @ Error::NoLogKey(..)) => {
                (self.notify)(Notice::NotLogged(error.to_string()));
                Ok(None)
            }
            proven => proven.map(Some),
        }
    }
}
