//! Random bytes and ids.

use std::io;

use encoding::Uuid;

use crate::Result;

/// Bytes from the operating system.
pub fn bytes<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(io::Error::other)?;
    Ok(bytes)
}

/// A version 4 UUID. It is no secret, so it need not cost a system call.
pub fn id() -> Uuid {
    uuid::Builder::from_random_bytes(rand::random()).into_uuid()
}
