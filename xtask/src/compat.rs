//! A program written against the released libraries still compiles.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::layers;

/// The latest release.
const RELEASED: &str = "c75181f";
const CHECKER_VERSION: &str = "0.51.0";

pub(crate) fn run(shell: &Shell) -> Result<()> {
    let scratch = shell.create_dir("target/compat")?.canonicalize()?;
    let _path = crate::tools::first_on_path(shell, &scratch.join("bin"))?;
    let installed = cmd!(shell, "cargo semver-checks --version").quiet().ignore_stderr().read();
    if !installed.is_ok_and(|version| version.ends_with(CHECKER_VERSION)) {
        cmd!(
            shell,
            "cargo install --locked --debug --root {scratch} cargo-semver-checks@{CHECKER_VERSION}"
        )
        .run()?;
    }
    let released = cmd!(shell, "git show {RELEASED}:Cargo.toml").read()?;
    let packages = layers::libraries()
        .filter(|library| released.lines().any(|line| line.starts_with(&format!("{library} = "))))
        .flat_map(|library| ["--package", library]);
    Ok(cmd!(
        shell,
        "cargo semver-checks --release-type minor --all-features --baseline-rev {RELEASED} {packages...}"
    )
    .run()?)
}
