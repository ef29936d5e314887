//! Recording conversations while they go on.

use std::{
    collections::{BTreeSet, HashMap},
    fmt, mem,
    time::{Duration, Instant},
};

use encoding::Uuid;

use crate::{
    Delivery, Error, Receipt, Result, delivery,
    join::Joiner,
    peers::{Mark, Peers},
    print::Print,
    receipts::Fact,
    store::{Posture, Store},
};

/// One transaction seals at most this many idle conversations, so that deliveries do not wait long.
const SEALED_AT_ONCE: usize = 256;

/// When conversations end, and how many are held.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct LiveOptions {
    /// How long after its last delivery a conversation is sealed. 30 minutes by default.
    pub idle: Duration,
    /// The posture of that seal. `declared_only` by default.
    pub posture: Posture,
    /// How many conversations are held in memory; 20,000 by default. Past that, sealed ones are let go,
    /// and then the longest idle is sealed early.
    pub max_conversations: usize,
}

impl Default for LiveOptions {
    fn default() -> Self {
        Self {
            idle: Duration::from_secs(30 * 60),
            posture: Posture::DeclaredOnly,
            max_conversations: 20_000,
        }
    }
}

/// A store, and the conversations that are going on in it. Other processes may use the store meanwhile.
/// Only one should run a `Live`, unless the store [is shared](Store::is_shared).
pub struct Live {
    store: Store,
    options: LiveOptions,
    joiner: Joiner,
    /// Present if other hosts write to the same conversations.
    peers: Option<Peers>,
    open: ByAge,
    /// Held so that their history, if it comes again, is not recorded again, erased or not. Those
    /// that another host is to seal are here too.
    sealed: ByAge,
}

impl Live {
    /// Takes up the conversations that an earlier `Live` left open.
    pub fn open(mut store: Store, options: LiveOptions) -> Result<Self> {
        let (mut joiner, mut open) = (Joiner::default(), ByAge::default());
        joiner.scribe.keeps_session = true;
        let peers = store.is_shared().then(Peers::default);
        // The batch also refuses a store that is read-only.
        store.batch(|batch| {
            // A shared store's are taken up as they go on, or are found to be abandoned.
            if peers.is_none() {
                joiner.threads.read_sessions(batch)?;
                for episode_id in batch.unsealed()? {
                    if batch.is_open(episode_id)? && Fact::Live(episode_id).recall(batch)?.is_some()
                    {
                        open.touch(joiner.threads.resume(batch, episode_id)?, Instant::now());
                    }
                }
            }
            Ok::<_, Error>(())
        })?;
        Ok(Self { store, options, joiner, peers, open, sealed: ByAge::default() })
    }

    /// Stores `deliveries` in one durable transaction, and says what became of each. One that fails
    /// leaves the others as they would have been. If the whole fails, nothing is stored.
    pub fn commit(&mut self, deliveries: Vec<Delivery>) -> Result<Vec<Result<Receipt>>> {
        self.joiner.threads.journal = Some(Vec::new());
        let receipts = match self.store_all(&deliveries) {
            Some(receipts) => Ok(receipts.into_iter().map(Ok).collect()),
            None => self.store_each(deliveries),
        };
        let now = Instant::now();
        for (id, is_held) in
            self.peers.as_mut().map(|own| mem::take(&mut own.changes)).unwrap_or_default()
        {
            if is_held { self.sealed.touch(id, now) } else { self.forget(id) }
        }
        for (id, _) in self.joiner.threads.journal.take().unwrap_or_default() {
            self.sealed.remove(id);
            self.open.touch(id, now);
        }
        if self.open.len() > self.options.max_conversations {
            // The deliveries are stored whatever comes of this, and `seal_idle` reports a failure.
            let _tried_again_later =
                self.seal_oldest(self.open.len() - self.options.max_conversations);
        }
        self.let_go();
        receipts
    }

    /// Stores all of `deliveries` or none. Few ever fail, and being able to undo one alone is a quarter
    /// of SQLite's work, so this is tried first.
    fn store_all(&mut self, deliveries: &[Delivery]) -> Option<Vec<Receipt>> {
        if self.peers.is_some() {
            return None;
        }
        let joiner = &mut self.joiner;
        let receipts: Result<_> = self.store.batch(|batch| {
            joiner.scribe.keeps_messages = true;
            let store = |delivery: &Delivery| batch.part(|| delivery.clone().store(batch, joiner));
            deliveries.iter().map(store).collect()
        });
        receipts.inspect_err(|_| joiner.threads.undo(0)).ok()
    }

    /// Stores those of `deliveries` that can be.
    fn store_each(&mut self, deliveries: Vec<Delivery>) -> Result<Vec<Result<Receipt>>> {
        let (joiner, peers, mut marks) = (&mut self.joiner, &mut self.peers, Vec::new());
        let receipts = self.store.batch(|batch| {
            if let Some(peers) = peers {
                peers.catch_up(batch, &mut joiner.threads, &deliveries)?;
            }
            joiner.scribe.keeps_messages = true;
            let store = |delivery: Delivery| {
                let before = joiner.threads.journal.as_ref().map_or(0, Vec::len);
                batch
                    .attempt(|| delivery.store(batch, joiner))
                    .inspect_err(|_| joiner.threads.undo(before))
            };
            let receipts = deliveries.into_iter().map(store).collect();
            if let Some(peers) = peers {
                marks = peers.mark(batch, &mut joiner.threads)?;
            }
            Ok::<_, Error>(receipts)
        });
        match receipts {
            Ok(_) => peers.iter_mut().for_each(|peers| peers.learn(marks.drain(..))),
            Err(_) => joiner.threads.undo(0),
        }
        receipts
    }

    /// Seals some of the conversations that have been idle for too long at `now`, and says how many.
    /// Call it every second or so.
    pub fn seal_idle(&mut self, now: Instant) -> Result<usize> {
        let is_idle = |(since, _): &&(Instant, Print)| {
            now.saturating_duration_since(*since) >= self.options.idle
        };
        let idle = self.open.order.iter().take(SEALED_AT_ONCE).take_while(is_idle).count();
        if idle == 0 { self.seal_abandoned(now) } else { self.seal_oldest(idle) }
    }

    /// Whether the call with each of these ids is on record, with content.
    pub fn recorded(&mut self, call_ids: &[&str]) -> Result<Vec<bool>> {
        self.store.batch(|batch| {
            call_ids.iter().map(|id| Ok(Fact::Call(id).recall(batch)?.is_some())).collect()
        })
    }

    /// How many conversations wait to fall idle.
    pub fn open_conversations(&self) -> usize {
        self.open.len()
    }

    /// The store, for other work between deliveries.
    pub fn store_mut(&mut self) -> &mut Store {
        &mut self.store
    }

    /// An episode that cannot be sealed is reported once and left open, so that it holds up no other.
    fn seal_oldest(&mut self, count: usize) -> Result<usize> {
        let oldest = Vec::from_iter(self.open.order.iter().take(count).copied());
        let mark_of = |id| self.peers.as_ref().and_then(|peers| peers.mark_of(id));
        let episodes =
            oldest.iter().filter_map(|&(_, id)| Some((self.joiner.episode_of(id)?, mark_of(id))));
        let episodes = episodes.collect();
        let seals = self.seal(episodes)?;
        for (since, id) in oldest {
            self.open.remove(id);
            self.sealed.touch(id, since);
        }
        seals.into_iter().sum()
    }

    /// Seals some of the conversations that another host left open, which takes up to twice as long.
    fn seal_abandoned(&mut self, now: Instant) -> Result<usize> {
        let Some(peers) = &mut self.peers else { return Ok(0) };
        if peers.should_look(now, self.options.idle) {
            self.store.batch(|batch| peers.look(batch, now))?;
        }
        let some = peers.abandoned.drain(..peers.abandoned.len().min(SEALED_AT_ONCE));
        let episodes = Vec::from_iter(some.map(|mark| (mark.episode, Some(mark))));
        if episodes.is_empty() { Ok(0) } else { self.seal(episodes)?.into_iter().sum() }
    }

    /// Seals each episode, unless another host has written to it since its mark. Gives 1 for each seal.
    fn seal(&mut self, mut episodes: Vec<(Uuid, Option<Mark>)>) -> Result<Vec<Result<usize>>> {
        // Hosts that seal the same ones must lock them in the same order.
        episodes.sort_by_key(|(_, mark)| mark.as_ref().map(|mark| mark.episode));
        self.store.batch(|batch| {
            let seal = |(episode_id, mark): (Uuid, Option<Mark>)| match mark {
                // A restore closes an episode whose seal was lost, and leaves its mark.
                Some(mark) if !mark.hold(batch)? || !batch.is_open(episode_id)? => Ok(0),
                _ => Ok(delivery::seal(batch, episode_id, self.options.posture)?.1.into()),
            };
            Ok(episodes.into_iter().map(|episode| batch.attempt(|| seal(episode))).collect())
        })
    }

    fn forget(&mut self, id: Print) {
        self.open.remove(id);
        self.sealed.remove(id);
        self.joiner.threads.forget(id);
        self.peers.iter_mut().for_each(|peers| peers.forget(id));
    }

    fn let_go(&mut self) {
        while self.open.len() + self.sealed.len() > self.options.max_conversations
            && let Some(&(_, id)) = self.sealed.order.first()
        {
            self.forget(id);
        }
    }
}

impl fmt::Debug for Live {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Live").field("open", &self.open.len()).finish_non_exhaustive()
    }
}

/// Threads, by the time of their last delivery.
#[derive(Default)]
struct ByAge {
    order: BTreeSet<(Instant, Print)>,
    times: HashMap<Print, Instant>,
}

impl ByAge {
    fn len(&self) -> usize {
        self.order.len()
    }

    fn touch(&mut self, id: Print, time: Instant) {
        self.remove(id);
        self.times.insert(id, time);
        self.order.insert((time, id));
    }

    fn remove(&mut self, id: Print) {
        if let Some(time) = self.times.remove(&id) {
            self.order.remove(&(time, id));
        }
    }
}
