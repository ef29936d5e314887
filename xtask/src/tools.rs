//! The programs that chores run.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use xshell::{PushEnv, Shell, cmd};

/// Puts the programs in `folder` before all others, for as long as the result lives.
pub(crate) fn first_on_path<'a>(shell: &'a Shell, folder: &Path) -> Result<PushEnv<'a>> {
    let path = shell.var_os("PATH").unwrap_or_default();
    let path = env::join_paths([folder.into()].into_iter().chain(env::split_paths(&path)))?;
    Ok(shell.push_env("PATH", path))
}

/// The command that `$CTXSEAL` names, or else one built now under a Cargo profile.
pub(crate) fn ctxseal(shell: &Shell, profile: &str) -> Result<PathBuf> {
    if let Some(built) = shell.var_os("CTXSEAL") {
        return Ok(std::path::absolute(built)?);
    }
    let build = cmd!(shell, "cargo build --quiet --workspace --bin ctxseal --profile {profile}");
    let build = build.arg("--message-format=json-render-diagnostics");
    let executable = |line| {
        Some(serde_json::from_str::<serde_json::Value>(line).ok()?["executable"].as_str()?.into())
    };
    build.read()?.lines().find_map(executable).context("cargo built no executable")
}

/// A Python under `target/` that has the packages of `xtask/interop/requirements.txt`.
pub(crate) fn python(shell: &Shell) -> Result<PathBuf> {
    python_with(shell, &shell.current_dir().join("target/python"), "xtask/interop/requirements.txt")
}

/// A Python in `environment` that has the packages of the file `requirements`.
pub(crate) fn python_with(
    shell: &Shell,
    environment: &Path,
    requirements: &str,
) -> Result<PathBuf> {
    let python = environment.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    let installed = environment.join("installed.txt");
    let wanted = shell.read_file(requirements)?;
    if !shell.read_file(&installed).is_ok_and(|installed| installed == wanted) {
        cmd!(shell, "python3 -m venv {environment}").run()?;
        cmd!(
            shell,
            "{python} -m pip install --quiet --disable-pip-version-check -r {requirements}"
        )
        .run()?;
        shell.write_file(installed, wanted)?;
    }
    Ok(python)
}
