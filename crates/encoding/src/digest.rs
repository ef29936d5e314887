use std::{cmp::Ordering, fmt, str::FromStr};

use crate::ParseError;

/// The 32 bytes of a SHA3-256 or SHA-256 value. Written as lower-case hex, read in either case.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Digest(pub [u8; 32]);

/// Bytewise order.
impl Ord for Digest {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        // The first word nearly always decides, which spares sorting a call to `memcmp`.
        let head = |digest: &Self| u64::from_be_bytes(digest.0.as_chunks().0[0]);
        head(self).cmp(&head(other)).then_with(|| self.0.cmp(&other.0))
    }
}

impl PartialOrd for Digest {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl FromStr for Digest {
    type Err = ParseError;

    #[inline]
    fn from_str(hex: &str) -> Result<Self, ParseError> {
        // The length check also rules out the `0x` prefix that the decoder would skip.
        let bytes = const_hex::decode_to_array(hex).ok().filter(|_| hex.len() == 64);
        bytes.map(Self).ok_or(ParseError::Digest)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(const_hex::Buffer::<32>::new().format(&self.0))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

crate::serde_as_text!(Digest, or in binary its 0, |bytes| Ok(Digest(bytes)));
