//! The `log` member of a proof.

use std::collections::HashMap;

use astp_context::Codicil;
use astp_core::anchor::{Leaf, Logged, LoggedErasure, LoggedSeal};
use ctxseal_db::{Db, EpisodeRow, LeafRow};
use tlog::{Checkpoint, Proof, rfc6962::Nodes};

use super::{Tree, checkpoints};
use crate::{Error, Notice, Result, Store};

/// Proves leaves within one snapshot, and signs at most one checkpoint for them.
pub(crate) struct Prover<'a> {
    db: &'a Db,
    /// Best first. The log's own comes last, once it is needed.
    checkpoints: Vec<Checkpoint>,
}

impl<'a> Prover<'a> {
    pub(crate) fn new(db: &'a Db) -> Result<Self> {
        let cosigned = checkpoints::cosigned(db)?.into_iter();
        Ok(Self { db, checkpoints: cosigned.map(|(checkpoint, _)| checkpoint).collect() })
    }

    /// The `tlog-proof` of a leaf, under the best checkpoint that covers it.
    fn proof(&mut self, row: &LeafRow) -> Result<String> {
        if row.position == LeafRow::QUEUED {
            return Err(Error::NotNumbered);
        }
        let checkpoint = match self.checkpoints.iter().find(|own| row.position < own.head().size) {
            Some(covering) => covering.clone(),
            None => self.checkpoints.push_mut(checkpoints::current(self.db)?).clone(),
        };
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

    /// The leaves of tombstones, which are all of one episode.
    pub(crate) fn erasures(&mut self, codicils: &[Codicil]) -> Result<Vec<LoggedErasure>> {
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
        let (mut prover, mut logged) = (Prover::new(&self.db)?, Logged::default());
        match prover.seal(episode).and_then(|seal| Ok((Some(seal), prover.erasures(codicils)?))) {
            Err(error @ Error::NoLogKey(..)) => {
                (self.notify)(Notice::NotLogged(error.to_string()));
                return Ok(None);
            }
            proven => (logged.seal, logged.erasures) = proven?,
        }
        Ok(Some(logged))
    }
}
