//! `record`: logs into episodes.

use astp_context::{Classification, Posture};
use ctxseal_ingest::{
    Error, Options, Outcome, RecordedEpisode, Recording, Source, Summary, logs::Format,
};
use ctxseal_store::Label;

use crate::{
    app::App,
    error::Result,
    input::Input,
    keys,
    options::{Extension, one_of},
    output::{self, Report, count},
    progress,
};

/// Record what is new in agents' logs, one episode for each conversation; all or nothing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal record runs.jsonl --seal declared_only")]
pub(crate) struct Record {
    /// Logs, each recognized by its shape, or folders of them
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<Input>,
    /// Give each episode this label
    #[arg(long = "label", value_name = "KEY=VALUE")]
    labels: Vec<Label>,
    /// Seal each episode, under this capture posture
    #[arg(long, value_name = "POSTURE", value_parser = one_of!(Posture))]
    seal: Option<Posture>,
    /// Accept a log whose last line was cut off, and declare the gap
    #[arg(long)]
    allow_truncated: bool,
    /// Add the one conversation to this open episode, or begin an episode with this full UUID
    #[arg(long, value_name = "ID")]
    episode: Option<String>,
    /// The episode's author, and the agent in logs that name none [default: assistant]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Commit to content without keeping a copy
    #[arg(long)]
    no_retain: bool,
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

impl Record {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let outcome = self.record(app)?;
        warn(&outcome.warnings, "; --json lists them all");
        app.report(&outcome, |report| describe(&outcome, report))
    }

    fn record(&self, app: &App) -> Result<Outcome> {
        let mut sources = Vec::new();
        for log in &self.logs {
            match log.path() {
                Some(path) => sources.extend(Source::all_at(path)?),
                None => sources.push(log.source()?),
            }
        }
        let bar = progress::over(sources.iter().map(Source::length), "recording");
        // The reader's thread may outlive an error, and must not keep the bar on the screen.
        let progress = bar.downgrade();
        let progress = move |bytes| {
            if let Some(bar) = progress.upgrade() {
                bar.inc(bytes);
            }
        };
        let recording =
            Recording::start(sources, self.options()?, progress).inspect_err(list_unknown)?;
        let stored = match app.destination(self.episode.as_deref())? {
            (mut store, Some(episode_id)) => recording.store_in(&mut store, episode_id),
            (mut store, None) => recording.store(&mut store),
        };
        Ok(stored.inspect_err(list_unknown)?)
    }

    fn options(&self) -> Result<Options> {
        let mut options = Options::default();
        options.logs.format = self.format;
        options.logs.classification = self.classification;
        options.logs.keys = self.keys.iter().map(keys::public).collect::<Result<_>>()?;
        options.logs.extension_id = self.extension.extension_id.clone();
        options.logs.bind_source_version = self.bind_source_version;
        options.logs.allow_truncated = self.allow_truncated;
        options.logs.agent = self.agent.as_deref().map_or(options.logs.agent, Into::into);
        options.author = self.agent.clone();
        options.no_retain = self.no_retain;
        options.labels = self.labels.clone();
        options.seal = self.seal;
        Ok(options)
    }
}

fn list_unknown(error: &Error) {
    if let Error::UnknownItems(items) = error {
        warn(items, "");
    }
}

fn warn(warnings: &[String], for_the_rest: &str) {
    const SHOWN: usize = 20;
    for warning in warnings.iter().take(SHOWN) {
        output::note(format_args!("warning: {warning}"));
    }
    if warnings.len() > SHOWN {
        output::note(format_args!("warning: and {} more{for_the_rest}", warnings.len() - SHOWN));
    }
}

fn describe(outcome: &Outcome, report: &mut Report) {
    report.heading(&["EPISODE", "ENTRIES", "SEGMENTS", "ROOT"]);
    for episode in &outcome.episodes {
        let root =
            episode.episode_root_hash.map_or_else(|| "(open)".into(), |root| root.to_string());
        report.row(&[&episode.episode_id, &episode.entries, &episode.segments, &root]);
    }
    report.line("");
    let total = |of: fn(&RecordedEpisode) -> u64| outcome.episodes.iter().map(of).sum::<u64>();
    let written = count(total(|episode| episode.messages), "message", "messages");
    let episodes = count(outcome.episodes.len(), "episode", "episodes");
    let entries = count(total(|episode| episode.entries), "entry", "entries");
    report.line(format_args!("{episodes} with {entries} and {written}"));
    let Summary { recorded_in_words, declared_incomplete, passed_over, verified, .. } =
        &outcome.summary;
    for (label, counts) in [
        ("  recorded", recorded_in_words),
        ("  declared incomplete", declared_incomplete),
        ("  passed over", passed_over),
        ("  verified", verified),
    ] {
        let counts: Vec<_> = counts.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
        if !counts.is_empty() {
            report.field(label, counts.join(", "));
        }
    }
    if outcome.repeated > 0 {
        report.field("  repeated", count(outcome.repeated, "turn", "turns"));
    }
}
