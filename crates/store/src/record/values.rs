//! Keeping and destroying the erasable parts of a turn.

use ctxseal_db::{EpisodeKey, Handle, Kept, Secret, Shelf};

use crate::{Batch, Result};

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
