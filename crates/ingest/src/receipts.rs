//! What the store remembers so that a retry records nothing twice, even after a restart.
//!
//! Receipts cannot be erased, so none is made from content or from a label.

use encoding::{Uuid, sha3};

use crate::{Result, store::Batch};

/// Something that happened once.
#[derive(Clone, Copy)]
pub(crate) enum Fact<'a> {
    /// The call with this id was recorded.
    Call(&'a str),
    /// It was, as gaps alone. Its content may yet come by another way.
    EmptyCall(&'a str),
    /// Events were added to this episode under this idempotency key.
    Events(Uuid, &'a str),
    /// A service began this episode, and is to seal it. Where hosts share the store, it holds a mark.
    Live(Uuid),
    /// The latest marks that hosts left on conversations with no session, each with its episode.
    Unnamed,
}

impl Fact<'_> {
    pub(crate) fn key(self) -> [u8; 16] {
        let (kind, episode_id, name) = match self {
            Self::Call(id) => (b'c', Uuid::nil(), id),
            Self::EmptyCall(id) => (b'g', Uuid::nil(), id),
            Self::Events(episode_id, key) => (b'e', episode_id, key),
            Self::Live(episode_id) => (b'l', episode_id, ""),
            Self::Unnamed => (b'n', Uuid::nil(), ""),
        };
        let hash = sha3([&[kind][..], episode_id.as_bytes(), name.as_bytes()].concat()).0;
        std::array::from_fn(|index| hash[index])
    }

    pub(crate) fn remember(self, batch: &Batch, ids: &[Uuid]) -> Result<()> {
        let note = Vec::from_iter(ids.iter().flat_map(|id| id.into_bytes()));
        Ok(batch.remember(&self.key(), &note)?)
    }

    /// The ids that were remembered with it, if it happened.
    pub(crate) fn recall(self, batch: &Batch) -> Result<Option<Vec<Uuid>>> {
        let ids =
            |note: Vec<u8>| note.as_chunks().0.iter().copied().map(Uuid::from_bytes).collect();
        Ok(batch.recall(&self.key())?.map(ids))
    }
}
