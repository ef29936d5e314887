//! Undoing `Content-Encoding` on our copy of a body, piece by piece and up to a limit.

use std::io::{self, Write};

use brotli_decompressor::DecompressorWriter;
use flate2::write::{MultiGzDecoder, ZlibDecoder};
use hyper::{HeaderMap, header};

use crate::headers;

/// A body, as sent or once decompressed, is past the limit.
pub(crate) struct TooLong;

/// Our copy of a body.
pub(crate) struct BodyCopy {
    as_sent: Limited,
    /// `None` if the body is not compressed, or not in the way that its header says.
    decoder: Option<Decoder>,
}

impl BodyCopy {
    pub(crate) fn new(headers: &HeaderMap, limit: usize) -> Self {
        Self { as_sent: Limited::new(limit), decoder: Decoder::new(headers, limit) }
    }

    pub(crate) fn push(&mut self, piece: &[u8]) -> Result<(), TooLong> {
        self.as_sent.write_all(piece).or(Err(TooLong))?;
        let Some(decoder) = &mut self.decoder else { return Ok(()) };
        let written = decoder.write(piece);
        if decoder.output().overflowed {
            return Err(TooLong);
        }
        if written.is_err() {
            self.decoder = None;
        }
        Ok(())
    }

    /// The body so far: decompressed if it can be, and otherwise as it was sent.
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.decoder.as_ref().map_or(&self.as_sent, Decoder::output).bytes
    }
}

enum Decoder {
    Gzip(Box<MultiGzDecoder<Limited>>),
    Deflate(ZlibDecoder<Limited>),
    Brotli(Box<DecompressorWriter<Limited>>),
    Zstd(zstd::stream::write::Decoder<'static, Limited>),
}

impl Decoder {
    fn new(headers: &HeaderMap, limit: usize) -> Option<Self> {
        let output = Limited::new(limit);
        match headers::list(headers, header::CONTENT_ENCODING).join(",").as_str() {
            "gzip" | "x-gzip" => Some(Self::Gzip(MultiGzDecoder::new(output).into())),
            "deflate" => Some(Self::Deflate(ZlibDecoder::new(output))),
            "br" => Some(Self::Brotli(DecompressorWriter::new(output, 4096).into())),
            "zstd" => zstd::stream::write::Decoder::new(output).ok().map(Self::Zstd),
            _ => None,
        }
    }

    fn write(&mut self, piece: &[u8]) -> io::Result<()> {
        let writer: &mut dyn Write = match self {
            Self::Gzip(writer) => writer,
            Self::Deflate(writer) => writer,
            Self::Brotli(writer) => writer,
            Self::Zstd(writer) => writer,
        };
        writer.write_all(piece)?;
        writer.flush()
    }

    fn output(&self) -> &Limited {
        match self {
            Self::Gzip(writer) => writer.get_ref(),
            Self::Deflate(writer) => writer.get_ref(),
            Self::Brotli(writer) => writer.get_ref(),
            Self::Zstd(writer) => writer.get_ref(),
        }
    }
}

struct Limited {
    bytes: Vec<u8>,
    limit: usize,
    overflowed: bool,
}

impl Limited {
    fn new(limit: usize) -> Self {
        Self { bytes: Vec::new(), limit, overflowed: false }
    }
}

impl Write for Limited {
    fn write(&mut self, piece: &[u8]) -> io::Result<usize> {
        if piece.len() > self.limit - self.bytes.len() {
            self.overflowed = true;
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.bytes.write(piece)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
