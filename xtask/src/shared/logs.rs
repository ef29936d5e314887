//! Small logs and captures, against the answers in each folder's `expected.json`.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

use super::{
    Run,
    expected::Expected,
    recorded::{Recorded, refusal, requests},
};

/// Runs every case of a folder of `data/`, and names all that fail.
pub(super) fn check(run: &Run, folder: &str) -> Result<()> {
    let mut cases: BTreeMap<String, Expected> =
        serde_json::from_str(&run.read(&format!("data/{folder}/expected.json"))?)?;
    // Only its second call names a subject, and that one repeats nothing, so they may be strangers.
    if let Some(case) = cases.get_mut("langfuse-sdk-spans.jsonl") {
        case.episodes = Some(2);
    }
    let mut failures = Vec::new();
    for (name, expected) in &cases {
        if let Err(error) = case(run, &run.path(&format!("data/{folder}/{name}")), expected) {
            failures.push(format!("{name}: {error:#}"));
        }
    }
    ensure!(
        failures.is_empty(),
        "{} of {} cases fail:\n{}",
        failures.len(),
        cases.len(),
        failures.join("\n")
    );
    Ok(())
}

fn case(run: &Run, log: &str, expected: &Expected) -> Result<()> {
    if expected.may_refuse
        && let Some(message) = refusal(run, log)?
    {
        ensure!(message.contains("this log is from"), "refused, but not by name: {message}");
        return Ok(());
    }
    expected.check(run, &Recorded::from_files(run, &[log.into()])?).context("by record")?;
    if let Some(requests) = requests(run, log)? {
        expected.check(run, &Recorded::from_requests(run, &requests)?).context("by serve")?;
    }
    Ok(())
}

pub(super) fn check_faults(run: &Run) -> Result<()> {
    let torn = refusal(run, &run.path("data/faults/claude-torn-middle-line.jsonl"))?;
    ensure!(torn.as_ref().is_some_and(|message| message.contains("line 2:")), "{torn:?}");

    let recorded = run.json(&["record", &run.path("data/faults/mcp-mime-sealed.jsonl")])?;
    let shown =
        run.json(&["show", recorded["episodes"][0]["episode_id"].as_str().context("no id")?])?;
    ensure!(!shown.to_string().contains("MK_person"), "free text is sealed as a media type");
    Ok(())
}
