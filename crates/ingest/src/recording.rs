//! Logs into episodes, in one transaction.

use std::{
    collections::{BTreeMap, HashSet},
    fmt, io,
    sync::mpsc::Receiver,
};

use encoding::Uuid;

use crate::{
    error::{Error, Result},
    feed::{self, Chunk, Ending, Sent},
    logs,
    options::{Options, Outcome, RecordedEpisode},
    single::SingleConversation,
    source::Source,
    store::{self, Batch, Intake, IntakeOptions, Posture, Store, TurnKind, astp_context::Report},
};

/// How many episodes are loaded and sealed together.
const CLOSED_AT_ONCE: usize = 256;

/// Logs that are being read, and wait for a store.
pub struct Recording {
    options: Options,
    names: Vec<String>,
    first: Sent,
    rest: Receiver<Result<Sent>>,
}

impl Recording {
    /// Starts to read `sources`, which are taken together. `progress` hears of each byte that is read.
    ///
    /// A log that is wrong from the start fails here, before the caller has made a store for it.
    pub fn start(
        sources: Vec<Source>,
        options: Options,
        progress: impl Fn(u64) + Send + 'static,
    ) -> Result<Self> {
        let names = sources.iter().map(|source| source.name.clone()).collect();
        let rest = feed::start(sources, &options, progress);
        Ok(Self { options, names, first: receive(&rest)?, rest })
    }

    /// Stores whatever is new in the logs, or else nothing.
    pub fn store(self, store: &mut Store) -> Result<Outcome> {
        store.batch(|batch| self.write(batch, None))
    }

    /// Adds the logs' one conversation to this open episode, which is begun if it is not there.
    pub fn store_in(self, store: &mut Store, episode_id: Uuid) -> Result<Outcome> {
        store.batch(|batch| self.write(batch, Some(episode_id)))
    }

    fn write(self, batch: &Batch, episode: Option<Uuid>) -> Result<Outcome> {
        let Self { options, names, first, rest } = self;
        let mut intake = Intake::new(IntakeOptions {
            labels: options.labels.clone(),
            episode,
            author: options.author.clone(),
            no_retain: options.no_retain,
            is_live: false,
        });
        let mut tally = Tally::default();
        let mut single = episode.map(|_| SingleConversation::new(&options.labels));
        let mut sent = first;
        let ending = loop {
            let chunk = match sent {
                Sent::Chunk(chunk) => chunk,
                Sent::End(ending) => break ending,
            };
            if let Some(single) = &mut single {
                for (report, line) in chunk.reports.iter().zip(&chunk.lines) {
                    single.admit(report).map_err(|error| error.at(line.describe(&names)))?;
                }
            }
            tally.record(batch, &mut intake, &chunk, &names)?;
            sent = receive(&rest)?;
        };
        if !tally.has_turns && tally.episodes.is_empty() {
            return Err(logs::Error::Empty.into());
        }
        for episode_ids in tally.episodes.chunks(CLOSED_AT_ONCE) {
            tally.outcome.episodes.extend(close(
                batch,
                episode_ids,
                ending.has_unknown,
                options.seal,
            )?);
        }
        Ok(summarize(tally.outcome, ending, &options))
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Recording").field("names", &self.names).finish_non_exhaustive()
    }
}

fn receive(rest: &Receiver<Result<Sent>>) -> Result<Sent> {
    rest.recv().map_err(|_| Error::from(io::Error::other("reading the log stopped early")))?
}

/// What has become of the reports so far.
#[derive(Default)]
struct Tally {
    outcome: Outcome,
    /// In the logs' order.
    episodes: Vec<Uuid>,
    seen: HashSet<Uuid>,
    /// Whether any report was more than labels for earlier calls.
    has_turns: bool,
    /// The store's warnings, each of which is said once.
    said: HashSet<String>,
}

impl Tally {
    fn record(
        &mut self,
        batch: &Batch,
        intake: &mut Intake,
        chunk: &Chunk,
        names: &[String],
    ) -> Result<()> {
        self.has_turns |= chunk.reports.iter().any(|report| !matches!(report, Report::Parent(_)));
        let all = batch.record_all(intake, &chunk.reports).map_err(|error| match error {
            store::Error::Report(index, cause) => {
                Error::Store(*cause).at(chunk.lines[index].describe(names))
            }
            error => error.into(),
        })?;
        for (recorded, line) in all.into_iter().zip(&chunk.lines) {
            if let Some(episode_id) = recorded.episode_id
                && self.seen.insert(episode_id)
            {
                self.episodes.push(episode_id);
            }
            let summary = &mut self.outcome.summary;
            add(&mut summary.recorded, recorded.entries);
            add(
                &mut summary.recorded,
                [("segment", recorded.messages), ("signal", recorded.signals)],
            );
            add(&mut summary.recorded_in_words, recorded.roles);
            add(
                &mut summary.recorded_in_words,
                [("reply", recorded.messages), ("signal", recorded.signals)],
            );
            add(&mut summary.declared_incomplete, recorded.gaps);
            self.outcome.repeated += recorded.repeated;
            for warning in recorded.warnings {
                if self.said.insert(warning.to_string()) {
                    self.outcome.warnings.push(format!("{}: {warning}", line.describe(names)));
                }
            }
        }
        Ok(())
    }
}

fn add<'a>(totals: &mut BTreeMap<String, u64>, counts: impl IntoIterator<Item = (&'a str, u64)>) {
    for (kind, count) in counts {
        if count > 0 {
            *totals.entry(kind.into()).or_default() += count;
        }
    }
}

/// Counts what the agents put in each episode, and seals the open ones if that was asked for.
fn close(
    batch: &Batch,
    episode_ids: &[Uuid],
    has_unknown: bool,
    posture: Option<Posture>,
) -> Result<Vec<RecordedEpisode>> {
    batch.load(episode_ids)?;
    let mut episodes =
        episode_ids.iter().map(|&id| describe(batch, id)).collect::<Result<Vec<_>>>()?;
    let open =
        Vec::from_iter(episodes.iter_mut().filter(|episode| episode.episode_root_hash.is_none()));
    // A line that cannot be read does not say which conversation it is of.
    if has_unknown {
        for episode in &open {
            batch.note_unread_input(episode.episode_id)?;
        }
    }
    if let Some(posture) = posture {
        let claims = Vec::from_iter(open.iter().map(|episode| (episode.episode_id, posture)));
        for (episode, seal) in open.into_iter().zip(batch.seal_all(&claims)?) {
            episode.episode_root_hash = Some(seal.episode_root_hash);
        }
    }
    Ok(episodes)
}

fn describe(batch: &Batch, episode_id: Uuid) -> Result<RecordedEpisode> {
    let episode = batch.episode(episode_id)?;
    let mut segments = episode.segments;
    if episode.seal.is_some() {
        // Its count includes what the store itself wrote at the seal and after it.
        let turns = batch.conversation(episode_id)?;
        let is_segment =
            |turn: &&store::Turn| turn.kind == TurnKind::Message && turn.sequence_index.is_some();
        segments = turns.iter().filter(is_segment).count() as u64;
    }
    Ok(RecordedEpisode {
        episode_id,
        entries: episode.entries,
        segments,
        messages: episode.messages,
        episode_root_hash: episode.seal.map(|seal| seal.episode_root_hash),
    })
}

/// Adds what the reader has to say to what the store did.
fn summarize(mut outcome: Outcome, ending: Ending, options: &Options) -> Outcome {
    let Ending { summary, warnings, .. } = ending;
    let mut of_options = Vec::new();
    if options.logs.bind_source_version && summary.verified.is_empty() {
        of_options
            .push("--bind-source-version was given, but nothing in the logs was verified".into());
    }
    if !options.logs.keys.is_empty() && !summary.verified.contains_key("attested result") {
        of_options.push("--key was given, but the logs hold no attested result".into());
    }
    outcome.warnings = [of_options, warnings, outcome.warnings].concat();
    outcome.summary.passed_over = summary.passed_over;
    outcome.summary.verified = summary.verified;
    outcome
}
