//! `export` and `prove`.

use anyhow::Result;
use ctxseal_store::{Disclosure, Kind, Profile};

use crate::{
    app::{App, one_of},
    output::{self, Output},
    progress,
};

/// Write the proof of record of a sealed episode
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal export 3f2a -o episode.json")]
pub(crate) struct Export {
    /// The episode
    episode: String,
    /// Every stored node (full), or the seal alone (attested). Neither holds content or salts
    #[arg(long, default_value = "full", value_parser = one_of!(Profile))]
    profile: Profile,
    #[command(flatten)]
    output: Output,
}

impl Export {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let (store, episode_id) = app.find(Kind::Episode, &self.episode)?;
        self.output.document(
            false,
            &progress::during("exporting", || store.export(episode_id, self.profile))?,
        )?;
        if self.profile == Profile::Full {
            output::note(
                "note: a full export discloses each entry's recipient, time and source, the audit chain, and unsalted \
                 hashes against which a guess at an agent's message can be tested; --profile attested and `prove` withhold these",
            );
        }
        Ok(())
    }
}

/// Write the proof of one entry, which discloses no other
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal prove 9c41 --reveal -o proof.json")]
pub(crate) struct Prove {
    /// The entry
    entry: String,
    /// Add its salt, for an auditor who holds the content already
    #[arg(long)]
    salt: bool,
    /// Add its salt, content and source. A later erasure cannot reach this copy
    #[arg(long)]
    reveal: bool,
    #[command(flatten)]
    output: Output,
}

impl Prove {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let (store, entry_id) = app.find(Kind::Entry, &self.entry)?;
        let disclosure = match (self.reveal, self.salt) {
            (true, _) => Disclosure::Content,
            (_, true) => Disclosure::Salt,
            _ => Disclosure::Commitment,
        };
        let proof = progress::during("proving", || store.prove(entry_id, disclosure))?;
        self.output.document(disclosure != Disclosure::Commitment, &proof)
    }
}
