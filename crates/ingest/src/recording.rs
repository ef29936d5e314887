//! Logs into episodes, in one transaction.

use std::{fmt, io, sync::mpsc::Receiver};

use encoding::Uuid;

use crate::{
    Error, Options, Outcome, Recorded, Result, Source,
    feed::{self, Parcel},
    logs::Summary,
    run::Run,
    scribe::Tally,
    store::{self, Batch, Store, TurnKind},
};

/// Logs that are being read, and wait for a store.
pub struct Recording {
    options: Options,
    names: Vec<String>,
    first: Parcel,
    parcels: Receiver<Result<Parcel>>,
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
        let parcels = feed::start(sources, options.clone(), progress);
        Ok(Self { options, names, first: receive(&parcels)?, parcels })
    }

    /// Stores one episode for each conversation, or else nothing.
    pub fn store(self, store: &mut Store) -> Result<Outcome> {
        store.batch(|batch| self.write(batch, None))
    }

    /// Adds the logs' one conversation to this open episode, which is begun if it is not there.
    pub fn store_in(self, store: &mut Store, episode_id: Uuid) -> Result<Outcome> {
        store.batch(|batch| self.write(batch, Some(episode_id)))
    }

    fn write(self, batch: &Batch, only: Option<Uuid>) -> Result<Outcome> {
        let Self { options, names, first: mut parcel, parcels } = self;
        let mut run = Run::new(batch, &options, &names, only)?;
        let (summary, hint, has_unknown) = loop {
            match parcel {
                Parcel::Items(items) => items.into_iter().try_for_each(|item| run.take(item))?,
                Parcel::End { summary, hint, has_unknown } => break (summary, hint, has_unknown),
            }
            parcel = receive(&parcels)?;
        };
        let (episodes, tally) = run.finish()?;
        // A line that cannot be read does not say which conversation it is of.
        if has_unknown {
            episodes.iter().try_for_each(|episode_id| batch.note_unread_input(*episode_id))?;
        }
        let merge_would_apply = hint.applies(batch, &episodes)?;
        let episodes = episodes.into_iter().map(|episode_id| close(batch, episode_id, &options));
        let episodes = episodes.collect::<Result<_>>()?;
        Ok(Outcome { episodes, merge_would_apply, ..outcome(&options, summary, tally) })
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Recording").field("names", &self.names).finish_non_exhaustive()
    }
}

fn receive(parcels: &Receiver<Result<Parcel>>) -> Result<Parcel> {
    parcels.recv().map_err(|_| Error::from(io::Error::other("reading the log stopped early")))?
}

/// Labels an episode, counts what its agents put in it, and seals it if that was asked for.
fn close(batch: &Batch, episode_id: Uuid, options: &Options) -> Result<Recorded> {
    if !options.labels.is_empty() {
        batch.label(episode_id, &options.labels, &[])?;
    }
    let episode = batch.episode(episode_id)?;
    let (segments, seal) = match episode.seal {
        None => (
            episode.segments,
            options.seal.map(|posture| batch.seal(episode_id, posture)).transpose()?,
        ),
        sealed => {
            let turns = batch.conversation(episode_id)?;
            let is_segment = |turn: &&store::Turn| {
                turn.kind == TurnKind::Message && turn.sequence_index.is_some()
            };
            (turns.iter().filter(is_segment).count() as u64, sealed)
        }
    };
    let episode_root_hash = seal.map(|seal| seal.episode_root_hash);
    Ok(Recorded {
        episode_id,
        entries: episode.entries,
        segments,
        messages: episode.messages,
        episode_root_hash,
    })
}

/// The reader counted what it read. What was written is less by the repeats.
fn outcome(options: &Options, mut summary: Summary, mut tally: Tally) -> Outcome {
    tally.warn_of_presumed();
    let Tally { entries, gaps, segments, signals, repeated, mut warnings, .. } = tally;
    let written = entries.into_iter().chain([("segment", segments), ("signal", signals)]);
    summary.recorded =
        written.filter(|own| own.1 > 0).map(|(kind, count)| (kind.into(), count)).collect();
    summary.declared_incomplete =
        gaps.into_iter().map(|(kind, count)| (kind.into(), count)).collect();
    if !options.logs.keys.is_empty() && !summary.verified.contains_key("attested result") {
        warnings.insert(0, "--key was given, but the logs hold no attested result".into());
    }
    if options.logs.bind_source_version && summary.verified.is_empty() {
        warnings.insert(
            0,
            "--bind-source-version was given, but nothing in the logs was verified".into(),
        );
    }
    Outcome { summary, repeated, warnings, ..Outcome::default() }
}
