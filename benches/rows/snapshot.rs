//! The memory that `arp root` needs for a million envelopes.

use anyhow::{Result, ensure};
use benches::{Target::Within, compare_memory, process::Lab};
use sha2::{Digest, Sha256};

fn envelope(n: u32) -> String {
    let text = benches::process::content(n as usize);
    let hash = encoding::Digest(Sha256::digest(&text).into());
    format!(
        r#"{{"arp":"0","id":"rec_{n}","ref":"knowledge_entries:{:032x}","privacy":"training","trust_tier":"T1","content":{{"text":"{text}"}},"provenance":{{"content_sha256":"{hash}"}}}}"#,
        n.reverse_bits()
    )
}

pub(crate) fn run() -> Result<()> {
    let Some(lab) = Lab::from_env()? else { return Ok(()) };
    lab.write("records.jsonl", (0..1_000_000).map(envelope))?;
    let run = lab.ctxseal("--json arp root records.jsonl")?;
    ensure!(run.output.contains(r#""count":1000000"#));
    let work = format!("Memory of `arp root`, 1M envelopes ({:.1} s CPU)", run.cpu);
    compare_memory(&work, run.mebibytes, "the limit", 300.0, Within(1.0));
    Ok(())
}
