//! A proof's `log` member: against the proof itself, a policy and an exported log.

use std::collections::{HashMap, HashSet};

use astp_core::{
    anchor::{Anchor, Leaf, Logged},
    witness::Subject,
};
use encoding::{Digest, Uuid};
use tlog::{Checkpoint, Divergence, Policy, Proof, Untrusted, Vouched};

use super::{dates::Position, vouching::code};
use crate::{Verdict, exported_log::ExportedLog};

/// A `log` member whose leaves are the document's, and whose proofs lead from them.
pub(super) struct LogMember {
    /// The seal's first, if there is one.
    pub leaves: Vec<(Leaf, Position)>,
    /// Most leaves share one, whose signatures are then verified once.
    pub checkpoints: Vec<Checkpoint>,
}

impl LogMember {
    pub(super) fn open(logged: &Logged, subject: &Subject, verdict: &mut Verdict) -> Option<Self> {
        let Some(seal) = &logged.seal else {
            verdict.broken("missing_member", "the `log` member has no `seal`");
            return None;
        };
        let Anchor { node_id, node_type, root, root_version, .. } = &seal.anchor;
        if (*node_id, &**node_type, *root, *root_version)
            != (subject.episode_id, Anchor::EPISODE, subject.root, subject.root_version)
            || logged.erasures.iter().any(|erasure| erasure.episode_id != subject.episode_id)
        {
            verdict.broken("foreign_log_leaf", "the `log` member is about another episode or root");
            return None;
        }
        if seal.anchor.crystallization_sequence != subject.leaf_count {
            let message = "the log's leaf has another number of segments than this proof states";
            verdict.warn("log_position", message);
        }
        let erasures = logged.erasures.iter().map(|erasure| (erasure.leaf(), &*erasure.proof));
        Self::of([(seal.anchor.leaf(), &*seal.proof)].into_iter().chain(erasures), verdict)
    }

    /// Checks that each proof leads from the leaf beside it.
    pub(super) fn of<'a>(
        proofs: impl Iterator<Item = (Leaf, &'a str)>,
        verdict: &mut Verdict,
    ) -> Option<Self> {
        let mut leaves = Vec::new();
        let mut checkpoints = Vec::new();
        let mut numbers = HashMap::new();
        for (leaf, text) in proofs {
            let proof = checked_proof(leaf, text);
            let proof = proof.map_err(|cause| verdict.broken("bad_log_proof", cause)).ok()?;
            let number = *numbers.entry(proof.checkpoint.to_string()).or_insert(checkpoints.len());
            if number == checkpoints.len() {
                checkpoints.push(proof.checkpoint);
            }
            leaves.push((leaf, Position { index: proof.index, checkpoint: number }));
        }
        Some(Self { leaves, checkpoints })
    }

    pub(super) fn leaves(&self) -> impl Iterator<Item = Leaf> {
        self.leaves.iter().map(|(leaf, _)| *leaf)
    }

    /// Holds each leaf's checkpoint to the policy, and gives who vouches for each, the seal's first. A
    /// leaf that lacks only cosignatures may borrow those of the exported log, if that holds it.
    pub(super) fn trust_each(
        &self,
        policy: &Policy,
        exported: Option<&ExportedLog>,
        in_exported: &HashSet<Leaf>,
        verdict: &mut Verdict,
    ) -> Option<Vec<Vouched>> {
        let of_exported = exported.map(|log| policy.verify(log.checkpoint())).transpose();
        let of_exported = of_exported
            .map_err(|error| verdict.unmet(code(&error), format_args!("the log given: {error}")))
            .ok()?;
        let judged =
            Vec::from_iter(self.checkpoints.iter().map(|checkpoint| policy.verify(checkpoint)));
        let mut each = Vec::<&Vouched>::new();
        for (leaf, position) in &self.leaves {
            let vouched = match (&judged[position.checkpoint], &of_exported) {
                (Ok(vouched), _) => vouched,
                (Err(Untrusted::NoQuorum { .. }), Some(vouched)) if in_exported.contains(leaf) => {
                    vouched
                }
                (Err(error), _) => {
                    let what = erasure(*leaf)
                        .map_or("the seal".into(), |(id, _)| format!("the erasure of {id}"));
                    verdict.unmet(code(error), format_args!("{what}: {error}"));
                    return None;
                }
            };
            // Another log of the policy has no say in this one's erasures.
            if each.first().is_some_and(|first| first.log.name() != vouched.log.name()) {
                verdict.unmet("unknown_log", "an erasure is proven in another log than the rest");
                return None;
            }
            each.push(vouched);
        }
        each.dedup();
        Some(each.into_iter().cloned().collect())
    }

    /// Checks that the exported log is the same history, and has this seal alone for the episode.
    pub(super) fn compare(
        &self,
        exported: &ExportedLog,
        in_exported: &HashSet<Leaf>,
        verdict: &mut Verdict,
    ) {
        let of_episode = exported.of_episode(self.leaves[0].0.episode_id());
        let seals = of_episode.filter(|leaf| matches!(leaf, Leaf::Seal { .. })).count();
        if seals > 1 {
            verdict.unmet(
                "sealed_twice",
                format_args!("the log given has {seals} seals of this episode"),
            );
        } else if !in_exported.contains(&self.leaves[0].0) {
            let has =
                if seals == 0 { "no seal of this episode" } else { "another seal of this episode" };
            verdict.unmet("not_logged", format_args!("the log given has {has}"));
        }
        self.compare_history(exported, verdict);
    }

    /// Checks that each checkpoint is one that the exported log has had.
    pub(super) fn compare_history(&self, exported: &ExportedLog, verdict: &mut Verdict) {
        let differences =
            self.checkpoints.iter().filter_map(|earlier| exported.extends(earlier).err());
        let differences = Vec::from_iter(differences);
        if differences.iter().any(|difference| !matches!(difference, Divergence::CutShort { .. })) {
            verdict.unmet(
                "log_forked",
                "the log given and this document's checkpoint are different histories",
            );
        } else if !differences.is_empty() {
            verdict.warn(
                "log_outdated",
                "the log given is older than this document, so it lacks any later erasure",
            );
        }
    }
}

/// Reads a log proof and checks that it leads from `leaf`, or says why it does not.
pub(super) fn checked_proof(leaf: Leaf, text: &str) -> Result<Proof, String> {
    let proof = text.parse::<Proof>().map_err(|error| format!("a log proof: {error}"))?;
    proof.leads_from(&leaf.to_bytes()).map_err(|error| format!("a log proof: {error}"))?;
    Ok(proof)
}

/// The id and the tombstone's hash in an erasure's leaf.
pub(super) fn erasure(leaf: Leaf) -> Option<(Uuid, Digest)> {
    let Leaf::Erasure { erased_id, tombstone_hash, .. } = leaf else { return None };
    Some((erased_id, tombstone_hash))
}
