//! `show` and `cat`.

use std::io::{self, IsTerminal, Write};

use astp_context::Uuid;
use ctxseal_store::{Error, Kind, Store};
use encoding::Visible;
use serde_json::json;

use crate::{
    app::App,
    error::Result,
    list::with_root,
    output::{Stdout, or_dash},
};

/// Show an episode, an entry or a message, without its content
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal show 3f2a")]
pub(crate) struct Show {
    /// An episode, an entry or a message
    id: String,
}

impl Show {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let store = app.store()?;
        let prefix = &self.id;
        match (store.resolve(Kind::Episode, prefix), store.resolve(Kind::Turn, prefix)) {
            (Ok(episode_id), Err(Error::NotFound(..))) => show_episode(app, &store, episode_id),
            (Err(Error::NotFound(..)), Ok(id)) => show_turn(app, &store, id),
            (Ok(_), Ok(_)) => Err(format!(
                "both an episode and a turn have an id starting with {prefix}; give more of it"
            )
            .into()),
            (Err(Error::NotFound(..)), Err(Error::NotFound(..))) => {
                Err(format!("no episode, entry or message has the id {prefix}").into())
            }
            (Err(Error::NotFound(..)) | Ok(_), Err(error)) | (Err(error), _) => Err(error.into()),
        }
    }
}

fn show_turn(app: &App, store: &Store, id: Uuid) -> Result<()> {
    let turn = store.turn(id)?;
    if let Some(entry) = &turn.entry {
        return app.report_members(entry);
    }
    let message = json!({
        "message_id": id, "episode_id": turn.episode_id, "author": turn.agent,
        "message_kind": turn.message_kind, "sequence_index": turn.sequence_index, "time": turn.at,
        "time_is_recorded": turn.time_is_recorded, "held": turn.held, "erasure": turn.erasure,
    });
    app.report_members(&message)
}

#[derive(serde::Serialize)]
struct EpisodeJson<'a> {
    #[serde(flatten)]
    summary: serde_json::Value,
    context_entries: &'a [astp_context::Entry],
    spine: &'a [ctxseal_store::SegmentSummary],
}

fn show_episode(app: &App, store: &Store, episode_id: Uuid) -> Result<()> {
    let episode = store.episode(episode_id)?;
    let context_entries = &store.entries(episode_id)?;
    let spine = &store.segments(episode_id)?;
    app.report(&EpisodeJson { summary: with_root(&episode), context_entries, spine }, |report| {
        report.field("episode", episode_id);
        report.field("author", &episode.authored_by);
        report.field("opened", episode.opened_at);
        report.field("segments", episode.segments);
        for (key, value) in &episode.labels {
            report.field("label", format_args!("{key}={value}"));
        }
        if let Some(seal) = &episode.seal {
            let status = episode.status.as_str().to_lowercase();
            report.field(status, format_args!("{} as {}", seal.sealed_at, seal.capture_posture));
            report.field("root", seal.episode_root_hash);
        } else {
            report.field("sealed", "not yet");
        }
        report.line("");
        report.heading(&["ENTRY", "TYPE", "TO", "BEFORE SEGMENT", "STANDING", "SOURCE"]);
        for entry in context_entries {
            report.row(&[
                &entry.entry_id,
                &entry.entry_type,
                &entry.provided_to,
                &or_dash(entry.provided_before_sequence_index),
                &entry.standing(),
                &or_dash(entry.side.source_ref.as_ref()),
            ]);
        }
        if !spine.is_empty() {
            report.line("");
            report.heading(&["SEGMENT", "INDEX", "AUTHOR"]);
        }
        for segment in spine {
            report.row(&[&segment.node_id, &segment.sequence_index, &segment.author]);
        }
    })
}

/// Print an entry's content or a message's text
///
/// It is written byte for byte, except at a terminal, where invisible characters are escaped.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal cat 9c41 > policy.pdf")]
pub(crate) struct Cat {
    /// The entry or message
    id: String,
}

impl Cat {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let (store, id) = app.find(Kind::Turn, &self.id)?;
        if io::stdout().is_terminal() {
            let mut content = Vec::new();
            store.copy_content(id, &mut content)?;
            for line in String::from_utf8_lossy(&content).lines() {
                writeln!(Stdout, "{}", Visible(line))?;
            }
        } else {
            store.copy_content(id, Stdout)?;
        }
        Ok(Stdout.flush()?)
    }
}
