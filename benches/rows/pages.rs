//! Opening an evidence page, and checking an export with `verify.html`, in Chromium.

use std::{env, process::Command};

use anyhow::{Context, Result};
use benches::{
    Target::{self, Within},
    compare, median,
    process::{Lab, content, events},
};
use serde_json::{Value, json};

/// Ten thousand turns: a user's text, a tool call, its JSON result and a reply, over and over.
fn conversation() -> impl Iterator<Item = String> {
    fn given(entry_type: &str, text: String) -> Value {
        json!({"kind": "context", "entry_type": entry_type, "provided_to": "agent", "text": text})
    }
    let wrote = |text| json!({"kind": "segment", "author": "agent", "text": text});
    (0..2_500).flat_map(move |n| {
        let call = json!({"function": {"name": "look_up", "arguments": {"n": n}}});
        let call = json!({"role": "assistant", "tool_calls": [call]}).to_string();
        let result = json!({"n": n, "text": content(n)}).to_string();
        let turns = [
            given("external", content(n)),
            wrote(call),
            given("tool_output", result),
            wrote(content(n)),
        ];
        turns.map(|event| event.to_string())
    })
}

fn record(lab: &Lab, events: impl Iterator<Item = String>) -> Result<String> {
    lab.write("log.jsonl", events)?;
    let recorded = lab.ctxseal("--json record log.jsonl --seal all_external")?;
    let recorded: Value = serde_json::from_str(&recorded.output)?;
    Ok(recorded["episodes"][0]["episode_id"].as_str().context("no episode")?.into())
}

/// The medians of the two times that `pages.py` prints, each in a new browser.
fn in_chromium(lab: &Lab, arguments: &[&str]) -> Result<[Option<f64>; 2]> {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..3 {
        let mut python = Command::new(env::var("CTXSEAL_PYTHON")?);
        let output = lab
            .run(python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/pages.py")).args(arguments))?
            .output;
        for (times, seconds) in times.iter_mut().zip(output.split_whitespace()) {
            times.push(seconds.parse()?);
        }
    }
    Ok(times.map(median))
}

pub(crate) fn run() -> Result<()> {
    let Some(lab) = Lab::from_env()? else { return Ok(()) };
    let megabytes = |name| lab.path(name).metadata().map(|file| file.len() as f64 / 1e6);

    lab.ctxseal(&format!("evidence --episode {} -o evidence.html", record(&lab, conversation())?))?;
    let [opened, _] = in_chromium(&lab, &["open", "evidence.html"])?;
    let work =
        format!("Opening an evidence page of 10,000 turns ({:.0} MB)", megabytes("evidence.html")?);
    compare(&work, opened, "the limit", Some(3.0), Within(1.0));

    lab.ctxseal(&format!("export {} -o export.json", record(&lab, events(19_000))?))?;
    let [checked, paused] =
        in_chromium(&lab, &["check", &env::var("CTXSEAL_WEB")?, "export.json"])?;
    let command = lab.ctxseal("report export.json -o report.html")?.seconds;
    let work = format!(
        "`verify.html` on an export of {:.0} MB, until it is drawn",
        megabytes("export.json")?
    );
    compare(&work, checked, "`ctxseal report`", Some(command), Target::None);
    compare("Its longest pause", paused, "the limit", Some(0.5), Within(1.0));
    Ok(())
}
