//! What a release would give someone who has no checkout.

use std::{
    env,
    fmt::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::{
    dist::{self, Release, VERSION},
    layers, readme, tools,
};

pub(crate) fn run(shell: &Shell) -> Result<()> {
    let checkout = shell.current_dir().canonicalize()?;
    let scratch = tempfile::tempdir()?;
    let outside = Shell::new()?;
    outside.change_dir(&scratch);
    // With the workspace's folder and setting, most dependencies are built already.
    outside.set_var("CARGO_TARGET_DIR", checkout.join("target"));
    outside.set_var("CARGO_PROFILE_DEV_DEBUG", "false");
    outside.set_var("CARGO_INCREMENTAL", "0");

    cmd!(
        outside,
        "cargo install --quiet --debug --root git --locked --git file://{checkout} ctxseal"
    )
    .run()?;
    test(shell, &scratch.path().join("git/bin/ctxseal"))?;

    unpack_crates(&outside, &checkout)?;
    cmd!(outside, "cargo install --quiet --debug --root crates --path ctxseal-{VERSION}").run()?;
    test(shell, &scratch.path().join("crates/bin/ctxseal"))?;

    for command in install_release(&outside, &dist::run(shell)?)? {
        test(shell, &scratch.path().join(command))?;
    }

    for library in layers::libraries() {
        build_example(&outside, library)?;
    }
    layers::lint_outer_libraries(shell)
}

/// Installs from the files that need no Rust, and returns each command's path.
fn install_release(outside: &Shell, release: &Release) -> Result<[&'static str; 3]> {
    let Release { wheel, npm_packages, archive } = release;
    cmd!(outside, "python3 -m venv wheel").run()?;
    cmd!(outside, "wheel/bin/pip install --quiet --disable-pip-version-check --no-index {wheel}")
        .run()?;
    cmd!(outside, "npm install --silent --global --offline --prefix npm {npm_packages...}")
        .run()?;
    outside.create_dir("archive")?;
    cmd!(outside, "tar -xzf {archive} -C archive --strip-components 1").run()?;
    Ok(["wheel/bin/ctxseal", "npm/bin/ctxseal", "archive/ctxseal"])
}

/// Packages the crates, and has them stand in for the registry that they are not in yet.
fn unpack_crates(outside: &Shell, checkout: &Path) -> Result<()> {
    let published = Vec::from_iter(layers::libraries().chain(["ctxseal"]));
    let packages = published.iter().flat_map(|package| ["--package", package]);
    // Each is built from its package afterwards.
    cmd!(outside, "cargo package --quiet --locked --no-verify --manifest-path {checkout}/Cargo.toml {packages...}")
        .run()?;
    let mut patches = String::from("[patch.crates-io]\n");
    for package in published {
        cmd!(outside, "tar -xmzf {checkout}/target/package/{package}-{VERSION}.crate")
            .quiet()
            .run()?;
        writeln!(patches, "{package}.path = '{package}-{VERSION}'")?;
    }
    Ok(outside.write_file(".cargo/config.toml", patches)?)
}

/// Has an installed command do the main jobs, with no Rust on the path.
fn test(shell: &Shell, command: &Path) -> Result<()> {
    let python = tools::python(shell)?;
    let path = shell.var_os("PATH").unwrap_or_default();
    let has_no_rust = |folder: &PathBuf| !folder.join("rustc").exists();
    let pytest =
        cmd!(shell, "{python} -m pytest -q -p no:cacheprovider xtask/interop/test_installed.py");
    let pytest = pytest.env("PATH", env::join_paths(env::split_paths(&path).filter(has_no_rust))?);
    pytest.env("CTXSEAL", command).quiet().run()?;
    println!("{} works", command.display());
    Ok(())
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
    let build = cmd!(shell, "cargo check --quiet --manifest-path user/Cargo.toml");
    let built = build.quiet().ignore_status().output()?;
    let errors = String::from_utf8_lossy(&built.stderr);
    ensure!(built.status.success(), "the example of {library} does not build:\n{errors}");
    println!("{library} builds alone");
    Ok(())
}
