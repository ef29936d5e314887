//! zstd, for each chunk of content alone and for audit records. No dictionary is made from users' data.

use std::{borrow::Cow, cell::RefCell, io, sync::LazyLock};

use zstd::{
    bulk::{Compressor, Decompressor},
    dict::{DecoderDictionary, EncoderDictionary},
    zstd_safe,
};

use crate::{Error, Result, json::unreadable};

const LEVEL: i32 = 1;
/// A frame's header outweighs what can be saved on less.
const SHORTEST: usize = 64;
/// More than any record holds, and so the most that a damaged one can ask for.
const LONGEST_RECORD: u64 = 1 << 30;

/// The phrases that audit records share. Stored records refer to these bytes, so they never change.
const PHRASES: &[u8] = include_bytes!("schema/audit-phrases.txt");
static TO_ENCODE: LazyLock<EncoderDictionary> =
    LazyLock::new(|| EncoderDictionary::copy(PHRASES, LEVEL));
static TO_DECODE: LazyLock<DecoderDictionary> = LazyLock::new(|| DecoderDictionary::copy(PHRASES));

thread_local! {
    // Making a context takes longer than compressing a turn.
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::default();
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

fn failed(code: zstd_safe::ErrorCode) -> Error {
    io::Error::other(zstd_safe::get_error_name(code)).into()
}

/// The stored form of a chunk of content: a zstd frame if that is shorter, or else the chunk itself.
pub fn compress(chunk: &[u8]) -> Result<Cow<'_, [u8]>> {
    if chunk.len() < SHORTEST {
        return Ok(chunk.into());
    }
    let mut frame = Vec::with_capacity(zstd_safe::compress_bound(chunk.len()));
    COMPRESSOR
        .with_borrow_mut(|zstd| zstd.context_mut().compress(&mut frame, chunk, LEVEL))
        .map_err(failed)?;
    Ok(if frame.len() < chunk.len() { frame.into() } else { chunk.into() })
}

/// The chunk of `length` bytes that was stored so.
pub(crate) fn decompress(stored: Vec<u8>, length: usize) -> Result<Vec<u8>> {
    if stored.len() >= length {
        return Ok(stored);
    }
    DECOMPRESSOR.with_borrow_mut(|zstd| zstd.decompress(&stored, length)).or(Err(unreadable()))
}

pub(crate) fn compress_record(json: &[u8]) -> Result<Vec<u8>> {
    let mut frame = Vec::with_capacity(zstd_safe::compress_bound(json.len()));
    COMPRESSOR
        .with_borrow_mut(|zstd| {
            zstd.context_mut().compress_using_cdict(&mut frame, json, TO_ENCODE.as_cdict())
        })
        .map_err(failed)?;
    Ok(frame)
}

/// The JSON of a record. Those that PostgreSQL got under schema 2 are not compressed.
pub(crate) fn decompress_record(stored: &[u8]) -> Result<Cow<'_, [u8]>> {
    thread_local!(static CONTEXT: RefCell<zstd_safe::DCtx<'static>> = RefCell::default());
    if stored.starts_with(b"{") {
        return Ok(stored.into());
    }
    let length = zstd_safe::get_frame_content_size(stored).ok().flatten();
    let length = length.filter(|&length| length <= LONGEST_RECORD).ok_or_else(unreadable)?;
    let mut json = Vec::with_capacity(length as usize);
    CONTEXT
        .with_borrow_mut(|zstd| {
            zstd.decompress_using_ddict(&mut json, stored, TO_DECODE.as_ddict())
        })
        .or(Err(unreadable()))?;
    Ok(json.into())
}
