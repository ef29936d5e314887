//! Real agent runs, recorded as the README's first command does, and then read, proven and erased.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{Run, finding, items};

const LOG: &str = "data/agent-runs/airline.jsonl";
const ADDRESS: &str = "975 Sunset Drive";
const ERASE: [&str; 7] =
    ["erase", "--authority", "GDPR-Art17", "--request", "dsr-1", "--by", "desk"];

pub(super) fn check(run: &Run) -> Result<()> {
    run.shell.remove_path("store")?;
    let recorded = run.json(&["record", &run.path(LOG), "--seal", "declared_only"])?;
    let episodes = items(&recorded["episodes"]);
    let total =
        |member| episodes.iter().filter_map(|episode| episode[member].as_u64()).sum::<u64>();
    let counts = (episodes.len(), total("entries"), total("messages"));
    ensure!(counts == (100, 1429, 1229), "episodes, entries and messages: {counts:?}");

    let mut replies = Vec::new();
    for (episode, line) in episodes.iter().zip(run.read(LOG)?.lines()) {
        let episode_id = id(episode, "episode_id")?;
        let read = run.json(&["read", episode_id])?;
        let logged: Value = serde_json::from_str(line)?;
        let turns = items(&read["turns"]);
        let messages = items(&logged["messages"]);
        let is_same = turns.len() == messages.len() && turns.iter().zip(messages).all(reads_as);
        ensure!(is_same, "episode {episode_id} does not read as its log does");
        replies.extend(turns.iter().rfind(|turn| turn["kind"] == "message").cloned());
    }
    erase_an_address(run)?;
    for reply in replies.iter().step_by(20) {
        let reply = id(reply, "id")?;
        run.verify(0, &run.json(&["prove", reply, "--reveal"])?)?;
        run.json(&[&ERASE[..], &[reply]].concat())?;
        let cat = run.shell.cmd(&run.ctxseal).args(["--store", "store", "cat", reply]);
        ensure!(!cat.ignore_status().output()?.status.success(), "reply {reply} can still be read");
    }
    run.json(&["check"]).map(drop)
}

fn id<'a>(value: &'a Value, member: &str) -> Result<&'a str> {
    value[member].as_str().with_context(|| format!("no {member}"))
}

fn reads_as((turn, message): (&Value, &Value)) -> bool {
    let kind = if message["role"] == "assistant" { "message" } else { "entry" };
    let has_same_text = match &message["tool_calls"] {
        Value::Null => turn["text"] == message["content"],
        calls => {
            let whole: Value =
                serde_json::from_str(turn["text"].as_str().unwrap_or_default()).unwrap_or_default();
            let words = message["content"].as_str().filter(|text| !text.is_empty());
            let words = words.map(|text| json!({"type": "text", "text": text}));
            whole["content"]
                == Value::from_iter(words.into_iter().chain(items(calls).iter().map(tool_call)))
        }
    };
    turn["kind"] == kind && has_same_text
}

fn tool_call(logged: &Value) -> Value {
    let function = &logged["function"];
    let arguments: Value = serde_json::from_str(function["arguments"].as_str().unwrap_or_default())
        .unwrap_or_default();
    json!({"type": "tool_call", "id": logged["id"], "name": function["name"], "arguments": arguments})
}

fn erase_an_address(run: &Run) -> Result<()> {
    let before = run.json(&["list"])?;
    let found = run.json(&["find", ADDRESS])?;
    ensure!(items(&found["entries"]).len() == 2, "{found}");
    for found in items(&found["entries"]) {
        let entry = id(found, "entry_id")?;
        let earlier_proof = run.json(&["prove", entry, "--reveal"])?;
        run.json(&[&ERASE[..], &[entry]].concat())?;
        let verdict = run.verify(0, &run.json(&["export", id(found, "episode_id")?])?)?;
        ensure!(finding(&verdict["checks"], "erasure_witnessed").is_some(), "{verdict}");
        ensure!(run.verify(0, &earlier_proof)?["root"] == verdict["root"], "the root moved");
    }
    let find = run.shell.cmd(&run.ctxseal).args(["--store", "store", "--json", "find", ADDRESS]);
    let found: Value = serde_json::from_str(&find.ignore_status().read()?)?;
    ensure!(found["entries"] == json!([]), "the address is still in the store");
    ensure!(run.json(&["list"])? == before, "an episode changed");
    Ok(())
}
