//! Each command on a store of 100,000 short conversations, beside one of 10,000.

use std::{cell::Cell, fs};

use anyhow::Result;
use benches::{
    Target::{self, Within},
    compare_cpu, compare_memory,
    listening::Server,
    process::{Lab, Run, content, in_turn},
};
use serde_json::json;

const SIZES: [usize; 2] = [100_000, 10_000];
/// For a job on one episode, and for one on every episode.
const ONE: Target = Within(2.0);
const ALL: Target = Within(15.0);
/// Words that stand for flags, which a row leaves out.
const FLAGS: [(&str, &str); 2] = [
    ("ERASE", "--authority a --request r --by b"),
    ("SIGNAL", "--type REFERENCES --signal SHARED_ARTIFACT:1:0.8"),
];

/// Words that stand for an id that is made for each run: the job that makes it, and its place in the answer.
const FRESH: [(&str, &str, &str); 5] = [
    ("OPEN", "record one.jsonl", "/episodes/0/episode_id"),
    ("SEALED", "record one.jsonl --seal all_external", "/episodes/0/episode_id"),
    ("LINK", "link add OPEN EPISODE --type REFERENCES --target-version 1.0.0", "/link_id"),
    ("PROPOSAL", "link propose OPEN EPISODE SIGNAL", "/proposal_id"),
    ("MEMBER", "group add NEW OPEN", "/record_id"),
];

/// `EPISODE`, `ENTRY` and `MESSAGE` are ids, and `NEW` is a new name. Of several steps the last is timed.
const ON_ONE: &[&str] = &[
    "record one.jsonl --seal all_external",
    "add one.jsonl --to agent",
    "seal OPEN --posture none",
    "label EPISODE ticket=NEW",
    "config",
    "config workspace_id NEW",
    "list --limit 20",
    "show EPISODE",
    "read EPISODE",
    "cat ENTRY",
    "prove ENTRY",
    "prove MESSAGE",
    "export EPISODE",
    "evidence --episode EPISODE -o NEW.html",
    "ledger EPISODE",
    "sign SEALED --key key.pem",
    "export SEALED -o NEW; witness NEW --key key.pem --as w -o NEW; witness NEW --import",
    "erase --episode SEALED ERASE",
    "erasures --request r",
    "erasures --request r -o NEW",
    "hold add NEW --episode EPISODE",
    "hold add NEW --episode EPISODE; hold release NEW",
    "hold list",
    "log key",
    "log checkpoint",
    "record one.jsonl --seal all_external; log cosign",
    "link add OPEN EPISODE --type REFERENCES",
    "link show LINK",
    "link observe LINK --version 1.1.0",
    "link quarantine LINK --reason r",
    "link quarantine LINK --reason r; link resolve LINK --as CONFIRMED",
    "link propose OPEN EPISODE SIGNAL",
    "link proposals",
    "link accept PROPOSAL",
    "link reject PROPOSAL --reason NOT_RELATED",
    "link list",
    "link graph",
    "link sweep",
    "link resume EPISODE",
    "link export EPISODE",
    "link add SEALED EPISODE --type CONTINUES_FROM; chain EPISODE SEALED",
    "group add NEW OPEN",
    "group role MEMBER --role SUPPORTING",
    "group declare NEW 1.0.0",
    "group declare NEW 1.0.0; group bump NEW 1.1.0",
    "group add NEW OPEN; group history NEW",
];

const ON_ALL: &[&str] = &[
    "list",
    "list --json",
    "list --label ticket=none",
    "list --agent nobody",
    "find nowhere",
    "evidence --label subject=customer-7 -o NEW.html",
    "erase --older-than 100d --dry-run",
    "link export",
    "reset-clock",
    "check",
    "log export NEW",
    "backup NEW",
];

/// These come last, since the first leaves nothing to erase. `RECEIPT` is a file for each store.
const ON_ALL_ERASED: &[&str] =
    &["erase --older-than 1s --yes ERASE", "erasures", "erasures -o RECEIPT", "verify RECEIPT"];

pub(crate) fn conversation(number: usize) -> String {
    let turns = ["system", "user", "assistant", "user", "assistant"].into_iter().zip(number * 5..);
    let messages = turns.map(|(role, turn)| json!({"role": role, "content": content(turn)}));
    let session = format!("ticket-{number}");
    let user = format!("customer-{number}");
    json!({"session_id": session, "user": user, "messages": Vec::from_iter(messages)}).to_string()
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
        let words = FLAGS.map(|(word, flags)| (word, flags.into())).into();
        let mut store = Self { lab, size, words, runs: 0.into() };
        lab.write("log.jsonl", (0..size).map(conversation))?;
        store.run("init")?;
        let recording = store.run("record log.jsonl --seal all_external")?;
        let log = format!("log {}", store.run("log key --json")?.text_at("/key")?);
        lab.write("policy", [log].into_iter().chain(benches::witness::start()?))?;
        store.run("config log_policy policy")?;
        let episode = store.run("list --limit 1 --json")?.text_at("/episodes/0/episode_id")?;
        let read = store.run(&format!("read {episode} --json"))?;
        let entry = read.text_at("/turns/1/id")?;
        let message = read.text_at("/turns/2/id")?;
        store.words.extend([("EPISODE", episode), ("ENTRY", entry), ("MESSAGE", message)]);
        store.words.push(("RECEIPT", format!("receipt-{size}")));
        Ok((store, recording))
    }

    fn run(&self, job: &str) -> Result<Run> {
        let name = format!("new-{}-{}", self.size, self.runs.replace(self.runs.get() + 1));
        let job = self
            .words
            .iter()
            .fold(job.replace("NEW", &name), |job, (word, id)| job.replace(word, id));
        if let Some((word, making, place)) = FRESH.iter().find(|(word, ..)| job.contains(word)) {
            let id = self.run(&format!("{making} --json"))?.text_at(place)?;
            return self.run(&job.replace(word, &id));
        }
        let step = |_, step| self.lab.ctxseal(&format!("--store {} {step}", self.size));
        job.split("; ").try_fold(Run::default(), step)
    }

    fn restore(&self) -> Result<Run> {
        self.run("backup saved")?;
        let run = self.lab.ctxseal("--store restored restore saved --new-log")?;
        fs::remove_dir_all(self.lab.path("saved"))?;
        fs::remove_dir_all(self.lab.path("restored"))?;
        Ok(run)
    }

    fn start_serving(&self) -> Result<Run> {
        let serve = format!("--store {} serve --listen 127.0.0.1:0", self.size);
        Server::starting(&mut self.lab.command(&serve))
    }
}

fn row(job: &str, [large, small]: [Run; 2], target: Target) {
    let timed = job.rsplit("; ").next().unwrap_or(job).to_owned();
    let job = FLAGS.iter().fold(timed, |job, (word, _)| job.replace(&format!(" {word}"), ""));
    let work = format!("`{job}`, 100,000 episodes ({:.0} MiB)", large.mebibytes);
    compare_cpu(&work, &large, "10,000", &small, target);
    let limit = match &*job {
        "list" | "list --json" => 32.0,
        "erasures -o RECEIPT" | "verify RECEIPT" => 150.0 / 1.048_576,
        _ => return,
    };
    compare_memory("Its memory", large.mebibytes, "the limit", limit, Within(1.0));
}

pub(crate) fn run() -> Result<()> {
    let Some(lab) = Lab::from_env()? else { return Ok(()) };
    lab.write("one.jsonl", [conversation(SIZES[0])].into_iter())?;
    lab.ctxseal("keygen key.pem")?;
    let [large, small] = SIZES.map(|size| Filled::new(&lab, size));
    let (large, filling_large) = large?;
    let (small, filling_small) = small?;
    row("record --seal", [filling_large, filling_small], ALL);
    let chosen = |jobs: &'static [&str]| jobs.iter().filter(|job| benches::wanted(job));
    for job in chosen(ON_ONE) {
        row(job, in_turn(7, [&|| large.run(job), &|| small.run(job)])?, ONE);
    }
    for job in chosen(ON_ALL) {
        row(job, [large.run(job)?, small.run(job)?], ALL);
    }
    if benches::wanted("serve") {
        row("serve", [large.start_serving()?, small.start_serving()?], ALL);
    }
    if benches::wanted("restore") {
        row("restore", [large.restore()?, small.restore()?], ALL);
    }
    // Each of these needs the one before it.
    if chosen(ON_ALL_ERASED).next().is_some() {
        for job in ON_ALL_ERASED {
            row(job, [large.run(job)?, small.run(job)?], ALL);
        }
    }
    Ok(())
}
