//! Each command on a store of 100,000 short conversations with messages kept, beside one of 10,000.

use std::{cell::Cell, fs};

use anyhow::Result;
use benches::{
    Target::{self, Within},
    compare, compare_memory,
    process::{Lab, Run, content, in_turn},
};
use serde_json::json;

const SIZES: [usize; 2] = [100_000, 10_000];
/// For a job on one episode, and for one on every episode.
const ONE: Target = Within(2.0);
const ALL: Target = Within(15.0);
const ERASE: &str = "--authority a --request r --by b";

/// In these `EPISODE`, `ENTRY` and `MESSAGE` are ids, `OPEN` is a new episode, and `NEW` is a new name.
const ON_ONE: &[&str] = &[
    "record one.jsonl --seal all_external",
    "add one.jsonl --to agent",
    "seal OPEN --posture none",
    "label EPISODE ticket=NEW",
    "config",
    "list --limit 20",
    "show EPISODE",
    "read EPISODE",
    "cat ENTRY",
    "prove ENTRY",
    "prove MESSAGE",
    "export EPISODE",
    "evidence --episode EPISODE -o NEW.html",
    "ledger EPISODE",
    "erase --episode OPEN ERASE",
    "erasures --request r",
    "hold add NEW --episode EPISODE",
    "log checkpoint",
];

const ON_ALL: &[&str] = &[
    "list",
    "list --json",
    "list --label ticket=none",
    "list --agent nobody",
    "find nowhere",
    "erase --older-than 100d --dry-run",
    "check",
    "log export NEW",
    "backup NEW",
];

fn conversation(number: usize) -> String {
    let turns = ["system", "user", "assistant", "user", "assistant"].into_iter().zip(number * 5..);
    let messages = turns.map(|(role, turn)| json!({"role": role, "content": content(turn)}));
    json!({"messages": Vec::from_iter(messages)}).to_string()
}

struct Filled<'a> {
    lab: &'a Lab,
    size: usize,
    /// What each word of a job stands for.
    words: Vec<(&'static str, String)>,
    runs: Cell<usize>,
}

impl<'a> Filled<'a> {
    fn new(lab: &'a Lab, size: usize) -> Result<(Self, Run)> {
        let mut store = Self { lab, size, words: vec![("ERASE", ERASE.into())], runs: 0.into() };
        lab.write("log.jsonl", (0..size).map(conversation))?;
        store.run("init")?;
        let recording = store.run("record log.jsonl --seal all_external")?;
        let episode = store.run("list --limit 1 --json")?.text_at("/episodes/0/episode_id")?;
        let read = store.run(&format!("read {episode} --json"))?;
        let (entry, message) = (read.text_at("/turns/1/id")?, read.text_at("/turns/2/id")?);
        store.words.extend([("EPISODE", episode), ("ENTRY", entry), ("MESSAGE", message)]);
        Ok((store, recording))
    }

    fn run(&self, job: &str) -> Result<Run> {
        let name = format!("new-{}-{}", self.size, self.runs.replace(self.runs.get() + 1));
        let job = self
            .words
            .iter()
            .fold(job.replace("NEW", &name), |job, (word, id)| job.replace(word, id));
        if job.contains("OPEN") {
            let open = self.run("record one.jsonl --json")?.text_at("/episodes/0/episode_id")?;
            return self.run(&job.replace("OPEN", &open));
        }
        self.lab.ctxseal(&format!("--store {} {job}", self.size))
    }
}

fn row(job: &str, [large, small]: [Run; 2], target: Target) {
    let job = job.replace(" ERASE", "");
    let work = format!("`{job}`, 100,000 episodes ({:.0} MiB)", large.mebibytes);
    compare(&work, Some(large.seconds), "10,000", Some(small.seconds), target);
    if matches!(&*job, "list" | "list --json") {
        compare_memory("Its memory", large.mebibytes, "the limit", 32.0, Within(1.0));
    }
}

fn main() -> Result<()> {
    let Some(lab) = Lab::from_env()? else { return Ok(()) };
    lab.write("one.jsonl", [conversation(SIZES[0])].into_iter())?;
    let [large, small] = SIZES.map(|size| Filled::new(&lab, size));
    let ((large, filling_large), (small, filling_small)) = (large?, small?);
    row("record --seal", [filling_large, filling_small], ALL);
    for job in ON_ONE {
        row(job, in_turn(7, [&|| large.run(job), &|| small.run(job)])?, ONE);
    }
    for job in ON_ALL {
        row(job, [large.run(job)?, small.run(job)?], ALL);
    }

    let restore = |store: &Filled| {
        store.run("backup saved")?;
        let run = lab.ctxseal("--store restored restore saved --new-log")?;
        ["saved", "restored"]
            .into_iter()
            .try_for_each(|folder| fs::remove_dir_all(lab.path(folder)))?;
        anyhow::Ok(run)
    };
    row("restore", [restore(&large)?, restore(&small)?], ALL);
    Ok(())
}
