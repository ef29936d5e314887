//! The erasable parts of an entry or a message.

use astp_context::{Capture, Committer, ContentHash, Entry, Salt, Text, Uuid, Verifiability};

use crate::{
    CHUNK, Db, EntryRow, EpisodeKey, Error, Handle, NodeRow, Result, Secret, Shelf,
    compression::{compress, decompress},
};

/// Content in its stored form. Making it needs no database, so another thread can.
pub struct Compressed {
    length: u32,
    /// Empty content still has one.
    chunks: Vec<Vec<u8>>,
}

impl Compressed {
    /// Compresses each chunk of `bytes`.
    pub fn new(bytes: &[u8]) -> Result<Self> {
        let length = bytes.len().try_into().or(Err(Error::TooLongToRetain))?;
        let mut chunks = vec![compress(&bytes[..bytes.len().min(CHUNK)])?.into_owned()];
        for chunk in bytes.chunks(CHUNK).skip(1) {
            chunks.push(compress(chunk)?.into_owned());
        }
        Ok(Self { length, chunks })
    }

    /// Its bytes, a chunk at a time.
    pub fn into_chunks(self) -> impl Iterator<Item = Result<Vec<u8>>> {
        (0..)
            .zip(self.chunks)
            .map(move |(number, chunk)| decompress(chunk, chunk_length(self.length, number)))
    }
}

/// Retained content.
#[derive(Debug, Clone, Copy)]
pub struct Content {
    /// Where it lies.
    pub secret: Secret,
    /// Its length before compression.
    pub length: u32,
}

impl Content {
    /// Keeps content in an episode.
    pub fn keep(db: &Db, episode: EpisodeKey, content: &Compressed) -> Result<Self> {
        let secret = db.keep(episode, Shelf::Content, &content.chunks[0])?;
        for (number, chunk) in content.chunks.iter().enumerate().skip(1) {
            db.keep_chunk(secret, number, chunk)?;
        }
        Ok(Self { secret, length: content.length })
    }

    /// Empty content still has a chunk.
    pub fn chunk_count(self) -> usize {
        (self.length as usize).div_ceil(CHUNK).max(1)
    }

    /// Its bytes, a chunk at a time.
    pub fn chunks(self, db: &Db) -> impl Iterator<Item = Result<Vec<u8>>> {
        (0..self.chunk_count()).map(move |number| {
            decompress(stored_chunk(db, self.secret, number)?, chunk_length(self.length, number))
        })
    }

    /// All of it in its stored form, which another thread can read.
    pub fn compressed(self, db: &Db) -> Result<Compressed> {
        let chunks = (0..self.chunk_count()).map(|number| stored_chunk(db, self.secret, number));
        Ok(Compressed { length: self.length, chunks: chunks.collect::<Result<_>>()? })
    }

    /// All of its bytes.
    pub fn bytes(self, db: &Db) -> Result<Vec<u8>> {
        Ok(self.chunks(db).collect::<Result<Vec<_>>>()?.concat())
    }

    /// Whether it gives the commitment `hash`.
    pub(crate) fn commits_to(
        self,
        db: &Db,
        mut committer: Committer,
        hash: Option<ContentHash>,
    ) -> Result<bool> {
        for chunk in self.chunks(db) {
            committer.update(&chunk?);
        }
        Ok(hash.is_some() && committer.finish().ok() == hash)
    }
}

fn chunk_length(whole: u32, number: usize) -> usize {
    usize::min(whole as usize - number * CHUNK, CHUNK)
}

pub(crate) fn stored_chunk(db: &Db, secret: Secret, number: usize) -> Result<Vec<u8>> {
    let missing = || Error::Damaged("a content, salt, source or title is missing".into());
    db.chunk(secret, number)?.ok_or_else(missing)
}

/// Where the erasable parts of one entry or message lie.
#[derive(Debug, Clone, Copy)]
pub struct Kept {
    /// The turn's episode.
    pub episode: EpisodeKey,
    content: Option<(Handle, u32)>,
    /// Its salt.
    pub salt: Option<Handle>,
    source: Option<Handle>,
    /// Its title.
    pub title: Option<Handle>,
}

impl EntryRow {
    /// Its erasable parts.
    pub fn kept(&self) -> Kept {
        let Self { salt, source, title, .. } = *self;
        let content = self.content.zip(self.content_length);
        Kept { episode: self.place.episode, content, salt, source, title }
    }
}

impl NodeRow {
    /// Its erasable parts.
    pub fn kept(&self) -> Kept {
        let content = self.content.zip(self.content_length);
        Kept { episode: self.place.episode, content, salt: self.salt, source: None, title: None }
    }
}

impl Kept {
    /// Where one part lies, if the turn has it.
    pub fn secret(&self, shelf: Shelf) -> Option<Secret> {
        let handle = match shelf {
            Shelf::Content => self.content?.0,
            Shelf::Salt => self.salt?,
            Shelf::Source => self.source?,
            Shelf::Title => self.title?,
        };
        Some(Secret { episode: self.episode, shelf, handle })
    }

    /// Its content, if that is kept.
    pub fn content(&self) -> Option<Content> {
        Some(Content { secret: self.secret(Shelf::Content)?, length: self.content?.1 })
    }

    fn short_value(&self, db: &Db, shelf: Shelf) -> Result<Option<Vec<u8>>> {
        self.secret(shelf).map(|secret| stored_chunk(db, secret, 0)).transpose()
    }

    /// Its salt.
    pub fn salt(&self, db: &Db) -> Result<Option<Salt>> {
        let Some(value) = self.short_value(db, Shelf::Salt)? else { return Ok(None) };
        let salt = <[u8; 32]>::try_from(value)
            .map_err(|_| Error::Damaged("a salt is not 32 bytes long".into()))?;
        Ok(Some(salt.into()))
    }

    /// Its source.
    pub fn source(&self, db: &Db) -> Result<Option<Text>> {
        Ok(self.short_value(db, Shelf::Source)?.map(|bytes| Text::from_utf8_lossy(&bytes)))
    }

    /// Its title.
    pub fn title(&self, db: &Db) -> Result<Option<Text>> {
        Ok(self.short_value(db, Shelf::Title)?.map(|bytes| Text::from_utf8_lossy(&bytes)))
    }

    /// Gives `entry` its source and title.
    pub fn describe(&self, db: &Db, entry: &mut Entry) -> Result<()> {
        entry.side.source_ref = self.source(db)?;
        entry.side.title = self.title(db)?;
        Ok(())
    }

    /// The content of `entry`, or why there is none.
    pub fn retained(&self, entry: &Entry) -> Result<Content> {
        let why = match entry.capture {
            Capture::DeclaredIncomplete => "was declared incomplete",
            _ if entry.is_erased() => "was erased",
            _ => "was committed without being retained",
        };
        self.content().ok_or(Error::NoContent(entry.entry_id, why))
    }

    /// Checks that the store holds just what `entry` says it does, and that a copy re-hashes (§4.8.4).
    pub fn confirm(&self, db: &Db, entry: &Entry) -> Result<()> {
        let capture = entry.capture;
        let present = !entry.is_erased();
        let salt = self.salt(db)?;
        if salt.is_some() != (present && capture.salted()) {
            return Err(not_as_recorded("salt", "entry", entry.entry_id));
        }
        let expects_copy = present && capture.verifiability() == Some(Verifiability::Verifiable);
        let is_sound = match self.content() {
            None => !expects_copy,
            Some(content) => {
                let committer = Committer::new(salt.as_ref(), content.length.into())?;
                expects_copy && content.commits_to(db, committer, capture.content_hash())?
            }
        };
        if is_sound { Ok(()) } else { Err(not_as_recorded("content", "entry", entry.entry_id)) }
    }
}

/// The error for an entry or a message whose salt or content is not as its row says.
pub(crate) fn not_as_recorded(part: &str, of: &str, id: Uuid) -> Error {
    Error::Damaged(format!("the {part} of {of} {id} is not what was recorded"))
}
