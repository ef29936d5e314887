//! What the ledger and the deltas add to `record --seal`.
//!
//! A store cannot be made without them. So their work is done again alone, for the very rows that a
//! run wrote, and the yardstick is the run's time less that.

use std::fs;

use anyhow::Result;
use astp_context::{Segment, astp_core::protocol::SpineTip};
use benches::{
    Target::Within,
    compare_cpu,
    process::{Lab, Run, content, events, in_turn},
};
use rusqlite::{Connection, types::Value};

const TURNS: usize = 100_000;

struct Operation {
    name: String,
    row: Vec<Value>,
}

/// The ledger's table, and its rows.
fn ledger(lab: &Lab) -> Result<(String, Vec<Operation>)> {
    let db = Connection::open(lab.path(".ctxseal/ctxseal.db"))?;
    let table =
        db.query_one("SELECT sql FROM sqlite_schema WHERE name = 'ledger'", [], |row| row.get(0))?;
    let mut all = db.prepare("SELECT * FROM ledger ORDER BY id")?;
    let columns = all.column_count();
    let rows = all.query_map([], |row| {
        let values = (0..columns).map(|column| row.get(column)).collect::<Result<_, _>>()?;
        Ok(Operation { name: row.get("operation")?, row: values })
    })?;
    Ok((table, rows.collect::<Result<_, _>>()?))
}

/// Draws each id, hashes each leaf and root, and stores each row as durably as the store does.
fn replay(lab: &Lab, table: &str, operations: &[Operation]) -> Result<()> {
    let mut db = Connection::open(lab.path("ledger.db"))?;
    db.execute_batch(
        "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL",
    )?;
    let (transaction, mut tip) = (db.transaction()?, SpineTip::default());
    transaction.execute_batch(table)?;
    let insert =
        format!("INSERT INTO ledger VALUES ({})", vec!["?"; operations[0].row.len()].join(","));
    for Operation { name, row } in operations {
        let mut id = [0; 16];
        getrandom::fill(&mut id)?;
        let leaf =
            || Segment::new(astp_context::Uuid::from_bytes(id), 0, Default::default()).hash();
        match &**name {
            "EPISODE_CREATE" => tip = SpineTip::default(),
            "SEGMENT_COMMIT" => {
                tip.push(leaf().0);
                std::hint::black_box(tip.root());
            }
            _ => {}
        }
        transaction.prepare_cached(&insert)?.execute(rusqlite::params_from_iter(row))?;
    }
    Ok(transaction.commit()?)
}

/// Conversations of 15 questions and 15 answers.
fn conversations() -> impl Iterator<Item = String> {
    (0..TURNS / 30).map(|conversation| {
        let message = |n| {
            let role = ["user", "assistant"][n % 2];
            serde_json::json!({"role": role, "content": content(conversation * 30 + n)})
        };
        serde_json::json!({"messages": Vec::from_iter((0..30).map(message))}).to_string()
    })
}

pub(crate) fn run() -> Result<()> {
    let Some(lab) = Lab::from_env()? else { return Ok(()) };
    lab.write("entries.jsonl", events(TURNS))?;
    lab.write("conversations.jsonl", conversations())?;
    for (work, log) in [
        ("100,000 entries", "entries.jsonl"),
        ("100,000 turns in 3,333 conversations", "conversations.jsonl"),
    ] {
        let arguments = format!("record {log} --seal declared_only");
        lab.ctxseal(&arguments)?;
        let (table, operations) = ledger(&lab)?;
        let record = || {
            fs::remove_dir_all(lab.path(".ctxseal"))?;
            lab.ctxseal(&arguments)
        };
        let alone = || {
            let run = Run::of(|| replay(&lab, &table, &operations))?;
            fs::remove_file(lab.path("ledger.db"))?;
            Ok(run)
        };
        let [whole, alone] = in_turn(5, [&record, &alone])?;
        fs::remove_dir_all(lab.path(".ctxseal"))?;
        compare_cpu(
            &format!("`record --seal` of {work}"),
            &whole,
            "less its ledger and deltas",
            &Run { cpu: whole.cpu - alone.cpu, ..Run::default() },
            Within(1.25),
        );
    }
    Ok(())
}
