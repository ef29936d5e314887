use anyhow::{Context, Result, ensure};
use arp::{Content, Envelope, Row, Snapshot};
use encoding::{
    canonical,
    json::{self, Value},
};

use super::Run;

pub(super) fn check(run: &Run) -> Result<()> {
    let vectors = json::parse(&run.read("spec/arp-v0-vectors.json")?)?;
    let cases = |pointer, count| {
        vectors
            .pointer(pointer)
            .and_then(Value::as_array)
            .filter(|cases| cases.len() == count)
            .context(pointer)
    };
    let printed = |command, input: &Value, member| -> Result<Value> {
        run.shell.write_file("input.json", format!("{input:#}"))?;
        Ok(run.json(&["arp", command, "input.json"])?[member].as_str().into())
    };
    for case in cases("/content_hash/vectors", 7)? {
        ensure!(
            case["canonical"] == Content::try_from(case["content"].clone())?.canonical()?.into(),
            "{}",
            case["name"]
        );
        ensure!(case["sha256"] == printed("hash", &case["content"], "sha256")?, "{}", case["name"]);
    }
    for case in cases("/envelopes", 2)? {
        let envelope = Envelope::try_from(case["envelope"].clone())?;
        ensure!(json::parse(&envelope.to_string())? == case["envelope"], "{}", case["name"]);
        ensure!(
            printed("hash", &case["envelope"], "sha256")?
                == case["envelope"]["provenance"]["content_sha256"]
        );
        run.json(&["verify", "input.json"])?;
    }
    for case in cases("/snapshot_root/vectors", 3)? {
        let snapshot = Snapshot::new(
            case["records"]
                .as_array()
                .context("no records")?
                .iter()
                .map(Row::try_from)
                .collect::<Result<_, _>>()?,
        )?;
        ensure!(
            case["order"] == snapshot.rows().map(Row::record_ref).collect(),
            "{}",
            case["name"]
        );
        ensure!(case["leaves"] == snapshot.leaves().into_iter().collect(), "{}", case["name"]);
        ensure!(case["root"] == printed("root", &case["records"], "root")?, "{}", case["name"]);
    }
    for name in ["arrays", "french", "structures", "unicode", "values", "weird"] {
        let [input, output] =
            ["input", "output"].map(|side| run.read(&format!("data/jcs/{name}.{side}.json")));
        ensure!(canonical::jcs(&json::parse(&input?)?)? == output?, "RFC 8785, {name}");
    }
    Ok(())
}
