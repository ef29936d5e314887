//! `record`: logs into episodes.

mod feed;

use anyhow::{Result, bail};
use astp_context::{Classification, EpisodeRoot, Posture, Uuid};
use ctxseal_agent_logs::{Format, Options, Summary};
use ctxseal_store::{Batch, Recorder};
use feed::{Action, Feed, Step};
use serde::Serialize;

use crate::{
    add,
    app::{App, Destination, one_of},
    input::Input,
    keys::{self, Extension},
    output::{self, Report, count},
    progress,
};

/// Record agents' logs, one episode for each conversation; all or nothing
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ctxseal record runs.jsonl --agent support --seal declared_only"
)]
pub(crate) struct Record {
    /// Logs, each recognized by its shape
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<Input>,
    /// Add the one conversation to this open episode, or begin an episode with this full UUID
    #[arg(long, value_name = "ID")]
    episode: Option<String>,
    /// The episode's author, and the agent in logs that name none [default: assistant]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Commit to content without keeping a copy
    #[arg(long)]
    no_retain: bool,
    /// Seal each episode, under this capture posture
    #[arg(long, value_name = "POSTURE", value_parser = one_of!(Posture))]
    seal: Option<Posture>,
    /// Read the logs as this format, whatever their shape
    #[arg(long, value_parser = one_of!(Format))]
    format: Option<Format>,
    /// How sensitive the entries are, where the log does not say
    #[arg(long, value_name = "CLASS", value_parser = one_of!(Classification))]
    classification: Option<Classification>,
    /// An issuer's public key. Each Attested Context result must verify under one given
    #[arg(long = "key", value_name = "FILE")]
    keys: Vec<Input>,
    /// Seal each attested result's bundle hash, and the snapshot root of each log's ARP envelopes,
    /// as source_version_hash. That hash is unsalted and outlives erasure, so it can confirm a guess
    /// at the content: this is off by default, and refused for low_entropy_personal
    #[arg(long)]
    bind_source_version: bool,
    #[command(flatten)]
    extension: Extension,
}

#[derive(Serialize)]
struct Recorded {
    episode_id: Uuid,
    entries: u64,
    segments: u64,
    episode_root_hash: Option<EpisodeRoot>,
}

#[derive(Default, Serialize)]
struct Outcome {
    episodes: Vec<Recorded>,
    summary: Summary,
    warnings: Vec<String>,
}

impl Record {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let mut options = Options::default();
        options.format = self.format;
        options.classification = self.classification;
        options.keys = self.keys.iter().map(keys::public).collect::<Result<_>>()?;
        options.extension_id = self.extension.extension_id.clone();
        options.bind_source_version = self.bind_source_version;
        options.agent = self.agent.as_deref().map_or(options.agent, Into::into);
        let bar = progress::over(&self.logs, "recording");
        let mut feed = Feed::start(self.logs.clone(), options, !self.no_retain, bar.clone());
        // A log that is wrong from the start should not leave a new, empty store behind.
        feed.peek()?;

        let (mut store, destination) = app.destination(self.episode.as_deref())?;
        let mut outcome = Outcome::default();
        let stored = store.batch(|batch| {
            while let Some(start) = feed.next_if(|_| true)? {
                if self.episode.is_some() && !outcome.episodes.is_empty() {
                    bail!(
                        "{}: a second conversation starts here, but --episode takes only one",
                        self.place(&start)
                    );
                }
                self.conversation(batch, destination, &mut feed, &mut outcome)?;
            }
            Ok(())
        });
        bar.finish_and_clear();
        stored?;

        if !self.keys.is_empty() && !outcome.summary.verified.contains_key("attested result") {
            outcome
                .warnings
                .insert(0, "--key was given, but the logs hold no attested result".into());
        }
        if self.bind_source_version && outcome.summary.verified.is_empty() {
            outcome.warnings.insert(
                0,
                "--bind-source-version was given, but nothing in the logs was verified".into(),
            );
        }
        const SHOWN: usize = 20;
        outcome
            .warnings
            .iter()
            .take(SHOWN)
            .for_each(|warning| output::note(format_args!("warning: {warning}")));
        if outcome.warnings.len() > SHOWN {
            output::note(format_args!(
                "warning: and {} more; --json lists them all",
                outcome.warnings.len() - SHOWN
            ));
        }
        app.report(&outcome, |report| outcome.describe(report))
    }

    fn place(&self, step: &Step) -> String {
        format!("{}: line {}", self.logs[step.log], step.line)
    }

    fn conversation(
        &self,
        batch: &Batch,
        destination: Destination,
        feed: &mut Feed,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let first_agent = feed.peek()?.and_then(|step| step.agent.as_deref());
        let episode_id = destination.episode(
            batch,
            self.agent.as_deref().or(first_agent).unwrap_or(&Options::default().agent),
        )?;
        batch.record(episode_id, |recorder| {
            while let Some(step) =
                feed.next_if(|step| !matches!(step.action, Action::Conversation))?
            {
                self.write(&step, recorder, outcome)
                    .map_err(|error| error.context(self.place(&step)))?;
            }
            anyhow::Ok(())
        })?;
        let root = self
            .seal
            .map(|posture| batch.seal(episode_id, posture))
            .transpose()?
            .map(|seal| seal.episode_root_hash);
        let episode = batch.episode(episode_id)?;
        outcome.episodes.push(Recorded {
            episode_id,
            entries: episode.entries,
            segments: episode.segments,
            episode_root_hash: root,
        });
        Ok(())
    }

    fn write(&self, step: &Step, recorder: &mut Recorder, outcome: &mut Outcome) -> Result<()> {
        let author = step.agent.as_deref().unwrap_or_default();
        match &step.action {
            Action::Conversation => {}
            Action::Entry(entry) => _ = recorder.provide(entry)?,
            Action::File(provision, file) => {
                _ = add::Content::of(file)?.provide(
                    recorder,
                    provision.clone(),
                    &indicatif::ProgressBar::hidden(),
                )?
            }
            Action::Segment { content, ephemeral: false } => _ = recorder.write(author, content)?,
            Action::Segment { content, ephemeral: true } => {
                _ = recorder.write_ephemeral(author, content)?
            }
            Action::Signal(content) => recorder.signal(content)?,
            Action::Warning(warning) => {
                outcome.warnings.push(format!("{}: {warning}", self.place(step)))
            }
            Action::EndOfLog(summary) => outcome.summary.add(summary),
        }
        Ok(())
    }
}

impl Outcome {
    fn describe(&self, report: &mut Report) {
        report.row(&[&"EPISODE", &"ENTRIES", &"SEGMENTS", &"ROOT"]);
        for episode in &self.episodes {
            let root =
                episode.episode_root_hash.map_or_else(|| "(open)".into(), |root| root.to_string());
            report.row(&[&episode.episode_id, &episode.entries, &episode.segments, &root]);
        }
        report.line("");
        let total = |of: fn(&Recorded) -> u64| self.episodes.iter().map(of).sum::<u64>();
        let entries = count(total(|episode| episode.entries), "entry", "entries");
        let segments = count(total(|episode| episode.segments), "segment", "segments");
        report.line(format_args!(
            "{} with {entries} and {segments}",
            count(self.episodes.len(), "episode", "episodes")
        ));
        let Summary { recorded, declared_incomplete, passed_over, verified, .. } = &self.summary;
        for (label, counts) in [
            ("  recorded", recorded),
            ("  declared incomplete", declared_incomplete),
            ("  passed over", passed_over),
            ("  verified", verified),
        ] {
            let counts: Vec<_> =
                counts.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
            if !counts.is_empty() {
                report.row(&[&label, &counts.join(", ")]);
            }
        }
    }
}
