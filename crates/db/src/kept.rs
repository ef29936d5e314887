//! The erasable parts of an entry or a message.

use astp_context::{Capture, Committer, ContentHash, Entry, Salt, Text, Uuid, Verifiability};

use crate::{
    Error, Result,
    rows::{CHUNK, Db, EntryRow, EpisodeKey, Handle, NodeRow, Secret, Shelf},
};

/// Retained content.
#[derive(Debug, Clone, Copy)]
pub struct Content {
    pub secret: Secret,
    pub length: u32,
}

impl Content {
    /// Keeps `bytes`, which are within 512 MiB.
    pub fn keep(db: &Db, episode: EpisodeKey, bytes: &[u8]) -> Result<Self> {
        let secret = db.keep(episode, Shelf::Content, &bytes[..bytes.len().min(CHUNK)])?;
        for (number, chunk) in bytes.chunks(CHUNK).enumerate().skip(1) {
            db.keep_chunk(secret, number, chunk)?;
        }
        Ok(Self { secret, length: bytes.len() as u32 })
    }

    /// Empty content still has a chunk.
    pub fn chunk_count(self) -> usize {
        (self.length as usize).div_ceil(CHUNK).max(1)
    }

    pub fn chunks(self, db: &Db) -> impl Iterator<Item = Result<Vec<u8>>> {
        (0..self.chunk_count()).map(move |number| chunk(db, self.secret, number))
    }

    pub fn bytes(self, db: &Db) -> Result<Vec<u8>> {
        Ok(self.chunks(db).collect::<Result<Vec<_>>>()?.concat())
    }

    /// Whether it gives the commitment `hash`.
    pub fn commits_to(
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

fn chunk(db: &Db, secret: Secret, number: usize) -> Result<Vec<u8>> {
    let missing = || Error::Damaged("a content, salt, source or title is missing".into());
    db.chunk(secret, number)?.ok_or_else(missing)
}

/// Where the erasable parts of one entry or message lie.
#[derive(Debug, Clone, Copy)]
pub struct Kept {
    pub episode: EpisodeKey,
    content: Option<(Handle, u32)>,
    pub salt: Option<Handle>,
    source: Option<Handle>,
    pub title: Option<Handle>,
}

impl EntryRow {
    pub fn kept(&self) -> Kept {
        let Self { salt, source, title, .. } = *self;
        let content = self.content.zip(self.content_length);
        Kept { episode: self.place.episode, content, salt, source, title }
    }
}

impl NodeRow {
    pub fn kept(&self) -> Kept {
        let content = self.content.zip(self.content_length);
        Kept { episode: self.place.episode, content, salt: self.salt, source: None, title: None }
    }
}

impl Kept {
    fn on(&self, shelf: Shelf, handle: Handle) -> Secret {
        Secret { episode: self.episode, shelf, handle }
    }

    pub fn content(&self) -> Option<Content> {
        self.content
            .map(|(handle, length)| Content { secret: self.on(Shelf::Content, handle), length })
    }

    /// The salt, source or title; of content, the first chunk.
    pub fn value(&self, db: &Db, shelf: Shelf) -> Result<Option<Vec<u8>>> {
        let handle = match shelf {
            Shelf::Content => self.content.map(|(handle, _)| handle),
            Shelf::Salt => self.salt,
            Shelf::Source => self.source,
            Shelf::Title => self.title,
        };
        handle.map(|handle| chunk(db, self.on(shelf, handle), 0)).transpose()
    }

    pub fn salt(&self, db: &Db) -> Result<Option<Salt>> {
        let salt = self.value(db, Shelf::Salt)?.map(<[u8; 32]>::try_from).transpose();
        Ok(salt.map_err(|_| Error::Damaged("a salt is not 32 bytes long".into()))?.map(Salt::from))
    }

    pub fn source(&self, db: &Db) -> Result<Option<Text>> {
        Ok(self.value(db, Shelf::Source)?.map(|bytes| Text::from_utf8_lossy(&bytes)))
    }

    pub fn title(&self, db: &Db) -> Result<Option<Text>> {
        Ok(self.value(db, Shelf::Title)?.map(|bytes| Text::from_utf8_lossy(&bytes)))
    }
}

/// The error for an entry or a message whose salt or content is not as its row says.
pub fn not_as_recorded(part: &str, of: &str, id: Uuid) -> Error {
    Error::Damaged(format!("the {part} of {of} {id} is not what was recorded"))
}

impl Kept {
    /// Gives `entry` its source and title.
    pub fn describe(&self, db: &Db, entry: &mut Entry) -> Result<()> {
        (entry.side.source_ref, entry.side.title) = (self.source(db)?, self.title(db)?);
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
        let (capture, present) = (entry.capture, !entry.is_erased());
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
