//! A downstream crate pays for its layer only.
//!
//! This asks `cargo tree -p`, because `cargo metadata` unifies features across the workspace.

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

const ENCODING: &str = "ctxseal-encoding";
const MERKLE: &str = "ctxseal-merkle";
const CORE: &[&str] = &[ENCODING, MERKLE, "astp-core"];
const ASTP: &[&str] = &[ENCODING, MERKLE, "astp-core", "astp-context", "astp-links"];
const PURE: &[&str] = &[
    ENCODING,
    MERKLE,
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
    ("astp-core", CORE, &[IMPURE]),
    ("astp-context", CORE, &[IMPURE]),
    ("astp-links", CORE, &[IMPURE, &["ed25519-dalek"]]),
    ("ctxseal-arp", &[ENCODING, MERKLE], &[IMPURE, &["sha3", "keccak", "ed25519-dalek"]]),
    ("attested-context", &[ENCODING], &[IMPURE, &["sha3", "keccak"]]),
    ("ctxseal-http", &[], &[&["rusqlite", "clap", "ureq"]]),
    (
        "ctxseal-mcp",
        &[ENCODING, "attested-context", "ctxseal-http"],
        &[&["sha3", "rusqlite", "clap"]],
    ),
    ("ctxseal-store", ASTP, &[&["tokio", "clap"]]),
    ("ctxseal-agent-logs", PURE, &[IMPURE]),
    ("ctxseal-verifier", PURE, &[IMPURE]),
];

/// The published libraries.
pub(crate) fn libraries() -> impl Iterator<Item = &'static str> {
    LAYERS.iter().map(|layer| layer.0)
}

pub(crate) fn run(shell: &Shell) -> Result<()> {
    for &(package, allowed, forbidden) in LAYERS {
        let tree = cmd!(
            shell,
            "cargo tree --package {package} --edges normal,no-proc-macro --prefix none"
        )
        .read()?;
        for name in tree.lines().skip(1).filter_map(|line| line.split(' ').next()) {
            let ours = libraries().any(|library| library == name);
            ensure!(
                !ours || allowed.contains(&name),
                "{package} reaches above its layer, to {name}"
            );
            ensure!(
                name != "rayon" && !forbidden.concat().contains(&name),
                "{package} pulls in {name}"
            );
        }
        cmd!(shell, "cargo check --quiet --package {package} --no-default-features")
            .quiet()
            .run()?;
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
