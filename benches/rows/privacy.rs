//! `find` beside `grep`, and erasing one person in a small store and a large one.

use std::{cell::Cell, process::Command};

use anyhow::{Result, ensure};
use benches::{
    Target, compare_cpu, compare_wait,
    process::{Lab, Run, in_turn},
};
use ctxseal_store::{EntryType, Label, Posture, Prepared, Provision, Selector, Store};

const NEEDLE: &str = "jane.doe@example.com";
const ERASE: &str = "erase --authority a --request r --by b";

pub(crate) fn run() -> Result<()> {
    let Some(lab) = Lab::from_env()? else { return Ok(()) };
    if benches::wanted("`find`") {
        find(&lab)?;
    }
    if benches::wanted("Erasing one subject") {
        erase(&lab)?;
    }
    Ok(())
}

/// Records `episodes` episodes of these contents each, sealed and labelled with a subject of their own.
fn fill<C: Iterator<Item = String>>(
    store: &mut Store,
    episodes: usize,
    contents: impl Fn(usize) -> C,
) -> Result<()> {
    store.batch(|batch| {
        for n in 0..episodes {
            let episode = batch.begin("agent", None)?;
            let mut recorder = batch.recorder(episode)?;
            for content in contents(n) {
                let provision = Provision::new(EntryType::ToolOutput, "agent");
                recorder.provide(&Prepared::captured(provision, content)?)?;
            }
            batch.label(episode, &[Label::new("subject", &n.to_string())?], &[])?;
            batch.seal(episode, Posture::None)?;
        }
        Ok(())
    })
}

/// About 10 kB of a tool's result: JSON with escapes, addresses, and a little that is not ASCII.
fn result(n: usize) -> String {
    let order = |line| {
        format!(
            r#"{{"order":{n}{line},"email":"customer{line}@example.org","note":"Left at the \"side door\".\nSigned for by a neighbour."}},"#
        )
    };
    let needle = if n.is_multiple_of(10_000) { NEEDLE } else { "" };
    format!(r#"[{}"Zürich {needle}"]"#, String::from_iter((0..86).map(order)))
}

fn find(lab: &Lab) -> Result<()> {
    const RESULTS: usize = 100_000;
    lab.write("text", (0..RESULTS).map(result))?;
    fill(&mut Store::open(lab.path("find"))?, RESULTS / 20, |n| (n * 20..n * 20 + 20).map(result))?;
    let grep = || lab.run(Command::new("grep").args(["-c", "-F", NEEDLE, "text"]));
    let find = |flags| lab.ctxseal(&format!("--store find find {NEEDLE}{flags}"));
    let [grep, exact, caseless] = in_turn(3, [&grep, &|| find(""), &|| find(" -i")])?;
    let found = format!("\n{} entries found", grep.output.trim());
    ensure!(exact.output.contains(&found) && caseless.output.contains(&found));

    let gigabytes = lab.path("text").metadata()?.len() as f64 / 1e9;
    let work = format!("`find` in {gigabytes:.1} GB, as entries of 10 kB");
    for (work, run, limit) in [(&*work, exact, 4.0), ("The same with `-i`", caseless, 6.0)] {
        compare_wait(work, &run, "`grep -c -F`", &grep, Target::Within(limit));
    }
    Ok(std::fs::remove_dir_all(lab.path("find"))?)
}

fn erase(lab: &Lab) -> Result<()> {
    for (name, episodes) in [("small", 10_000), ("large", 100_000)] {
        fill(&mut Store::open(lab.path(name))?, episodes, |n| {
            (n..n + 4).map(benches::process::content)
        })?;
    }
    let subject = Cell::new(0);
    let erase = |store| {
        let subject = subject.replace(subject.get() + 1);
        let run = lab.ctxseal(&format!("--store {store} {ERASE} --label subject={subject}"))?;
        ensure!(run.output.contains("4 entries"));
        Ok(run)
    };
    let [small, large] = in_turn(9, [&|| erase("small"), &|| erase("large")])?;

    let less_scan = |name, run: Run| -> Result<Run> {
        let store = Store::open(lab.path(name))?;
        let mut nobody = Selector::default();
        nobody.labels.push(Label::new("subject", "nobody")?);
        let scan = Run::of(|| {
            ensure!(store.select(&nobody).next().is_none());
            Ok(())
        })?;
        Ok(Run { cpu: run.cpu - scan.cpu, ..run })
    };
    compare_cpu(
        "Erasing one subject among 100,000 episodes, less the scan of the labels",
        &less_scan("large", large)?,
        "among 10,000",
        &less_scan("small", small)?,
        Target::Within(3.0),
    );
    Ok(())
}
