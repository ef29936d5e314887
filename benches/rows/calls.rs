//! One long session: time follows the bytes sent, memory the batch, and room and proofs the calls.

use std::{fs, ops::Range};

use anyhow::{Result, ensure};
use benches::{
    Target::Within,
    compare_cpu, compare_memory,
    process::{Lab, Run},
    row, wanted,
};
use serde_json::Value;

use crate::spans::{self, message};

const FEW: usize = 200;
const MANY: usize = 2000;
/// How many turns a sliding window has.
const WINDOW: usize = 21;

#[derive(Clone, Copy, PartialEq)]
enum History {
    Whole,
    SlidingWindow,
    ChangingFirstTurn,
}

fn turn(number: usize) -> Value {
    message(
        ["user", "assistant"][number % 2],
        &format!("Message {number:0>9} of this conversation."),
    )
}

/// A log with one of these calls on each line.
fn log(history: History, calls: Range<usize>) -> impl Iterator<Item = String> {
    calls.map(move |call| {
        let end = 2 * call + 1;
        let first = if history == History::SlidingWindow { end.saturating_sub(WINDOW) } else { 0 };
        let minute = if history == History::ChangingFirstTurn { call } else { 0 };
        let mut input = vec![message("system", &format!("Be brief. It is minute {minute:0>9}."))];
        input.extend((first..end).map(turn));
        spans::request([spans::span(0, call, "assistant", input, turn(end))].into_iter())
    })
}

/// What one session costs.
struct Costs {
    recording: Run,
    /// Nanoseconds of CPU for each byte of the log.
    time: f64,
    /// These two are bytes for each call.
    room: f64,
    proof: f64,
    verifying: Run,
}

fn costs(lab: &Lab, history: History, calls: usize) -> Result<Costs> {
    lab.write("log.jsonl", log(history, 0..calls))?;
    lab.ctxseal("init")?;
    let empty = lab.bytes_used(".ctxseal")?;
    let recording = lab.ctxseal("--json record log.jsonl --seal declared_only")?;
    let episodes = &serde_json::from_str::<Value>(&recording.output)?["episodes"];
    let prompts = if history == History::ChangingFirstTurn { calls } else { 1 };
    ensure!(
        episodes[0]["entries"] == calls + prompts && episodes[1].is_null(),
        "a turn is on record twice"
    );
    let room = (lab.bytes_used(".ctxseal")? - empty) / calls as f64;
    lab.ctxseal(&format!("export {} -o proof.json", recording.text_at("/episodes/0/episode_id")?))?;
    let length = |name| anyhow::Ok(lab.path(name).metadata()?.len() as f64);
    let costs = Costs {
        time: recording.cpu * 1e9 / length("log.jsonl")?,
        recording,
        room,
        proof: length("proof.json")? / calls as f64,
        verifying: lab.ctxseal("verify proof.json")?,
    };
    fs::remove_file(lab.path("proof.json"))?;
    fs::remove_dir_all(lab.path(".ctxseal"))?;
    Ok(costs)
}

fn one_session(lab: &Lab, history: History, name: &str) -> Result<()> {
    let work = format!("2,000 calls in one session, {name}");
    if !wanted(&work) {
        return Ok(());
    }
    let few = costs(lab, history, FEW)?;
    let many = costs(lab, history, MANY)?;
    for (what, unit, ours, theirs) in [
        ("time", "ns CPU a byte", many.time, few.time),
        ("room", "bytes a call", many.room, few.room),
        ("export", "bytes a call", many.proof, few.proof),
    ] {
        let against = format!("200 calls: {theirs:.1}");
        row(
            &format!("{work}: {what}"),
            &format!("{ours:.1} {unit}"),
            &against,
            ours / theirs,
            Within(1.25),
        );
    }
    compare_cpu(
        &format!("{work}: `verify`"),
        &many.verifying,
        "200 calls",
        &few.verifying,
        Within(12.5),
    );
    compare_memory(
        &format!("{work}: memory"),
        many.recording.mebibytes,
        "the limit",
        150.0,
        Within(1.0),
    );
    Ok(())
}

fn one_more_batch(lab: &Lab) -> Result<()> {
    const WORK: &str = "512 more calls in a session of 100,000 turns";
    let after = |calls: usize| {
        lab.write("log.jsonl", log(History::SlidingWindow, 0..calls))?;
        lab.ctxseal("record log.jsonl")?;
        lab.write("log.jsonl", log(History::SlidingWindow, calls..calls + 512))?;
        let run = lab.ctxseal("record log.jsonl")?;
        fs::remove_dir_all(lab.path(".ctxseal"))?;
        anyhow::Ok(run)
    };
    if wanted(WORK) {
        let long = after(50_000)?;
        let short = after(5_000)?;
        compare_cpu(&format!("{WORK}: time"), &long, "of 10,000", &short, Within(1.5));
        compare_memory(
            &format!("{WORK}: memory"),
            long.mebibytes,
            "of 10,000",
            short.mebibytes,
            Within(1.25),
        );
    }
    Ok(())
}

fn many_agents(lab: &Lab) -> Result<()> {
    const WORK: &str = "4,000 agents with a call each in one episode";
    let record = |agents: usize| {
        let call =
            |n: usize| spans::span(0, n, &format!("agent-{n}"), vec![turn(2 * n)], turn(2 * n + 1));
        lab.write("log.jsonl", (0..agents).map(|n| spans::request([call(n)].into_iter())))?;
        let run = lab.ctxseal("record log.jsonl --seal declared_only")?;
        fs::remove_dir_all(lab.path(".ctxseal"))?;
        anyhow::Ok(run)
    };
    if wanted(WORK) {
        compare_cpu(WORK, &record(4000)?, "400", &record(400)?, Within(12.5));
    }
    Ok(())
}

pub(crate) fn run() -> Result<()> {
    let Some(lab) = Lab::from_env()? else { return Ok(()) };
    one_session(&lab, History::Whole, "whole history")?;
    one_session(&lab, History::SlidingWindow, "sliding window")?;
    one_session(&lab, History::ChangingFirstTurn, "changing first turn")?;
    one_more_batch(&lab)?;
    many_agents(&lab)
}
