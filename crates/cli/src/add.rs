//! `add`: files as entries.

use astp_context::{Classification, EntryType, Provision};
use ctxseal_ingest::Files;
use ctxseal_store::{Kind, Label};
use serde_json::json;

use crate::{
    app::App,
    error::{Error, Result},
    input::Input,
    options::one_of,
    progress,
};

/// Add files as entries, byte for byte
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ctxseal add policy.pdf --to underwriter --media-type application/pdf"
)]
pub(crate) struct Add {
    /// The content; each file's name becomes its entry's title and source_ref
    #[arg(required = true, value_name = "FILE")]
    files: Vec<Input>,
    /// The agent that was given the files
    #[arg(long, value_name = "AGENT")]
    to: String,
    /// Add to this open episode, or begin an episode with this full UUID [default: a new episode]
    #[arg(long, value_name = "ID")]
    episode: Option<String>,
    /// Give the episode this label
    #[arg(long = "label", value_name = "KEY=VALUE")]
    labels: Vec<Label>,
    /// What kind of context the files are
    #[arg(long = "type", value_name = "TYPE", default_value = "attachment", value_parser = one_of!(EntryType))]
    entry_type: EntryType,
    /// Their IANA media type
    #[arg(long, value_name = "TYPE")]
    media_type: Option<String>,
    /// How sensitive they are
    #[arg(long, value_name = "CLASS", value_parser = one_of!(Classification))]
    classification: Option<Classification>,
    /// The declared-incomplete entry of this episode that they fill
    #[arg(long, value_name = "ENTRY", requires = "episode")]
    resolves: Option<String>,
    /// Commit to the content without keeping a copy
    #[arg(long)]
    no_retain: bool,
    /// Commit without a salt, so that anyone can test a guess at the content, even after erasure
    #[arg(long)]
    no_salt: bool,
}

impl Add {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let files = Files::new(self.files.iter().map(Input::source).collect::<Result<_>>()?)?;
        let (mut store, episode) = app.destination(self.episode.as_deref())?;
        let mut provision = Provision::new(self.entry_type, &self.to);
        provision.media_type = self.media_type.map(Into::into);
        provision.pii_classification = self.classification;
        provision.resolves =
            self.resolves.map(|entry| store.resolve(Kind::Entry, &entry)).transpose()?;
        provision.retain = !self.no_retain;
        provision.salted = !self.no_salt;

        let bar = progress::over(self.files.iter().map(Input::length), "adding");
        let (episode_id, entry_ids) = store.batch(|batch| {
            let (episode_id, entry_ids) =
                files.add(batch, episode, &provision, |bytes| bar.inc(bytes))?;
            batch.label(episode_id, &self.labels, &[])?;
            Ok::<_, Error>((episode_id, entry_ids))
        })?;
        bar.finish_and_clear();

        let added = || entry_ids.iter().zip(&self.files);
        let entry = |(id, file): (_, &Input)| {
            let file = file.to_string();
            json!({"entry_id": id, "episode_id": episode_id, "file": file})
        };
        let entries = Vec::from_iter(added().map(entry));
        app.report(&json!({"episode_id": episode_id, "entries": entries}), |report| {
            report.field("episode", episode_id);
            for (id, file) in added() {
                report.row(&[&"entry", id, file]);
            }
        })
    }
}
