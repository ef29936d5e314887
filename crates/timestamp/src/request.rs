//! Asking for a stamp (RFC 3161 §2.4.1). The caller does the HTTP.

use sha2::{Digest, Sha256};

use crate::{error::Error, token::Token};

/// What an authority is shown of `data`: its SHA-256.
pub fn imprint(data: &[u8]) -> [u8; 32] {
    Sha256::digest(data).into()
}

/// A request for a stamp of one imprint.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Request {
    imprint: [u8; 32],
    nonce: [u8; 8],
}

impl Request {
    /// The `Content-Type` under which it is posted (§3.4).
    pub const MEDIA_TYPE: &str = "application/timestamp-query";

    /// A request whose nonce is made from `random`, which must be new each time.
    pub fn new(imprint: [u8; 32], random: u64) -> Self {
        // Starting with the bits 01 makes it a positive integer of eight bytes in DER.
        Self { imprint, nonce: (random >> 2 | 1 << 62).to_be_bytes() }
    }

    /// `SEQUENCE { version 1, SEQUENCE { sha256, imprint }, nonce, certReq TRUE }`
    pub fn to_der(&self) -> Vec<u8> {
        let parts: [&[u8]; 7] = [
            b"\x30\x43\x02\x01\x01",
            b"\x30\x31\x30\x0d\x06\x09\x60\x86\x48\x01\x65\x03\x04\x02\x01\x05\x00",
            b"\x04\x20",
            &self.imprint,
            b"\x02\x08",
            &self.nonce,
            b"\x01\x01\xff",
        ];
        parts.concat()
    }

    /// Reads the authority's answer, which must have this request's nonce. Verify the token next.
    pub fn answer<'a>(&self, body: &'a [u8]) -> Result<Token<'a>, Error> {
        let token = Token::read(body)?;
        if token.info.nonce != Some(&self.nonce) {
            return Err(Error::OtherNonce);
        }
        Ok(token)
    }
}
