//! Comparing the store with its log, and the log with what was signed of it.

use std::collections::{BTreeSet, HashSet};

use astp_core::{anchor::Leaf, protocol::audit::Record};
use ctxseal_db::{Db, EpisodeRow, LeafRow, pages};
use tlog::{
    Checkpoint, Divergence,
    rfc6962::{Frontier, leaf_hash},
};

use crate::{
    CheckReport, Kind, Result,
    backup::restore::leaves_taken_over,
    log::{self, Tree},
    read::ids::Located,
};

/// Recomputes the tree, and looks for the episode of each leaf.
pub(super) fn check_leaves(db: &Db, report: &mut CheckReport) -> Result<()> {
    let taken_over = leaves_taken_over(db)?;
    let mut tree = Frontier::default();
    let mut missing = BTreeSet::new();
    let mut lost = BTreeSet::new();
    let mut first_changed = None;
    for page in pages(0..db.log_size()?) {
        for row in Tree(db).rows(page)? {
            let mut nodes = Vec::new();
            tree.push(leaf_hash(&row.leaf()?.to_bytes()), |_, node| nodes.extend(node.0));
            if first_changed.is_none() && nodes[32..] != row.nodes {
                first_changed = Some(row.position);
            }
            let is_absent =
                db.ids_between(Kind::Episode, row.episode_id, row.episode_id)?.is_empty();
            if !taken_over.iter().any(|span| span.contains(&row.position)) {
                if is_absent {
                    missing.insert(row.episode_id);
                }
            } else if is_absent || row.is_seal() {
                lost.insert(row.episode_id);
            }
        }
    }
    report.log_leaves = tree.size();
    report.lost_episodes = lost.into_iter().collect();
    if let Some(position) = first_changed {
        report.fail("log_forked", format!("the log was changed at or before leaf {position}"));
    }
    for episode_id in missing {
        let message = format!("episode {episode_id} is in the log, but not in the store");
        report.fail("episode_missing", message);
    }
    Ok(())
}

/// Checks that an episode has just the leaves that its seal and its audit `chain` call for.
pub(super) fn check_episode(
    db: &Db,
    row: &EpisodeRow,
    chain: &[Record],
    report: &mut CheckReport,
) -> Result<()> {
    let id = row.episode_id;
    let (seals, erasures): (Vec<_>, Vec<_>) =
        db.leaves_of(id)?.into_iter().partition(|leaf| leaf.is_seal());
    let fault = match (&row.seal, &seals[..]) {
        (None, []) if !row.seal_is_lost => None,
        (None, []) => Some(("not_logged", "is closed for a seal that is not in the log")),
        (None, [leaf]) if row.seal_is_lost && is_taken_over(db, leaf)? => None,
        (Some(_), [leaf]) if log::leaves::anchor_of(leaf, row).is_some() => None,
        (Some(_), [_]) => Some(("episode_resealed", "has another seal than the one in the log")),
        (Some(_), []) => Some(("not_logged", "is sealed, but its seal is not in the log")),
        (None, [_]) => Some(("episode_unsealed", "is open, but the log holds its seal")),
        (_, [_, _, ..]) => Some(("sealed_twice", "has more than one seal in the log")),
    };
    if let Some((code, fault)) = fault {
        report.fail(code, format!("episode {id} {fault}"));
    }

    let logged = erasures.iter().map(|row| row.leaf()).collect::<Result<HashSet<_>>>()?;
    let recorded = HashSet::<Leaf>::from_iter(chain.iter().flat_map(log::leaves::erasure_leaves));
    for leaf in &erasures {
        if !recorded.contains(&leaf.leaf()?) && !was_redone(db, leaf)? {
            let message = format!("episode {id} lacks an erasure that the log holds");
            report.fail("hidden_erasure", message);
        }
    }
    if !recorded.is_subset(&logged) {
        let message = format!("episode {id} has an erasure that is not in the log");
        report.fail("unlogged_erasure", message);
    }
    Ok(())
}

fn is_taken_over(db: &Db, leaf: &LeafRow) -> Result<bool> {
    Ok(leaves_taken_over(db)?.iter().any(|span| span.contains(&leaf.position)))
}

/// Whether a restore took over this erasure's leaf, and nothing is left of what it names.
fn was_redone(db: &Db, leaf: &LeafRow) -> Result<bool> {
    let named = leaf.erased_id.map(|id| Located::look_up(db, id)).transpose()?.flatten();
    let is_gone = match named {
        Some(Located::Entry(row)) if leaf.hash.is_none() => row.source.is_none(),
        named => named.is_none_or(|turn| turn.is_erased()),
    };
    Ok(is_gone && is_taken_over(db, leaf)?)
}

pub(super) fn check_cosigned(db: &Db, report: &mut CheckReport) -> Result<()> {
    if let Some(fault) = log::stamps::first_fault(db)? {
        report.fail("bad_stamp", fault);
    }
    for (checkpoint, _) in log::checkpoints::cosigned(db)? {
        check_since(db, &checkpoint, "a cosigned checkpoint", report)?;
    }
    Ok(())
}

/// Checks that the log signed `earlier`, under whichever origin it had then, and still extends it.
pub(super) fn check_since(
    db: &Db,
    earlier: &Checkpoint,
    name: &str,
    report: &mut CheckReport,
) -> Result<()> {
    let is_ours = log::key::public(db)?.is_some_and(|key| earlier.is_signed_by(&key));
    let outcome = if is_ours { Tree(db).extends(earlier)? } else { Err(Divergence::Foreign) };
    if let Err(divergence) = outcome {
        report.fail(divergence.code(), format!("{name}: {divergence}"));
    }
    Ok(())
}
