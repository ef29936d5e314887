//! Keeping the conversations in memory true while other hosts write to the same store.
//!
//! A host that writes to a conversation holds the lock of its session, and leaves a new random *mark*
//! on its episode. So a mark that is not the one a host remembers tells it to read the conversation
//! again, and one that has not changed for long enough shows that the conversation is idle.

use std::{
    collections::{BTreeSet, HashMap},
    hash::{BuildHasher, RandomState},
    time::{Duration, Instant},
};

use encoding::Uuid;

use crate::{
    Delivery, Result, SESSION,
    print::Print,
    receipts::Fact,
    store::{self, Batch, Label},
    threads::Threads,
};

/// The lock of all the conversations that have no session, since any call might continue any of them.
const UNNAMED: &str = "unnamed";
/// How many writes to those are listed. A host that has missed more looks at every open episode.
const LISTED: usize = 256;

/// What an episode's [`Fact::Live`] held at some time.
#[derive(Clone, PartialEq)]
pub(crate) struct Mark {
    pub episode: Uuid,
    /// A random id. For a conversation with no session, all its episodes follow.
    ids: Vec<Uuid>,
}

impl Mark {
    fn of(batch: &Batch, episode: Uuid) -> Result<Option<Self>> {
        Ok(Fact::Live(episode).recall(batch)?.map(|ids| Self { episode, ids }))
    }

    fn stands(&self, batch: &Batch) -> Result<bool> {
        Ok(Self::of(batch, self.episode)?.as_ref() == Some(self))
    }

    /// Whether it stands, and will until the batch ends. An episode in use elsewhere is not waited for.
    pub(crate) fn hold(&self, batch: &Batch) -> Result<bool> {
        if !self.stands(batch)? {
            return Ok(false);
        }
        let _locks_it = batch.is_open(self.episode)?;
        self.stands(batch)
    }

    fn unnamed_episodes(&self) -> &[Uuid] {
        self.ids.get(1..).unwrap_or_default()
    }
}

#[derive(Default)]
pub(crate) struct Peers {
    marks: HashMap<Print, Mark>,
    /// The threads that have no session, by their first episode.
    unnamed: HashMap<Uuid, Print>,
    /// The random id of the last write to such a thread that this host knows of.
    last_unnamed: Option<Uuid>,
    /// The threads that were read or let go since this was last emptied, and whether each is held.
    pub changes: Vec<(Print, bool)>,
    /// When the open episodes were last looked at, and the mark of each.
    looked: Option<(Instant, HashMap<Uuid, Mark>)>,
    /// Those that no host has written to since the look before.
    pub abandoned: Vec<Mark>,
}

impl Peers {
    pub(crate) fn mark_of(&self, thread: Print) -> Option<Mark> {
        self.marks.get(&thread).cloned()
    }

    /// Notes the marks that were committed, or read.
    pub(crate) fn learn(&mut self, marks: impl IntoIterator<Item = (Print, Mark)>) {
        for (thread, mark) in marks {
            self.unnamed.extend(mark.unnamed_episodes().first().map(|&first| (first, thread)));
            self.marks.insert(thread, mark);
        }
    }

    pub(crate) fn forget(&mut self, thread: Print) {
        let mark = self.marks.remove(&thread);
        mark.iter().flat_map(|mark| mark.unnamed_episodes().first()).for_each(|first| {
            self.unnamed.remove(first);
        });
    }

    fn let_go(&mut self, threads: &mut Threads, thread: Print) {
        threads.forget(thread);
        self.forget(thread);
        self.changes.push((thread, false));
    }

    /// Locks the conversations of `deliveries`, and lets go of what is known of them if it is stale.
    pub(crate) fn catch_up(
        &mut self,
        batch: &Batch,
        threads: &mut Threads,
        deliveries: &[Delivery],
    ) -> Result<()> {
        let sessions = deliveries.iter().flat_map(Delivery::sessions);
        let label = |session: Option<&str>| Label::new(SESSION, session?).ok();
        let labels = Vec::from_iter(BTreeSet::from_iter(sessions).into_iter().map(label));
        let name = |label: &Option<Label>| label.as_ref().map_or(UNNAMED.into(), Label::to_string);
        batch.lock(&Vec::from_iter(labels.iter().map(name)))?;

        threads.forget_sessions();
        for label in labels.iter().flatten() {
            let (session, episodes) =
                (threads.key.label(Some(label.value())), batch.episodes_with(label)?);
            episodes.iter().for_each(|&episode| threads.add_episode(session, episode));
            let Some(thread) = threads.of_session(session) else { continue };
            let stands = match (self.marks.get(&thread), episodes.last()) {
                (Some(mark), last) => {
                    last.is_none_or(|last| *last == mark.episode) && mark.stands(batch)?
                }
                (None, last) => last.is_none(),
            };
            if !stands {
                self.let_go(threads, thread);
            }
        }
        if labels.contains(&None) { self.catch_up_unnamed(batch, threads) } else { Ok(()) }
    }

    /// Reads the conversations with no session that other hosts have written to.
    fn catch_up_unnamed(&mut self, batch: &Batch, threads: &mut Threads) -> Result<()> {
        let listed = Fact::Unnamed.recall(batch)?.unwrap_or_default();
        let (writes, _) = listed.as_chunks::<2>();
        let episodes = match writes.iter().rposition(|[id, _]| Some(*id) == self.last_unnamed) {
            Some(known) => writes[known + 1..].iter().map(|[_, episode]| *episode).collect(),
            None if writes.is_empty() => Vec::new(),
            None => {
                batch.unsealed()?.into_iter().chain(writes.iter().map(|[_, own]| *own)).collect()
            }
        };
        // The latest episode of a conversation comes last, and so replaces an earlier one.
        for episode in episodes {
            let Some(mark) = Mark::of(batch, episode)? else { continue };
            let Some(first) = mark.unnamed_episodes().first() else { continue };
            if let Some(&thread) = self.unnamed.get(first) {
                if self.marks.get(&thread) == Some(&mark) {
                    continue;
                }
                self.let_go(threads, thread);
            }
            let thread = threads.take_up(batch, mark.unnamed_episodes())?;
            self.changes.push((thread, true));
            self.learn([(thread, mark)]);
        }
        self.last_unnamed = writes.last().map(|[id, _]| *id);
        Ok(())
    }

    /// Marks the threads that this batch has touched. Once it is committed, [`Self::learn`] the marks.
    pub(crate) fn mark(
        &mut self,
        batch: &Batch,
        threads: &mut Threads,
    ) -> Result<Vec<(Print, Mark)>> {
        let touched = BTreeSet::from_iter(threads.journal.iter().flatten().map(|(id, _)| *id));
        let (mut marks, mut writes) = (Vec::new(), Vec::new());
        for id in touched {
            let (thread, known) = (threads.get(id).0, self.marks.get(&id));
            let Some(episode) = thread.episode else { continue };
            let is_unnamed = thread.expected.who.session.is_none();
            // Calls with and without a session may share a conversation, but take different locks.
            if let Some(known) = known
                && !known.hold(batch)?
            {
                self.changes.push((id, false));
                return Err(store::Error::Busy.into());
            }
            let random = || RandomState::new().hash_one(());
            let mut ids = vec![Uuid::from_u64_pair(random(), random())];
            if is_unnamed {
                ids.extend(
                    known
                        .iter()
                        .flat_map(|own| own.unnamed_episodes())
                        .filter(|own| **own != episode),
                );
                ids.push(episode);
                writes.extend([ids[0], episode]);
            }
            Fact::Live(episode).remember(batch, &ids)?;
            marks.push((id, Mark { episode, ids }));
        }
        if !writes.is_empty() {
            let listed = [Fact::Unnamed.recall(batch)?.unwrap_or_default(), writes].concat();
            Fact::Unnamed.remember(batch, &listed[listed.len().saturating_sub(2 * LISTED)..])?;
        }
        Ok(marks)
    }

    /// Whether it is time to look for conversations whose last host is gone.
    pub(crate) fn should_look(&self, now: Instant, idle: Duration) -> bool {
        let pause = idle.max(Duration::from_secs(1));
        self.looked.as_ref().is_none_or(|(then, _)| now.saturating_duration_since(*then) >= pause)
    }

    pub(crate) fn look(&mut self, batch: &Batch, now: Instant) -> Result<()> {
        let mut marks = HashMap::new();
        for episode in batch.unsealed()? {
            marks.extend(Mark::of(batch, episode)?.map(|mark| (episode, mark)));
        }
        let earlier = self.looked.take().map(|(_, marks)| marks).unwrap_or_default();
        self.abandoned =
            earlier.into_values().filter(|own| marks.get(&own.episode) == Some(own)).collect();
        self.abandoned.sort_by_key(|mark| mark.episode);
        self.looked = Some((now, marks));
        Ok(())
    }
}
