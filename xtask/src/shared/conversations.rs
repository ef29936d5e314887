//! The real agent runs in a store that keeps messages.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{Run, items};

const LOG: &str = "data/agent-runs/airline.jsonl";

pub(super) fn check(run: &Run) -> Result<()> {
    let log = run.read(LOG)?;
    // No run goes on from another, so merging must change nothing.
    for merge in [&[][..], &["--merge"]] {
        let scratch = tempfile::tempdir()?;
        let _in_a_new_store = run.shell.push_dir(&scratch);
        run.json(&["init"])?;
        let recorded =
            run.json(&[&["record", &run.path(LOG), "--seal", "declared_only"], merge].concat())?;
        let episodes = items(&recorded["episodes"]);
        let total = |member| episodes.iter().filter_map(|own| own[member].as_u64()).sum::<u64>();
        let counts = (episodes.len(), total("entries"), total("messages"));
        ensure!(counts == (100, 1429, 1229), "episodes, entries and messages: {counts:?}");
        ensure!(recorded["merge_would_apply"] == false, "a hint to merge runs that are apart");

        for (episode, line) in episodes.iter().zip(log.lines()).filter(|_| merge.is_empty()) {
            let episode_id = episode["episode_id"].as_str().context("no id")?;
            let (read, logged) =
                (run.json(&["read", episode_id])?, serde_json::from_str::<Value>(line)?);
            let (turns, messages) = (items(&read["turns"]), items(&logged["messages"]));
            let same = turns.len() == messages.len() && turns.iter().zip(messages).all(reads_as);
            ensure!(same, "episode {episode_id} does not read as its log does");
        }
    }
    Ok(())
}

fn reads_as((turn, message): (&Value, &Value)) -> bool {
    let kind = if message["role"] == "assistant" { "message" } else { "entry" };
    let same_text = match &message["tool_calls"] {
        Value::Null => turn["text"] == message["content"],
        calls => {
            let whole = serde_json::from_str(turn["text"].as_str().unwrap_or_default())
                .unwrap_or(json!({}));
            whole["tool_calls"] == *calls && whole["content"] == message["content"]
        }
    };
    turn["kind"] == kind && same_text
}
