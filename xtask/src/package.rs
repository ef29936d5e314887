//! What a release would give someone who has no checkout.

use std::{fmt::Write, path::Path};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::{layers, readme};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const MAIN_JOB: &str = r#"cd "$(mktemp -d)"
root=$(ctxseal --json record "$SAMPLES/refund.jsonl" --seal all_external | jq -r '.episodes[0].episode_root_hash')
ctxseal erase add7e550 --authority GDPR-Art17 --request dsr-7 --by privacy-desk
ctxseal prove add7e550 | ctxseal verify - --root "$root"
ctxseal check
ctxseal attested check --self-test"#;

pub(crate) fn run(shell: &Shell) -> Result<()> {
    let (checkout, scratch) = (shell.current_dir().canonicalize()?, tempfile::tempdir()?);
    layers::libraries().try_for_each(|library| layers::lint_alone(shell, library))?;
    let published = || layers::libraries().chain(["ctxseal"]);
    let packages = published().flat_map(|package| ["--package", package]);
    cmd!(shell, "cargo package --locked {packages...}").run()?;
    shell.change_dir(scratch.path());
    shell.set_var("CARGO_TARGET_DIR", checkout.join("target/outside"));

    // The packages stand in for the registry that they are not in yet.
    let mut patches = String::from("[patch.crates-io]\n");
    for package in published() {
        cmd!(shell, "tar -xmzf {checkout}/target/package/{package}-{VERSION}.crate")
            .quiet()
            .run()?;
        writeln!(patches, "{package}.path = '{package}-{VERSION}'")?;
    }
    let url = format!("file://{}", checkout.display());
    install(shell, &checkout, &["--git", &url, "ctxseal", "--locked"])?;
    shell.write_file(".cargo/config.toml", patches)?;
    install(shell, &checkout, &["--path", &format!("ctxseal-{VERSION}")])?;
    layers::libraries().try_for_each(|library| build_example(shell, library))
}

/// Installs the command from `source`, and has it do the main job.
fn install(shell: &Shell, checkout: &Path, source: &[&str]) -> Result<()> {
    let root = shell.current_dir().join(source[0].trim_start_matches('-'));
    cmd!(shell, "cargo install --quiet --debug --root {root} {source...}").run()?;
    let _samples = shell.push_env("SAMPLES", checkout.join("crates/cli/samples"));
    readme::run_script(shell, &root, MAIN_JOB)
}

/// Compiles a library's README example in a new crate with only the dependencies that the README names.
fn build_example(shell: &Shell, library: &str) -> Result<()> {
    let readme = shell.read_file(format!("{library}-{VERSION}/README.md"))?;
    let example = readme::blocks(&readme, "rust")
        .next()
        .with_context(|| format!("{library} has no example"))?;
    // The hidden lines only adapt it to rustdoc.
    let shown = Vec::from_iter(example.lines().filter(|line| !line.starts_with("# "))).join("\n");
    shell.write_file(
        "user/src/main.rs",
        format!("fn main() -> Result<(), Box<dyn std::error::Error>> {{\n{shown}\nOk(())\n}}"),
    )?;
    let others = String::from_iter(readme::blocks(&readme, "toml"));
    let manifest = format!(
        "[package]\nname = 'user'\nedition = '2024'\n[dependencies]\n{others}{library} = '{VERSION}'"
    );
    shell.write_file("user/Cargo.toml", manifest)?;
    let build = cmd!(shell, "cargo build --quiet --manifest-path user/Cargo.toml");
    let built = build.quiet().ignore_status().output()?;
    let errors = String::from_utf8_lossy(&built.stderr);
    ensure!(built.status.success(), "the example of {library} does not build:\n{errors}");
    println!("{library} builds alone");
    Ok(())
}
