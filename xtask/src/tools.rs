//! The programs that chores run.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

/// Builds the command under a Cargo profile, and returns its path.
pub(crate) fn ctxseal(shell: &Shell, profile: &str) -> Result<PathBuf> {
    let build = cmd!(
        shell,
        "cargo build --quiet --workspace --bin ctxseal --profile {profile} --message-format json-render-diagnostics"
    );
    let executable = |line| {
        Some(serde_json::from_str::<serde_json::Value>(line).ok()?["executable"].as_str()?.into())
    };
    build.read()?.lines().find_map(executable).context("cargo built no executable")
}

/// A Python under `target/` that has the packages of `xtask/interop/requirements.txt`.
pub(crate) fn python(shell: &Shell) -> Result<PathBuf> {
    let environment = shell.current_dir().join("target/python");
    let (python, installed) = (environment.join("bin/python"), environment.join("installed.txt"));
    let wanted = shell.read_file("xtask/interop/requirements.txt")?;
    if !shell.read_file(&installed).is_ok_and(|installed| installed == wanted) {
        cmd!(shell, "python3 -m venv {environment}").run()?;
        cmd!(shell, "{python} -m pip install --quiet --disable-pip-version-check -r xtask/interop/requirements.txt").run()?;
        shell.write_file(installed, wanted)?;
    }
    Ok(python)
}
