//! Keyed hashes, by which a turn or a call is known again. Without the store's secret they tell nothing.

use std::io::{self, Read};

use astp_context::{Provision, ReplyPart, Role, Uuid};
use sha2::{Digest, Sha256};

use super::Few;

/// The first half of a keyed SHA-256.
pub(crate) type Fingerprint = [u8; 16];

/// The fingerprints of one content part.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct PartPrint {
    /// Of its bytes alone, so that erasure finds them in any role.
    pub bytes: Fingerprint,
    /// Of all that makes two parts the same.
    pub exact: Fingerprint,
}

/// The fingerprints of one turn. They are erased with it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct TurnPrint {
    /// Of an entry's bytes, or of all the words of a reply.
    pub words: Fingerprint,
    pub parts: Few<PartPrint>,
}

impl From<PartPrint> for TurnPrint {
    fn from(part: PartPrint) -> Self {
        Self { words: part.bytes, parts: [part].into() }
    }
}

/// Makes fingerprints under the store's secret.
#[derive(Clone)]
pub(crate) struct Hasher(Sha256);

/// A fingerprint in the making.
#[derive(Clone)]
pub(crate) struct Hashing(Sha256);

impl Hashing {
    /// Adds a field, so that no two lists of fields give the same input.
    pub(crate) fn field(mut self, bytes: impl AsRef<[u8]>) -> Self {
        self.0.update((bytes.as_ref().len() as u64).to_le_bytes());
        self.0.update(bytes);
        self
    }

    pub(crate) fn optional(self, text: Option<&str>) -> Self {
        self.field([u8::from(text.is_some())]).field(text.unwrap_or_default())
    }

    pub(crate) fn finish(self) -> Fingerprint {
        let hash = self.0.finalize();
        std::array::from_fn(|index| hash[index])
    }

    /// The fingerprint in the form that tables and journals keep.
    pub(crate) fn key(self) -> Uuid {
        Uuid::from_bytes(self.finish())
    }
}

impl Hasher {
    pub(crate) fn new(secret: &[u8; 32]) -> Self {
        // A whole block, so that each fingerprint starts from the state that follows it.
        Self(Sha256::new_with_prefix([*secret, [0; 32]].as_flattened()))
    }

    /// Starts a fingerprint of the kind named.
    pub(crate) fn start(&self, kind: &str) -> Hashing {
        Hashing(self.0.clone()).field(kind)
    }

    /// The key of a provider's response id.
    pub(crate) fn response(&self, response_id: &str) -> Uuid {
        self.start("response").field(response_id).key()
    }

    pub(crate) fn bytes(&self, bytes: &[u8]) -> Fingerprint {
        Hashing(self.start("bytes").0.chain_update(bytes)).finish()
    }

    /// As [`Self::bytes`], a little at a time.
    pub(crate) fn stream(&self, mut source: impl Read) -> io::Result<Fingerprint> {
        let mut hashing = self.start("bytes");
        let mut buffer = vec![0; 1 << 16];
        loop {
            match source.read(&mut buffer)? {
                0 => return Ok(hashing.finish()),
                length => hashing.0.update(&buffer[..length]),
            }
        }
    }

    /// Something given in `role`. A gap has no `bytes`.
    pub(crate) fn given(
        &self,
        role: Role,
        provision: &Provision,
        bytes: Option<Fingerprint>,
    ) -> PartPrint {
        // A client sends the provider's results back as it does a tool's.
        let role = if role == Role::Provider { Role::Tool } else { role };
        let exact = self
            .start(role.as_str())
            .field(bytes.unwrap_or_default())
            .optional(provision.media_type.as_deref())
            .optional(provision.title.as_deref())
            .optional(provision.source_ref.as_deref())
            .finish();
        PartPrint { bytes: bytes.unwrap_or(exact), exact }
    }

    /// A part of a reply, or of its echo.
    pub(crate) fn reply_part(&self, part: &ReplyPart) -> PartPrint {
        let kind = if matches!(part, ReplyPart::Text(_)) { "words" } else { "json" };
        self.written(kind, part.content().as_bytes())
    }

    /// Something that an agent wrote, of the kind named.
    pub(crate) fn written(&self, kind: &str, text: &[u8]) -> PartPrint {
        let bytes = self.bytes(text);
        PartPrint { bytes, exact: self.start("written").field(kind).field(bytes).finish() }
    }

    pub(crate) fn reply(&self, parts: &[ReplyPart]) -> TurnPrint {
        let mut words = String::new();
        for part in parts {
            if let ReplyPart::Text(text) = part {
                words.push_str(text);
            }
        }
        let parts = parts.iter().map(|part| self.reply_part(part)).collect();
        TurnPrint { words: self.bytes(words.as_bytes()), parts }
    }
}
