//! The real agents that `interop` runs, whose many packages are kept apart from the other tests'.

use std::path::PathBuf;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::tools;

const SOURCE: &str = "xtask/interop/agents";

/// A folder under `target/` with the agents and their packages, once they pass Biome, tsc and mypy.
/// The npm launcher is checked with them, since it needs the same tools.
pub(crate) fn install(shell: &Shell) -> Result<PathBuf> {
    let folder = shell.create_dir("target/agents")?;
    for file in shell.read_dir(SOURCE)?.iter().filter(|file| file.is_file()) {
        shell.copy_file(file, &folder)?;
    }
    shell.copy_file("xtask/dist/launcher.mjs", &folder)?;
    let theirs =
        tools::python_with(shell, &folder.join("python"), &format!("{SOURCE}/requirements.txt"))?;
    let python = tools::python(shell)?;
    cmd!(shell, "{python} -m mypy --python-executable {theirs} {SOURCE}").run()?;
    let _inside = shell.push_dir(&folder);
    cmd!(shell, "npm install --silent --ignore-scripts --no-audit --no-fund").run()?;
    cmd!(
        shell,
        "node_modules/.bin/biome lint --error-on-warnings tracing.mjs vercel_agent.mjs launcher.mjs"
    )
    .run()?;
    cmd!(shell, "node_modules/.bin/tsc").run()?;
    Ok(folder)
}
