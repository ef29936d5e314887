//! Small logs of each dialect, against the answers in `expected.json`.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::{Run, items};

pub(super) fn check(run: &Run) -> Result<()> {
    let cases: serde_json::Map<_, _> = serde_json::from_str(&run.read("data/logs/expected.json")?)?;
    for (name, expected) in &cases {
        case(run, &run.path(&format!("data/logs/{name}")), expected)
            .with_context(|| name.clone())?;
    }
    let torn = refusal(run, &run.path("data/faults/claude-torn-middle-line.jsonl"))?;
    ensure!(torn.as_ref().is_some_and(|message| message.contains("line 2:")), "{torn:?}");

    let recorded = run.json(&["record", &run.path("data/faults/mcp-mime-sealed.jsonl")])?;
    let shown =
        run.json(&["show", recorded["episodes"][0]["episode_id"].as_str().context("no id")?])?;
    ensure!(!shown.to_string().contains("MK_person"), "free text is sealed as a media type");
    Ok(())
}

/// The message with which `record` exits 2, if it does.
fn refusal(run: &Run, log: &str) -> Result<Option<String>> {
    let record = run.shell.cmd(&run.ctxseal).args(["--store", "refusals", "record", log]);
    let output = record.ignore_status().output()?;
    Ok((output.status.code() == Some(2)).then(|| String::from_utf8_lossy(&output.stderr).into()))
}

fn case(run: &Run, log: &str, expected: &Value) -> Result<()> {
    if expected["may_refuse"] == true
        && let Some(message) = refusal(run, log)?
    {
        ensure!(message.contains("this log is from"), "refused, but not by name: {message}");
        return Ok(());
    }
    let recorded = run.json(&["record", log, "--keep-messages", "--seal", "declared_only"])?;
    ensure!(!recorded["warnings"].to_string().contains("unknown"), "{}", recorded["warnings"]);
    let mut turns = Vec::new();
    for episode in items(&recorded["episodes"]) {
        let read = run.json(&["read", episode["episode_id"].as_str().context("no id")?])?;
        for mut turn in items(&read["turns"]).iter().cloned() {
            turn["episode"] = episode["episode_id"].clone();
            turns.push(turn);
        }
    }
    let count = items(&recorded["episodes"]).len() as u64;
    ensure!(count == expected["episodes"].as_u64().unwrap_or(1), "{count} episodes");
    let gaps = turns.iter().filter(|turn| turn["kind"] == "gap").count() as u64;
    let least = expected.get("gaps").map(|least| least.as_u64().unwrap_or(0));
    ensure!(least.map_or(gaps == 0, |least| gaps >= least), "{gaps} gaps");
    texts(&turns, expected)
}

fn texts(turns: &[Value], expected: &Value) -> Result<()> {
    let holding = |text: &str| {
        Vec::from_iter(
            turns.iter().filter(|turn| turn["text"].as_str().is_some_and(|own| own.contains(text))),
        )
    };
    let only = |text: &str| match holding(text)[..] {
        [turn] => Ok(turn),
        ref others => bail!("{text:?} is in {} turns", others.len()),
    };
    let strings = |list: &Value| {
        Vec::from_iter(items(list).iter().filter_map(Value::as_str).map(String::from))
    };
    for (member, kind) in [("given", "entry"), ("said", "message")] {
        for text in strings(&expected[member]) {
            ensure!(only(&text)?["kind"] == kind, "{text:?} is in no {kind}");
        }
        for text in strings(&expected[format!("not_{member}")]) {
            ensure!(
                holding(&text).iter().all(|turn| turn["kind"] != kind),
                "{text:?} is in some {kind}"
            );
        }
    }
    let facts =
        [("to", "agent", true), ("kinds", "entry_type", true), ("not_from", "source_ref", false)];
    for (member, fact, is_equal) in facts {
        for (text, value) in expected[member].as_object().into_iter().flatten() {
            let found = &only(text)?[fact];
            ensure!((found == value) == is_equal, "{text:?} has the {fact} {found}");
        }
    }
    for pair in items(&expected["together"]).iter().map(strings) {
        ensure!(only(&pair[0])?["episode"] == only(&pair[1])?["episode"], "{pair:?} are apart");
    }
    Ok(())
}
