//! The conversations that are held in memory, so that calls can join them.

use std::collections::{BTreeSet, HashMap};

use encoding::{Timestamp, Uuid};

use crate::{
    Result, SERVICE, SESSION, SUBJECT,
    chain::{Chains, Expected, Index, Who},
    history::History,
    print::{Key, Kind, Print, Style},
    store::{self, Batch, TurnKind},
};

/// A conversation, which may span several episodes.
#[derive(Clone, Default)]
pub(crate) struct Thread {
    /// The last of them.
    pub episode: Option<Uuid>,
    pub history: History,
    pub expected: Expected,
    /// Whether a warning has said that its calls name more than one subject.
    pub has_other_subjects: bool,
}

#[derive(Default)]
pub(crate) struct Threads {
    pub key: Key,
    /// Boxed, since a table that threads come into and leave ends up a third full.
    held: HashMap<Print, Box<Thread>>,
    by_session: HashMap<Print, Print>,
    index: Index,
    /// The episodes of each session in the order begun, held or not. The store has no index of labels.
    sessions: BTreeSet<(Print, u64, Uuid)>,
    serial: u64,
    /// While a write may yet fail, each thread that it found, as it was before.
    pub journal: Option<Vec<(Print, Option<Thread>)>>,
}

impl Threads {
    /// Learns which episodes the store has for each session.
    pub(crate) fn read_sessions(&mut self, batch: &Batch) -> Result<()> {
        for (episode_id, session) in batch.labelled(SESSION)? {
            self.add_episode(self.key.label(Some(&session)), episode_id);
        }
        Ok(())
    }

    pub(crate) fn forget_sessions(&mut self) {
        self.sessions.clear();
    }

    /// The thread that is held for a session.
    pub(crate) fn of_session(&self, session: Option<Print>) -> Option<Print> {
        self.by_session.get(&session?).copied()
    }

    pub(crate) fn add_episode(&mut self, session: Option<Print>, episode_id: Uuid) {
        self.serial += 1;
        self.sessions.extend(session.map(|session| (session, self.serial, episode_id)));
    }

    pub(crate) fn episodes_of(&self, session: Option<Print>) -> Vec<Uuid> {
        let Some(session) = session else { return Vec::new() };
        let from_here = self.sessions.range((session, 0, Uuid::nil())..);
        from_here.take_while(|own| own.0 == session).map(|own| own.2).collect()
    }

    pub(crate) fn who(&self, subject: Option<&str>, session: Option<&str>) -> Who {
        Who { subject: self.key.label(subject), session: self.key.label(session) }
    }

    /// The chain of a conversation before its first turn.
    pub(crate) fn seed(&self, service: Option<&str>) -> Print {
        self.key.print(self.key.label(service))
    }

    pub(crate) fn get(&mut self, id: Print) -> (&mut Thread, &mut Index) {
        (self.held.entry(id).or_default(), &mut self.index)
    }

    /// The thread of a session, read from the store unless it is held; or else the one that `chains`
    /// continue; or else a new one.
    pub(crate) fn find(
        &mut self,
        batch: &Batch,
        who: Who,
        chains: Option<&Chains>,
    ) -> Result<Print> {
        let mut held = self.of_session(who.session);
        let mut thread = Thread::default();
        if held.is_none() {
            thread = self.read(batch, &self.episodes_of(who.session), Style::Calls)?;
            thread.expected.who.session = thread.episode.and(who.session);
            held = chains
                .filter(|_| thread.episode.is_none())
                .and_then(|own| self.index.find(own, who));
        }
        let id = held.unwrap_or_else(|| self.hold(thread));
        if let Some(journal) = &mut self.journal {
            journal.push((id, held.and_then(|id| self.held.get(&id).map(Box::as_ref).cloned())));
        }
        Ok(id)
    }

    /// Gives a thread the labels that it lacks, and returns those that it had.
    pub(crate) fn name(&mut self, id: Print, who: Who) -> Who {
        let had = self.get(id).0.expected.who;
        let named =
            Who { subject: had.subject.or(who.subject), session: had.session.or(who.session) };
        if named != had
            && let Some(mut thread) = self.forget(id)
        {
            thread.expected.who = named;
            self.insert(id, thread);
        }
        had
    }

    /// Holds the thread that an open episode ends.
    pub(crate) fn resume(&mut self, batch: &Batch, episode_id: Uuid) -> Result<Print> {
        let session = self.key.label(batch.labels(episode_id)?.get(SESSION).map(String::as_str));
        let mut episodes = self.episodes_of(session);
        let is_latest = episodes.last() == Some(&episode_id);
        if !is_latest {
            episodes = vec![episode_id];
        }
        let mut thread = self.read(batch, &episodes, Style::Calls)?;
        thread.expected.who.session = session.filter(|_| is_latest);
        Ok(self.hold(thread))
    }

    /// Holds the thread that `episodes` make up, which has no session.
    pub(crate) fn take_up(&mut self, batch: &Batch, episodes: &[Uuid]) -> Result<Print> {
        let thread = self.read(batch, episodes, Style::Calls)?;
        Ok(self.hold(thread))
    }

    /// The thread that `episodes` make up, in that order.
    pub(crate) fn read(&self, batch: &Batch, episodes: &[Uuid], style: Style) -> Result<Thread> {
        let (mut thread, mut chain) = (Thread::default(), None);
        for &episode_id in episodes {
            let labels = match batch.labels(episode_id) {
                // It was begun by a write that then failed.
                Err(store::Error::NotFound(..)) => continue,
                labels => labels?,
            };
            let label = |key| labels.get(key).map(String::as_str);
            let Thread { episode, history, expected, .. } = &mut thread;
            *episode = Some(episode_id);
            expected.who = self.who(label(SUBJECT), None);
            let chain = chain.get_or_insert_with(|| self.seed(label(SERVICE)));
            let turns = batch.conversation(episode_id)?;
            for (time, stored) in call_times(&turns).into_iter().zip(turns) {
                let content = if stored.held { batch.content(stored.id)? } else { None };
                let turn = self.key.stored(&stored, content.unwrap_or_default(), style);
                history.push(&turn, time);
                *chain = self.key.extend(*chain, &turn);
                if turn.kind == Kind::Written {
                    // Which calls have come is not stored, so any but the last may still come.
                    let earlier = expected.tip.replace(*chain).filter(|tip| tip != chain);
                    expected.awaited.extend(earlier.filter(|_| label(SESSION).is_none()));
                }
                if !stored.held && stored.kind != TurnKind::Gap {
                    history.leave_unread(turn.outline, stored.clone());
                }
            }
        }
        thread.history.reached = 0;
        Ok(thread)
    }

    fn hold(&mut self, thread: Thread) -> Print {
        self.serial += 1;
        let id = self.key.print(self.serial);
        self.insert(id, thread);
        id
    }

    fn insert(&mut self, id: Print, thread: Thread) {
        self.index.insert(id, &thread.expected);
        self.by_session.extend(thread.expected.who.session.map(|session| (session, id)));
        self.held.insert(id, thread.into());
    }

    pub(crate) fn forget(&mut self, id: Print) -> Option<Thread> {
        let thread = self.held.remove(&id)?;
        self.index.remove(id, &thread.expected);
        thread.expected.who.session.iter().for_each(|session| _ = self.by_session.remove(session));
        Some(*thread)
    }

    /// Puts back the threads that were found since the journal had `length` lines.
    pub(crate) fn undo(&mut self, length: usize) {
        let lines =
            self.journal.as_mut().map(|journal| journal.split_off(length)).unwrap_or_default();
        for (id, before) in lines.into_iter().rev() {
            self.forget(id);
            before.into_iter().for_each(|thread| self.insert(id, thread));
        }
    }
}

/// For each turn, the time of the call that it came with: that of the next reply, or else its own.
fn call_times(turns: &[store::Turn]) -> Vec<Option<Timestamp>> {
    let (mut times, mut replied_at) = (vec![None; turns.len()], None);
    for (time, turn) in times.iter_mut().zip(turns).rev() {
        let given = turn.at.filter(|_| !turn.time_is_recorded);
        replied_at = if turn.kind == TurnKind::Message { given } else { replied_at };
        *time = replied_at.or(given);
    }
    times
}
