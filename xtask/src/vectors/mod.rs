//! Generates `vectors/`: one file a construction, each case with its inputs, preimage and digest.

mod arp;
mod context;
pub(crate) mod links;
mod messages;
mod pinned;
mod primitives;
pub(crate) mod protocol;
pub(crate) mod published;
mod spine;
mod transparency;

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::{Result, bail};
use encoding::{Digest, sha3};
use serde::Serialize;
use serde_json::Value;
use xshell::Shell;

#[derive(Serialize)]
struct Case {
    name: String,
    inputs: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    preimage_hex: Option<String>,
    digest: Option<Digest>,
    #[serde(skip_serializing_if = "Value::is_null")]
    details: Value,
}

impl Case {
    /// A case whose digest is SHA3-256 of `preimage`.
    fn new(name: impl ToString, inputs: Value, preimage: impl AsRef<[u8]>) -> Self {
        Self {
            digest: Some(sha3(&preimage)),
            preimage_hex: Some(const_hex::encode(preimage)),
            ..Self::refused(name, inputs)
        }
    }

    /// A case whose digest is SHA-256 of `preimage`.
    fn sha256(name: impl ToString, inputs: Value, preimage: impl AsRef<[u8]>) -> Self {
        Self {
            digest: Some(Digest(<sha2::Sha256 as sha2::Digest>::digest(&preimage).into())),
            ..Self::new(name, inputs, preimage)
        }
    }

    /// A case whose inputs have no digest, because they must be refused.
    fn refused(name: impl ToString, inputs: Value) -> Self {
        Self {
            name: name.to_string(),
            inputs,
            preimage_hex: None,
            digest: None,
            details: Value::Null,
        }
    }

    fn with(self, details: Value) -> Self {
        Self { details, ..self }
    }
}

#[derive(Serialize)]
struct Construction {
    #[serde(skip)]
    file: &'static str,
    specification: &'static str,
    rule: &'static str,
    cases: Vec<Case>,
}

fn generate() -> Result<BTreeMap<PathBuf, String>> {
    let constructions: Vec<_> = [
        primitives::all()?,
        spine::all()?,
        protocol::all()?,
        context::all()?,
        messages::all()?,
        links::all()?,
        arp::all()?,
        transparency::all()?,
    ]
    .into_iter()
    .flatten()
    .collect();
    pinned::check(&constructions)?;
    let mut files = BTreeMap::new();
    for construction in constructions {
        files.insert(
            format!("vectors/{}.json", construction.file).into(),
            serde_json::to_string_pretty(&construction)? + "\n",
        );
    }
    for control in attested_context::suite::controls() {
        for (name, document) in
            control.transcript.files().chain([("manifest.json", &control.manifest())])
        {
            files.insert(
                format!("vectors/attested-context/{}/{name}", control.name).into(),
                format!("{document:#}\n"),
            );
        }
    }
    Ok(files)
}

pub(crate) fn run(shell: &Shell, write: bool) -> Result<()> {
    let mut files = generate()?;
    let count = files.len();
    let mut folders = vec![shell.create_dir("vectors")?];
    while let Some(folder) = folders.pop() {
        for path in shell.read_dir(folder)? {
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "json") {
                // A file that nothing generates any more should be empty, that is, gone.
                files.entry(path.strip_prefix(shell.current_dir())?.into()).or_default();
            }
        }
    }

    let mut drifted = 0;
    for (path, new) in files {
        let old = shell.read_file(&path).unwrap_or_default();
        match (old == new, write) {
            (true, _) => {}
            (false, true) if new.is_empty() => shell.remove_path(path)?,
            (false, true) => shell.write_file(path, new)?,
            (false, false) => {
                print!(
                    "{}",
                    similar::TextDiff::from_lines(&old, &new)
                        .unified_diff()
                        .header(&path.to_string_lossy(), "generated")
                );
                drifted += 1;
            }
        }
    }
    if drifted > 0 {
        bail!(
            "{drifted} files have drifted; if that is intended, run `cargo xtask vectors --write`"
        );
    }
    println!("{count} vector files are up to date");
    Ok(())
}
