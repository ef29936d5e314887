//! Verifying and proving, against the Python reference.

use anyhow::{Context, Result, ensure};
use astp_context::{ContextTree, EntryHash};
use benches::{
    Bench,
    Target::{Faster, Within},
    compare, compare_memory, compare_wait,
    process::{Lab, Run, events, in_turn},
};

fn export(lab: &Lab, entries: usize) -> Result<f64> {
    lab.write("log.jsonl", events(entries))?;
    let recorded = lab.ctxseal("--json record log.jsonl --seal all_external")?;
    let episode = recorded.text_at("/episodes/0/episode_id")?;
    lab.ctxseal(&format!("export {episode} -o {entries}.json"))?;
    let file = std::fs::File::open(lab.path(&format!("{entries}.json")))?;
    file.sync_all()?;
    Ok(file.metadata()?.len() as f64 / 1e6)
}

pub(crate) fn run() -> Result<()> {
    let Some(lab) = Lab::from_env()? else { return Ok(()) };
    let megabytes = export(&lab, 100_000)?;
    let job = "verify 100000.json";
    let [ours, theirs] = in_turn(3, [&|| lab.ctxseal(job), &|| lab.reference(job)])?;
    let work = format!("`verify`, 100,000 entries ({megabytes:.0} MB), whole process");
    compare_wait(&work, &ours, "the reference", &theirs, Faster(30.0));
    compare_memory("Its memory", ours.mebibytes, "the reference", theirs.mebibytes, Within(0.1));

    let hashes =
        Vec::from_iter((0..100_000_u32).map(|n| EntryHash(encoding::sha3(n.to_be_bytes()))));
    let tree = ContextTree::new(&hashes);
    let mut wanted = hashes.iter().cycle();
    let root = tree.inclusion(hashes[0]).context("no proof")?.context_tree_root.to_string();
    let their_proof = || {
        let output = lab.reference("prove 100000")?.output;
        let (seconds, their_root) = output.trim().split_once(' ').context("no root")?;
        ensure!(their_root == root, "the reference reached another root");
        Ok(Run { seconds: seconds.parse()?, ..Run::default() })
    };
    let [theirs] = in_turn(3, [&their_proof])?;
    let ours = Bench::default().time("one proof", || tree.inclusion(*wanted.next()?));
    compare(
        "One proof from a kept tree of 100,000",
        ours,
        "the reference",
        Some(theirs.seconds),
        Faster(10_000.0),
    );
    Ok(())
}
