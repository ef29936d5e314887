//! `label`.

use ctxseal_store::Kind;
use serde_json::json;

use crate::{app::App, error::Result, master_keys};

/// Show or change an episode's labels
///
/// Labels are for finding episodes. No seal covers them, so they can be changed or erased at any time.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal label 3f2a ticket=4711 --remove draft")]
pub(crate) struct Label {
    /// The episode
    episode: String,
    /// Labels to set, each in place of one with the same key
    #[arg(value_name = "KEY=VALUE")]
    set: Vec<ctxseal_store::Label>,
    /// Remove the label with this key, leaving no copy of it
    #[arg(long, value_name = "KEY")]
    remove: Vec<String>,
}

impl Label {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let (mut store, episode_id) = app.find(Kind::Episode, &self.episode)?;
        let before = store.labels(episode_id)?;
        if !(self.set.is_empty() && self.remove.is_empty()) {
            let remove = Vec::from_iter(self.remove.iter().map(String::as_str));
            store.label(episode_id, &self.set, &remove)?;
        }
        let labels = store.labels(episode_id)?;
        if before.iter().any(|(key, value)| labels.get(key) != Some(value)) {
            master_keys::note_pending(&store);
        }
        app.report(&json!({"episode_id": episode_id, "labels": labels}), |report| {
            for (key, value) in &labels {
                report.line(format_args!("{key}={value}"));
            }
        })
    }
}
