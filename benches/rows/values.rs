//! The memory in which each reader refuses a mass of tiny values.

use anyhow::{Result, ensure};
use benches::{Target::Within, compare_memory, process::Lab};

pub(crate) fn run() -> Result<()> {
    let Some(lab) = Lab::from_env()? else { return Ok(()) };
    lab.ctxseal("keygen -o key.pem")?;
    for megabytes in [10, 200] {
        let mass = format!(r#"{{"structuredContent":[{}0]}}"#, "[0],".repeat(megabytes * 250_000));
        let mebibytes = mass.len() as f64 / f64::from(1 << 20);
        lab.write("mass", [mass].into_iter())?;
        for job in ["verify", "record", "arp root", "attested sign --key key.pem --issuer a"] {
            let (run, said) = lab.refused(&format!("{job} mass"))?;
            ensure!(said.contains("too many values"), "{job}: {said}");
            let name = job.split(" -").next().unwrap_or(job);
            let work = format!(
                "Memory of `{name}`, refusing {megabytes} MB of `[0],` ({:.2} s CPU)",
                run.cpu
            );
            compare_memory(&work, run.mebibytes, "the input", mebibytes, Within(10.0));
        }
    }
    Ok(())
}
