//! `seal`.

use anyhow::Result;
use astp_context::Posture;
use ctxseal_store::Kind;
use serde_json::json;

use crate::{
    app::{App, one_of},
    progress,
};

/// Close an episode and seal it under one root
///
/// An episode with no segment gets a closing one from the recorder, since ASTP cannot seal an
/// empty spine. If min_counter_signatures is set, the episode stays in SEALING until
/// `witness --import` brings that many witnesses.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal seal 3f2a --posture declared_only")]
pub(crate) struct Seal {
    /// The episode
    episode: String,
    /// What an absent entry means: that nothing else was given (all_external), only that it was not
    /// committed (declared_only), or nothing at all (none)
    #[arg(long, value_parser = one_of!(Posture))]
    posture: Posture,
}

impl Seal {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let (mut store, episode_id) = app.find(Kind::Episode, &self.episode)?;
        let seal = progress::during("sealing", || store.seal(episode_id, self.posture))?;
        let (status, root) = (store.episode(episode_id)?.status, seal.episode_root_hash);
        let json = json!({
            "episode_id": episode_id, "episode_root_hash": root, "seal": seal, "status": status,
        });
        app.report(&json, |report| {
            report.row(&[&"episode", &episode_id]);
            report.row(&[&"entries", &seal.context_entry_count]);
            report.row(&[&"posture", &seal.capture_posture]);
            report.row(&[&"root", &root]);
            report.row(&[&"state", &status]);
        })
    }
}
