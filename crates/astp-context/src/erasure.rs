//! Tombstones, and the codicils that chain them (§4.9, G-43).

use astp_core::{anchor::Leaf, protocol::audit::Event};
use encoding::{Digest, Preimage, Timestamp, Uuid, canonical, json, nfc, object, sha3};
use serde::{Deserialize, Serialize};

use crate::{Capture, Entry, EntryHash, ErasureState, Outline, Violation};

encoding::digest_types! {
    /// The hash of a tombstone (§4.9.3).
    TombstoneHash;
}

impl Entry {
    /// Marks the content, salt and title as destroyed, and touches nothing sealed (§4.9.2).
    pub fn erase(&mut self) -> Result<(), Violation> {
        if self.capture == Capture::DeclaredIncomplete {
            return Err(Violation::NothingToErase(self.entry_id));
        }
        self.side.content_ref = None;
        self.side.salt_ref = None;
        self.side.title = None;
        self.side.erasure_state = ErasureState::Tombstoned;
        Ok(())
    }
}

/// The record that an entry's content was erased, by whom and under what authority (§4.9.3).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tombstone {
    /// This tombstone's identifier.
    pub tombstone_id: Uuid,
    /// The episode.
    pub episode_id: Uuid,
    /// The erased entry.
    pub entry_id: Uuid,
    /// Its hash, which erasure does not move.
    pub entry_hash: EntryHash,
    /// When.
    pub erased_at: Timestamp,
    /// The obligation invoked, such as `GDPR-Art17`.
    pub erasure_authority: String,
    /// The request's identifier.
    pub erasure_request_id: String,
    /// Who erased it.
    pub erased_by: String,
}

impl Tombstone {
    /// `"ERASURE_TOMBSTONE:v1:" ‖ UUID(tombstone_id) ‖ UUID(episode_id) ‖ UUID(entry_id)
    /// ‖ HASH(entry_hash) ‖ TIMESTAMP(erased_at) ‖ STRING(erasure_authority)
    /// ‖ STRING(erasure_request_id) ‖ STRING(erased_by)` (§4.9.3)
    pub fn preimage(&self) -> Preimage {
        Preimage::new("ERASURE_TOMBSTONE:v1:")
            .field(self.tombstone_id)
            .field(self.episode_id)
            .field(self.entry_id)
            .field(self.entry_hash)
            .field(self.erased_at)
            .field(&self.erasure_authority)
            .field(&self.erasure_request_id)
            .field(&self.erased_by)
    }

    /// SHA3-256 of [`Self::preimage`].
    pub fn hash(&self) -> TombstoneHash {
        self.preimage().finish()
    }

    /// Whether it is about `entry`, erased from `episode_id`, whose hash is `entry_hash`.
    pub(crate) fn witnesses(
        &self,
        episode_id: Uuid,
        entry: &Outline,
        entry_hash: EntryHash,
    ) -> bool {
        entry.is_erased
            && (self.episode_id, self.entry_id, self.entry_hash)
                == (episode_id, entry.entry_id, entry_hash)
    }

    /// Whether it records the same erasure as `earlier`, under another hash of the entry.
    pub(crate) fn restates(&self, earlier: &Self) -> bool {
        let Self { tombstone_id, entry_hash, .. } = *self;
        entry_hash != earlier.entry_hash
            && *self == Self { tombstone_id, entry_hash, ..earlier.clone() }
    }

    /// The codicil that carries this tombstone. It shares the tombstone's identifier.
    pub fn codicil(&self) -> Codicil {
        let (content, content_hash) = Codicil::content_of(&object! {
            "tombstone_id" => self.tombstone_id,
            "episode_id" => self.episode_id,
            "entry_id" => self.entry_id,
            "entry_hash" => self.entry_hash,
            "erased_at" => self.erased_at,
            "erasure_authority" => &self.erasure_authority,
            "erasure_request_id" => &self.erasure_request_id,
            "erased_by" => &self.erased_by,
        });
        Codicil {
            codicil_id: self.tombstone_id,
            episode_id: self.episode_id,
            author: nfc(&self.erased_by).into(),
            content,
            content_hash,
            created_at: self.erased_at,
            schema_version: "6.0.0".into(),
        }
    }

    /// The `CODICIL_APPEND` event that binds [`Self::codicil`] to the episode's audit chain.
    pub fn append_event(&self) -> Event {
        let forward = object! {
            "codicil_id" => self.tombstone_id,
            "content_hash" => self.codicil().content_hash,
            "entry_id" => self.entry_id,
            "tombstone_hash" => self.hash(),
        };
        Event::new(self.episode_id, CODICIL_APPEND, forward)
            .affecting(&[self.entry_id, self.tombstone_id])
    }
}

pub(crate) const CODICIL_APPEND: &str = "CODICIL_APPEND";

/// A tombstone beside its hash, as an entry proof carries it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "FlatTombstone")]
#[non_exhaustive]
pub struct HashedTombstone {
    /// The tombstone.
    #[serde(flatten)]
    pub tombstone: Tombstone,
    /// Its stated hash.
    pub tombstone_hash: TombstoneHash,
}

/// How a [`HashedTombstone`] is read. Through `flatten`, unknown members would pass unnoticed.
#[derive(Deserialize)]
struct FlatTombstone {
    tombstone_id: Uuid,
    episode_id: Uuid,
    entry_id: Uuid,
    entry_hash: EntryHash,
    erased_at: Timestamp,
    erasure_authority: String,
    erasure_request_id: String,
    erased_by: String,
    tombstone_hash: TombstoneHash,
}

impl From<FlatTombstone> for HashedTombstone {
    fn from(flat: FlatTombstone) -> Self {
        let tombstone = Tombstone {
            tombstone_id: flat.tombstone_id,
            episode_id: flat.episode_id,
            entry_id: flat.entry_id,
            entry_hash: flat.entry_hash,
            erased_at: flat.erased_at,
            erasure_authority: flat.erasure_authority,
            erasure_request_id: flat.erasure_request_id,
            erased_by: flat.erased_by,
        };
        Self { tombstone, tombstone_hash: flat.tombstone_hash }
    }
}

impl From<Tombstone> for HashedTombstone {
    fn from(tombstone: Tombstone) -> Self {
        Self { tombstone_hash: tombstone.hash(), tombstone }
    }
}

/// The one thing that may be appended to a sealed episode (§4.9.3).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Codicil {
    /// Its identifier.
    pub codicil_id: Uuid,
    /// The episode.
    pub episode_id: Uuid,
    /// Who appended it.
    pub author: String,
    /// A tombstone, as canonical JSON (§5.1.2).
    pub content: String,
    /// Plain SHA3-256 of `content`.
    pub content_hash: Digest,
    /// When.
    pub created_at: Timestamp,
    /// The version of the codicil schema.
    pub schema_version: String,
}

impl Codicil {
    /// The leaf by which a transparency log holds the tombstone inside, of an entry or a message.
    pub fn leaf(&self) -> Option<Leaf> {
        let of_entry = self.tombstone().map(|tombstone| (tombstone.entry_id, tombstone.hash()));
        let (erased_id, hash) = of_entry.or_else(|| {
            self.message_tombstone().map(|tombstone| (tombstone.message_id, tombstone.hash()))
        })?;
        Some(Leaf::Erasure { episode_id: self.episode_id, erased_id, tombstone_hash: hash.0 })
    }

    /// A tombstone's `fields` as canonical JSON, and its hash.
    pub(crate) fn content_of(fields: &json::Value) -> (String, Digest) {
        let content = canonical::astp(fields)
            .expect("strings under distinct ASCII keys always have a canonical form");
        let hash = sha3(&content);
        (content, hash)
    }

    /// The entry's tombstone inside, if this codicil is exactly the one that carries it.
    pub fn tombstone(&self) -> Option<Tombstone> {
        json::from_str::<Tombstone>(&self.content)
            .ok()
            .filter(|tombstone| tombstone.codicil() == *self)
    }
}
