//! Writing entries, segments and signals to an open episode.

use std::io::Read;

use astp_context::{Committer, ContentHash, Provision, Salt, Uuid, Violation, commit};
use astp_core::audit::Event;
use encoding::{nfc, object, sha3};
use rusqlite::params;

use crate::{
    Batch, Error, RECORDER, Result, Store, audit,
    batch::system_time,
    columns,
    episode::{Counts, EpisodeRow},
    ids,
    secrets::{CHUNK, CONTENTS, Content, SALTS, SOURCES},
    stream,
};

/// The longest content of which the store keeps a copy.
pub const MAX_RETAINED_LENGTH: u64 = 512 << 20;

/// An entry that is checked, salted and hashed, and only has to be written.
/// Preparing needs no store, so it can run on another thread.
pub struct Prepared {
    provision: Provision,
    entry_id: Uuid,
    salt: Option<Salt>,
    content_hash: Option<ContentHash>,
    retained: Option<Vec<u8>>,
}

impl Prepared {
    /// An entry for `content`.
    pub fn captured(provision: Provision, content: impl Into<Vec<u8>>) -> Result<Self> {
        let content = content.into();
        let mut entry = Self::for_length(provision, content.len() as u64)?;
        entry.content_hash = Some(commit(entry.salt.as_ref(), &content)?);
        entry.retained = entry.provision.retain.then_some(content);
        Ok(entry)
    }

    /// An entry that declares content which could not be captured (§4.8.5).
    pub fn incomplete(mut provision: Provision) -> Result<Self> {
        provision.check()?;
        check_name(&provision.provided_to)?;
        provision.provided_at = provision.provided_at.or_else(system_time);
        let entry_id = provision.entry_id.map_or_else(ids::random, Ok)?;
        Ok(Self { provision, entry_id, salt: None, content_hash: None, retained: None })
    }

    fn for_length(provision: Provision, length: u64) -> Result<Self> {
        if provision.retain && length > MAX_RETAINED_LENGTH {
            return Err(Error::TooLongToRetain);
        }
        let salt = provision.salted.then(ids::random_bytes).transpose()?.map(Salt::from);
        Ok(Self { salt, ..Self::incomplete(provision)? })
    }
}

impl std::fmt::Debug for Prepared {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Prepared").field("entry_id", &self.entry_id).finish_non_exhaustive()
    }
}

fn check_name(agent: &str) -> Result<()> {
    match &*nfc(agent) {
        "" => Err(Error::BadName("an agent's name cannot be empty")),
        RECORDER => Err(Error::BadName("that name is reserved for the recorder's closing segment")),
        _ => Ok(()),
    }
}

/// Writes to one open episode, in the order that things happened.
#[derive(Debug)]
pub struct Recorder<'a> {
    batch: &'a Batch<'a>,
    episode: &'a EpisodeRow,
    counts: Counts,
}

impl Batch<'_> {
    /// Begins an episode by `author`, under `episode_id` or else a random id.
    pub fn begin(&self, author: &str, episode_id: Option<Uuid>) -> Result<Uuid> {
        self.step(|| {
            check_name(author)?;
            let episode_id = episode_id.map_or_else(ids::random, Ok)?;
            let sql = "INSERT OR IGNORE INTO episodes (episode_id, authored_by, opened_at) VALUES (?, ?, ?)";
            if columns::execute(&self.db, sql, params![episode_id, author, self.now().millis()])? == 0 {
                return Err(Error::EpisodeExists(episode_id));
            }
            self.begun.borrow_mut().insert(episode_id);
            self.append(&Event::new(episode_id, audit::EPISODE_OPENED, object! {}).affecting(&[episode_id]), author)?;
            Ok(episode_id)
        })
    }

    /// Lets `record` write to an open episode, under one audit record.
    pub fn record<T, E: From<Error>>(
        &self,
        episode_id: Uuid,
        record: impl FnOnce(&mut Recorder) -> Result<T, E>,
    ) -> Result<T, E> {
        self.step(|| {
            let episode = EpisodeRow::open(&self.db, episode_id)?;
            let before = episode.counts(&self.db)?;
            let mut recorder = Recorder { batch: self, episode: &episode, counts: before };
            let value = record(&mut recorder)?;
            if recorder.counts != before {
                self.append(
                    &Event::new(episode_id, audit::CONTEXT_RECORDED, recorder.counts.into()),
                    &episode.authored_by,
                )?;
            }
            Ok(value)
        })
    }
}

impl Recorder<'_> {
    /// Writes an entry, and returns its id.
    pub fn provide(&mut self, entry: &Prepared) -> Result<Uuid> {
        let batch = self.batch;
        batch.step(|| {
            let Some(bytes) = &entry.retained else { return self.insert(entry, None) };
            let first_row = CONTENTS.append(&batch.db, &bytes[..bytes.len().min(CHUNK)])?;
            for chunk in bytes.chunks(CHUNK).skip(1) {
                CONTENTS.append(&batch.db, chunk)?;
            }
            self.insert(entry, Some(Content { first_row, length: bytes.len() as u32 }))
        })
    }

    /// Writes an entry for the `length` bytes of `content`, holding only a little at a time.
    pub fn provide_stream(
        &mut self,
        provision: Provision,
        length: u64,
        content: impl Read,
    ) -> Result<Uuid> {
        let batch = self.batch;
        batch.step(|| {
            let mut entry = Prepared::for_length(provision, length)?;
            let mut committer = Committer::new(entry.salt.as_ref(), length)?;
            let keep_in = entry.provision.retain.then_some(&*batch.db);
            let first_row = stream::absorb(content.take(length + 1), &mut committer, keep_in)?;
            entry.content_hash = Some(committer.finish()?);
            self.insert(
                &entry,
                first_row.map(|first_row| Content { first_row, length: length as u32 }),
            )
        })
    }

    fn insert(&mut self, entry: &Prepared, content: Option<Content>) -> Result<Uuid> {
        let (db, provision) = (&self.batch.db, &entry.provision);
        if let Some(target) = provision.resolves
            && !self.episode.entry(db, target)?.is_some_and(|target| target.entry.is_resolvable())
        {
            return Err(Violation::BadResolution(entry.entry_id).into());
        }
        let salt_row =
            entry.salt.as_ref().map(|salt| SALTS.append(db, salt.expose())).transpose()?;
        let source_row = provision
            .source_ref
            .as_ref()
            .map(|source| SOURCES.append(db, source.as_bytes()))
            .transpose()?;
        let values = params![
            self.episode.row_at(self.counts.entries),
            entry.entry_id,
            provision.entry_type.as_str(),
            provision.provided_to.as_str(),
            provision.provided_at.unwrap_or_else(|| self.batch.now()).millis(),
            self.counts.segments,
            entry.content_hash.map(|hash| hash.0.0),
            salt_row.is_some(),
            content.is_some(),
            provision.media_type.as_deref(),
            provision.source_version_hash.map(|hash| hash.0),
            provision.resolves,
            provision.pii_classification.map(|class| class.as_str()),
            content.map(|content| content.first_row),
            content.map(|content| content.length),
            salt_row,
            source_row,
        ];
        if columns::execute(
            db,
            "INSERT OR IGNORE INTO entries VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,0,?,?,?,?)",
            values,
        )? == 0
        {
            return Err(Violation::DuplicateEntry(entry.entry_id).into());
        }
        self.counts.entries += 1;
        Ok(entry.entry_id)
    }

    /// Writes a segment by `author`, keeping only its plain hash, and returns its sequence index.
    pub fn write(&mut self, author: &str, content: impl AsRef<[u8]>) -> Result<u64> {
        check_name(author)?;
        self.segment(author, content.as_ref(), false)
    }

    /// As [`Self::write`], for a segment that joins the exclusion set and not the spine (§5.6).
    pub fn write_ephemeral(&mut self, author: &str, content: impl AsRef<[u8]>) -> Result<u64> {
        check_name(author)?;
        self.segment(author, content.as_ref(), true)
    }

    pub(crate) fn segment(&mut self, author: &str, content: &[u8], ephemeral: bool) -> Result<u64> {
        let index = self.counts.segments;
        let values =
            params![self.episode.row_at(index), ids::random()?, author, sha3(content).0, ephemeral];
        self.batch.step(|| {
            columns::execute(&self.batch.db, "INSERT INTO segments VALUES (?, ?, ?, ?, ?)", values)
        })?;
        self.counts.segments += 1;
        Ok(index)
    }

    /// Writes a signal, keeping only its plain hash.
    pub fn signal(&mut self, content: impl AsRef<[u8]>) -> Result<()> {
        let values = params![self.episode.row_at(self.counts.signals), sha3(content).0];
        self.batch.step(|| {
            columns::execute(&self.batch.db, "INSERT INTO signals VALUES (?, ?)", values)
        })?;
        self.counts.signals += 1;
        Ok(())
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

    /// Records that `author` wrote `content`, and returns the segment's sequence index.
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
