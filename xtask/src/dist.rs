//! The files of a release, for the platform that this runs on. They all hold one binary.

use std::{
    env::consts::{ARCH, EXE_SUFFIX, OS},
    fmt::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use xshell::{Shell, cmd};

use crate::{tools, web};

pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The platforms of a release, as Node names them.
const PLATFORMS: &[&str] = &["darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64", "win32-x64"];
const COMPLETIONS: &[(&str, &str)] = &[
    ("bash", "ctxseal.bash"),
    ("elvish", "ctxseal.elv"),
    ("fish", "ctxseal.fish"),
    ("powershell", "ctxseal.ps1"),
    ("zsh", "_ctxseal"),
];

pub(crate) struct Release {
    pub wheel: PathBuf,
    pub npm_packages: [PathBuf; 2],
    pub archive: PathBuf,
}

/// Writes the files to `target/dist/`, with their checksums.
pub(crate) fn run(shell: &Shell) -> Result<Release> {
    shell.remove_path("target/dist")?;
    let dist = shell.create_dir("target/dist")?;
    let wheel = build_wheel(shell, &dist)?;

    let unpacked = tempfile::tempdir()?;
    let folder = unpacked.path();
    cmd!(shell, "python3 -m pip install --quiet --disable-pip-version-check --no-index --target {folder} {wheel}")
        .run()?;
    let binary = folder.join(format!("bin/ctxseal{EXE_SUFFIX}"));
    let npm_packages = [pack_launcher(shell, &dist)?, pack_binary(shell, &dist, &binary)?];
    let archive = build_archive(shell, &dist, &binary)?;

    let mut sums = String::new();
    for file in shell.read_dir(&dist)? {
        let digest = const_hex::encode(Sha256::digest(shell.read_binary_file(&file)?));
        writeln!(sums, "{digest}  {}", file.strip_prefix(&dist)?.display())?;
    }
    print!("{sums}");
    shell.write_file(dist.join("SHA256SUMS"), sums)?;
    Ok(Release { wheel, npm_packages, archive })
}

fn build_wheel(shell: &Shell, dist: &Path) -> Result<PathBuf> {
    let environment = shell.current_dir().join("target/maturin");
    let python = tools::python_with(shell, &environment, "xtask/dist/requirements.txt")?;
    let _path = tools::first_on_path(shell, python.parent().context("Python has no folder")?)?;
    let _inside = shell.push_dir("xtask/dist");
    let mut maturin = cmd!(shell, "{python} -m maturin build --release --out {dist}");
    if OS == "linux" {
        // Zig links against glibc 2.17, whichever this machine has.
        maturin = maturin.args(["--zig", "--compatibility", "manylinux2014"]);
    }
    maturin.run()?;
    shell.read_dir(dist)?.pop().context("maturin made no wheel")
}

/// The package that users name. Of its optional dependencies, npm installs the one that fits.
fn pack_launcher(shell: &Shell, dist: &Path) -> Result<PathBuf> {
    let mut manifest =
        json!({"name": "ctxseal", "bin": "launcher.mjs", "engines": {"node": ">=18"}});
    for platform in PLATFORMS {
        manifest["optionalDependencies"][format!("ctxseal-{platform}")] = json!(VERSION);
    }
    npm_pack(shell, dist, manifest, Path::new("xtask/dist/launcher.mjs"))
}

fn pack_binary(shell: &Shell, dist: &Path, binary: &Path) -> Result<PathBuf> {
    let os = OS.replace("macos", "darwin").replace("windows", "win32");
    let cpu = ARCH.replace("x86_64", "x64").replace("aarch64", "arm64");
    let mut manifest = json!({"name": format!("ctxseal-{os}-{cpu}"), "os": [os], "cpu": [cpu]});
    if OS == "linux" {
        manifest["libc"] = json!(["glibc"]);
    }
    npm_pack(shell, dist, manifest, binary)
}

fn npm_pack(shell: &Shell, dist: &Path, mut manifest: Value, program: &Path) -> Result<PathBuf> {
    manifest["version"] = json!(VERSION);
    manifest["description"] = json!("Prove what an AI agent was given");
    manifest["license"] = json!(env!("CARGO_PKG_LICENSE"));
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    shell.write_file(folder.join("package.json"), serde_json::to_string_pretty(&manifest)?)?;
    for file in [program, Path::new("LICENSE"), Path::new("crates/cli/README.md")] {
        shell.copy_file(file, folder)?;
    }
    let npm = if OS == "windows" { "npm.cmd" } else { "npm" };
    Ok(dist.join(cmd!(shell, "{npm} pack --silent --pack-destination {dist} {folder}").read()?))
}

fn build_archive(shell: &Shell, dist: &Path, binary: &Path) -> Result<PathBuf> {
    let name = format!("ctxseal-{VERSION}-{ARCH}-{OS}");
    let scratch = tempfile::tempdir()?;
    let parent = scratch.path();
    let folder = shell.create_dir(parent.join(&name))?;
    for file in [binary, &web::build(shell)?, Path::new("LICENSE"), Path::new("CHANGELOG.md")] {
        shell.copy_file(file, &folder)?;
    }
    cmd!(shell, "{binary} manual -o {folder}/man").run()?;
    for (kind, file) in COMPLETIONS {
        let script = cmd!(shell, "{binary} completions {kind}").output()?.stdout;
        shell.write_file(folder.join("completions").join(file), script)?;
    }
    let archive = dist.join(format!("{name}.tar.gz"));
    cmd!(shell, "tar -czf {archive} -C {parent} {name}").run()?;
    Ok(archive)
}
