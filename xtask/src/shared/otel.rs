//! Real instrumentations' exports of one conversation, from files and posted to `ctxseal serve`.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{
    Run,
    expected::Expected,
    items,
    recorded::{Recorded, requests},
};

const GIVEN: [&str; 4] =
    ["You are Acme support.", "I am Jane Roe", "14 Example Lane", "When will I get the money?"];
const SAID: [&str; 2] = ["I promise you a full refund", "reaches your card in 5 days"];

pub(super) fn check(run: &Run) -> Result<()> {
    let mut captures = BTreeMap::<String, Vec<String>>::new();
    for file in run.shell.read_dir(run.path("data/otel"))? {
        let name = file.file_name().and_then(|name| name.to_str()).context("a file's name")?;
        let capture = if name.ends_with(".wire.jsonl") {
            name
        } else {
            name.split('.').next().unwrap_or_default()
        };
        captures.entry(capture.into()).or_default().push(file.display().to_string());
    }
    ensure!(captures.len() == 11, "{} captures", captures.len());
    let mut failures = Vec::new();
    for (name, files) in &captures {
        for way in ["in order", "reversed", "twice"] {
            if let Err(error) = check_capture(run, name, files, way) {
                failures.push(format!("{name}, {way}: {error:#}"));
            }
        }
    }
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}

fn check_capture(run: &Run, name: &str, files: &[String], way: &str) -> Result<()> {
    let mut files = files.to_vec();
    match way {
        "reversed" => files.reverse(),
        "twice" => files.extend_from_within(..),
        _ => {}
    }
    judge(run, name, &Recorded::from_files(run, &files)?, true).context("by record")?;

    let mut all = Vec::new();
    for file in &files {
        let Some(requests) = requests(run, file)? else { return Ok(()) };
        for request in requests {
            all.extend(if way == "reversed" { last_first(&request) } else { vec![request] });
        }
    }
    judge(run, name, &Recorded::from_requests(run, &all)?, way != "reversed").context("by serve")
}

/// A request for each span, or for each span's log records, with the last first.
fn last_first(request: &Value) -> Vec<Value> {
    let [resources, scopes, records] = match request.get("resourceSpans") {
        Some(_) => ["resourceSpans", "scopeSpans", "spans"],
        None => ["resourceLogs", "scopeLogs", "logRecords"],
    };
    let all = items(&request[resources][0][scopes][0][records]);
    let with = |group: &[Value]| {
        let mut request = request.clone();
        request[resources][0][scopes][0][records] = group.into();
        request
    };
    all.chunk_by(|one, next| one["spanId"] == next["spanId"]).rev().map(with).collect()
}

fn judge(run: &Run, capture: &str, recorded: &Recorded, is_in_order: bool) -> Result<()> {
    let settings = [("-default", "CAPTURE_MESSAGE_CONTENT"), ("-truncated", "LENGTH_LIMIT")];
    let expected =
        if let Some((_, setting)) = settings.iter().find(|(suffix, _)| capture.ends_with(suffix)) {
            ensure!(
                recorded.warnings.contains(setting),
                "{setting} is not named: {}",
                recorded.warnings
            );
            json!({"gaps": 3, "episodes": null})
        } else if capture.ends_with("-dropped-attrs") {
            let is_turn = |turn: &&Value| turn["role"] != "tools" && turn["role"] != "settings";
            let entries = recorded.of_kind("entry").into_iter().filter(is_turn).count();
            ensure!(entries == 106, "{entries} entries");
            json!({"replies": 1})
        } else {
            let before_last = [GIVEN[0], GIVEN[1], GIVEN[2], SAID[0], GIVEN[3]];
            let context = json!([
                {"reply": SAID[0], "in": GIVEN[..3], "out": GIVEN[3..], "gap": false},
                {"reply": SAID[1], "in": before_last, "out": [], "gap": false},
            ]);
            let mut expected = json!({"not_given": ["Policy 7"], "replies": 3, "context": context});
            if is_in_order {
                expected["given"] = json!(GIVEN);
                expected["said"] = json!(SAID);
            } else {
                // A call that overtakes the one before it costs room, though never a context.
                expected["episodes"] = Value::Null;
            }
            expected
        };
    serde_json::from_value::<Expected>(expected)?.check(run, recorded)
}
