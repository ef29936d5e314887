//! Real instrumentations' exports of one conversation, from files and posted to `ctxseal serve`.

use std::{
    collections::BTreeMap,
    io::{BufRead, BufReader, Read},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{Run, items};

const GIVEN: [&str; 4] =
    ["You are Acme support.", "I am Jane Roe", "14 Example Lane", "When will I get the money?"];
const SAID: [&str; 3] =
    ["lookup_order", "I promise you a full refund", "reaches your card in 5 days"];

pub(super) fn check(run: &Run) -> Result<()> {
    let mut captures = BTreeMap::<String, Vec<String>>::new();
    for file in run.shell.read_dir(run.path("data/otel"))? {
        let name = file.file_name().and_then(|name| name.to_str()).context("a file's name")?;
        if name.ends_with(".otlp.jsonl") {
            let capture = name.split('.').next().unwrap_or_default();
            captures.entry(capture.into()).or_default().push(file.display().to_string());
        }
    }
    ensure!(captures.len() == 10, "{} captures", captures.len());
    for (name, files) in &captures {
        let reversed = Vec::from_iter(files.iter().rev().cloned());
        for (way, files) in [
            ("in order", files.clone()),
            ("reversed", reversed),
            ("twice", [&files[..], files].concat()),
        ] {
            let warnings = record(run, &files)?;
            judge(run, name, &warnings).with_context(|| format!("{name}, from files {way}"))?;
            let mut requests = Vec::new();
            for file in &files {
                for line in run.shell.read_file(file)?.lines() {
                    let request = serde_json::from_str(line)?;
                    requests.extend(if way == "reversed" {
                        last_first(&request)
                    } else {
                        vec![request]
                    });
                }
            }
            let warnings = post(run, &requests)?;
            judge(run, name, &warnings).with_context(|| format!("{name}, posted {way}"))?;
        }
    }
    Ok(())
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

fn command(run: &Run) -> Command {
    let mut command = Command::new(&run.ctxseal);
    command.current_dir(run.shell.current_dir()).args(["--store", "store"]);
    command
}

/// Records into a new store, and gives the warnings.
fn record(run: &Run, files: &[String]) -> Result<String> {
    run.shell.remove_path("store")?;
    let output = command(run).args(["record", "--keep-messages"]).args(files).output()?;
    ensure!(output.status.success(), "{output:?}");
    Ok(String::from_utf8(output.stderr)?)
}

/// Posts to a server on a new store, and gives the warnings.
fn post(run: &Run, requests: &[Value]) -> Result<String> {
    run.shell.remove_path("store")?;
    let mut server =
        command(run).args(["serve", "--listen", "127.0.0.1:0"]).stderr(Stdio::piped()).spawn()?;
    let (mut errors, mut line) =
        (BufReader::new(server.stderr.take().context("no stderr")?), String::new());
    errors.read_line(&mut line)?;
    let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
    let posted = requests.iter().try_for_each(|request| {
        let url = line.trim().strip_prefix("listening on ").context(line.clone())?;
        let route = if request.get("resourceSpans").is_some() { "traces" } else { "logs" };
        let post = agent.post(format!("{url}/v1/{route}")).content_type("application/json");
        let answer = post.send(request.to_string())?.body_mut().read_to_string()?;
        ensure!(answer == "{}", "{answer}");
        Ok(())
    });
    server.kill().and_then(|()| server.wait())?;
    let mut warnings = String::new();
    errors.read_to_string(&mut warnings)?;
    posted.map(|()| warnings)
}

fn judge(run: &Run, capture: &str, warnings: &str) -> Result<()> {
    let (listed, mut turns) = (run.json(&["list"])?, Vec::new());
    let episodes = items(&listed["episodes"]);
    for episode in episodes {
        let id = episode["episode_id"].as_str().context("no id")?;
        turns.extend_from_slice(items(&run.json(&["read", id])?["turns"]));
    }
    let texts = |kind: &str| {
        Vec::from_iter(
            turns
                .iter()
                .filter(|turn| turn["kind"] == kind)
                .map(|turn| turn["text"].as_str().unwrap_or("")),
        )
    };
    let (entries, messages, gaps) = (texts("entry"), texts("message"), texts("gap").len());
    let setting = [("-default", "CAPTURE_MESSAGE_CONTENT"), ("-truncated", "LENGTH_LIMIT")];
    if let Some((_, setting)) = setting.iter().find(|(suffix, _)| capture.ends_with(suffix)) {
        ensure!(gaps == 3 && warnings.contains(setting), "{gaps} gaps, and {warnings}");
        return Ok(());
    }
    ensure!(
        (episodes.len(), gaps, warnings) == (1, 0, ""),
        "{} episodes, {gaps} gaps, {warnings}",
        episodes.len()
    );
    let (tools, entries): (Vec<&str>, Vec<_>) =
        entries.iter().partition(|text| text.contains("Look up an order."));
    ensure!(
        tools.len() == usize::from(!capture.starts_with("otel-openai")),
        "{} sets of tools",
        tools.len()
    );
    if capture.ends_with("-dropped-attrs") {
        ensure!(entries.len() + messages.len() == 106 + 1, "{entries:?} {messages:?}");
        return Ok(());
    }
    let are = |texts: &[&str], expected: &[&str]| {
        texts.len() == expected.len()
            && texts.iter().zip(expected).all(|(text, part)| text.contains(part))
    };
    ensure!(are(&entries, &GIVEN) && are(&messages, &SAID), "{entries:?} {messages:?}");
    ensure!(episodes[0]["labels"]["service"] == "support", "{listed}");
    Ok(())
}
