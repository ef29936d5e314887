//! `list`, `show`, `cat` and `find`.

use std::io::{self, IsTerminal, Write};

use anyhow::{Result, bail};
use astp_context::Uuid;
use ctxseal_store::{EpisodeSummary, Error, Kind, Store};
use encoding::Escaped;
use serde_json::json;

use crate::{
    app::App,
    output::{self, Stdout, count, or_dash},
    progress,
};

/// List the episodes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal list")]
pub(crate) struct List {}

fn with_root(episode: &EpisodeSummary) -> serde_json::Value {
    let mut json = json!(episode);
    json["episode_root_hash"] = json!(episode.seal.as_ref().map(|seal| seal.episode_root_hash));
    json
}

impl List {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let episodes = match app.store() {
            Err(error) if matches!(error.downcast_ref(), Some(Error::NoStore(_))) => {
                output::note(format_args!("note: {error} yet"));
                Vec::new()
            }
            store => store?.episodes()?,
        };
        app.report(&json!({"episodes": Vec::from_iter(episodes.iter().map(with_root))}), |report| {
            report.row(&[&"EPISODE", &"OPENED", &"AUTHOR", &"ENTRIES", &"SEGMENTS", &"ROOT"]);
            for episode in &episodes {
                let root = episode.seal.as_ref().map_or_else(
                    || "(open)".into(),
                    |seal| format!("{:.16}…", seal.episode_root_hash),
                );
                report.row(&[
                    &episode.episode_id,
                    &episode.opened_at,
                    &episode.authored_by,
                    &episode.entries,
                    &episode.segments,
                    &root,
                ]);
            }
        })
    }
}

/// Show an episode or an entry, without its content
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal show 3f2a")]
pub(crate) struct Show {
    /// An episode or an entry
    id: String,
}

impl Show {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let store = app.store()?;
        match (store.resolve(Kind::Episode, &self.id), store.resolve(Kind::Entry, &self.id)) {
            (Ok(episode_id), Err(Error::NotFound(..))) => show_episode(app, &store, episode_id),
            (Err(Error::NotFound(..)), Ok(entry_id)) => {
                let entry = store.entry(entry_id)?;
                app.report(&entry, |report| report.members(&entry))
            }
            (Ok(_), Ok(_)) => bail!(
                "both an episode and an entry have an id starting with {}; give more of it",
                self.id
            ),
            (Err(Error::NotFound(..)), Err(Error::NotFound(..))) => {
                bail!("no episode or entry has the id {}", self.id)
            }
            (Err(Error::NotFound(..)) | Ok(_), Err(error)) | (Err(error), _) => Err(error.into()),
        }
    }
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
            match &episode.seal {
                Some(seal) => {
                    report.row(&[
                        &"sealed",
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
        },
    )
}

/// Print an entry's content
///
/// It is written byte for byte, except at a terminal, where control characters are escaped.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal cat 9c41 > policy.pdf")]
pub(crate) struct Cat {
    /// The entry
    entry: String,
}

impl Cat {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let (store, entry_id) = app.find(Kind::Entry, &self.entry)?;
        if io::stdout().is_terminal() {
            let mut content = Vec::new();
            store.copy_content(entry_id, &mut content)?;
            String::from_utf8_lossy(&content)
                .lines()
                .try_for_each(|line| writeln!(Stdout, "{}", Escaped(line)))?;
        } else {
            store.copy_content(entry_id, Stdout)?;
        }
        Ok(Stdout.flush()?)
    }
}

/// Find the entries whose retained content holds a text
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal find '14 Example Lane'")]
pub(crate) struct Find {
    /// The exact text, case and all
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    text: String,
}

impl Find {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let store = app.store()?;
        let found = progress::during("searching", || store.find(&self.text))?;
        app.report(&json!({"entries": found}), |report| {
            if !found.is_empty() {
                report.row(&[&"ENTRY", &"EPISODE"]);
            }
            found.iter().for_each(|found| report.row(&[&found.entry_id, &found.episode_id]));
            report.line(format_args!("{} found", count(found.len(), "entry", "entries")));
        })
    }
}
