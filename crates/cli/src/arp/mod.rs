//! `arp`: ARK Record Protocol hashes and snapshots.

mod check;
mod records;

use arp::{Content, Envelope};
use records::{for_each, snapshot};
use serde_json::json;

use crate::{
    app::App,
    error::{Result, Status},
    input::Input,
    output::{self, count},
    output_file::Output,
};

/// Hash ARK Record Protocol records, and build and compare snapshots
///
/// A file holds one object, an array, or JSON Lines. Snapshots take snapshot rows or served envelopes.
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  ctxseal arp root records.jsonl")]
pub(crate) enum Arp {
    /// Print the hash of each content object or envelope
    #[command(after_help = "Example:\n  ctxseal arp hash envelope.json")]
    Hash {
        /// Content objects or envelopes
        file: Input,
    },
    /// Print a snapshot's root
    #[command(after_help = "Example:\n  ctxseal arp root records.jsonl")]
    Root {
        /// The snapshot
        file: Input,
    },
    /// Check content hashes, refs and lineage, and list every fault
    #[command(after_help = "Example:\n  ctxseal arp check records.jsonl")]
    Check {
        /// Envelopes or snapshot rows
        file: Input,
    },
    /// Write the proof that one record is in a snapshot
    #[command(after_help = "Example:\n  ctxseal arp prove records.jsonl habits:1 -o proof.json")]
    Prove {
        /// The snapshot
        file: Input,
        /// The record's ref
        #[arg(value_name = "REF")]
        record_ref: String,
        #[command(flatten)]
        output: Output,
    },
    /// List the records that were added, removed or changed
    #[command(after_help = "Example:\n  ctxseal arp diff monday.jsonl friday.jsonl")]
    Diff {
        /// The earlier snapshot
        old: Input,
        /// The later one
        new: Input,
    },
}

impl Arp {
    pub(crate) fn run(self, app: &App) -> Result<Status> {
        match self {
            Self::Hash { file } => return file.named(|file| hash(app, file)),
            Self::Check { file } => return file.named(|file| check::run(app, file)),
            Self::Root { file } => {
                let snapshot = file.named(snapshot)?;
                let root = snapshot.root();
                app.report(&json!({"root": root, "count": snapshot.rows().len()}), |report| {
                    report.line(root)
                })
            }
            Self::Prove { file, record_ref, output } => {
                let proof = file.named(snapshot)?.prove(&record_ref);
                let proof = proof.ok_or(format!("{file}: no record has the ref {record_ref}"))?;
                output.document(false, &proof)
            }
            Self::Diff { old, new } => diff(app, &old, &new),
        }
        .map(|()| Status::Done)
    }
}

/// An envelope that states another hash still has its real one printed, so that it can be mended.
fn hash(app: &App, file: &Input) -> Result<Status> {
    let mut is_empty = true;
    let mut status = Status::Done;
    for_each(file, |place, value| {
        let content = if arp::is_envelope(&value) {
            let envelope = Envelope::try_from(value)?;
            if let Err(mismatch @ arp::Error::Mismatch { .. }) = envelope.check() {
                output::note(format_args!("error: {file}: {place}: {mismatch}"));
                status = Status::Refused;
            }
            envelope.content()
        } else {
            Content::try_from(value)?
        };
        let hash = content.hash()?;
        is_empty = false;
        app.report(&json!({"sha256": hash}), |report| report.line(hash))
    })?;
    if is_empty { Err("it holds nothing to hash".into()) } else { Ok(status) }
}

fn diff(app: &App, old: &Input, new: &Input) -> Result<()> {
    let old = old.named(snapshot)?;
    let new = new.named(snapshot)?;
    let diff = old.diff(&new);
    app.report(&diff, |report| {
        let lists = [
            ("added", &diff.added),
            ("removed", &diff.removed),
            ("content changed", &diff.content_changed),
            ("privacy changed", &diff.privacy_changed),
            ("tier changed", &diff.tier_changed),
        ];
        for (change, refs) in lists {
            for record_ref in refs {
                report.field(change, record_ref);
            }
        }
        let differences: usize = lists.iter().map(|(_, refs)| refs.len()).sum();
        report.line(count(differences, "difference", "differences"));
    })
}
