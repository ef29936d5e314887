//! zstd, for each chunk of content alone, and for audit records and seals.
//!
//! Both dictionaries are short lists of stock phrases, and hold nothing of users' data. Stored values
//! refer to their bytes, so they never change.

use std::{borrow::Cow, cell::RefCell, io, sync::LazyLock};

use zstd::zstd_safe::{self, CCtx, CDict, DCtx, DDict};

use crate::{Result, json::unreadable};

/// The dictionary that opens stored content, as in `zstd -d -D`.
pub const CONTENT_PHRASES: &[u8] = include_bytes!("schema/content-phrases.txt");
const RECORD_PHRASES: &[u8] = include_bytes!("schema/record-phrases.txt");

/// A frame's header outweighs what can be saved on less.
const SHORTEST: usize = 64;
/// Longer content gains nothing from a dictionary, and is compressed at the fastest level.
const LONG: usize = 64 << 10;
/// More than any record holds, and so the most that a damaged one can ask for.
const LONGEST_RECORD: u64 = 1 << 30;

static CONTENT_ENCODER: LazyLock<CDict> = LazyLock::new(|| CDict::create(CONTENT_PHRASES, 6));
static CONTENT_DECODER: LazyLock<DDict> = LazyLock::new(|| DDict::create(CONTENT_PHRASES));
static RECORD_ENCODER: LazyLock<CDict> = LazyLock::new(|| CDict::create(RECORD_PHRASES, 3));
static RECORD_DECODER: LazyLock<DDict> = LazyLock::new(|| DDict::create(RECORD_PHRASES));

thread_local! {
    // Making a context takes longer than compressing a turn.
    static COMPRESSOR: RefCell<CCtx<'static>> = RefCell::default();
    static DECOMPRESSOR: RefCell<DCtx<'static>> = RefCell::default();
}

fn encode(bytes: &[u8], dictionary: Option<&CDict>) -> Result<Vec<u8>> {
    let mut frame = Vec::with_capacity(zstd_safe::compress_bound(bytes.len()));
    let written = COMPRESSOR.with_borrow_mut(|zstd| match dictionary {
        Some(dictionary) => zstd.compress_using_cdict(&mut frame, bytes, dictionary),
        None => zstd.compress(&mut frame, bytes, 1),
    });
    written.map_err(|code| io::Error::other(zstd_safe::get_error_name(code)))?;
    Ok(frame)
}

fn decode(frame: &[u8], length: usize, dictionary: &DDict) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length);
    let read = DECOMPRESSOR
        .with_borrow_mut(|zstd| zstd.decompress_using_ddict(&mut bytes, frame, dictionary));
    if read == Ok(length) { Ok(bytes) } else { Err(unreadable()) }
}

/// The stored form of a chunk of content: a zstd frame if that is shorter, or else the chunk itself.
pub fn compress(chunk: &[u8]) -> Result<Cow<'_, [u8]>> {
    if chunk.len() < SHORTEST {
        return Ok(chunk.into());
    }
    let frame = encode(chunk, (chunk.len() < LONG).then(|| &*CONTENT_ENCODER))?;
    Ok(if frame.len() < chunk.len() { frame.into() } else { chunk.into() })
}

/// The chunk of `length` bytes that was stored so.
pub(crate) fn decompress(stored: Vec<u8>, length: usize) -> Result<Vec<u8>> {
    if stored.len() >= length { Ok(stored) } else { decode(&stored, length, &CONTENT_DECODER) }
}

/// The stored form of a record's JSON. It is that JSON if zstd fails, which takes a lack of memory.
pub(crate) fn compress_record(json: Vec<u8>) -> Vec<u8> {
    encode(&json, Some(&RECORD_ENCODER)).unwrap_or(json)
}

/// The JSON of a record. Those from schema 2 may not be compressed.
pub(crate) fn decompress_record(stored: &[u8]) -> Result<Cow<'_, [u8]>> {
    if stored.starts_with(b"{") {
        return Ok(stored.into());
    }
    let length = zstd_safe::get_frame_content_size(stored).ok().flatten();
    let length = length.filter(|&length| length <= LONGEST_RECORD).ok_or_else(unreadable)?;
    Ok(decode(stored, length as usize, &RECORD_DECODER)?.into())
}
