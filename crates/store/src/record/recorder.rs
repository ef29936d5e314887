//! Writing entries, segments and signals to an open episode.

use std::io::Read;

use astp_context::{Committer, Provision, Salt, TimeSource, Uuid, Violation, check_random};
use astp_core::protocol::audit::Event;
use ctxseal_db::{Content, DEFAULT_WORKSPACE, EntryRow, Shelf, random};
use encoding::object;

use crate::{
    Batch, Error, MessageKind, NewMessage, Prepared, Result, Store, audit,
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
            check_name(author)?;
            let (episode_id, at) = (episode_id.map_or_else(random::id, Ok)?, self.now());
            let workspace_id = self.settings()?.workspace_id;
            let workspace_id = workspace_id.as_deref().unwrap_or(DEFAULT_WORKSPACE);
            if !self.db.insert_episode(episode_id, author, Some(workspace_id), at)? {
                return Err(Error::EpisodeExists(episode_id));
            }
            check_random(episode_id)?;
            self.writing(episode_id, |episode| self.ledger_creation(episode, workspace_id))?;
            self.begun.borrow_mut().insert(episode_id);
            let opened =
                Event::new(episode_id, audit::EPISODE_OPENED, object! { "opened_at" => at });
            self.append(&opened.affecting(&[episode_id]), author)?;
            Ok(episode_id)
        })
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
        if let Some(target) = provision.resolves {
            let target = self.db.find_entry(target)?.filter(|row| row.place.episode == episode.key);
            if !target.is_some_and(|row| row.unbound(Uuid::nil()).is_resolvable()) {
                return Err(Violation::BadResolution(*entry_id).into());
            }
        }
        let recorded = entry.prepared_at.unwrap_or_else(|| self.now());
        let (provided_at, time_source) = episode.date(self.db, provision.provided_at, recorded)?;
        let mut row = EntryRow {
            place: episode.place(episode.counts.entries),
            entry_id: *entry_id,
            entry_type: provision.entry_type,
            provided_to: provision.provided_to.clone(),
            provided_at,
            time_source: Some(time_source),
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
        if self.drops_time(episode.timeline.entry(self.db, &row)?)? {
            (row.provided_at, row.time_source) = (recorded, Some(TimeSource::Recorded));
        }
        if !self.db.insert_entry(&row)? {
            return Err(Violation::DuplicateEntry(*entry_id).into());
        }
        if let Some(violation) = provision.forbidden(row.content_hash.is_some()).next() {
            return Err(violation.into());
        }
        self.ledger(episode, Written::entry(*entry_id))?;
        episode.counts.entries += 1;
        Ok(*entry_id)
    }
}

impl Recorder<'_> {
    fn step<T>(&self, write: impl FnOnce(&mut Writing) -> Result<T>) -> Result<T> {
        self.batch.step(|| self.batch.writing(self.episode_id, write))
    }

    /// Writes an entry, and returns its id.
    pub fn provide(&mut self, entry: &Prepared) -> Result<Uuid> {
        self.step(|episode| {
            let keep = |bytes| Content::keep(self.batch.db, episode.key, bytes);
            let content = entry.retained.as_deref().map(keep).transpose()?;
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
        self.step(|episode| Ok(self.batch.insert_node(episode, message)?.node_id))
    }

    /// Writes a segment by `author`, keeping only its plain hash, and returns its sequence index.
    /// That hash confirms a guess at the content for ever; [`Self::message`] has no such flaw.
    pub fn write(&mut self, author: &str, content: impl AsRef<[u8]>) -> Result<u64> {
        self.plain(MessageKind::Segment, author, content.as_ref())
    }

    /// As [`Self::write`], for a segment that joins the exclusion set and not the spine (§5.6).
    pub fn write_ephemeral(&mut self, author: &str, content: impl AsRef<[u8]>) -> Result<u64> {
        self.plain(MessageKind::Ephemeral, author, content.as_ref())
    }

    /// Writes a signal, keeping only its plain hash.
    pub fn signal(&mut self, content: impl AsRef<[u8]>) -> Result<()> {
        self.plain(MessageKind::Signal, "", content.as_ref()).map(drop)
    }

    fn plain(&self, kind: MessageKind, author: &str, content: &[u8]) -> Result<u64> {
        let node = NewMessage { kind, keep: false, ..NewMessage::new(author, content) };
        node.check()?;
        self.step(|episode| Ok(self.batch.insert_node(episode, &node)?.place.position))
    }
}

impl Store {
    /// Begins an episode by `author`, and returns its id.
    pub fn begin(&mut self, author: &str) -> Result<Uuid> {
        self.batch(|batch| batch.begin(author, None))
    }

    /// Records that `content` was given to an agent, and returns the entry's id.
    pub fn provide(
        &mut self,
        episode_id: Uuid,
        provision: Provision,
        content: impl Into<Vec<u8>>,
    ) -> Result<Uuid> {
        let entry = Prepared::captured(provision, content)?;
        self.record(episode_id, |recorder| recorder.provide(&entry))
    }

    /// Records and keeps what `author` wrote, and returns the message's id.
    pub fn message(
        &mut self,
        episode_id: Uuid,
        author: &str,
        text: impl AsRef<[u8]>,
    ) -> Result<Uuid> {
        self.record(episode_id, |recorder| recorder.message(&NewMessage::new(author, &text)))
    }

    /// Records the plain hash of what `author` wrote, and returns the segment's sequence index.
    pub fn write(
        &mut self,
        episode_id: Uuid,
        author: &str,
        content: impl AsRef<[u8]>,
    ) -> Result<u64> {
        self.record(episode_id, |recorder| recorder.write(author, content))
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
