//! Recording a log into a new store, from files or through `ctxseal serve`, and reading all of it back.

use std::{
    io::{self, BufRead, BufReader},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xshell::cmd;

use super::{Run, items};

/// What a store holds, and what was said while it was written.
pub(super) struct Recorded {
    pub episodes: Vec<Value>,
    /// As `read` gives them, each with its `episode`.
    pub turns: Vec<Value>,
    pub warnings: String,
}

impl Recorded {
    pub(super) fn from_files(run: &Run, files: &[String]) -> Result<Self> {
        let output =
            in_new_store(run)?.args(["record", "--seal", "declared_only"]).args(files).output()?;
        let said = String::from_utf8(output.stderr)?;
        ensure!(output.status.success(), "{}: {said}", output.status);
        Self::read(run, said)
    }

    /// Posts each export request, and stops the server.
    pub(super) fn from_requests(run: &Run, requests: &[Value]) -> Result<Self> {
        let arguments = ["serve", "--listen", "127.0.0.1:0"];
        let mut server = in_new_store(run)?.args(arguments).stderr(Stdio::piped()).spawn()?;
        let mut said = BufReader::new(server.stderr.take().context("no stderr")?);
        let posted = post_all(&mut said, requests);
        let terminate = format!("kill -TERM {}", server.id());
        cmd!(run.shell, "sh -c {terminate}").quiet().run()?;
        let warnings = io::read_to_string(said)?;
        ensure!(server.wait()?.success(), "{warnings}");
        posted?;
        Self::read(run, warnings)
    }

    fn read(run: &Run, warnings: String) -> Result<Self> {
        let episodes = items(&run.json(&["list"])?["episodes"]).to_vec();
        let mut turns = Vec::new();
        for episode in &episodes {
            let id = episode["episode_id"].as_str().context("no id")?;
            for mut turn in items(&run.json(&["read", id])?["turns"]).iter().cloned() {
                turn["episode"] = id.into();
                turns.push(turn);
            }
        }
        Ok(Self { episodes, turns, warnings })
    }

    pub(super) fn of_kind(&self, kind: &str) -> Vec<&Value> {
        self.turns.iter().filter(|turn| turn["kind"] == kind).collect()
    }
}

/// The message with which `record` exits 2, if it does.
pub(super) fn refusal(run: &Run, log: &str) -> Result<Option<String>> {
    let output = in_new_store(run)?.args(["record", log]).output()?;
    Ok((output.status.code() == Some(2)).then(|| String::from_utf8_lossy(&output.stderr).into()))
}

/// The export requests in a file, if that is what it holds.
pub(super) fn requests(run: &Run, file: &str) -> Result<Option<Vec<Value>>> {
    let request = |line| {
        let value: Value = serde_json::from_str(line).ok()?;
        (value.get("resourceSpans").is_some() || value.get("resourceLogs").is_some())
            .then_some(value)
    };
    Ok(run.shell.read_file(file)?.lines().map(request).collect())
}

fn in_new_store(run: &Run) -> Result<Command> {
    run.shell.remove_path("store")?;
    let mut command = Command::new(&run.ctxseal);
    command.current_dir(run.shell.current_dir()).args(["--store", "store"]);
    Ok(command)
}

fn post_all(said: &mut impl BufRead, requests: &[Value]) -> Result<()> {
    let mut line = String::new();
    said.read_line(&mut line)?;
    let url = line.trim().strip_prefix("listening on ").with_context(|| line.clone())?;
    let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
    for request in requests {
        let route = if request.get("resourceSpans").is_some() { "traces" } else { "logs" };
        let post = agent.post(format!("{url}/v1/{route}")).content_type("application/json");
        let answer = post.send(request.to_string())?.body_mut().read_to_string()?;
        ensure!(answer == "{}", "{answer}");
    }
    Ok(())
}
