//! Writing entries, segments and signals to an open episode.

use std::io::Read;

use astp_context::{Committer, Provision, Salt, Timestamp, Uuid, Violation, check_random};
use astp_core::protocol::audit::Event;
use ctxseal_db::{Content, DEFAULT_WORKSPACE, EntryRow, EpisodeKey, EpisodeRow, Shelf, random};
use encoding::object;

use crate::{
    Batch, Error, NewMessage, Notice, Prepared, Result, Store, audit,
    ledger::Written,
    record::{prepared::check_name, stream, writing::Writing},
};

/// Writes to one open episode, in the order that things happened.
#[derive(Debug)]
pub struct Recorder<'a> {
    batch: &'a Batch<'a>,
    episode_id: Uuid,
}

impl Batch<'_> {
    /// Begins an episode by `author`, under `episode_id` or else a random id.
    pub fn begin(&self, author: &str, episode_id: Option<Uuid>) -> Result<Uuid> {
        self.step(|| {
            if let Some(chosen) = episode_id
                && self.db.find_episode(chosen)?.is_some()
            {
                return Err(Error::EpisodeExists(chosen));
            }
            let episode_id = episode_id.unwrap_or_else(random::id);
            self.begin_in(author, episode_id, None).map(|_| episode_id)
        })
    }

    /// Begins an episode whose id is not used, in the conversation that began with `first`.
    pub(crate) fn begin_in(
        &self,
        author: &str,
        episode_id: Uuid,
        first: Option<EpisodeKey>,
    ) -> Result<EpisodeKey> {
        check_name(author)?;
        check_random(episode_id)?;
        let workspace_id =
            self.settings()?.workspace_id.unwrap_or_else(|| DEFAULT_WORKSPACE.into());
        let at = self.now();
        let mut row = EpisodeRow::new(episode_id, author, at);
        row.workspace_id = Some(workspace_id.as_str().into());
        row.conversation = first;
        row.edge = Some(Default::default());
        let key = self.db.insert_episode(row)?;
        self.ledger_creation(key, episode_id, &workspace_id)?;
        self.begun.borrow_mut().insert(episode_id);
        let delta = match audit::conversation_hash(self.db, episode_id, first)? {
            Some(hash) => object! { "opened_at" => at, "conversation" => hash },
            None => object! { "opened_at" => at },
        };
        let opened = Event::new(episode_id, audit::EPISODE_OPENED, delta);
        self.append(&opened.affecting(&[episode_id]), author).map(|_| key)
    }

    /// A recorder for an open episode. Any number may be in use at once, and another is cheap to get.
    /// What they write to one episode has one audit record, made at its seal or the end of the batch.
    pub fn recorder(&self, episode_id: Uuid) -> Result<Recorder<'_>> {
        self.writing(episode_id, |_| Ok(Recorder { batch: self, episode_id }))
    }

    /// Lets `record` write to an open episode, under one audit record.
    pub fn record<T, E: From<Error>>(
        &self,
        episode_id: Uuid,
        record: impl FnOnce(&mut Recorder) -> Result<T, E>,
    ) -> Result<T, E> {
        self.step(|| {
            let value = record(&mut self.recorder(episode_id)?)?;
            self.settle(episode_id)?;
            Ok(value)
        })
    }

    fn insert_entry(
        &self,
        episode: &mut Writing,
        entry: &Prepared,
        content: Option<Content>,
    ) -> Result<Uuid> {
        let Prepared { provision, entry_id, .. } = entry;
        if let Some(violation) = provision.forbidden(entry.content_hash.is_some()).next() {
            return Err(violation.into());
        }
        if provision.entry_id.is_some() && self.db.find_entry(*entry_id)?.is_some() {
            return Err(Violation::DuplicateEntry(*entry_id).into());
        }
        if let Some(target) = provision.resolves {
            let target = self.db.find_entry(target)?.filter(|row| row.place.episode == episode.key);
            if !target.is_some_and(|row| row.unbound(Uuid::nil()).is_resolvable()) {
                return Err(Violation::BadResolution(*entry_id).into());
            }
        }
        let recorded = entry.prepared_at.unwrap_or_else(|| self.now());
        let earliest = episode.edge.agent(&provision.provided_to).wrote_at;
        let (provided_at, time_source) =
            episode.date(self.db, self.time_in_order(provision.provided_at, earliest), recorded)?;
        let row = EntryRow {
            place: episode.place(episode.counts.entries),
            entry_id: *entry_id,
            entry_type: provision.entry_type,
            role: provision.role,
            provided_to: provision.provided_to.clone(),
            provided_at,
            time_source: Some(time_source),
            aged_from: entry.aged_from,
            next_segment: episode.counts.segments,
            content_hash: entry.content_hash.map(|hash| hash.0),
            salted: entry.salt.is_some(),
            verifiable: content.is_some(),
            media_type: provision.media_type.clone(),
            source_version_hash: provision.source_version_hash,
            resolves: provision.resolves,
            classification: provision.pii_classification.map(|class| class.as_str().into()),
            erased: false,
            content: content.map(|content| content.secret.handle),
            content_length: content.map(|content| content.length),
            salt: self.keep(episode.key, Shelf::Salt, entry.salt.as_ref().map(Salt::expose))?,
            source: self.keep(episode.key, Shelf::Source, provision.source_ref.as_ref())?,
            title: self.keep(episode.key, Shelf::Title, provision.title.as_ref())?,
        };
        self.db.insert_entry(&row)?;
        episode.add_entry(&row);
        self.ledger(episode.key, Written::entry(*entry_id)).map(|()| *entry_id)
    }

    /// The time that the caller gave to a turn, unless it is before the `earliest` that its place allows.
    pub(super) fn time_in_order(
        &self,
        given: Option<Timestamp>,
        earliest: Option<Timestamp>,
    ) -> Option<Timestamp> {
        if given.is_some() && given < earliest {
            self.notice_once("time_dropped", Notice::TimeDropped);
            return None;
        }
        given
    }
}

impl Recorder<'_> {
    fn step<T>(&self, write: impl FnOnce(&mut Writing) -> Result<T>) -> Result<T> {
        self.batch.step(|| self.batch.writing(self.episode_id, write))
    }

    /// Writes an entry, and returns its id.
    pub fn provide(&mut self, entry: &Prepared) -> Result<Uuid> {
        self.step(|episode| {
            let keep = |content| Content::keep(self.batch.db, episode.key, content);
            let content = entry.retained.as_ref().map(keep).transpose()?;
            self.batch.insert_entry(episode, entry, content)
        })
    }

    /// Writes an entry for the `length` bytes of `content`, holding only a little at a time.
    pub fn provide_stream(
        &mut self,
        provision: Provision,
        length: u64,
        content: impl Read,
    ) -> Result<Uuid> {
        // `content` is the caller's code, which may use the batch, so it is read between two steps.
        let key = self.step(|episode| Ok(episode.key))?;
        self.batch.step(|| {
            let mut entry = Prepared::for_length(provision, length)?;
            let mut committer = Committer::new(entry.salt.as_ref(), length)?;
            let keep_in = entry.provision.retain.then_some((self.batch.db, key));
            let secret = stream::absorb(content.take(length + 1), &mut committer, keep_in)?;
            entry.content_hash = Some(committer.finish()?);
            let content = secret.map(|secret| Content { secret, length: length as u32 });
            self.step(|episode| self.batch.insert_entry(episode, &entry, content))
        })
    }

    /// Writes a message, and returns its id.
    pub fn message(&mut self, message: &NewMessage) -> Result<Uuid> {
        message.check()?;
        self.step(|episode| Ok(self.batch.insert_message(episode, message)?.node_id))
    }
}

impl Store {
    /// Begins an episode by `author`, and returns its id.
    pub fn begin(&mut self, author: &str) -> Result<Uuid> {
        self.batch_retrying(|batch| batch.begin(author, None))
    }

    /// Records that `content` was given to an agent, and returns the entry's id.
    pub fn provide(
        &mut self,
        episode_id: Uuid,
        provision: Provision,
        content: impl Into<Vec<u8>>,
    ) -> Result<Uuid> {
        let entry = Prepared::captured(provision, content)?;
        self.batch_retrying(|batch| batch.recorder(episode_id)?.provide(&entry))
    }

    /// Records and keeps what `author` wrote, and returns the message's id.
    pub fn message(
        &mut self,
        episode_id: Uuid,
        author: &str,
        text: impl AsRef<[u8]>,
    ) -> Result<Uuid> {
        self.batch_retrying(|batch| {
            batch.recorder(episode_id)?.message(&NewMessage::new(author, &text))
        })
    }

    /// Lets `record` write anything to an open episode, in one transaction.
    pub fn record<T>(
        &mut self,
        episode_id: Uuid,
        record: impl FnOnce(&mut Recorder) -> Result<T>,
    ) -> Result<T> {
        self.batch(|batch| batch.record(episode_id, record))
    }
}
