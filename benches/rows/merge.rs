//! `record` takes time in proportion to its log, however long the conversation.

use std::fs;

use anyhow::{Result, ensure};
use benches::{
    Target::Within,
    compare_cpu,
    process::{Lab, Run, in_turn},
    row,
};
use serde_json::{Value, json};

/// One request for each of `turns` user turns, with the last `window` messages of the history.
fn requests(turns: usize, window: usize) -> impl Iterator<Item = String> {
    let message = |n: usize| {
        let role = if n.is_multiple_of(2) { "user" } else { "assistant" };
        json!({"role": role, "content": format!("Message {n:0>9} of this conversation.")})
    };
    (0..turns).map(move |turn| {
        let history = ((2 * turn + 1).saturating_sub(window)..=2 * turn).map(message);
        json!({"messages": Value::from_iter(history)}).to_string()
    })
}

pub(crate) fn run() -> Result<()> {
    let Some(lab) = Lab::from_env()? else { return Ok(()) };
    let merge = |log: &str, options: &str, turns: usize| -> Result<Run> {
        let run = lab.ctxseal(&format!("--json record {log}{options}"))?;
        let episodes = &serde_json::from_str::<Value>(&run.output)?["episodes"];
        ensure!(episodes[0]["entries"] == turns && episodes[1].is_null(), "{log} did not merge");
        fs::remove_dir_all(lab.path(".ctxseal"))?;
        Ok(run)
    };

    lab.write("long", requests(1000, usize::MAX))?;
    lab.write("short", requests(500, usize::MAX))?;
    let [long, short] = in_turn(3, [&|| merge("long", "", 1000), &|| merge("short", "", 500)])?;
    let per_byte =
        |run: Run, log| anyhow::Ok(run.cpu * 1e9 / lab.path(log).metadata()?.len() as f64);
    let (long, short) = (per_byte(long, "long")?, per_byte(short, "short")?);
    row(
        "`record`, 1,000 requests that each repeat the whole history",
        &format!("{long:.1} ns CPU a byte"),
        &format!("500 requests: {short:.1} ns a byte"),
        long / short,
        Within(1.25),
    );

    lab.write("long", requests(50_000, 5))?;
    lab.write("short", requests(5000, 5))?;
    let session = " --label session=one";
    let [long, short] =
        in_turn(3, [&|| merge("long", session, 50_000), &|| merge("short", session, 5000)])?;
    compare_cpu(
        "`record`, 50,000 requests of one session that each repeat four messages",
        &long,
        "5,000 requests",
        &short,
        Within(12.5),
    );
    Ok(())
}
