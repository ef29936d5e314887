//! The README's commands and code, as written.

use std::{env, path::Path};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

/// The text of each code block in `language`.
pub(crate) fn blocks<'a>(markdown: &'a str, language: &str) -> impl Iterator<Item = &'a str> {
    let fenced =
        markdown.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    fenced.filter(move |(tag, _)| tag.split(',').next() == Some(language)).map(|(_, text)| text)
}

/// Runs `script` in one shell, with the programs installed under `root` first on its path.
pub(crate) fn run_script(shell: &Shell, root: &Path, script: &str) -> Result<()> {
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([root.join("bin")].into_iter().chain(env::split_paths(&path)))?;
    let bash = cmd!(shell, "bash -euxo pipefail -c {script}").quiet().env("PATH", path);
    Ok(bash
        .env("TMPDIR", root)
        .env("CARGO_INSTALL_ROOT", root)
        .env_remove("CTXSEAL_STORE")
        .run()?)
}

pub(crate) fn run(shell: &Shell) -> Result<()> {
    let (readme, root) = (shell.read_file("README.md")?, tempfile::tempdir()?);
    let doctest = shell.read_file("crates/store/README.md")?;
    for line in blocks(&readme, "rust").flat_map(str::lines) {
        ensure!(doctest.contains(line), "this line is not in the store's tested example: {line}");
    }
    // `.ci/run` runs the tests itself, and optimizing would only make the install slower.
    let commands =
        blocks(&readme, "sh").flat_map(str::lines).filter(|line| !line.starts_with("cargo test"));
    let _unoptimized = [
        shell.push_env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0"),
        shell.push_env("CARGO_PROFILE_RELEASE_LTO", "off"),
    ];
    run_script(shell, root.path(), &Vec::from_iter(commands).join("\n"))
}
