//! Signing the log's head, and keeping what witnesses cosigned.

use ctxseal_db::{CheckpointRow, Db, StampRow};
use tlog::{Checkpoint, Policy, Signature, rfc6962::Nodes};

use super::{key, settings, tree::Tree};
use crate::{Batch, Error, Result, Store};

/// The cosigned checkpoints, best first: those with a quorum, and among equals the newest.
pub(crate) fn cosigned(db: &Db) -> Result<Vec<(Checkpoint, bool)>> {
    let mut rows = db.checkpoints()?;
    rows.sort_by_key(|row| !row.has_quorum);
    let read = |row: CheckpointRow| {
        let damaged =
            |error| Error::Damaged(format!("a cosigned checkpoint cannot be read: {error}"));
        Ok((row.note.parse().map_err(damaged)?, row.has_quorum))
    };
    rows.into_iter().map(read).collect()
}

/// A checkpoint of the whole log, with any cosignatures that this size has.
pub(super) fn current(db: &Db) -> Result<Checkpoint> {
    let tree = Tree(db);
    let size = db.log_size()?;
    for (kept, _) in cosigned(db)? {
        if tree.extends(&kept)?.is_err() {
            return Err(Error::Damaged(
                "the log no longer extends a checkpoint that was cosigned".into(),
            ));
        } else if kept.head().size == size {
            return Ok(kept);
        }
    }
    let signer = key::signer(db)?;
    db.sync_leaves()?;
    Ok(Checkpoint::sign(tree.head(size)?, &signer))
}

impl Batch<'_> {
    /// Keeps `signatures` on `checkpoint`, beside any that it has. Says whether it now has a quorum.
    pub(super) fn keep_cosignatures(
        &self,
        checkpoint: &mut Checkpoint,
        signatures: &[Signature],
        policy: &Policy,
    ) -> Result<bool> {
        let log = key::public(self.db)?.filter(|log| checkpoint.note().verify(log).is_ok());
        let log = log.ok_or_else(|| {
            Error::LogConflict("the log's origin changed meanwhile; try again".into())
        })?;
        let size = checkpoint.head().size;
        let mut kept = cosigned(self.db)?;
        if let Some(position) = kept.iter().position(|(other, _)| other.head().size == size) {
            *checkpoint = kept.remove(position).0;
        }
        for signature in signatures {
            checkpoint.add(signature.clone());
        }
        let has_quorum = policy.verify_of(&log, checkpoint).is_ok();
        // Only the newest are kept below, but it is the earliest quorum that dates a leaf.
        if has_quorum {
            let note = checkpoint.to_string();
            self.db.insert_stamp(&StampRow { is_cosigned: true, size, note, token: None })?;
        }

        kept.retain(|(other, had_quorum)| other.head().size > size || (*had_quorum && !has_quorum));
        kept.push((checkpoint.clone(), has_quorum));
        let row = |(kept, has_quorum): (Checkpoint, _)| CheckpointRow {
            size: kept.head().size,
            note: kept.to_string(),
            has_quorum,
        };
        self.db.replace_checkpoints(&Vec::from_iter(kept.into_iter().map(row)))?;
        Ok(has_quorum)
    }
}

impl Store {
    /// A signed checkpoint of the whole log, with any cosignatures that it has at this size.
    pub fn log_checkpoint(&mut self) -> Result<Checkpoint> {
        self.log_key()?;
        self.read_log(current)
    }

    /// The newest checkpoint whose cosignatures meet the quorum of `log_policy` as it now stands, or
    /// met the last one if it is unset. It needs no private key.
    pub fn cosigned_checkpoint(&self) -> Result<Option<Checkpoint>> {
        let policy = self.log_policy_text()?.as_deref().map(settings::parse).transpose()?;
        let log = self.read(key::public)?;
        let kept = self.read(cosigned)?;
        let has_quorum = |(checkpoint, had_quorum): &(Checkpoint, bool)| match (&policy, &log) {
            (Some(policy), Some(log)) => {
                policy.verify_of(log, checkpoint).is_ok_and(|vouched| vouched.time.is_some())
            }
            _ => *had_quorum,
        };
        let with_quorum = kept.into_iter().filter(has_quorum).map(|(checkpoint, _)| checkpoint);
        Ok(with_quorum.max_by_key(|checkpoint| checkpoint.head().size))
    }
}
