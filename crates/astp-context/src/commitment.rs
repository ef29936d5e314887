//! The content commitment (§4.8.3).
//!
//! ```text
//! plain   SHA3-256("CONTEXT_CONTENT:v1:" ‖ BYTES(content))
//! salted  SHA3-256("CONTEXT_CONTENT_SALTED:v1:" ‖ BYTES(salt) ‖ BYTES(content))
//! ```

use std::{fmt, io, str::FromStr};

use encoding::{Bytes, Digest, ParseError, Preimage};
use sha3::{Digest as _, Sha3_256};
use zeroize::Zeroizing;

use crate::Violation;

encoding::digest_types! {
    /// A commitment to the bytes that an agent was given (§4.8.3), or to the text of a message.
    ContentHash;
}

/// The 32 secret bytes of a salted commitment. Wiped on drop, and left out of `Debug`.
#[derive(Clone)]
pub struct Salt(Zeroizing<[u8; 32]>);

impl Salt {
    /// The secret itself.
    pub fn expose(&self) -> &[u8; 32] {
        &self.0
    }
}

impl From<[u8; 32]> for Salt {
    fn from(bytes: [u8; 32]) -> Self {
        Self(bytes.into())
    }
}

impl FromStr for Salt {
    type Err = ParseError;

    fn from_str(hex: &str) -> Result<Self, ParseError> {
        hex.parse().map(|Digest(bytes)| bytes.into())
    }
}

impl fmt::Debug for Salt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Salt(..)")
    }
}

impl serde::Serialize for Salt {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&const_hex::encode(self.expose()))
    }
}

impl<'de> serde::Deserialize<'de> for Salt {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Digest::deserialize(deserializer).map(|Digest(bytes)| bytes.into())
    }
}

/// Everything that precedes the content's `BYTES` field.
fn opening(salt: Option<&Salt>) -> Preimage {
    match salt {
        None => Preimage::new("CONTEXT_CONTENT:v1:"),
        Some(salt) => Preimage::new("CONTEXT_CONTENT_SALTED:v1:").field(Bytes(salt.expose())),
    }
}

impl ContentHash {
    /// The whole preimage of [`commit`], which copies `content`.
    pub fn preimage(salt: Option<&Salt>, content: &[u8]) -> Preimage {
        opening(salt).field(Bytes(content))
    }
}

/// Commits to `content`: salted if there is a salt, else plain.
pub fn commit(salt: Option<&Salt>, content: &[u8]) -> Result<ContentHash, Violation> {
    let mut committer = Committer::new(salt, content.len() as u64)?;
    committer.update(content);
    committer.finish()
}

/// [`commit`] for content that arrives in pieces. Its length comes first in the preimage.
#[derive(Debug, Clone)]
pub struct Committer {
    hasher: Sha3_256,
    announced: u64,
    received: u64,
}

impl Committer {
    /// Starts a commitment to exactly `length` bytes.
    pub fn new(salt: Option<&Salt>, length: u64) -> Result<Self, Violation> {
        Self::after(opening(salt), length)
    }

    /// Starts a hash of `opening ‖ BYTES(content)`.
    pub(crate) fn after(opening: Preimage, length: u64) -> Result<Self, Violation> {
        let header = Bytes::header(length.try_into().or(Err(Violation::ContentTooLong))?);
        Ok(Self {
            hasher: Sha3_256::new_with_prefix(opening.raw(&header)),
            announced: length,
            received: 0,
        })
    }

    /// Takes the next piece.
    pub fn update(&mut self, bytes: &[u8]) {
        self.hasher.update(bytes);
        self.received += bytes.len() as u64;
    }

    /// The commitment, if as many bytes came as were announced.
    pub fn finish(self) -> Result<ContentHash, Violation> {
        if self.received != self.announced {
            return Err(Violation::ContentLength);
        }
        Ok(Digest(self.hasher.finalize().into()).into())
    }
}

impl io::Write for Committer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
