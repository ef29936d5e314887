//! Comparing what retention and selectors go by with what was recorded.

use astp_core::protocol::audit::Record;
use ctxseal_db::{Db, EpisodeRow, Track};

use crate::{
    CheckReport, Result, audit,
    record::ages::{Ages, Dated, first_turn},
};

pub(super) fn check_episode(
    db: &Db,
    row: &EpisodeRow,
    chain: &[Record],
    report: &mut CheckReport,
) -> Result<()> {
    let id = row.episode_id;
    let entries = db.entries(row.key, 0..u64::MAX)?;
    let segments = row.nodes(db, Track::Segments)?;
    let signals = row.nodes(db, Track::Signals)?;
    let tracks = [
        Vec::from_iter(entries.iter().map(Dated::from)),
        Vec::from_iter(segments.iter().map(Dated::from)),
        Vec::from_iter(signals.iter().map(Dated::from)),
    ];
    if !are_as_audited(&tracks, chain) {
        let message =
            format!("the agent or age of a turn of episode {id} is not what its audit chain says");
        report.fail("audit_disagrees", message);
    }

    // Each turn beside how many segments, and then how many entries, came before it.
    let mut turns = Vec::new();
    turns.extend(signals.iter().map(|row| ((row.next_segment, row.next_entry), Dated::from(row))));
    turns.extend(entries.iter().map(|row| ((row.next_segment, row.place.position), row.into())));
    turns.extend(segments.iter().map(|row| ((row.place.position, u64::MAX), row.into())));
    turns.sort_by_key(|&(order, _)| order);
    let mut first = None;
    for (_, turn) in turns {
        first = turn.at.map_or(first, |at| first_turn(first, at, turn.source));
    }
    if first != row.first_turn_at.map(|at| (at, row.first_turn_source)) {
        report.fail(
            "audit_disagrees",
            format!("the time of episode {id} is not that of its first turn"),
        );
    }
    Ok(())
}

fn are_as_audited(tracks: &[Vec<Dated>; 3], chain: &[Record]) -> bool {
    let mut audited = [0; 3];
    for record in chain.iter().filter(|record| record.delta_type == audit::CONTEXT_RECORDED) {
        let mut ages = Ages::default();
        let mut has_aged_from = false;
        for (index, track) in Track::ALL.iter().enumerate() {
            let end = audit::number(record, track.as_str()).unwrap_or(0) as usize;
            let Some(turns) = tracks[index].get(audited[index]..end) else { return false };
            for &turn in turns {
                ages.add(turn);
                has_aged_from |= turn.aged_from.is_some();
            }
            audited[index] = end;
        }
        let stated = &record.forward()["ages"];
        // Before schema 3 there was neither.
        let agrees = if stated.is_null() { !has_aged_from } else { *stated == ages.hash().into() };
        if !agrees {
            return false;
        }
    }
    true
}
