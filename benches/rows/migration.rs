//! Migrating a store that the `--baseline` release wrote.

use anyhow::Result;
use benches::{
    Target::Within,
    compare_cpu, compare_memory,
    process::{Lab, Run},
    wanted,
};

use crate::{postgres::Postgres, stores::conversation};

fn migrate(lab: &Lab, released: &Lab, store: &str, episodes: usize) -> Result<Run> {
    // In one transaction, 0.1.0 takes too long on PostgreSQL.
    const AT_ONCE: usize = 1000;
    released.ctxseal(&format!("{store} init"))?;
    for first in (0..episodes).step_by(AT_ONCE) {
        released.write("log.jsonl", (first..first + AT_ONCE).map(conversation))?;
        released.ctxseal(&format!("{store} record log.jsonl --seal all_external"))?;
    }
    let run = lab.ctxseal(&format!("{store} config"))?;
    // It fails unless the store is sound.
    if episodes <= 10_000 {
        lab.ctxseal(&format!("{store} check"))?;
    }
    Ok(run)
}

pub(crate) fn run() -> Result<()> {
    let Some((lab, released)) = Lab::from_env()?.zip(Lab::of_baseline()?) else { return Ok(()) };
    let postgres = Postgres::start()?;
    for name in ["SQLite", "PostgreSQL"] {
        let work = format!("Migrating 100,000 episodes of 0.1.0 in {name}");
        if !wanted(&work) {
            continue;
        }
        let of_size = |episodes: usize| {
            let folder = lab.path(&format!("{name}-{episodes}"));
            let database = postgres.database()?;
            let store = match name {
                "SQLite" => format!("--store {}", folder.display()),
                _ => format!("--store {} --keys {}", database.url(), folder.display()),
            };
            migrate(&lab, &released, &store, episodes)
        };
        let large = of_size(100_000)?;
        compare_cpu(
            &format!("{work} ({:.0} s)", large.seconds),
            &large,
            "10,000",
            &of_size(10_000)?,
            Within(15.0),
        );
        compare_memory(
            &format!("{work}: memory"),
            large.mebibytes,
            "the limit",
            100.0,
            Within(1.0),
        );
    }
    Ok(())
}
