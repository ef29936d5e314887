//! Adding a call to its conversation.

use encoding::Uuid;

use crate::{
    Error, Result,
    chain::Chains,
    history::Fit,
    logs::{Conversation, Place, Turn},
    passage::Passage,
    print::{Print, Sought, Style},
    receipts::Fact,
    repeats::{self, Cursor, Standing},
    scribe::{self, Ready, Scribe},
    store::Batch,
    threads::Threads,
};

/// Where a call went, for a reply that its log has later.
#[derive(Clone, Copy)]
pub(crate) struct Joined {
    pub thread: Print,
    cursor: Cursor,
    chain: Print,
}

/// Joins passages to threads, and writes what is new in them.
#[derive(Default)]
pub(crate) struct Joiner {
    pub threads: Threads,
    pub scribe: Scribe,
    /// The episode that the caller named for the one conversation, and whether that has come.
    pub only: Option<(Uuid, bool)>,
}

impl Joiner {
    /// Records what is new in a call. One that is `recorded_in` an episode only shows its thread the way.
    pub(crate) fn call(
        &mut self,
        batch: &Batch,
        mut call: Passage,
        recorded_in: Option<Uuid>,
    ) -> Result<Joined> {
        let turns = self.sought(&call.turns, Style::Calls)?;
        let has_id = call.conversation.call_id.is_some();
        let lacks_replies = !has_id && turns.iter().all(|turn| turn.place != Place::New);
        let seed = self.threads.seed(call.conversation.service.as_deref());
        let chains = Chains::of(&self.threads.key, seed, &turns, lacks_replies);
        let id = self.thread_of(batch, &call.conversation, Some(&chains), recorded_in.is_none())?;

        let (thread, index) = self.threads.get(id);
        call.after = thread.history.latest;
        let time = call.turns.iter().filter_map(|turn| turn.time).max();
        let began = call.turns.iter().filter_map(|turn| turn.time).min();
        let is_distinct = has_id && recorded_in.is_none();
        // With no session, the thread was itself chosen for having these turns.
        let is_next = is_distinct
            && call.conversation.session.is_some()
            && call.after.is_some()
            && began > call.after;
        let (fits, cursor) =
            repeats::of_call(&mut thread.history, &turns, time, Standing { is_distinct, is_next });
        for (turn, _) in turns.iter().zip(&fits).filter(|(_, fit)| **fit == Fit::No) {
            thread.history.push(turn, time);
        }
        let new_from = fits.iter().position(|fit| *fit == Fit::No).unwrap_or(fits.len());
        index.advance(id, &mut thread.expected, &chains, new_from);
        let joined = Joined { thread: id, cursor, chain: chains.whole().unwrap_or(seed) };
        if recorded_in.is_some() {
            thread.episode = recorded_in.filter(|_| new_from < fits.len()).or(thread.episode);
            self.scribe.tally.repeated += turns.len() as u64;
            return Ok(joined);
        }
        let fact = call.fact().map(Fact::key);
        self.write_to_thread(batch, id, call, &fits)?;
        if let Some((fact, episode_id)) = fact.zip(self.episode_of(id)) {
            batch.remember_first(&fact, episode_id.as_bytes())?;
        }
        Ok(joined)
    }

    /// Finds or starts a conversation's thread. If it `may_label`, a label that the thread has not had
    /// before goes on its episode; one that it has had does not, so that an erased label stays erased.
    pub(crate) fn thread_of(
        &mut self,
        batch: &Batch,
        conversation: &Conversation,
        chains: Option<&Chains>,
        may_label: bool,
    ) -> Result<Print> {
        let who =
            self.threads.who(conversation.subject.as_deref(), conversation.session.as_deref());
        let id = self.threads.find(batch, who, chains)?;
        if self.episode_of(id).is_none()
            && let Some(episode_id) = self.take_named_episode(batch, conversation)?
        {
            *self.threads.get(id).0 = self.threads.read(batch, &[episode_id], Style::Calls)?;
        }
        let had = self.threads.name(id, who);
        let Some(episode_id) = self.episode_of(id) else { return Ok(id) };
        self.threads.add_episode(who.session.filter(|_| had.session.is_none()), episode_id);
        let mut news = conversation.clone();
        news.session = news.session.filter(|_| had.session.is_none());
        news.subject = news.subject.filter(|_| had.subject.is_none());
        news.service = None;
        if may_label {
            self.scribe.label(batch, episode_id, &news)?;
        }
        let differs = had.subject.zip(who.subject).is_some_and(|(had, now)| had != now);
        if differs && !std::mem::replace(&mut self.threads.get(id).0.has_other_subjects, true) {
            self.scribe.tally.warnings.push(format!(
                "the session of episode {episode_id} has more than one subject; only the first is its label"
            ));
        }
        Ok(id)
    }

    /// The episode that the caller named, which one conversation may take.
    pub(crate) fn take_named_episode(
        &mut self,
        batch: &Batch,
        conversation: &Conversation,
    ) -> Result<Option<Uuid>> {
        let Some((episode_id, is_taken)) = &mut self.only else { return Ok(None) };
        if std::mem::replace(is_taken, true) {
            return Err(Error::SecondConversation);
        }
        let episode_id = scribe::named_or_new(batch, Some(*episode_id), &conversation.author)?;
        let _only_while_open = batch.recorder(episode_id)?;
        self.scribe.label(batch, episode_id, conversation)?;
        Ok(Some(episode_id))
    }

    /// Records the reply to a call that was `joined` before, unless that is on record too.
    pub(crate) fn reply(
        &mut self,
        batch: &Batch,
        mut reply: Passage,
        joined: &mut Joined,
    ) -> Result<()> {
        let turns = self.sought(&reply.turns, Style::Calls)?;
        let chain =
            turns.iter().fold(joined.chain, |chain, turn| self.threads.key.extend(chain, turn));
        let (thread, index) = self.threads.get(joined.thread);
        if thread.expected.tip == Some(std::mem::replace(&mut joined.chain, chain)) {
            index.move_tip(joined.thread, &mut thread.expected, chain);
        }
        reply.after = thread.history.latest;
        let mut fits = Vec::new();
        for (turn, logged) in turns.iter().zip(&reply.turns) {
            fits.push(joined.cursor.follow(&mut thread.history, turn));
            if fits.last() == Some(&Fit::No) {
                thread.history.push(turn, logged.time);
            }
        }
        self.write_to_thread(batch, joined.thread, reply, &fits).map(drop)
    }

    /// Records all of a passage in a thread, and returns the ids.
    pub(crate) fn append(
        &mut self,
        batch: &Batch,
        id: Print,
        passage: Passage,
    ) -> Result<Vec<Uuid>> {
        for turn in self.sought(&passage.turns, Style::Calls)? {
            self.threads.get(id).0.history.push(&turn, None);
        }
        let fits = vec![Fit::No; passage.turns.len()];
        self.write_to_thread(batch, id, passage, &fits)
    }

    pub(crate) fn sought<'a>(&self, turns: &'a [Turn], style: Style) -> Result<Vec<Sought<'a>>> {
        turns.iter().map(|turn| self.threads.key.logged(turn, style)).collect()
    }

    pub(crate) fn episode_of(&mut self, thread: Print) -> Option<Uuid> {
        self.threads.get(thread).0.episode
    }

    fn write_to_thread(
        &mut self,
        batch: &Batch,
        id: Print,
        passage: Passage,
        fits: &[Fit],
    ) -> Result<Vec<Uuid>> {
        let mut episode = self.episode_of(id);
        let ids = self.write(batch, &mut episode, passage, fits)?;
        self.threads.get(id).0.episode = episode;
        Ok(ids)
    }

    /// Writes the turns that do not fit, to `episode` or to the one that goes on from it.
    pub(crate) fn write(
        &mut self,
        batch: &Batch,
        episode: &mut Option<Uuid>,
        passage: Passage,
        fits: &[Fit],
    ) -> Result<Vec<Uuid>> {
        let Passage { conversation, turns, warnings, mut after } = passage;
        let count = |wanted: fn(&&Fit) -> bool| fits.iter().filter(wanted).count() as u64;
        self.scribe.tally.repeated += count(|fit| **fit != Fit::No);
        self.scribe.tally.presumed += count(|fit| **fit == Fit::Presumed);
        let is_new = |index: usize| fits.get(index).is_none_or(|fit| *fit == Fit::No);
        let warnings = warnings.into_iter().filter(|(index, _)| is_new(*index));
        self.scribe.tally.warnings.extend(warnings.map(|(_, warning)| warning));
        if !fits.contains(&Fit::No) {
            return Ok(Vec::new());
        }

        let episode_id = self.scribe.open(batch, *episode, &conversation)?;
        if episode.replace(episode_id) != Some(episode_id) {
            self.threads
                .add_episode(self.threads.key.label(conversation.session.as_deref()), episode_id);
        }
        let new = turns.into_iter().enumerate().filter(|(index, _)| is_new(*index));
        let write = |(_, turn): (usize, Turn)| {
            after = after.max(turn.time);
            match conversation.is_request && turn.time.is_some() && turn.time < after {
                true => self.scribe.write_late(batch, episode_id, turn),
                false => self.scribe.write(batch, episode_id, Ready::new(turn)?),
            }
        };
        new.map(write).collect()
    }
}
