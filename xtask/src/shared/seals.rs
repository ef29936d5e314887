use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{Run, finding, items};

pub(super) fn check(run: &Run) -> Result<()> {
    for name in [
        "published/seal-v1",
        "published/seal-v3",
        "peer/seal-v2",
        "peer/seal-v3",
        "peer/seal-v3-attested",
    ] {
        let text = run.read(&format!("data/{name}.json"))?;
        let mut seal: Value = serde_json::from_str(&text)?;
        let spine_root = seal["seal"]["spine_root"].as_str().context("no spine root")?.to_owned();
        run.json(&["verify", &run.path(&format!("data/{name}.json"))])?;
        seal["seal"]["spine_root"] = json!(spine_root.to_uppercase());
        run.verify(0, &seal)?;
        seal["seal"]["spine_root"] = json!("0".repeat(64));
        ensure!(
            finding(&run.verify(1, &seal)?["failures"], "hash_mismatch").is_some(),
            "{name} passed with another spine"
        );
    }

    let verdict = run.json(&[
        "verify",
        &run.path("data/published/seal-v3.json"),
        "--content",
        &run.path("spec/astp/PATENTS-1.0.0.md"),
    ])?;
    let opened =
        finding(&verdict["checks"], "content_matches").context("the attachment opened no entry")?;
    ensure!(items(&opened["entries"]) == ["6335fe1d-1684-459d-8360-0d4a8ea7a75c"], "{opened}");
    Ok(())
}
