//! The ledger, the deltas and the five-test gate (ASTP §7, §9.1, §12).

use std::sync::Arc;

use astp_core::{
    episode::Operation,
    protocol::{Tampering, audit::Break},
};
use ctxseal_db::{Db, Edge, EpisodeKey, LedgerRow};
use ctxseal_store::*;
use encoding::sha3;
use serde_json::json;

use crate::fixture::*;

fn operations(store: &Store, episode: Uuid) -> Vec<&'static str> {
    store.history(episode).unwrap().ledger.iter().map(|entry| entry.operation).collect()
}

/// A sealed episode that went through every operation, in several transactions.
fn eventful(folder: Folder) -> (Folder, Store, Uuid) {
    let (folder, mut store, episode) = open_in(folder);
    let erased = store.provide(episode, given(), "x").unwrap();
    store.record(episode, |recorder| recorder.message(&note("agent", "hmm"))).unwrap();
    store.message(episode, "agent", "one").unwrap();
    store.record(episode, |recorder| recorder.message(&signal("done"))).unwrap();
    store.message(episode, "other", "two").unwrap();
    store.seal(episode, Posture::None).unwrap();
    store.erase(&[erased], &erasure()).unwrap();
    (folder, store, episode)
}

#[test]
fn g_37_g_38_g_39_each_operation_has_one_completed_entry() {
    let (_folder, store, episode) = eventful(Folder::for_a_store());
    assert_eq!(
        operations(&store, episode).join(" "),
        "EPISODE_CREATE CONTEXT_COMMIT SEGMENT_COMMIT SEGMENT_COMMIT SIGNAL_COMMIT SEGMENT_COMMIT \
         EPISODE_CLOSE MANIFEST_FINALIZE CRYSTALLIZATION EPISODE_SEAL CODICIL_APPEND"
    );
    let history = store.history(episode).unwrap();
    for entry in history.ledger.iter().map(|entry| json!(entry)) {
        assert_eq!(
            (&entry["status"], &entry["initiated_at"]),
            (&json!("COMPLETE"), &entry["completed_at"])
        );
        assert_eq!(entry["stores_involved"], json!(["authoritative_structural"]));
    }
    let edges = Vec::from_iter(history.edges.iter().map(|edge| edge.edge_type));
    assert_eq!(edges, ["CONTAINS", "CONTAINS", "CONTAINS", "TOMBSTONE_WITNESSES"]);
    assert_eq!(history.node.payload["participants"].to_string(), r#"["agent","other"]"#);
    assert_eq!(store.check().unwrap().ledger_entries, 11);
    assert_sound(&store);
}

#[test]
fn a_write_that_is_refused_or_undone_has_no_entry_and_moves_no_root() {
    let (_folder, mut store, episode) = open();
    store
        .batch(|batch| {
            batch.recorder(episode)?.message(&NewMessage::new("agent", "one"))?;
            let undone = batch.attempt(|| {
                batch.recorder(episode)?.message(&NewMessage::new("agent", "undone"))?;
                batch.recorder(episode)?.message(&NewMessage::new("", "refused"))
            });
            assert!(undone.is_err());
            batch.recorder(episode)?.message(&NewMessage::new("agent", "two"))
        })
        .unwrap();
    assert_eq!(operations(&store, episode), ["EPISODE_CREATE", "SEGMENT_COMMIT", "SEGMENT_COMMIT"]);
    assert_sound(&store);
}

#[test]
fn deltas_lead_from_no_root_to_the_sealed_one() {
    let (_folder, store, episode) = eventful(Folder::for_a_store());
    let History { deltas, sealed_root, .. } = store.history(episode).unwrap();
    let [ephemeral, first, last] = &deltas[..] else { panic!("{deltas:?}") };
    assert_eq!([ephemeral.pre_root, ephemeral.post_root, first.pre_root], [None; 3]);
    assert_eq!((last.pre_root, last.post_root), (first.post_root, sealed_root));
    assert_eq!(
        (first.new_content_hash, first.sequence_index),
        (store.segments(episode).unwrap()[1].content_hash, 1)
    );
}

/// The gate's verdict on a node of seven children, written through any adapter, after `attack`.
fn gate(adapter: &mut impl Adapter, attack: fn(&mut History)) -> Result<(), Tampering> {
    let node = adapter.create_node("agent").unwrap();
    assert_eq!(adapter.get_spine_snapshot_index(node).unwrap(), None);
    for index in 0..7 {
        assert_eq!(adapter.append(node, "agent", &[index]).unwrap(), u64::from(index));
    }
    assert_eq!(adapter.get_spine_snapshot_index(node).unwrap(), Some(6));
    let mut history = adapter.history(node).unwrap();
    assert_eq!(history, adapter.history(node).unwrap(), "reading changes nothing (§11)");
    attack(&mut history);
    history.gate()
}

#[test]
fn g_2_g_3_g_4_the_five_test_gate() {
    let (_folder, mut store, _) = open();
    let mut gate = |attack| gate(&mut store, attack).err();
    assert_eq!(gate(|_| ()), None);
    assert_eq!(
        gate(|history| history.children[2].content_hash = sha3("x")),
        Some(Tampering::Leaf(2))
    );
    assert_eq!(gate(|history| history.children[2].sequence_index = 9), Some(Tampering::Leaf(2)));
    assert_eq!(gate(|history| history.children[2].parent_node_id = None), Some(Tampering::Leaf(2)));
    assert_eq!(gate(|history| history.children.swap(2, 3)), Some(Tampering::Position(2)));
    assert_eq!(gate(|history| drop(history.children.pop())), Some(Tampering::Position(6)));
    assert_eq!(gate(|history| history.deltas[4].post_root = None), Some(Tampering::Delta(4)));
    assert_eq!(
        gate(|history| history.sealed_root = history.deltas[5].post_root),
        Some(Tampering::Root)
    );

    let mut cause = |attack| match gate(attack) {
        Some(Tampering::Audit(error)) => Some(error.cause),
        _ => None,
    };
    assert_eq!(cause(|history| history.audit[1].agent_id.push('x')), Some(Break::RecordHash));
    let backdate = |history: &mut History| {
        let last = history.audit.last_mut().unwrap();
        last.wall_clock_time = "2020-01-01T00:00:00Z".parse().unwrap();
        last.record_hash = last.hash();
    };
    assert_eq!(cause(backdate), Some(Break::WallClock));
}

#[test]
fn check_matches_the_ledger_to_the_nodes() {
    let (original, mut store, _) = eventful(Folder::new());
    let still_open = store.begin("agent").unwrap();
    store.message(still_open, "agent", "one").unwrap();
    drop(store);
    let copy = || {
        let folder = Folder::new();
        std::fs::copy(original.database(), folder.database()).unwrap();
        folder
    };
    let found_in = |folder: &Folder| failures(&Store::open_existing(folder.path()).unwrap());
    for (edit, code) in [
        ("UPDATE episodes SET workspace_id = 'other'", "ledger_disagrees"),
        ("UPDATE episodes SET workspace_id = NULL; DELETE FROM ledger", "ledger_disagrees"),
        ("UPDATE episodes SET operations = operations + 1", "ledger_disagrees"),
        ("UPDATE ledger SET operations = substr(operations, 1, 20)", "damaged"),
        ("UPDATE segments SET content_hash = zeroblob(32) WHERE episode = 2", "spine_disagrees"),
        ("UPDATE episodes SET awaits_witnesses = 1", "audit_disagrees"),
        ("UPDATE episodes SET audit_hash = zeroblob(32)", "audit_disagrees"),
        ("UPDATE episodes SET messages = 0", "damaged"),
    ] {
        let folder = copy();
        folder.sql().execute_batch(edit).unwrap();
        assert!(found_in(&folder).contains(&code), "{edit}: {:?}", found_in(&folder));
    }

    let edits: [fn(&mut Edge); 2] = [
        |edge| edge.peaks[0] = sha3("other"),
        |edge| edge.agents.get_mut("agent").unwrap().first_input = Some(0),
    ];
    for edit in edits {
        let folder = copy();
        let db = Db::open(&folder.location()).unwrap();
        let transaction = db.begin_write(&|| ()).unwrap();
        let key = db.find_episode(still_open).unwrap().unwrap().key;
        db.update_episode(key, |row| edit(Arc::make_mut(row.edge.as_mut().unwrap()))).unwrap();
        transaction.commit().unwrap();
        assert!(found_in(&folder).contains(&"spine_disagrees"));
    }

    type Edit = fn(LedgerRow) -> Option<LedgerRow>;
    let edits: [(Operation, Edit, &str); 6] = [
        (Operation::ContextCommit, Some, "none"),
        (Operation::ContextCommit, |_| None, "ledger_disagrees"),
        (Operation::CodicilAppend, |_| None, "ledger_disagrees"),
        (
            Operation::SignalCommit,
            |row| Some(LedgerRow { node_id: row.intent_id, ..row }),
            "ledger_disagrees",
        ),
        (
            Operation::EpisodeSeal,
            |row| Some(LedgerRow { post_state_hash: None, ..row }),
            "ledger_disagrees",
        ),
        (
            Operation::SegmentCommit,
            |row| Some(LedgerRow { pre_state_hash: None, ..row }),
            "spine_disagrees",
        ),
    ];
    for (operation, edit, code) in edits {
        let folder = copy();
        let db = Db::open(&folder.location()).unwrap();
        let rows = db.operations(EpisodeKey(1)).unwrap();
        folder.edit("DELETE FROM ledger WHERE episode = 1");
        let transaction = db.begin_write(&|| ()).unwrap();
        for row in rows
            .into_iter()
            .filter_map(|row| if row.operation == operation { edit(row) } else { Some(row) })
        {
            db.insert_operation(&row).unwrap();
        }
        transaction.commit().unwrap();
        assert_eq!(found_in(&folder).first().unwrap_or(&"none"), &code, "{operation}");
    }
}

#[test]
fn an_older_store_is_never_backfilled() {
    assert_eq!(open().1.ledger_began_at().unwrap(), None);
    let folder = Folder::of_schema_1();
    let mut store = Store::open_existing(folder.path()).unwrap();
    let [sealed, open] = [0, 1].map(|index| store.episodes().unwrap()[index].episode_id);
    assert!(store.ledger_began_at().unwrap().is_some());
    assert!(operations(&store, sealed).is_empty() && operations(&store, open).is_empty());

    store.message(open, "agent", "after the migration").unwrap();
    let seal = store.seal(open, Posture::None).unwrap();
    assert_eq!(operations(&store, open)[..2], ["SEGMENT_COMMIT", "EPISODE_CLOSE"]);
    let deltas = store.history(open).unwrap().deltas;
    assert_eq!(Vec::from_iter(deltas.iter().map(|delta| delta.post_root)), [Some(seal.spine_root)]);
    assert_sound(&store);
}
