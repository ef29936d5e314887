//! `add`: files as entries.

use anyhow::Result;
use astp_context::{Classification, EntryType, Provision, Uuid};
use ctxseal_store::{Kind, Prepared, Recorder};
use indicatif::ProgressBar;
use serde_json::json;

use crate::{
    app::{App, one_of},
    input::Input,
    progress,
};

/// Add files as entries, byte for byte
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ctxseal add policy.pdf --to underwriter --media-type application/pdf"
)]
pub(crate) struct Add {
    /// The content; each file's name becomes its entry's source_ref
    #[arg(required = true, value_name = "FILE")]
    files: Vec<Input>,
    /// The agent that was given the files
    #[arg(long, value_name = "AGENT")]
    to: String,
    /// Add to this open episode, or begin an episode with this full UUID [default: a new episode]
    #[arg(long, value_name = "ID")]
    episode: Option<String>,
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
        // Before the store is locked, since a pipe's writer may be slow or use the store itself.
        let contents = self.files.iter().map(|file| file.named(Content::of));
        let contents = contents.collect::<Result<Vec<_>>>()?;
        let (mut store, destination) = app.destination(self.episode.as_deref())?;
        let mut provision = Provision::new(self.entry_type, &self.to);
        provision.media_type = self.media_type.map(Into::into);
        provision.pii_classification = self.classification;
        provision.resolves =
            self.resolves.map(|entry| store.resolve(Kind::Entry, &entry)).transpose()?;
        (provision.retain, provision.salted) = (!self.no_retain, !self.no_salt);

        let bar = progress::over(&self.files, "adding");
        let (episode_id, entry_ids) = store.batch(|batch| {
            let episode_id = destination.episode(batch, &self.to)?;
            let entry_ids = batch.record(episode_id, |recorder| {
                let add = |(file, content): (&Input, Content)| {
                    provision.source_ref = file
                        .path()
                        .and_then(|path| path.file_name())
                        .map(|name| name.to_string_lossy().into());
                    file.named(|_| content.provide(recorder, provision.clone(), &bar))
                };
                self.files.iter().zip(contents).map(add).collect::<Result<Vec<_>>>()
            })?;
            anyhow::Ok((episode_id, entry_ids))
        })?;
        bar.finish_and_clear();

        let added = || entry_ids.iter().zip(&self.files);
        let entries: Vec<_> = added().map(|(id, file)| json!({"entry_id": id, "episode_id": episode_id, "file": file.to_string()})).collect();
        app.report(&json!({"episode_id": episode_id, "entries": entries}), |report| {
            report.row(&[&"episode", &episode_id]);
            added().for_each(|(id, file)| report.row(&[&"entry", id, file]));
        })
    }
}

/// An input's content: a file of this length, to be streamed, or all that a pipe gave.
pub(crate) enum Content {
    File(Input, u64),
    Piped(Vec<u8>),
}

impl Content {
    pub(crate) fn of(input: &Input) -> Result<Self> {
        Ok(match input.length() {
            Some(length) => Self::File(input.clone(), length),
            None => Self::Piped(input.piped_content()?),
        })
    }

    pub(crate) fn provide(
        self,
        recorder: &mut Recorder,
        provision: Provision,
        bar: &ProgressBar,
    ) -> Result<Uuid> {
        Ok(match self {
            Self::File(file, length) => {
                recorder.provide_stream(provision, length, bar.wrap_read(file.open()?))?
            }
            Self::Piped(bytes) => recorder.provide(&Prepared::captured(provision, bytes)?)?,
        })
    }
}
