//! `show` and `cat`.

use std::io::{self, IsTerminal, Write};

use anyhow::{Result, bail};
use astp_context::Uuid;
use ctxseal_store::{Error, Kind, Store};
use encoding::Visible;
use serde_json::json;

use crate::{
    app::App,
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
        match (store.resolve(Kind::Episode, &self.id), store.resolve(Kind::Turn, &self.id)) {
            (Ok(episode_id), Err(Error::NotFound(..))) => show_episode(app, &store, episode_id),
            (Err(Error::NotFound(..)), Ok(id)) => show_turn(app, &store, id),
            (Ok(_), Ok(_)) => {
                bail!(
                    "both an episode and a turn have an id starting with {}; give more of it",
                    self.id
                )
            }
            (Err(Error::NotFound(..)), Err(Error::NotFound(..))) => {
                bail!("no episode, entry or message has the id {}", self.id)
            }
            (Err(Error::NotFound(..)) | Ok(_), Err(error)) | (Err(error), _) => Err(error.into()),
        }
    }
}

fn show_turn(app: &App, store: &Store, id: Uuid) -> Result<()> {
    let turn = store.turn(id)?;
    if let Some(entry) = &turn.entry {
        return app.report(entry, |report| report.members(entry));
    }
    let message = json!({
        "message_id": id, "episode_id": turn.episode_id, "author": turn.agent,
        "message_kind": turn.message_kind, "sequence_index": turn.sequence_index, "time": turn.at,
        "time_is_recorded": turn.time_is_recorded, "held": turn.held, "erasure": turn.erasure,
    });
    app.report(&message, |report| report.members(&message))
}

fn show_episode(app: &App, store: &Store, episode_id: Uuid) -> Result<()> {
    #[derive(serde::Serialize)]
    struct Shown<'a> {
        #[serde(flatten)]
        summary: serde_json::Value,
        context_entries: &'a [astp_context::Entry],
        spine: &'a [ctxseal_store::SegmentSummary],
    }

    let (episode, entries, segments) =
        (store.episode(episode_id)?, store.entries(episode_id)?, store.segments(episode_id)?);
    app.report(
        &Shown { summary: with_root(&episode), context_entries: &entries, spine: &segments },
        |report| {
            report.row(&[&"episode", &episode_id]);
            report.row(&[&"author", &episode.authored_by]);
            report.row(&[&"opened", &episode.opened_at]);
            report.row(&[&"segments", &episode.segments]);
            for (key, value) in &episode.labels {
                report.row(&[&"label", &format_args!("{key}={value}")]);
            }
            match &episode.seal {
                Some(seal) => {
                    report.row(&[
                        &episode.status.as_str().to_lowercase(),
                        &format_args!("{} as {}", seal.sealed_at, seal.capture_posture),
                    ]);
                    report.row(&[&"root", &seal.episode_root_hash]);
                }
                None => report.row(&[&"sealed", &"not yet"]),
            }
            report.line("");
            report.row(&[&"ENTRY", &"TYPE", &"TO", &"BEFORE SEGMENT", &"STANDING", &"SOURCE"]);
            for entry in &entries {
                let (before, source) = (
                    or_dash(entry.provided_before_sequence_index),
                    or_dash(entry.side.source_ref.as_ref()),
                );
                report.row(&[
                    &entry.entry_id,
                    &entry.entry_type,
                    &entry.provided_to,
                    &before,
                    &entry.standing(),
                    &source,
                ]);
            }
            if !segments.is_empty() {
                report.line("");
                report.row(&[&"SEGMENT", &"INDEX", &"AUTHOR"]);
            }
            segments
                .iter()
                .for_each(|own| report.row(&[&own.node_id, &own.sequence_index, &own.author]));
        },
    )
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
            String::from_utf8_lossy(&content)
                .lines()
                .try_for_each(|line| writeln!(Stdout, "{}", Visible(line)))?;
        } else {
            store.copy_content(id, Stdout)?;
        }
        Ok(Stdout.flush()?)
    }
}
