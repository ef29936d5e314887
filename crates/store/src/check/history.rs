//! Comparing rows that no root binds with what the audit chains say of them.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use astp_context::Timestamp;
use astp_core::protocol::audit::Record;
use ctxseal_db::{Db, EpisodeRow};
use encoding::{canonical, json::Value, nfc};

use crate::{
    CheckReport, Result, Signed, audit,
    erase::request::reason,
    read::episode::Loaded,
    seal::{keys, witnesses},
};

/// How long before its audit record an opening or a seal may be dated, where the record is one of
/// schema 1 and so does not state that time.
const SLACK: Duration = Duration::from_secs(3600);

/// Whether `record` bears out that its `member` is `time`.
fn dates(record: &Record, member: &str, time: Timestamp) -> bool {
    match record.forward()[member].as_str() {
        Some(stated) => stated.parse() == Ok(time),
        None => (time..=time.saturating_add(SLACK)).contains(&record.wall_clock_time),
    }
}

pub(super) fn check_episode(
    db: &Db,
    row: &EpisodeRow,
    loaded: &Loaded,
    chain: &[Record],
    report: &mut CheckReport,
) -> Result<()> {
    let id = row.episode_id;
    let all = |event: &'static str| chain.iter().filter(move |record| record.delta_type == event);
    let opened = all(audit::EPISODE_OPENED).next();
    let completed = all(audit::EPISODE_SEALED).next_back();
    let sealed = completed.or(all(audit::EPISODE_CRYSTALLIZED).next_back());
    let required = completed.and_then(|record| audit::number(record, "min_counter_signatures"));
    let has_its_witnesses = match (&row.seal, required) {
        (Some(seal), Some(required)) => witnesses::count(db, row, seal)? >= required,
        _ => true,
    };

    let recorded = all(audit::CONTEXT_RECORDED).next_back();
    let count = |track| recorded.and_then(|record| audit::number(record, track)).unwrap_or(0);
    let counts = ["entries", "segments", "signals"].map(count);
    let last = chain.last().map(|last| (last.delta_sequence, Some(last.record_hash.0)));
    let root = row.seal.as_ref().map(|seal| Value::from(seal.episode_root_hash));
    let is_sealed_on_time = row.seal.as_ref().zip(sealed).is_none_or(|(seal, record)| {
        dates(record, "sealed_at", seal.sealed_at) && seal.closed_at == Some(seal.sealed_at)
    });
    let witnesses = Vec::from_iter(db.witnesses(id)?.iter().map(witnesses::delta));
    let conversation = audit::conversation_hash(db, id, row.conversation)?;
    let conversation = conversation.map(Value::from).unwrap_or_default();
    let names_its_conversation = |record: &Record| record.forward()["conversation"] == conversation;
    let agreements = [
        ("author", opened.is_some_and(|record| nfc(&record.agent_id) == nfc(&row.authored_by))),
        ("time of opening", opened.is_none_or(|record| dates(record, "opened_at", row.opened_at))),
        ("conversation", opened.is_none_or(names_its_conversation)),
        (
            "number of entries, segments or signals",
            counts == [row.entries, row.segments, row.signals],
        ),
        ("root", sealed.map(|record| record.forward()["episode_root_hash"].clone()) == root),
        ("state", row.awaits_witnesses == (sealed.is_some() && completed.is_none())),
        ("number of witnesses", has_its_witnesses),
        ("head", last.is_none_or(|last| last == (row.audit_sequence, row.audit_hash))),
        ("time of sealing", is_sealed_on_time),
        ("list of witnesses", all(audit::WITNESS_ADDED).map(Record::forward).eq(witnesses)),
        // A sealed episode's erasures are checked with its proof.
        ("list of erasures", row.seal.is_some() || erasures_agree(chain, loaded)),
    ];
    for (what, _) in agreements.into_iter().filter(|&(_, agrees)| !agrees) {
        let message = format!("the {what} of episode {id} is not what its audit chain says");
        report.fail("audit_disagrees", message);
    }
    Ok(())
}

/// Whether an open episode has just the erasures that its chain records.
fn erasures_agree(chain: &[Record], loaded: &Loaded) -> bool {
    let mut entries = HashMap::new();
    for record in chain {
        if record.delta_type == audit::CONTENT_ERASED {
            let why = (record.forward(), &record.agent_id);
            entries.extend(record.affected_nodes.iter().map(|id| (id.clone(), why.clone())));
        }
    }
    let appended = audit::codicil_appends(chain).map(|record| Some(record.forward_delta.clone()));
    let erased = loaded.episode.entries.iter().filter(|entry| entry.is_erased());
    let stored_entries = erased.zip(&loaded.entry_erasures).map(|(entry, row)| {
        (entry.entry_id.to_string(), (reason(&row.authority, &row.request_id), &row.erased_by))
    });
    let events = loaded.first_tombstones().map(|(tombstone, _)| tombstone.append_event());
    let events =
        events.chain(loaded.message_tombstones().map(|tombstone| tombstone.append_event()));
    let stored = events.map(|event| canonical::astp(&event.forward).ok());
    entries == stored_entries.collect() && HashSet::<_>::from_iter(appended) == stored.collect()
}

pub(super) fn check_keys(
    row: &EpisodeRow,
    chain: &[Record],
    report: &mut CheckReport,
) -> Result<()> {
    let root = row.seal.as_ref().map(|seal| seal.episode_root_hash.0).unwrap_or_default();
    let mut previous = None;
    for Signed { key, seal_signature } in &keys::recorded(chain)? {
        if let Err(error) = key.check_after(previous).and_then(|()| seal_signature.verify(root)) {
            report.fail("bad_node_key", format!("episode {}: {error}", row.episode_id));
        }
        previous = Some(key);
    }
    Ok(())
}
