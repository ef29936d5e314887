//! The erasable parts of an entry or a message.

use astp_context::{Committer, ContentHash, Salt, Text, Uuid};

use crate::{
    Batch, Error, Result,
    rows::{CHUNK, Db, EntryRow, EpisodeKey, Handle, NodeRow, Secret, Shelf},
};

/// Retained content.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Content {
    pub secret: Secret,
    pub length: u32,
}

impl Content {
    /// Keeps `bytes`, which are within [`crate::MAX_RETAINED_LENGTH`].
    pub(crate) fn keep(db: &Db, episode: EpisodeKey, bytes: &[u8]) -> Result<Self> {
        let secret = db.keep(episode, Shelf::Content, &bytes[..bytes.len().min(CHUNK)])?;
        for (number, chunk) in bytes.chunks(CHUNK).enumerate().skip(1) {
            db.keep_chunk(secret, number, chunk)?;
        }
        Ok(Self { secret, length: bytes.len() as u32 })
    }

    /// Empty content still has a chunk.
    fn chunk_count(self) -> usize {
        (self.length as usize).div_ceil(CHUNK).max(1)
    }

    pub(crate) fn chunks(self, db: &Db) -> impl Iterator<Item = Result<Vec<u8>>> {
        (0..self.chunk_count()).map(move |number| chunk(db, self.secret, number))
    }

    pub(crate) fn bytes(self, db: &Db) -> Result<Vec<u8>> {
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

fn chunk(db: &Db, secret: Secret, number: usize) -> Result<Vec<u8>> {
    let missing = || Error::Damaged("a content, salt, source or title is missing".into());
    db.chunk(secret, number)?.ok_or_else(missing)
}

/// Where the erasable parts of one entry or message lie.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Kept {
    episode: EpisodeKey,
    content: Option<(Handle, u32)>,
    salt: Option<Handle>,
    source: Option<Handle>,
    title: Option<Handle>,
}

impl EntryRow {
    pub(crate) fn kept(&self) -> Kept {
        let Self { salt, source, title, .. } = *self;
        let content = self.content.zip(self.content_length);
        Kept { episode: self.place.episode, content, salt, source, title }
    }
}

impl NodeRow {
    pub(crate) fn kept(&self) -> Kept {
        let content = self.content.zip(self.content_length);
        Kept { episode: self.place.episode, content, salt: self.salt, source: None, title: None }
    }
}

impl Kept {
    fn on(&self, shelf: Shelf, handle: Handle) -> Secret {
        Secret { episode: self.episode, shelf, handle }
    }

    pub(crate) fn content(&self) -> Option<Content> {
        self.content
            .map(|(handle, length)| Content { secret: self.on(Shelf::Content, handle), length })
    }

    /// The salt, source or title; of content, the first chunk.
    pub(crate) fn value(&self, db: &Db, shelf: Shelf) -> Result<Option<Vec<u8>>> {
        let handle = match shelf {
            Shelf::Content => self.content.map(|(handle, _)| handle),
            Shelf::Salt => self.salt,
            Shelf::Source => self.source,
            Shelf::Title => self.title,
        };
        handle.map(|handle| chunk(db, self.on(shelf, handle), 0)).transpose()
    }

    pub(crate) fn salt(&self, db: &Db) -> Result<Option<Salt>> {
        let salt = self.value(db, Shelf::Salt)?.map(<[u8; 32]>::try_from).transpose();
        Ok(salt.map_err(|_| Error::Damaged("a salt is not 32 bytes long".into()))?.map(Salt::from))
    }

    pub(crate) fn source(&self, db: &Db) -> Result<Option<Text>> {
        Ok(self.value(db, Shelf::Source)?.map(|bytes| Text::from_utf8_lossy(&bytes)))
    }

    pub(crate) fn title(&self, db: &Db) -> Result<Option<Text>> {
        Ok(self.value(db, Shelf::Title)?.map(|bytes| Text::from_utf8_lossy(&bytes)))
    }
}

/// The error for an entry or a message whose salt or content is not as its row says.
pub(crate) fn not_as_recorded(part: &str, of: &str, id: Uuid) -> Error {
    Error::Damaged(format!("the {part} of {of} {id} is not what was recorded"))
}

impl Batch<'_> {
    /// Keeps a short value, if there is one.
    pub(crate) fn keep(
        &self,
        episode: EpisodeKey,
        shelf: Shelf,
        value: Option<impl AsRef<[u8]>>,
    ) -> Result<Option<Handle>> {
        value.map(|value| Ok(self.db.keep(episode, shelf, value.as_ref())?.handle)).transpose()
    }

    /// Destroys a short value, if there is one.
    pub(crate) fn destroy(
        &self,
        episode: EpisodeKey,
        shelf: Shelf,
        handle: Option<Handle>,
    ) -> Result<()> {
        handle.map_or(Ok(()), |handle| self.destroy_chunks(Secret { episode, shelf, handle }, 1))
    }

    /// Destroys the content, the salt and the title.
    pub(crate) fn destroy_content(&self, kept: Kept) -> Result<()> {
        if let Some(content) = kept.content() {
            self.destroy_chunks(content.secret, content.chunk_count())?;
        }
        self.destroy(kept.episode, Shelf::Salt, kept.salt)?;
        self.destroy(kept.episode, Shelf::Title, kept.title)
    }

    fn destroy_chunks(&self, secret: Secret, chunks: usize) -> Result<()> {
        self.has_destroyed.set(true);
        self.db.destroy(secret, chunks)
    }
}
