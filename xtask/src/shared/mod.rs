//! Checks on outside material, which is never copied into the project.

mod agent_runs;
mod arp;
mod context_vectors;
mod expected;
mod logs;
mod otel;
mod recorded;
mod records;
mod seal_vectors;
mod seals;
mod stamps;
mod vector_file;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::Value;
use xshell::Shell;

use crate::tools;

/// Runs the built command in a scratch folder.
struct Run {
    shell: Shell,
    ctxseal: PathBuf,
    shared: PathBuf,
}

impl Run {
    /// The JSON that the command prints, once it has exited with `status`.
    fn exits(&self, status: i32, arguments: &[&str]) -> Result<Value> {
        let output = self
            .shell
            .cmd(&self.ctxseal)
            .args(["--store", "store", "--json"])
            .args(arguments)
            .ignore_status()
            .output()?;
        let stdout = String::from_utf8(output.stdout)?;
        let stderr = String::from_utf8(output.stderr)?;
        ensure!(
            output.status.code() == Some(status),
            "{arguments:?}: {}\n{stdout}{stderr}",
            output.status
        );
        Ok(serde_json::from_str(&stdout)?)
    }

    fn json(&self, arguments: &[&str]) -> Result<Value> {
        self.exits(0, arguments)
    }

    /// Verifies `document` from a file.
    fn verify(&self, status: i32, document: &Value) -> Result<Value> {
        self.shell.write_file("document.json", document.to_string())?;
        self.exits(status, &["verify", "document.json"])
    }

    fn path(&self, name: &str) -> String {
        self.shared.join(name).display().to_string()
    }

    fn read(&self, name: &str) -> Result<String> {
        Ok(self.shell.read_file(self.path(name))?)
    }
}

fn items(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

fn finding<'a>(findings: &'a Value, code: &str) -> Option<&'a Value> {
    items(findings).iter().find(|finding| finding["code"] == code)
}

type Check = fn(&Run) -> Result<()>;

/// Runs the checks whose names contain `only`.
pub(crate) fn run(shell: &Shell, shared: &Path, only: &str) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let run =
        Run { ctxseal: tools::ctxseal(shell, "dev")?, shell: Shell::new()?, shared: shared.into() };
    run.shell.change_dir(&scratch);
    let checks: &[(&str, Check)] = &[
        ("ASTP's seal vectors", seal_vectors::check),
        ("ASTP's context vectors", context_vectors::check),
        ("published and peer seals", seals::check),
        ("real agent runs", agent_runs::check),
        ("logs of each dialect", |run| logs::check(run, "logs")),
        ("calls and their contexts", |run| logs::check(run, "calls")),
        ("losses", |run| logs::check(run, "losses")),
        ("faulty input", logs::check_faults),
        ("OpenTelemetry captures, from files and posted", otel::check),
        ("ARP and RFC 8785 vectors", arp::check),
        ("peer links, memberships and declarations", records::check),
        ("real time stamps", stamps::check),
    ];
    ensure!(
        checks.iter().any(|(name, _)| name.contains(only)),
        "no check has {only:?} in its name"
    );
    for (name, check) in checks.iter().filter(|(name, _)| name.contains(only)) {
        run.shell.remove_path("store")?;
        check(&run)?;
        println!("ok  {name}");
    }
    Ok(())
}
