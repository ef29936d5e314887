//! An auditor's check of a whole exported log.

use astp_core::anchor::Leaf;
use encoding::{Digest, Timestamp, Uuid};
use serde::Serialize;
use tlog::{Checkpoint, Policy, rfc6962::Frontier};

use super::{Fetch, LogError, code, read_checkpoint, read_leaves, vouchers, who_vouches};
use crate::{Finding, Voucher};

/// A seal in the log.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SealedLeaf {
    /// The leaf's position.
    pub index: u64,
    /// The episode.
    pub episode_id: Uuid,
}

/// An erasure in the log.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ErasedLeaf {
    /// The leaf's position.
    pub index: u64,
    /// The episode.
    pub episode_id: Uuid,
    /// The entry or message, or the episode itself if it lost its labels and sources.
    pub erased_id: Uuid,
}

/// The outcome of [`verify_log`]. The lists hold what came after the checkpoint that was kept, or
/// the whole log if none was given. They are empty if the leaves do not make the checkpoint.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[must_use]
pub struct LogVerdict {
    /// Whether nothing failed.
    pub ok: bool,
    /// What held.
    pub checks: Vec<Finding>,
    /// What this run gave no way to check.
    pub not_checked: Vec<Finding>,
    /// What failed.
    pub failures: Vec<Finding>,
    /// The log's checkpoint, to keep for the next time.
    pub checkpoint: Option<Checkpoint>,
    /// The origin in it.
    pub origin: Option<String>,
    /// How many leaves it covers.
    pub size: Option<u64>,
    /// Their root.
    pub root: Option<Digest>,
    /// How many the checkpoint that was kept covers.
    pub since: Option<u64>,
    /// Who vouches for the log, if nothing failed.
    pub vouchers: Vec<Voucher>,
    /// When the policy's quorum had cosigned it, if nothing failed.
    pub existed_before: Option<Timestamp>,
    /// The episodes sealed.
    pub sealed: Vec<SealedLeaf>,
    /// The entries and messages erased.
    pub erased: Vec<ErasedLeaf>,
    /// The sources and labels destroyed.
    pub forgotten: Vec<ErasedLeaf>,
}

/// Verifies an exported log: that its checkpoint meets `policy`, that its leaves make that
/// checkpoint, that this extends the one kept `since`, and that no episode was sealed twice.
///
/// It holds one tile at a time, 16 bytes for each seal, and what it lists.
pub fn verify_log(
    mut fetch: impl Fetch,
    policy: &Policy,
    since: Option<&Checkpoint>,
) -> Result<LogVerdict, LogError> {
    let mut verdict =
        LogVerdict { since: since.map(|kept| kept.head().size), ..LogVerdict::default() };
    let read = read_checkpoint(&mut fetch).and_then(|checkpoint| {
        verdict.check_signatures(&checkpoint, policy);
        verdict.check_leaves(&checkpoint, fetch, policy, since)
    });
    match read {
        Err(error) if error.is_refusal() => {
            verdict.fail("bad_log", error);
            (verdict.sealed, verdict.erased, verdict.forgotten) = Default::default();
        }
        read => read?,
    }
    verdict.ok = verdict.failures.is_empty();
    if !verdict.ok {
        (verdict.vouchers, verdict.existed_before) = Default::default();
    }
    Ok(verdict)
}

impl LogVerdict {
    fn fail(&mut self, code: &'static str, message: impl ToString) {
        self.failures.push(Finding::new(code, message));
    }

    fn check_signatures(&mut self, checkpoint: &Checkpoint, policy: &Policy) {
        self.checkpoint = Some(checkpoint.clone());
        self.origin = Some(checkpoint.origin().into());
        (self.size, self.root) = (Some(checkpoint.head().size), Some(checkpoint.head().root));
        match policy.verify(checkpoint) {
            Ok(vouched) => {
                self.checks
                    .push(Finding::new("trusted_log", who_vouches("this checkpoint", &vouched)));
                (self.vouchers, self.existed_before) = (vouchers(&vouched).collect(), vouched.time);
            }
            Err(untrusted) => self.fail(code(&untrusted), untrusted),
        }
    }

    fn check_leaves(
        &mut self,
        checkpoint: &Checkpoint,
        fetch: impl Fetch,
        policy: &Policy,
        since: Option<&Checkpoint>,
    ) -> Result<(), LogError> {
        let (start, mut all_sealed) = (self.since.unwrap_or(0), Vec::new());
        let mut root_then = Frontier::default().head().root;
        read_leaves(checkpoint, fetch, |leaf, tree| {
            if let Leaf::Seal { episode_id, .. } = leaf {
                all_sealed.push(episode_id.as_u128());
            }
            if tree.size() == start {
                root_then = tree.head().root;
            } else if tree.size() > start {
                self.list(tree.size() - 1, leaf);
            }
        })?;
        self.checks
            .push(Finding::new("log_root", "the leaves and tiles make the checkpoint's root"));
        self.check_seals(all_sealed);
        match since {
            Some(kept) => self.check_since(kept, checkpoint, root_then, policy),
            None => {
                let message =
                    "whether the log was rewritten or cut short: no earlier checkpoint was given";
                self.not_checked.push(Finding::new("log_history", message));
            }
        }
        Ok(())
    }

    fn list(&mut self, index: u64, leaf: Leaf) {
        let episode_id = leaf.episode_id();
        match leaf {
            Leaf::Seal { .. } => self.sealed.push(SealedLeaf { index, episode_id }),
            Leaf::Erasure { erased_id, .. } => {
                self.erased.push(ErasedLeaf { index, episode_id, erased_id })
            }
            Leaf::Forgotten { id, .. } => {
                self.forgotten.push(ErasedLeaf { index, episode_id, erased_id: id })
            }
            _ => {}
        }
    }

    fn check_seals(&mut self, mut episodes: Vec<u128>) {
        episodes.sort_unstable();
        let mut repeated = episodes.chunk_by(u128::eq).filter(|seals| seals.len() > 1).peekable();
        if repeated.peek().is_none() {
            self.checks.push(Finding::new("sealed_once", "no episode was sealed twice"));
        }
        for seals in repeated {
            let (episode_id, times) = (Uuid::from_u128(seals[0]), seals.len());
            self.fail(
                "sealed_twice",
                format_args!("episode {episode_id} was sealed {times} times"),
            );
        }
    }

    fn check_since(
        &mut self,
        kept: &Checkpoint,
        now: &Checkpoint,
        root_then: Digest,
        policy: &Policy,
    ) {
        let (then, size) = (kept.head().size, now.head().size);
        if kept.origin() != now.origin() || policy.signer_of(kept).is_err() {
            let message = "the checkpoint kept was not signed by this log, under the policy's key";
            self.fail("foreign_checkpoint", message);
        } else if size < then {
            let message = format!(
                "the log was cut short: it has {size} leaves, but had {then} at the checkpoint kept"
            );
            self.fail("log_cut_short", message);
        } else if root_then != kept.head().root {
            let message = format!(
                "the log was rewritten: its first {then} leaves do not make the checkpoint kept"
            );
            self.fail("log_forked", message);
        } else {
            self.checks.push(Finding::new(
                "log_history",
                format_args!("the log extends the checkpoint kept, of size {then}"),
            ));
        }
    }
}
