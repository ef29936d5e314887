use sha3::{Digest as _, Sha3_256};

use crate::{Digest, Field};

/// Plain SHA3-256.
pub fn sha3(bytes: impl AsRef<[u8]>) -> Digest {
    Digest(Sha3_256::digest(bytes).into())
}

/// `prefix ‖ enc(f₁) ‖ … ‖ enc(fₙ)`: what an ASTP construction hashes (§5.1.1).
///
/// ```
/// let preimage = encoding::Preimage::new("EXAMPLE:").field(true).field(None::<u64>);
/// assert_eq!(preimage.as_ref(), b"EXAMPLE:\x08\x01\x00");
/// assert_eq!(preimage.finish::<encoding::Digest>(), encoding::sha3(b"EXAMPLE:\x08\x01\x00"));
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct Preimage(Vec<u8>);

impl Preimage {
    /// Starts with a domain prefix.
    #[inline]
    pub fn new(prefix: &str) -> Self {
        Self(Vec::with_capacity(320)).raw(prefix.as_bytes())
    }

    /// Appends one tagged field.
    #[inline]
    pub fn field(mut self, field: impl Field) -> Self {
        field.encode(&mut self.0);
        self
    }

    /// Appends bytes with no tag, as hash sets and the older constructions do.
    #[inline]
    pub fn raw(mut self, bytes: &[u8]) -> Self {
        self.0.extend_from_slice(bytes);
        self
    }

    /// SHA3-256 of the bytes so far.
    pub fn finish<D: From<Digest>>(&self) -> D {
        sha3(self).into()
    }
}

impl AsRef<[u8]> for Preimage {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}
