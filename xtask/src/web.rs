//! `verify.html`, and the tests that open it and the other pages in browsers.

use std::{
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::{Compression, read::GzEncoder};
use sha2::{Digest, Sha256};
use xshell::{Shell, cmd};

use crate::tools;

const TARGET: &str = "wasm32-unknown-unknown";
const PAGE: &str = "crates/web/page";
const MAX_LENGTH: usize = 2_000_000;

/// Builds `target/web/verify.html`.
pub(crate) fn build(shell: &Shell) -> Result<PathBuf> {
    let libraries = cmd!(shell, "rustc --print target-libdir --target {TARGET}").read()?;
    if !shell.path_exists(libraries) {
        cmd!(shell, "rustup target add {TARGET}").run().context(
            "where rustup cannot add it, put conda-forge's `rust` and \
             `rust-std-wasm32-unknown-unknown` first on the path",
        )?;
    }
    // Its own folder, and no other package, keep threads and the operating system out of its features.
    let build =
        cmd!(shell, "cargo rustc --quiet --locked --package ctxseal-web --crate-type cdylib");
    let home = shell.var("CARGO_HOME").or_else(|_| shell.var("HOME"))?;
    build
        .args(["--profile", "web", "--target", TARGET, "--target-dir", "target/web"])
        .env("CARGO_ENCODED_RUSTFLAGS", format!("--remap-path-prefix={home}="))
        .run()?;
    let wasm = shell.read_binary_file(format!("target/web/{TARGET}/web/ctxseal_web.wasm"))?;
    let mut packed = Vec::new();
    GzEncoder::new(&*wasm, Compression::best()).read_to_end(&mut packed)?;

    let script = shell.read_file(format!("{PAGE}/page.js"))?;
    let parts = [
        ("script_hash", format!("sha256-{}", BASE64_STANDARD.encode(Sha256::digest(&script)))),
        ("style", shell.read_file("crates/verifier/templates/report.css")?),
        ("worker", shell.read_file(format!("{PAGE}/worker.js"))?),
        ("script", script),
        ("wasm", BASE64_STANDARD.encode(packed)),
    ];
    let template = shell.read_file(format!("{PAGE}/verify.html"))?;
    let page = parts
        .iter()
        .fold(template, |page, (name, part)| page.replacen(&format!("{{{{{name}}}}}"), part, 1));
    ensure!(
        page.len() < MAX_LENGTH,
        "verify.html has {} bytes, and must stay under 2 MB",
        page.len()
    );

    let path = shell.current_dir().canonicalize()?.join("target/web/verify.html");
    shell.write_file(&path, &page)?;
    eprintln!(
        "{}: {} bytes, SHA-256 {}",
        path.display(),
        page.len(),
        const_hex::encode(Sha256::digest(&page))
    );
    Ok(path)
}

/// The documents of the mutation test: those that a run left in `$CTXSEAL_MUTANTS`, or else new ones.
fn mutants(shell: &Shell, scratch: &Path) -> Result<PathBuf> {
    if let Some(folder) = shell.var_os("CTXSEAL_MUTANTS") {
        return Ok(std::path::absolute(folder)?);
    }
    let mutation = cmd!(shell, "cargo test --quiet --workspace --test cli mutation");
    mutation.env("CTXSEAL_MUTANTS", scratch).run()?;
    Ok(scratch.into())
}

/// Lints the page's scripts, and runs the browser tests.
pub(crate) fn test(
    shell: &Shell,
    shared: Option<PathBuf>,
    pytest_arguments: &[String],
) -> Result<()> {
    cmd!(shell, "npm ci --prefix {PAGE} --no-audit --no-fund --loglevel error").run()?;
    cmd!(shell, "npm run --prefix {PAGE} --silent lint").run()?;
    let scratch = tempfile::tempdir()?;
    let mutants = mutants(shell, scratch.path())?;

    let python = tools::python(shell)?;
    let ctxseal = tools::ctxseal(shell, "dev")?;
    let shared = shared.map(std::path::absolute).transpose()?;
    let pytest = cmd!(
        shell,
        "{python} -m pytest -q -p no:cacheprovider xtask/interop/browser {pytest_arguments...}"
    )
    .envs([("CTXSEAL", ctxseal), ("CTXSEAL_WEB", build(shell)?), ("CTXSEAL_MUTANTS", mutants)])
    .envs(shared.map(|folder| ("CTXSEAL_SHARED", folder)));
    Ok(pytest.run()?)
}
