//! One episode of a million entries: the memory of each job, and the cost of reaching one entry.

use std::{cell::Cell, fs};

use anyhow::Result;
use benches::{
    Target::Within,
    compare_cpu, compare_memory,
    process::{Lab, Run, entry_id, events, in_turn},
};

fn within(work: &str, run: &Run, limit: f64) {
    let work = format!("Memory of {work} ({:.1} s CPU)", run.cpu);
    compare_memory(&work, run.mebibytes, "the limit", limit, Within(1.0));
}

/// Records an open episode in a store named for its size, and gives its id.
fn recorded(lab: &Lab, entries: usize) -> Result<String> {
    let named = |(line, event): (usize, String)| match line {
        ..100 => event.replacen('{', &format!(r#"{{"entry_id":"{}","#, entry_id(line)), 1),
        _ => event,
    };
    lab.write("log.jsonl", events(entries).enumerate().map(named))?;
    lab.ctxseal(&format!("--json --store {entries} record log.jsonl"))?
        .text_at("/episodes/0/episode_id")
}

pub(crate) fn run() -> Result<()> {
    let Some(lab) = Lab::from_env()? else { return Ok(()) };
    let run = |entries: usize, job: &str| lab.ctxseal(&format!("--store {entries} {job}"));
    let seal = |entries| {
        let episode = recorded(&lab, entries)?;
        anyhow::Ok((run(entries, &format!("seal {episode} --posture all_external"))?, episode))
    };
    let _ = seal(1000)?;
    let (sealing, episode) = seal(1_000_000)?;
    within("`seal`, 1,000,000 entries", &sealing, 200.0);

    for (name, flags) in
        [("prove", ""), ("show", ""), ("erase", " --authority a --request r --by b")]
    {
        let next = Cell::new(0);
        let one = |entries| {
            run(entries, &format!("{name} {}{flags}", entry_id(next.replace(next.get() + 1))))
        };
        let [large, small] = in_turn(15, [&|| one(1_000_000), &|| one(1000)])?;
        let work = format!("`{name}` one entry among 1,000,000");
        compare_cpu(&work, &large, "among 1,000", &small, Within(3.0));
        compare_memory("Its memory", large.mebibytes, "the limit", 32.0, Within(1.0));
    }
    let export = |entries, episode| run(entries, &format!("export {episode} -o export.json"));
    within("`export`, 1,000,000 entries", &export(1_000_000, episode)?, 100.0);
    within("`verify` of that export", &lab.ctxseal("verify export.json")?, 250.0);
    fs::remove_dir_all(lab.path("1000000"))?;

    export(2_900_000, seal(2_900_000)?.1)?;
    let gigabytes = lab.path("export.json").metadata()?.len() as f64 / 1e9;
    let work = format!("`verify`, 2,900,000 entries in {gigabytes:.1} GB");
    within(&work, &lab.ctxseal("verify export.json")?, 2.9 * 250.0);
    Ok(())
}
