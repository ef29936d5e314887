//! The canonical field encoding: a one-byte tag, then the payload (ASTP §5.1.1).

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::{Digest, Finite, Text, Timestamp, Uuid};

const NULL: u8 = 0x00;
const BYTES: u8 = 0x01;
const STRING: u8 = 0x02;
const UINT: u8 = 0x03;
const UUID: u8 = 0x04;
const TIMESTAMP: u8 = 0x05;
const HASH: u8 = 0x06;
const LIST: u8 = 0x07;
const BOOL: u8 = 0x08;
const FLOAT: u8 = 0x09;

/// A value with an ASTP field encoding (§5.1.1).
pub trait Field {
    /// Appends the tag and the payload.
    fn encode(&self, out: &mut Vec<u8>);
}

/// `text` in Unicode Normalization Form C, as a `STRING` field hashes it.
#[inline]
pub fn nfc(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) {
        text.into()
    } else {
        text.nfc().collect::<String>().into()
    }
}

#[inline]
fn tagged<const N: usize>(tag: u8, payload: [u8; N], out: &mut Vec<u8>) {
    out.push(tag);
    out.extend_from_slice(&payload);
}

/// ASTP defines no encoding for a longer field, so saturating changes no defined digest.
#[inline]
fn u32be(length: usize) -> [u8; 4] {
    u32::try_from(length).unwrap_or(u32::MAX).to_be_bytes()
}

/// `NULL` when absent: `00`.
impl<T: Field> Field for Option<T> {
    #[inline]
    fn encode(&self, out: &mut Vec<u8>) {
        match self {
            Some(field) => field.encode(out),
            None => out.push(NULL),
        }
    }
}

/// `BYTES`: `01 ‖ u32be(length) ‖ bytes`.
#[derive(Debug, Clone, Copy)]
pub struct Bytes<'a>(pub &'a [u8]);

impl Bytes<'_> {
    /// What precedes `length` bytes, for a caller that streams them.
    #[inline]
    pub fn header(length: u32) -> [u8; 5] {
        let [a, b, c, d] = length.to_be_bytes();
        [BYTES, a, b, c, d]
    }
}

impl Field for Bytes<'_> {
    #[inline]
    fn encode(&self, out: &mut Vec<u8>) {
        tagged(BYTES, u32be(self.0.len()), out);
        out.extend_from_slice(self.0);
    }
}

/// `STRING`: `02 ‖ u32be(length) ‖ UTF-8 after NFC`.
impl Field for str {
    #[inline(always)]
    fn encode(&self, out: &mut Vec<u8>) {
        if self.is_ascii() { string(self, out) } else { string(&nfc(self), out) }
    }
}

#[inline(always)]
fn string(normalized: &str, out: &mut Vec<u8>) {
    tagged(STRING, u32be(normalized.len()), out);
    out.extend_from_slice(normalized.as_bytes());
}

/// `UINT`: `03 ‖ u64be`.
impl Field for u64 {
    #[inline]
    fn encode(&self, out: &mut Vec<u8>) {
        tagged(UINT, self.to_be_bytes(), out);
    }
}

/// `UUID`: `04 ‖ 16 bytes`.
impl Field for Uuid {
    #[inline]
    fn encode(&self, out: &mut Vec<u8>) {
        tagged(UUID, self.into_bytes(), out);
    }
}

/// `TIMESTAMP`: `05 ‖ u64be(milliseconds since 1970)`.
impl Field for Timestamp {
    #[inline]
    fn encode(&self, out: &mut Vec<u8>) {
        tagged(TIMESTAMP, self.millis().to_be_bytes(), out);
    }
}

/// `HASH`: `06 ‖ 32 raw bytes`.
impl Field for Digest {
    #[inline]
    fn encode(&self, out: &mut Vec<u8>) {
        tagged(HASH, self.0, out);
    }
}

/// `LIST`: `07 ‖ u32be(count) ‖ each item as a field`.
#[derive(Debug, Clone, Copy)]
pub struct List<'a, T>(pub &'a [T]);

impl<T: Field> Field for List<'_, T> {
    fn encode(&self, out: &mut Vec<u8>) {
        tagged(LIST, u32be(self.0.len()), out);
        self.0.iter().for_each(|item| item.encode(out));
    }
}

/// `BOOL`: `08 ‖ 00 or 01`.
impl Field for bool {
    #[inline]
    fn encode(&self, out: &mut Vec<u8>) {
        tagged(BOOL, [u8::from(*self)], out);
    }
}

/// `FLOAT`: `09 ‖ IEEE 754 binary64, big-endian`, with −0 as +0.
impl Field for Finite {
    fn encode(&self, out: &mut Vec<u8>) {
        let value = if self.get() == 0.0 { 0.0 } else { self.get() };
        tagged(FLOAT, value.to_be_bytes(), out);
    }
}

impl Field for String {
    #[inline]
    fn encode(&self, out: &mut Vec<u8>) {
        self.as_str().encode(out);
    }
}

impl Field for Text {
    #[inline]
    fn encode(&self, out: &mut Vec<u8>) {
        self.as_str().encode(out);
    }
}

impl<T: Field + ?Sized> Field for &T {
    #[inline]
    fn encode(&self, out: &mut Vec<u8>) {
        T::encode(self, out);
    }
}
