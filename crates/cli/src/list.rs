//! `list`.

use ctxseal_store::{EpisodeSummary, Error};
use serde_json::json;

use crate::{
    app::App,
    error::Result,
    output::{self, Report, or_dash},
    selectors::Selectors,
};

/// Columns are aligned over this many rows at a time, so that memory does not grow with the store.
const PAGE: usize = 1000;

/// List episodes, in the order that they were recorded
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal list --label ticket=4711 --since 2026-03-03")]
pub(crate) struct List {
    /// Only the last N
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    selectors: Selectors,
}

pub(crate) fn with_root(episode: &EpisodeSummary) -> serde_json::Value {
    let mut json = json!(episode);
    json["episode_root_hash"] = json!(episode.seal.as_ref().map(|seal| seal.episode_root_hash));
    json
}

impl List {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let store = match app.store() {
            Err(error) if error.code == Some("no_store") => {
                output::note(format_args!("note: {error} yet"));
                return print(app, std::iter::empty());
            }
            store => store?,
        };
        let episodes = store.select(&self.selectors.in_store(&store)?);
        match self.limit {
            Some(limit) => print(app, Vec::from_iter(episodes.rev().take(limit)).into_iter().rev()),
            None => print(app, episodes),
        }
    }
}

fn print(app: &App, episodes: impl Iterator<Item = Result<EpisodeSummary, Error>>) -> Result<()> {
    if app.json {
        return output::json_list("episodes", episodes.map(|episode| Ok(with_root(&episode?))));
    }
    let mut report = Report::default();
    report
        .heading(&["EPISODE", "TIME", "AUTHOR", "ENTRIES", "SEGMENTS", "STATE", "ROOT", "SESSION"]);
    for (row, episode) in (1..).zip(episodes) {
        let episode = episode?;
        let status = episode.status;
        let state =
            if status.admits_content() { "open".into() } else { status.as_str().to_lowercase() };
        report.row(&[
            &episode.episode_id,
            &episode.time,
            &episode.authored_by,
            &episode.entries,
            &episode.segments,
            &state,
            &or_dash(episode.seal.map(|seal| format!("{:.16}…", seal.episode_root_hash))),
            &or_dash(episode.labels.get("session")),
        ]);
        if row % PAGE == 0 {
            std::mem::take(&mut report).print()?;
        }
    }
    report.print()
}
