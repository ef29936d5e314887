//! Matching the ledger to the nodes (G-39), and passing the five-test gate (§9.1).

use astp_core::{episode::Operation, protocol::audit::Record};
use ctxseal_db::{Db, EpisodeRow, LedgerRow, Track};

use crate::{
    CheckReport, Result, audit,
    ledger::{Written, beginning, history},
    read::episode::Loaded,
    record::edge::OpenEdge,
};

/// Checks that the episodes which predate the ledger are just those that its beginning counted.
pub(super) fn check_coverage(db: &Db, report: &mut CheckReport) -> Result<()> {
    let earlier = beginning(db)?.and_then(|record| audit::number(&record, "earlier_episodes"));
    for (key, index) in db.episode_keys()?.into_iter().zip(0..) {
        let row = EpisodeRow::at(db, key)?;
        if row.predates_the_ledger() != (Some(index) < earlier) {
            let id = row.episode_id;
            let message = format!("episode {id} is on the wrong side of the ledger's beginning");
            report.fail("ledger_disagrees", message);
        }
    }
    Ok(())
}

pub(super) fn check_episode(
    db: &Db,
    row: &EpisodeRow,
    loaded: &Loaded,
    chain: &[Record],
    report: &mut CheckReport,
) -> Result<()> {
    let id = row.episode_id;
    let ledger = db.operations(row.key)?;
    report.ledger_entries += ledger.len() as u64;
    let segments = row.nodes(db, Track::Segments)?;
    // The audit chains are checked all together.
    let history = history::nodes_and_deltas(row, &segments, &ledger)?;
    if let Err(tampering) = history.gate() {
        report.fail("spine_disagrees", format!("episode {id}: {tampering}"));
    } else if let Some(stored) = &row.edge
        && **stored != OpenEdge::of_turns(db, row)?.into_stored()
    {
        report.fail("spine_disagrees", format!("episode {id}: its spine's stored edge is wrong"));
    }

    let mut done = vec![history::creation(history.node.leaf())];
    for segment in &segments {
        done.push(Written {
            operation: Operation::SegmentCommit,
            node_id: segment.node_id,
            state: None,
        });
    }
    done.extend(row.nodes(db, Track::Signals)?.iter().map(Written::signal));
    done.extend(loaded.episode.entries.iter().map(|entry| Written::entry(entry.entry_id)));
    if row.seal_is_lost {
        done.push(Written::close(id));
    }
    if let Some(seal) = &row.seal {
        done.extend(Written::root_fixed(id, seal));
        if !row.awaits_witnesses {
            done.push(Written::sealed(id, seal));
        }
    }
    done.extend(audit::codicil_appends(chain).map(|record| Written::codicil(&record.forward())));

    for &operation in Operation::ALL {
        let done =
            Vec::from_iter(done.iter().copied().filter(|entry| entry.operation == operation));
        let ledgered =
            Vec::from_iter(ledger.iter().filter(|entry| entry.operation == operation).map(written));
        // What was done before the ledger began has no entry, and never will.
        if !done.ends_with(&ledgered) || (ledgered.len() < done.len() && !row.predates_the_ledger())
        {
            let message =
                format!("the ledger's {operation} entries are not those of episode {id} (G-39)");
            report.fail("ledger_disagrees", message);
        }
    }
    let has_a_gap = !ledger.iter().map(|entry| entry.place.position).eq(0..row.operations);
    if has_a_gap || history.node.leaf_hash.is_some_and(|hash| hash != history.node.leaf().hash()) {
        report.fail("ledger_disagrees", format!("the ledger of episode {id} was changed (G-39)"));
    }
    Ok(())
}

/// The gate has checked the roots of a segment's row.
fn written(row: &LedgerRow) -> Written {
    let state = row.post_state_hash.filter(|_| row.operation != Operation::SegmentCommit);
    Written { operation: row.operation, node_id: row.node_id, state }
}
