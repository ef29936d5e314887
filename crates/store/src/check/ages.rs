//! Comparing what retention and selectors go by with what was recorded.

use astp_core::protocol::audit::Record;
use ctxseal_db::{Db, EpisodeRow, Track};

use crate::{
    CheckReport, Result, audit,
    read::ids::Located,
    record::ages::{Ages, Dated, first_turn},
};

pub(super) fn check_episode(
    db: &Db,
    row: &EpisodeRow,
    chain: &[Record],
    report: &mut CheckReport,
) -> Result<()> {
    let id = row.episode_id;
    let mut rows = Located::all(db, row.key)?;
    rows.sort_by_key(Located::order);
    let mut tracks = [const { Vec::new() }; 3];
    let mut first = None;
    for row in &rows {
        let turn = match row {
            Located::Entry(row) => Dated::from(row),
            Located::Node(row) => Dated::from(row),
        };
        tracks[turn.track as usize].push(turn);
        first = turn.at.map_or(first, |at| first_turn(first, at, turn.source));
    }
    if !are_as_audited(&tracks, chain) {
        let message =
            format!("the agent or age of a turn of episode {id} is not what its audit chain says");
        report.fail("audit_disagrees", message);
    }
    if first != row.first_turn_at.map(|at| (at, row.first_turn_source)) {
        let message = format!("the time of episode {id} is not that of its first turn");
        report.fail("audit_disagrees", message);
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
