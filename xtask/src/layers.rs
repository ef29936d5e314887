//! A downstream crate pays for its layer only.
//!
//! This asks `cargo tree -p`, because `cargo metadata` unifies features across the workspace.

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

const ENCODING: &str = "ctxseal-encoding";
const MERKLE: &str = "ctxseal-merkle";
const PROTOCOL: &str = "astp-protocol";
const TLOG: &str = "ctxseal-tlog";
const TIMESTAMP: &str = "ctxseal-timestamp";
const CORE: &[&str] = &[ENCODING, MERKLE, PROTOCOL, "astp-core"];
const ASTP: &[&str] =
    &[ENCODING, MERKLE, TLOG, TIMESTAMP, PROTOCOL, "astp-core", "astp-context", "astp-links"];
const PURE: &[&str] = &[
    ENCODING,
    MERKLE,
    TLOG,
    TIMESTAMP,
    PROTOCOL,
    "astp-core",
    "astp-context",
    "astp-links",
    "ctxseal-arp",
    "attested-context",
];
const IMPURE: &[&str] = &["rusqlite", "tokio", "clap", "getrandom", "iana-time-zone"];

type Names = &'static [&'static str];

/// Each library, which of ours it may use, and what else it must not.
const LAYERS: &[(&str, Names, &[Names])] = &[
    (ENCODING, &[], &[IMPURE]),
    (MERKLE, &[ENCODING], &[IMPURE]),
    (PROTOCOL, &[ENCODING, MERKLE], &[IMPURE, &["ed25519-dalek"]]),
    (TLOG, &[ENCODING, MERKLE], &[IMPURE, &["sha3"]]),
    (TIMESTAMP, &[ENCODING], &[IMPURE, &["sha3", "keccak"]]),
    ("astp-core", CORE, &[IMPURE]),
    ("astp-context", CORE, &[IMPURE]),
    ("astp-links", CORE, &[IMPURE, &["ed25519-dalek"]]),
    ("ctxseal-arp", &[ENCODING, MERKLE], &[IMPURE, &["sha3", "keccak", "ed25519-dalek"]]),
    ("attested-context", &[ENCODING], &[IMPURE, &["sha3", "keccak"]]),
    ("ctxseal-http", &[ENCODING], &[&["rusqlite", "clap", "ureq"]]),
    (
        "ctxseal-mcp",
        &[ENCODING, "attested-context", "ctxseal-http"],
        &[&["sha3", "rusqlite", "clap"]],
    ),
    ("ctxseal-db", ASTP, &[&["tokio", "clap"]]),
    ("ctxseal-store", &["ctxseal-db"], &[&["tokio", "clap"]]),
    ("ctxseal-agent-logs", PURE, &[IMPURE]),
    ("ctxseal-verifier", PURE, &[IMPURE]),
    (
        "ctxseal-ingest",
        &["ctxseal-agent-logs", "ctxseal-store", "ctxseal-http"],
        &[&["tokio", "clap"]],
    ),
    (
        "ctxseal-proxy",
        &["ctxseal-ingest", "ctxseal-agent-logs", "ctxseal-store", "ctxseal-http"],
        &[&["clap", "rmcp"]],
    ),
    (
        "ctxseal-receiver",
        &["ctxseal-ingest", "ctxseal-agent-logs", "ctxseal-store", "ctxseal-http"],
        &[&["clap", "rmcp"]],
    ),
    (
        "ctxseal-ui",
        &["ctxseal-agent-logs", "ctxseal-store", "ctxseal-verifier", "ctxseal-http"],
        &[&["clap", "rmcp"]],
    ),
];

/// The verifier as a web page, which is not published. It may use what the verifier does.
const WEB: (&str, Names, &[Names]) = ("ctxseal-web", &["ctxseal-verifier"], &[IMPURE]);

/// The published libraries.
pub(crate) fn libraries() -> impl Iterator<Item = &'static str> {
    LAYERS.iter().map(|layer| layer.0)
}

/// Whether `name` is one of `allowed`, or something that one of them may use.
fn reaches(allowed: Names, name: &str) -> bool {
    let mut layers = LAYERS.iter().filter(|layer| allowed.contains(&layer.0));
    let below = |&(library, uses, _): &(&str, Names, _)| {
        if uses.contains(&library) { uses.contains(&name) } else { reaches(uses, name) }
    };
    allowed.contains(&name) || layers.any(below)
}

/// The generic layer names no Episode (ASTP §3.1, G-6), but for the field that §8.1 calls `episode_time`.
fn check_firewall(shell: &Shell) -> Result<()> {
    let mut paths = shell.read_dir(format!("crates/{PROTOCOL}/src"))?;
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(shell.read_dir(path)?);
            continue;
        }
        let source = shell.read_file(&path)?.to_lowercase().replace("episode_time", "");
        ensure!(!source.contains("episode"), "{} names an Episode", path.display());
    }
    Ok(())
}

/// Lints the libraries that `run` leaves out, since each takes up to a minute.
pub(crate) fn lint_outer_libraries(shell: &Shell) -> Result<()> {
    for library in libraries().filter(|library| !PURE.contains(library)) {
        lint_alone(shell, library)?;
    }
    Ok(())
}

/// Lints a library with no other package to turn on its features.
fn lint_alone(shell: &Shell, package: &str) -> Result<()> {
    let clippy = cmd!(
        shell,
        "cargo clippy --quiet --package {package} --no-default-features -- -D warnings"
    );
    Ok(clippy.quiet().run()?)
}

pub(crate) fn run(shell: &Shell) -> Result<()> {
    check_firewall(shell)?;
    for &(package, allowed, forbidden) in LAYERS.iter().chain([&WEB]) {
        let tree = cmd!(
            shell,
            "cargo tree --package {package} --edges normal,no-proc-macro --prefix none"
        )
        .read()?;
        for name in tree.lines().skip(1).filter_map(|line| line.split(' ').next()) {
            let ours = libraries().any(|library| library == name);
            ensure!(
                !ours || reaches(allowed, name),
                "{package} reaches above its layer, to {name}"
            );
            ensure!(
                name != "rayon" && !forbidden.concat().contains(&name),
                "{package} pulls in {name}"
            );
        }
        if PURE.contains(&package) {
            lint_alone(shell, package)?;
        }
    }
    let features =
        cmd!(shell, "cargo tree --workspace --edges normal,features --invert serde_json").read()?;
    for feature in ["arbitrary_precision", "preserve_order"] {
        ensure!(
            !features.contains(feature),
            "serde_json's {feature} is on, and would be for every downstream user"
        );
    }
    println!("{} libraries keep to their layers", LAYERS.len());
    Ok(())
}
