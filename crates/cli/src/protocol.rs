//! `chain`, `sign` and `ledger`.

use ctxseal_store::{Adapter, Kind};
use serde_json::json;

use crate::{app::App, error::Result, input::Input, keys, output_file::Output};

/// Write the proof that linked episodes follow from one another
///
/// Each must be sealed, and joined to the one before it by a link, such as CONTINUES_FROM. The
/// proof discloses no turn. `verify` checks it.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal chain 3f2a 9c41 -o chain.json")]
pub(crate) struct Chain {
    /// The episodes, from first cause to last effect
    #[arg(required = true, value_name = "EPISODE")]
    episodes: Vec<String>,
    #[command(flatten)]
    output: Output,
}

impl Chain {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let store = app.store()?;
        let ids = self.episodes.iter().map(|prefix| store.resolve(Kind::Episode, prefix));
        self.output.document(false, &store.prove_chain(&ids.collect::<Result<Vec<_>, _>>()?)?)
    }
}

/// Sign a sealed episode's root with a key derived for that episode alone
///
/// The keys come from your root key by ASTP's hierarchy. Only their public halves and the
/// signature are stored. Signing again with the same root key confirms that it made them; another
/// root key takes its place under the next key version.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal keygen root.pem\n  ctxseal sign 3f2a --key root.pem")]
pub(crate) struct Sign {
    /// The episode
    episode: String,
    /// The root key: a private key from `keygen` that you use for nothing else
    #[arg(long, value_name = "FILE")]
    key: Input,
}

impl Sign {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let root_key = keys::private(&self.key)?;
        let (mut store, episode_id) = app.find(Kind::Episode, &self.episode)?;
        let (signed, is_new) = store.sign(episode_id, root_key.as_bytes())?;
        let mut json = json!(signed);
        json["new"] = is_new.into();
        app.report(&json, |report| {
            report.line(if is_new { "Signed." } else { "This root key had signed it already." });
            report.field("path", &signed.key.derivation_path);
            report.field("key version", signed.key.key_version);
            report.field("fingerprint", signed.key.public_key_fingerprint);
        })
    }
}

/// List every operation on an episode
///
/// With --json, it adds the episode's nodes, edges, deltas and audit chain as ASTP defines them.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal ledger 3f2a")]
pub(crate) struct Ledger {
    /// The episode
    episode: String,
}

impl Ledger {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let (store, episode_id) = app.find(Kind::Episode, &self.episode)?;
        let began_at = store.ledger_began_at()?;
        let status = store.episode(episode_id)?.status;
        let mut json = json!(store.history(episode_id)?);
        json["episode_status"] = json!(status);
        json["ledger_began_at"] = json!(began_at);
        json["spine_snapshot_index"] = store.get_spine_snapshot_index(episode_id)?.into();
        app.report(&json, |report| {
            report.line(format_args!("Episode {episode_id} is {status}."));
            if let Some(time) = began_at {
                report
                    .line(format_args!("The ledger began at {time}, and has nothing from before."));
            }
            for entry in json["ledger"].as_array().into_iter().flatten() {
                let cell = |name| entry[name].as_str().unwrap_or_default();
                report.row(&[&cell("completed_at"), &cell("operation"), &cell("node_id")]);
            }
        })
    }
}
