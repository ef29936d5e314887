use anyhow::{Context, Result, ensure};

use super::{Run, finding, items};

const ADDRESS: &str = "975 Sunset Drive";

pub(super) fn check(run: &Run) -> Result<()> {
    let recorded = run.json(&[
        "record",
        &run.path("data/agent-runs/airline.jsonl"),
        "--seal",
        "declared_only",
    ])?;
    let episodes = items(&recorded["episodes"]);
    let total =
        |member| episodes.iter().filter_map(|episode| episode[member].as_u64()).sum::<u64>();
    let counts = (episodes.len(), total("entries"), total("segments"));
    ensure!(counts == (100, 1429, 1229), "episodes, entries and segments: {counts:?}");

    let on_disk = || -> Result<bool> {
        let files =
            run.shell.read_dir("store")?.into_iter().map(|file| run.shell.read_binary_file(file));
        Ok(String::from_utf8_lossy(&files.collect::<Result<Vec<_>, _>>()?.concat())
            .contains(ADDRESS))
    };
    let (before, found) = (run.json(&["list"])?, run.json(&["find", ADDRESS])?);
    ensure!(items(&found["entries"]).len() == 2 && on_disk()?, "{found}");
    for found in items(&found["entries"]) {
        let (entry, episode) =
            found["entry_id"].as_str().zip(found["episode_id"].as_str()).context("no ids")?;
        let earlier_proof = run.json(&["prove", entry, "--reveal"])?;
        run.json(&[
            "erase",
            entry,
            "--authority",
            "GDPR-Art17",
            "--request",
            "dsr-1",
            "--by",
            "desk",
        ])?;
        let verdict = run.verify(0, &run.json(&["export", episode])?)?;
        ensure!(finding(&verdict["checks"], "erasure_witnessed").is_some(), "{verdict}");
        ensure!(run.verify(0, &earlier_proof)?["root"] == verdict["root"], "the root moved");
    }
    ensure!(!on_disk()?, "the address is still in the store");
    ensure!(run.json(&["list"])? == before, "an episode changed");
    run.json(&["check"]).map(drop)
}
