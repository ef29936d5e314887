//! A log's bytes, with any gzip or zstd undone.

use std::{
    cell::Cell,
    io::{self, BufRead, BufReader, Read},
    rc::Rc,
};

use flate2::bufread::MultiGzDecoder;
use ruzstd::decoding::{
    BlockDecodingStrategy::UptoBlocks,
    FrameDecoder,
    errors::{FrameDecoderError, ReadFrameHeaderError::SkipFrame},
};

/// Opens `bytes`. Compressed data that stops early reads as far as it goes, and then sets `is_cut`.
pub(crate) fn open<'a>(
    mut bytes: impl Read + 'a,
    is_cut: Rc<Cell<bool>>,
) -> io::Result<Box<dyn Read + 'a>> {
    let mut magic = Vec::new();
    bytes.by_ref().take(4).read_to_end(&mut magic)?;
    let whole = io::Cursor::new(magic.clone()).chain(bytes);
    Ok(match magic[..] {
        [0x1f, 0x8b, ..] => Box::new(Gzip(MultiGzDecoder::new(BufReader::new(whole)), is_cut)),
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            Box::new(Zstd { bytes: BufReader::new(whole), frame: FrameDecoder::new(), is_cut })
        }
        _ => Box::new(whole),
    })
}

struct Gzip<R>(MultiGzDecoder<R>, Rc<Cell<bool>>);

impl<R: BufRead> Read for Gzip<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.0.read(out).or_else(|error| {
            self.1.set(error.kind() == io::ErrorKind::UnexpectedEof);
            if self.1.get() { Ok(0) } else { Err(error) }
        })
    }
}

/// Any number of zstd frames. The library reads one, and leaves its checksum to the caller.
struct Zstd<R> {
    bytes: R,
    frame: FrameDecoder,
    is_cut: Rc<Cell<bool>>,
}

impl<R: BufRead> Read for Zstd<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            let decoded = if self.is_cut.get() {
                return Ok(0);
            } else if !self.frame.is_finished() {
                self.frame.decode_blocks(&mut self.bytes, UptoBlocks(1)).map(drop)
            } else if self
                .frame
                .get_checksum_from_data()
                .is_some_and(|sum| Some(sum) != self.frame.get_calculated_checksum())
            {
                return Err(io::Error::other("the zstd data is damaged: its checksum differs"));
            } else if self.bytes.fill_buf()?.is_empty() {
                return Ok(0);
            } else {
                self.frame.init(&mut self.bytes)
            };
            match decoded {
                Ok(()) => {}
                Err(FrameDecoderError::ReadFrameHeaderError(SkipFrame { length, .. })) => {
                    let skipped =
                        io::copy(&mut self.bytes.by_ref().take(length.into()), &mut io::sink())?;
                    self.is_cut.set(skipped < length.into());
                }
                Err(_) if self.bytes.fill_buf()?.is_empty() => {
                    self.is_cut.set(true);
                    // An empty last block makes the decoder give up the text that it holds back.
                    let _had_no_frame =
                        self.frame.decode_blocks(&[1, 0, 0, 0, 0, 0, 0][..], UptoBlocks(1));
                }
                Err(error) => {
                    return Err(io::Error::other(format!("the zstd data cannot be read: {error}")));
                }
            }
        }
        self.frame.read(out)
    }
}
