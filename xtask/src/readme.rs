//! The README's commands and code, as written.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::tools;

/// The text of each code block in `language`.
pub(crate) fn blocks<'a>(markdown: &'a str, language: &str) -> impl Iterator<Item = &'a str> {
    let fenced =
        markdown.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    fenced.filter(move |(tag, _)| tag.split(',').next() == Some(language)).map(|(_, text)| text)
}

/// Runs `script` in one shell, with the programs installed under `root` first on its path.
fn run_script(shell: &Shell, root: &Path, script: &str) -> Result<()> {
    let _path = tools::first_on_path(shell, &root.join("bin"))?;
    let bash = cmd!(shell, "bash -euxo pipefail -c {script}").quiet();
    Ok(bash
        .env("TMPDIR", root)
        .env("CARGO_INSTALL_ROOT", root)
        .env_remove("CTXSEAL_STORE")
        .run()?)
}

pub(crate) fn run(shell: &Shell) -> Result<()> {
    let readme = shell.read_file("README.md")?;
    let root = tempfile::tempdir()?;
    let doctest = shell.read_file("crates/store/README.md")?;
    for line in blocks(&readme, "rust").flat_map(str::lines) {
        ensure!(doctest.contains(line), "this line is not in the store's tested example: {line}");
    }
    // `cargo install` would build the command again, with other features than the tests had.
    let is_built = shell.var_os("CTXSEAL").is_some();
    if is_built {
        let bin = shell.create_dir(root.path().join("bin"))?;
        shell.copy_file(tools::ctxseal(shell, "dev")?, bin.join("ctxseal"))?;
    }
    let mut script = String::new();
    for line in blocks(&readme, "sh").flat_map(str::lines) {
        let line = match line.split_once(" -- ") {
            _ if line.starts_with("cargo test") => continue,
            _ if is_built && line.starts_with("cargo install") => continue,
            Some((cargo, arguments)) if is_built && cargo.starts_with("cargo run") => {
                format!("ctxseal {arguments}")
            }
            // With `--debug`, the install reuses what `cargo run` built.
            _ => line.replace("cargo install", "cargo install --debug"),
        };
        script += &(line + "\n");
    }
    run_script(shell, root.path(), &script)
}
