//! Takes each step of a recording to its episode.

use std::collections::{HashMap, HashSet};

use encoding::Uuid;

use crate::{
    Error, Options, Result,
    feed::{self, Item, Task},
    history::Fit,
    join::{Joined, Joiner},
    logs::{Conversation, ConversationId},
    passage::Passage,
    print::Style,
    replay::Replay,
    scribe::{Scribe, Tally},
    store::Batch,
    threads::Thread,
};

/// A transcript is compared with the store this many turns at a time.
const PASSAGE: usize = 64;
/// Recordings that merge take turns under this lock, since none knows its sessions in advance.
const MERGING: &str = "merging";

/// Where a conversation of the logs goes.
enum Route {
    /// All of it, to this episode.
    Whole(Uuid),
    /// It is a call, which has joined a thread once its first passage is read.
    Call(Box<Conversation>, Option<Joined>),
    /// It is a transcript, of which the store may have the start.
    Transcript(Box<(Conversation, Thread, Replay)>),
}

pub(crate) struct Run<'a> {
    batch: &'a Batch<'a>,
    /// Of the sources.
    names: &'a [String],
    joiner: Joiner,
    routes: HashMap<ConversationId, Route>,
    current: Option<ConversationId>,
    /// The current conversation's turns that wait to be compared, and the place where they start.
    waiting: Option<(Passage, String)>,
    episodes: Vec<Uuid>,
}

impl<'a> Run<'a> {
    pub(crate) fn new(
        batch: &'a Batch<'a>,
        options: &Options,
        names: &'a [String],
        only: Option<Uuid>,
    ) -> Result<Self> {
        let scribe = Scribe {
            keeps_messages: true,
            keeps_session: options.merge,
            no_retain: options.no_retain,
            ..Scribe::default()
        };
        let mut joiner = Joiner { scribe, only: only.map(|id| (id, false)), ..Joiner::default() };
        if let Some(episode_id) = only {
            // It may not be there yet, and another host may be about to begin it too.
            batch.lock_apart(&episode_id.to_string())?;
        } else if options.merge {
            batch.lock_apart(MERGING)?;
            joiner.threads.read_sessions(batch)?;
        }
        Ok(Self {
            batch,
            names,
            joiner,
            routes: HashMap::new(),
            current: None,
            waiting: None,
            episodes: Vec::new(),
        })
    }

    pub(crate) fn take(&mut self, Item { source, line, task }: Item) -> Result<()> {
        let names = self.names;
        let place = || feed::place(&names[source], line);
        match task {
            Task::Begin(conversation, may_join) => {
                self.turn_to(conversation.id)?;
                let route =
                    self.route(conversation, may_join).map_err(|error| error.at(place()))?;
                self.routes.extend(self.current.map(|id| (id, route)));
            }
            Task::Resume(id) => self.turn_to(id)?,
            Task::Write(turn) => {
                let Some(&Route::Whole(episode_id)) = self.current_route() else {
                    return Err(Error::StrayStep);
                };
                self.joiner
                    .scribe
                    .write(self.batch, episode_id, turn)
                    .map_err(|error| error.at(place()))?;
            }
            Task::Compare(turn) => {
                let passage = self.passage(place).ok_or(Error::StrayStep)?;
                passage.turns.push(turn);
                if passage.turns.len() >= PASSAGE && !passage.conversation.is_request {
                    self.flush()?;
                }
            }
            Task::Warning(warning) if let Some(passage) = self.passage(place) => {
                passage.warn(format!("{}: {warning}", place()));
            }
            Task::Warning(warning) | Task::Notice(warning) => {
                self.joiner.scribe.tally.warnings.push(format!("{}: {warning}", place()));
            }
        }
        Ok(())
    }

    /// The episodes that hold the conversations now, and what was written.
    pub(crate) fn finish(mut self) -> Result<(Vec<Uuid>, Tally)> {
        self.flush()?;
        let tally = self.joiner.scribe.tally;
        let mut left_out: HashSet<Uuid> =
            tally.begun.iter().filter_map(|(_, sealed)| *sealed).collect();
        self.episodes.retain(|episode_id| left_out.insert(*episode_id));
        Ok((self.episodes, tally))
    }

    fn current_route(&self) -> Option<&Route> {
        self.routes.get(&self.current?)
    }

    fn turn_to(&mut self, id: ConversationId) -> Result<()> {
        if self.current != Some(id) {
            self.flush()?;
            self.current = Some(id);
        }
        Ok(())
    }

    fn route(&mut self, conversation: Box<Conversation>, may_join: bool) -> Result<Route> {
        if may_join && conversation.is_request {
            return Ok(Route::Call(conversation, None));
        }
        let (batch, joiner) = (self.batch, &mut self.joiner);
        let named = joiner.take_named_episode(batch, &conversation)?;
        if !may_join {
            let episode_id =
                named.map_or_else(|| joiner.scribe.open(batch, None, &conversation), Ok)?;
            self.episodes.push(episode_id);
            return Ok(Route::Whole(episode_id));
        }
        let session = joiner.threads.key.label(conversation.session.as_deref());
        let episodes =
            named.map_or_else(|| joiner.threads.episodes_of(session), |named| vec![named]);
        let thread = joiner.threads.read(batch, &episodes, Style::Transcript)?;
        let replay = Replay::start(&thread.history);
        Ok(Route::Transcript((*conversation, thread, replay).into()))
    }

    /// Where the current conversation's turns wait, if they do.
    fn passage(&mut self, place: impl Fn() -> String) -> Option<&mut Passage> {
        let conversation = match self.routes.get(&self.current?)? {
            Route::Whole(_) => return None,
            Route::Call(conversation, _) => conversation,
            Route::Transcript(transcript) => &transcript.0,
        };
        Some(
            &mut self
                .waiting
                .get_or_insert_with(|| (Passage::new(conversation.clone()), place()))
                .0,
        )
    }

    fn flush(&mut self) -> Result<()> {
        let Some((passage, place)) = self.waiting.take() else { return Ok(()) };
        let episode = self.compare(passage).map_err(|error| error.at(place))?;
        self.episodes.extend(episode.filter(|own| Some(own) != self.episodes.last()));
        Ok(())
    }

    /// Writes what is new in a passage, and returns its conversation's episode.
    fn compare(&mut self, passage: Passage) -> Result<Option<Uuid>> {
        let (batch, joiner) = (self.batch, &mut self.joiner);
        match self.routes.get_mut(&passage.conversation.id) {
            Some(Route::Call(_, Some(joined))) => {
                joiner.reply(batch, passage, joined)?;
                Ok(joiner.episode_of(joined.thread))
            }
            Some(Route::Call(_, joined)) => {
                let recorded_in = passage.recorded_in(batch)?;
                let joined = joined.insert(joiner.call(batch, passage, recorded_in)?);
                Ok(joiner.episode_of(joined.thread))
            }
            Some(Route::Transcript(transcript)) => {
                let (_, Thread { episode, history, .. }, replay) = &mut **transcript;
                let mut fits = vec![Fit::No; passage.turns.len()];
                if replay.is_behind() {
                    let turns = joiner.sought(&passage.turns, Style::Transcript)?;
                    fits = replay.follow(history, &turns);
                }
                joiner.write(batch, episode, passage, &fits)?;
                Ok(*episode)
            }
            _ => Err(Error::StrayStep),
        }
    }
}
