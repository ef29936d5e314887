//! `seal`.

use astp_context::{Posture, Uuid};
use ctxseal_store::{Kind, Store};
use serde_json::{Value, json};

use crate::{
    app::App, error::Result, options::one_of, output::count, progress, selectors::Selectors,
};

/// Close episodes, and seal each under one root
///
/// Name one episode, or choose the open ones to seal as for `list`. If min_counter_signatures is set,
/// an episode stays in SEALING until `witness --import` brings that many signatures of its own
/// witnesses. The log's witnesses do not count.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctxseal seal 3f2a --posture declared_only\n  \
    ctxseal seal --label subject=customer-88 --posture declared_only")]
pub(crate) struct Seal {
    /// The episode
    #[arg(conflicts_with = "Selectors")]
    episode: Option<String>,
    /// What an absent entry means: that nothing else was given (all_external), only that it was not
    /// committed (declared_only), or nothing at all (none)
    #[arg(long, value_parser = one_of!(Posture))]
    posture: Posture,
    #[command(flatten)]
    selectors: Selectors,
}

impl Seal {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let Some(prefix) = &self.episode else { return self.chosen(app) };
        let (mut store, episode_id) = app.find(Kind::Episode, prefix)?;
        let seal = progress::during("sealing", || store.seal(episode_id, self.posture))?;
        let status = store.episode(episode_id)?.status;
        app.report(&as_json(&store, episode_id, &seal)?, |report| {
            report.field("episode", episode_id);
            report.field("entries", seal.context_entry_count);
            report.field("posture", seal.capture_posture);
            report.field("root", seal.episode_root_hash);
            report.field("state", status);
        })
    }

    fn chosen(&self, app: &App) -> Result<()> {
        let mut store = app.store()?;
        let selector = self.selectors.in_store(&store)?;
        let seals = progress::during("sealing", || store.seal_chosen(&selector, self.posture))?;
        let episodes = seals.iter().map(|(episode_id, seal)| as_json(&store, *episode_id, seal));
        app.report(&json!({"episodes": episodes.collect::<Result<Vec<_>>>()?}), |report| {
            for (episode_id, seal) in &seals {
                report.field(episode_id, seal.episode_root_hash);
            }
            report.line(format_args!("{} sealed", count(seals.len(), "episode", "episodes")));
        })
    }
}

fn as_json(store: &Store, episode_id: Uuid, seal: &astp_context::Seal) -> Result<Value> {
    Ok(json!({
        "episode_id": episode_id,
        "episode_root_hash": seal.episode_root_hash,
        "seal": seal,
        "status": store.episode(episode_id)?.status,
    }))
}
