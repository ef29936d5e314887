//! A program written against the released libraries still compiles.

use std::path::Path;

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
    shell.create_dir(scratch.join("released"))?;
    cmd!(shell, "git archive --output {scratch}/released.tar {RELEASED}").run()?;
    cmd!(shell, "tar -xf {scratch}/released.tar -C {scratch}/released").run()?;
    let released = shell.read_file(scratch.join("released/Cargo.toml"))?;
    let was_released = |name: &&str| released.contains(&format!("\n{name} = "));
    let inlined = scratch.join("inlined");
    inline_the_protocol(shell, &inlined)?;
    for library in layers::libraries().filter(was_released) {
        let workspace = if library == "astp-core" { &inlined } else { Path::new(".") };
        cmd!(
            shell,
            "cargo semver-checks --release-type minor --all-features --package {library}
             --manifest-path {workspace}/Cargo.toml --baseline-root {scratch}/released"
        )
        .run()?;
    }
    Ok(())
}

/// The checker cannot follow a re-export into another crate, and takes such an item for removed.
/// So it gets a copy of the workspace in which `astp-protocol` is a module of `astp-core`.
fn inline_the_protocol(shell: &Shell, copy: &Path) -> Result<()> {
    shell.remove_path(copy)?;
    for file in cmd!(shell, "git ls-files --cached --others --exclude-standard").read()?.lines() {
        let Ok(text) = shell.read_file(file) else { continue };
        if let Some(module) = file.strip_prefix("crates/astp-protocol/src/") {
            let inlined = text
                .replace("crate::", "crate::astp_protocol::")
                .replace("#![doc = include_str!(\"../README.md\")]", "")
                .replace("feature = \"keys\"", "false");
            let module = module.replace("lib.rs", "mod.rs");
            shell.write_file(
                copy.join("crates/astp-core/src/astp_protocol").join(module),
                inlined,
            )?;
        }
        let text = match file.strip_prefix("crates/astp-core/src/") {
            None => text,
            Some(module) => {
                let declaration = if module == "lib.rs" { "pub mod astp_protocol;" } else { "" };
                text.replace("astp_protocol::", "crate::astp_protocol::") + declaration
            }
        };
        shell.write_file(copy.join(file), text)?;
    }
    Ok(())
}
