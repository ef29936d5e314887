//! An auditor's check of a whole exported log.

use std::{cell::RefCell, collections::BTreeMap};

use astp_core::anchor::Leaf;
use encoding::{Digest, Timestamp, Uuid};
use serde::Serialize;
use timestamp::Roots;
use tlog::{
    Checkpoint, Divergence, Policy,
    rfc6962::{Frontier, Head},
};

use super::{
    calendar::Calendar,
    stamp::{self, Trust},
    vouching::{code, vouchers, who_vouches},
};
use crate::{
    Finding, Voucher,
    exported_log::{Fetch, LogError, read_checkpoint, read_leaves},
};

/// What an auditor brings to a log, and which part of it they ask about.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct LogAudit<'a> {
    /// The log's key, and the witnesses who must have cosigned it.
    pub policy: &'a Policy,
    /// The roots of the time-stamping authorities that are trusted.
    pub time_roots: &'a Roots,
    /// A checkpoint that the log must extend. Only later leaves are counted.
    pub kept: Option<&'a Checkpoint>,
    /// Only leaves dated at or after this are counted.
    pub from: Option<Timestamp>,
    /// Only leaves dated at or before this are counted.
    pub until: Option<Timestamp>,
}

impl<'a> LogAudit<'a> {
    /// An audit of the whole log, under the pinned roots.
    pub fn new(policy: &'a Policy) -> Self {
        Self { policy, time_roots: Roots::pinned(), kept: None, from: None, until: None }
    }

    /// A leaf with no date lies in no span of dates.
    fn spans(&self, time: Option<Timestamp>) -> bool {
        self.from.is_none_or(|from| time.is_some_and(|time| from <= time))
            && self.until.is_none_or(|until| time.is_some_and(|time| time <= until))
    }
}

/// A seal or an erasure in the log.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ListedLeaf {
    /// The leaf's position.
    pub index: u64,
    /// The episode.
    pub episode_id: Uuid,
    /// In an erasure, the entry or message, or the episode itself if it lost its labels and sources.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub erased_id: Option<Uuid>,
    /// The time of the earliest trusted stamp or quorum that covers it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub existed_before: Option<Timestamp>,
}

/// How many leaves there are of each kind.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LeafCounts {
    /// Episodes sealed.
    pub sealed: u64,
    /// Entries and messages erased.
    pub erased: u64,
    /// Sources and labels destroyed.
    pub forgotten: u64,
}

/// The outcome of [`verify_log`]. It counts and lists the part that was asked about, and nothing if the
/// leaves or the stamps are unsound.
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
    /// By UTC date, the leaves that a stamp or a quorum first covered on that day.
    pub days: BTreeMap<String, LeafCounts>,
    /// Those that no trusted stamp or quorum covers, whatever span was asked about.
    pub undated: LeafCounts,
    /// The episodes sealed.
    pub sealed: Vec<ListedLeaf>,
    /// The entries and messages erased.
    pub erased: Vec<ListedLeaf>,
    /// The sources and labels destroyed.
    pub forgotten: Vec<ListedLeaf>,
}

/// Verifies an exported log: that its checkpoint meets the policy, that its leaves make that checkpoint
/// and each stamped one, that it extends the one kept, and that no episode was sealed twice.
///
/// It holds one tile at a time, 16 bytes for each seal and each stamp, and the leaves after the checkpoint kept.
pub fn verify_log(mut fetch: impl Fetch, audit: &LogAudit) -> Result<LogVerdict, LogError> {
    let since = audit.kept.map(|kept| kept.head().size);
    let mut verdict = LogVerdict { since, ..LogVerdict::default() };
    let read = read_checkpoint(&mut fetch).and_then(|checkpoint| {
        verdict.check_signatures(&checkpoint, audit.policy);
        verdict.check_leaves(&checkpoint, fetch, audit)
    });
    match read {
        Err(error) if error.is_refusal() => verdict.refuse("bad_log", error),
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

    /// Fails, and drops what was counted on the word of unsound files.
    fn refuse(&mut self, code: &'static str, message: impl ToString) {
        self.fail(code, message);
        (self.days, self.undated, self.sealed, self.erased, self.forgotten) = Default::default();
    }

    fn check_signatures(&mut self, checkpoint: &Checkpoint, policy: &Policy) {
        self.checkpoint = Some(checkpoint.clone());
        self.origin = Some(checkpoint.origin().into());
        self.size = Some(checkpoint.head().size);
        self.root = Some(checkpoint.head().root);
        match policy.verify(checkpoint) {
            Ok(vouched) => {
                self.checks
                    .push(Finding::new("trusted_log", who_vouches("this checkpoint", &vouched)));
                self.vouchers = vouchers(&vouched);
                self.existed_before = vouched.time;
            }
            Err(untrusted) => self.fail(code(&untrusted), untrusted),
        }
    }

    fn check_leaves(
        &mut self,
        checkpoint: &Checkpoint,
        fetch: impl Fetch,
        audit: &LogAudit,
    ) -> Result<(), LogError> {
        let trust = Trust { policy: Some(audit.policy), roots: Some(audit.time_roots) };
        let mut calendar = Calendar::default();
        let start = self.since.unwrap_or(0).min(checkpoint.head().size);
        let mut all_sealed = Vec::new();
        let mut prefix = Frontier::default().head();
        let fetch = RefCell::new(fetch);
        read_leaves(
            checkpoint,
            |path: &str| fetch.borrow_mut()(path),
            |leaf, tree| {
                if let Leaf::Seal { episode_id, .. } = leaf {
                    all_sealed.push(episode_id.as_u128());
                }
                calendar.follow(tree, &mut *fetch.borrow_mut(), trust);
                if tree.size() == start {
                    prefix = tree.head();
                } else if tree.size() > start {
                    self.list(tree.size() - 1, leaf);
                }
            },
        )?;
        self.checks
            .push(Finding::new("log_root", "the leaves and tiles make the checkpoint's root"));
        self.check_seals(all_sealed);
        self.check_history(checkpoint, prefix, audit);
        if let Some(cosigned) = self.existed_before {
            calendar.add(checkpoint.head().size, cosigned);
        }
        self.count_by_day(&calendar, audit);
        self.report_stamps(calendar);
        Ok(())
    }

    fn list(&mut self, index: u64, leaf: Leaf) {
        let (list, erased_id) = match leaf {
            Leaf::Seal { .. } => (&mut self.sealed, None),
            Leaf::Erasure { erased_id, .. } => (&mut self.erased, Some(erased_id)),
            Leaf::Forgotten { id, .. } => (&mut self.forgotten, Some(id)),
            _ => return,
        };
        list.push(ListedLeaf {
            index,
            episode_id: leaf.episode_id(),
            erased_id,
            existed_before: None,
        });
    }

    /// Dates the leaves that are listed, counts them, and keeps those in the span asked about.
    fn count_by_day(&mut self, calendar: &Calendar, audit: &LogAudit) {
        let mut count = |list: &mut Vec<ListedLeaf>, of_kind: fn(&mut LeafCounts) -> &mut u64| {
            list.retain_mut(|leaf| {
                leaf.existed_before = calendar.date_of(leaf.index);
                let is_in_span = audit.spans(leaf.existed_before);
                match leaf.existed_before {
                    None => *of_kind(&mut self.undated) += 1,
                    Some(time) if is_in_span => {
                        *of_kind(self.days.entry(format!("{time:.10}")).or_default()) += 1;
                    }
                    Some(_) => {}
                }
                is_in_span
            });
        };
        count(&mut self.sealed, |counts| &mut counts.sealed);
        count(&mut self.erased, |counts| &mut counts.erased);
        count(&mut self.forgotten, |counts| &mut counts.forgotten);
    }

    fn check_seals(&mut self, mut episodes: Vec<u128>) {
        episodes.sort_unstable();
        let mut repeated = episodes.chunk_by(u128::eq).filter(|seals| seals.len() > 1).peekable();
        if repeated.peek().is_none() {
            self.checks.push(Finding::new("sealed_once", "no episode was sealed twice"));
        }
        for seals in repeated {
            let episode_id = Uuid::from_u128(seals[0]);
            let message = format!("episode {episode_id} was sealed {} times", seals.len());
            self.fail("sealed_twice", message);
        }
    }

    fn check_history(&mut self, now: &Checkpoint, prefix: Head, audit: &LogAudit) {
        let Some(kept) = audit.kept else {
            let message =
                "whether the log was rewritten or cut short: no earlier checkpoint was given";
            self.not_checked.push(Finding::new("log_history", message));
            return;
        };
        let is_ours = kept.origin() == now.origin() && audit.policy.signer_of(kept).is_ok();
        match if is_ours { tlog::extends(prefix, kept) } else { Err(Divergence::Foreign) } {
            Ok(()) => {
                let message =
                    format!("the log extends the checkpoint kept, of size {}", prefix.size);
                self.checks.push(Finding::new("log_history", message));
            }
            Err(error) => self.fail(error.code(), format_args!("the checkpoint kept: {error}")),
        }
    }

    fn report_stamps(&mut self, calendar: Calendar) {
        if let Some(fault) = calendar.fault {
            return self.refuse("bad_stamp", format_args!("a time stamp: {fault}"));
        }
        if calendar.stamps > 0 {
            let message =
                format!("time stamps that hold, and are of this log: {}", calendar.stamps);
            self.checks.push(Finding::new("time_stamp", message));
            self.not_checked.push(Finding::new("revocation", stamp::REVOCATION));
        }
        for name in calendar.unknown_authorities {
            self.not_checked
                .push(Finding::new("unknown_time_root", stamp::unknown_authority(&name)));
        }
    }
}
