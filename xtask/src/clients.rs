//! The real clients that `interop` runs through the proxy.

use std::path::PathBuf;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::tools;

const SOURCE: &str = "xtask/interop/proxy";

/// A folder under `target/` with the SDKs and, if asked, the coding agents' commands.
pub(crate) fn install(shell: &Shell, with_commands: bool) -> Result<PathBuf> {
    let folder = shell.create_dir("target/clients")?;
    tools::python_with(shell, &folder.join("python"), &format!("{SOURCE}/requirements.txt"))?;
    if with_commands {
        shell.copy_file(format!("{SOURCE}/package.json"), &folder)?;
        let _inside = shell.push_dir(&folder);
        cmd!(shell, "npm install --silent --ignore-scripts --no-audit --no-fund").run()?;
    }
    Ok(folder)
}
