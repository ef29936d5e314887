//! What the text formats share: numbers, hashes and lists of hashes, each with one spelling.

use std::fmt;

use base64::{Engine, prelude::BASE64_STANDARD};

use crate::Digest;

/// Why a text is not in its format. It never quotes the text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct FormatError(pub(crate) &'static str);

pub(crate) fn require(holds: bool, otherwise: &'static str) -> Result<(), FormatError> {
    if holds { Ok(()) } else { Err(FormatError(otherwise)) }
}

pub(crate) fn base64(bytes: impl AsRef<[u8]>) -> String {
    BASE64_STANDARD.encode(bytes)
}

pub(crate) fn from_base64(text: &str) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(text).ok()
}

pub(crate) fn hash(text: &str) -> Option<Digest> {
    from_base64(text)?.try_into().ok().map(Digest)
}

/// A number with no sign and no leading zero.
pub(crate) fn decimal(text: &str) -> Option<u64> {
    text.parse().ok().filter(|number: &u64| number.to_string() == text)
}

/// The hashes of a Merkle proof, one a line.
pub(crate) fn hashes<'a>(lines: impl Iterator<Item = &'a str>) -> Result<Vec<Digest>, FormatError> {
    const MOST: usize = 64;
    let hashes: Option<Vec<_>> = lines.take(MOST + 1).map(hash).collect();
    let hashes = hashes.ok_or(FormatError("a line of the proof is not a hash in base64"))?;
    require(hashes.len() <= MOST, "the proof has more than 64 hashes").map(|()| hashes)
}

pub(crate) fn write_hashes(hashes: &[Digest], f: &mut fmt::Formatter) -> fmt::Result {
    for hash in hashes {
        writeln!(f, "{}", base64(hash.0))?;
    }
    Ok(())
}
