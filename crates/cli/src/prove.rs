//! `export` and `prove`.

use std::io::Write;

use ctxseal_store::{Disclosure, Kind, Profile, TurnKind};

use crate::{app::App, error::Result, options::one_of, output, output_file::Output, progress};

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
        let export = |out: &mut dyn Write| Ok(store.export_to(episode_id, self.profile, out)?);
        // Sources and titles may be personal.
        let is_secret = self.profile == Profile::Full;
        match self.output.file() {
            Some(_) => progress::during("exporting", || self.output.json_from(is_secret, export))?,
            None => self.output.json_from(is_secret, export)?,
        }
        if self.profile == Profile::Full {
            output::note(
                "note: a full export discloses each turn's agent and time, each entry's source and title, the \
                 audit chain, and an unsalted hash of each reply that 0.1.0 did not keep; \
                 --profile attested and `prove` withhold these",
            );
        }
        Ok(())
    }
}

/// Write the proof of one turn, or of a reply and its context, and of no other
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal prove 9c41 --context --reveal -o proof.json")]
pub(crate) struct Prove {
    /// The turn
    id: String,
    /// Add its salt, for an auditor who holds the content already
    #[arg(long)]
    salt: bool,
    /// Add its salt, content and source. A later erasure cannot reach this copy
    #[arg(long)]
    reveal: bool,
    /// For a reply, add every turn that the model had before it. --salt and --reveal apply to each
    #[arg(long)]
    context: bool,
    #[command(flatten)]
    output: Output,
}

impl Prove {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let (store, id) = app.find(Kind::Turn, &self.id)?;
        let disclosure = match (self.reveal, self.salt) {
            (true, _) => Disclosure::Content,
            (_, true) => Disclosure::Salt,
            _ => Disclosure::Commitment,
        };
        let is_secret = disclosure != Disclosure::Commitment;
        if self.context {
            let proof = progress::during("proving", || store.prove_context(id, disclosure))?;
            return self.output.document(is_secret, &proof);
        }
        if store.turn(id)?.kind == TurnKind::Message {
            let proof = progress::during("proving", || store.prove_message(id, disclosure))?;
            return self.output.document(is_secret, &proof);
        }
        self.output
            .document(is_secret, &progress::during("proving", || store.prove(id, disclosure))?)
    }
}
