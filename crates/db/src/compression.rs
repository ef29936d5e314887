//! zstd, for each chunk of content alone, and for audit records and seals.
//!
//! The dictionaries are short lists of stock phrases, and hold nothing of users' data. Stored values
//! refer to their bytes, so they never change.

use std::{borrow::Cow, cell::RefCell, io, sync::LazyLock};

use astp_context::Seal;
use astp_core::protocol::audit::Record;
use serde::de::DeserializeOwned;
use zstd::zstd_safe::{self, CCtx, CDict, DCtx, DDict};

use crate::{Result, formats::unreadable, from_binary, from_json, to_binary, to_json};

/// The dictionary that opens stored content, as in `zstd -d -D`.
pub const CONTENT_PHRASES: &[u8] = include_bytes!("schema/content-phrases.txt");
const SEAL_PHRASES: &[u8] = include_bytes!("schema/seal-phrases.txt");
const AUDIT_PHRASES: &[u8] = b"\
    \x0dctxseal:store\x10SOURCE_FORGOTTEN\x0eCONTENT_ERASED\x10ctxseal:recorder$\
    {\"erasure_authority\":\"retention\",\"erasure_request_id\":\"retention-\
    \x0eCODICIL_APPEND{\"codicil_id\":\"\",\"content_hash\":\"\",\"entry_id\":\"\
    \",\"message_id\":\"\",\"tombstone_hash\":\"\
    \x03\x0eEPISODE_SEALED\x09assistant${\"episode_root_hash\":\"\",\"sealed_at\":\"202\
    \x01\x0eEPISODE_OPENED\x09assistant$\x01({\"opened_at\":\"202Z\"}\x02{}\x01$\
    \x02\x10CONTEXT_RECORDED\x09assistant${\"ages\":\"\",\"entries\":1,\"segments\":1\
    ,\"signals\":0}\x02{}\x00\x08api_call\x00\x06SYSTEM\x00\x01";

/// A frame's header outweighs what can be saved on less.
const SHORTEST: usize = 64;
/// Longer content gains nothing from a dictionary, and is compressed at the fastest level.
const LONG: usize = 64 << 10;
/// More than any record holds, and so the most that a damaged one can ask for.
const LONGEST_RECORD: u64 = 1 << 30;

static CONTENT_ENCODER: LazyLock<CDict> = LazyLock::new(|| CDict::create(CONTENT_PHRASES, 6));
static CONTENT_DECODER: LazyLock<DDict> = LazyLock::new(|| DDict::create(CONTENT_PHRASES));
static SEAL_ENCODER: LazyLock<CDict> = LazyLock::new(|| CDict::create(SEAL_PHRASES, 3));
static SEAL_DECODER: LazyLock<DDict> = LazyLock::new(|| DDict::create(SEAL_PHRASES));
/// A negative level only looks for phrases, which is faster.
static AUDIT_ENCODER: LazyLock<CDict> = LazyLock::new(|| CDict::create(AUDIT_PHRASES, -1));
static AUDIT_DECODER: LazyLock<DDict> = LazyLock::new(|| DDict::create(AUDIT_PHRASES));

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

/// The stored form of a seal. It is plain JSON if zstd fails, which takes a lack of memory.
pub(crate) fn compress_seal(seal: &Seal) -> Vec<u8> {
    let json = to_json(seal);
    encode(&json, Some(&SEAL_ENCODER)).unwrap_or(json)
}

pub(crate) fn decompress_seal(stored: &[u8]) -> Result<Seal> {
    decompress_with(stored, &SEAL_DECODER, from_json)
}

/// As [`compress_seal`], for an audit record.
pub(crate) fn compress_record(record: &Record) -> Vec<u8> {
    encode(&to_binary(record), Some(&AUDIT_ENCODER)).unwrap_or_else(|_| to_json(record))
}

pub(crate) fn decompress_record(stored: &[u8]) -> Result<Record> {
    decompress_with(stored, &AUDIT_DECODER, from_binary)
}

/// Those from schema 2 may still be plain JSON.
fn decompress_with<T: DeserializeOwned>(
    stored: &[u8],
    dictionary: &DDict,
    read: fn(&[u8]) -> Result<T>,
) -> Result<T> {
    if stored.starts_with(b"{") {
        return from_json(stored);
    }
    let length = zstd_safe::get_frame_content_size(stored).ok().flatten();
    let length = length.filter(|&length| length <= LONGEST_RECORD).ok_or_else(unreadable)?;
    read(&decode(stored, length as usize, dictionary)?)
}
