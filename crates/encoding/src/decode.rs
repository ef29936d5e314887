use std::io::{self, BufReader, Chain, Cursor, Read};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_rw::{DecodingReader, MalformedError};

/// Reads a user's file as UTF-8, or as UTF-16 where a byte-order mark says so.
///
/// Malformed UTF-16 is an error. Anything else passes as it is, less a byte-order mark, so that the caller
/// can take a binary key, or name the line that is not UTF-8.
pub fn decode(mut bytes: impl Read) -> impl Read {
    let mut start = Vec::new();
    if let Err(error) = bytes.by_ref().take(3).read_to_end(&mut start) {
        return Decoded::Failed(Some(error));
    }
    let (encoding, mark_length) = Encoding::for_bom(&start).unwrap_or((UTF_8, 0));
    let text = Cursor::new(start.split_off(mark_length)).chain(bytes);
    if encoding == UTF_8 {
        return Decoded::Plain(text);
    }
    Decoded::Utf16(DecodingReader::new(
        BufReader::new(text),
        encoding.new_decoder_without_bom_handling(),
    ))
}

enum Decoded<R> {
    Plain(Chain<Cursor<Vec<u8>>, R>),
    Utf16(DecodingReader<BufReader<Chain<Cursor<Vec<u8>>, R>>>),
    Failed(Option<io::Error>),
}

impl<R: Read> Read for Decoded<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Plain(bytes) => bytes.read(out),
            Self::Utf16(text) => {
                text.read(out).map_err(|error| match MalformedError::wrapped_in(&error) {
                    Some(_) => io::Error::new(
                        io::ErrorKind::InvalidData,
                        "the text is malformed UTF-16; save it as UTF-8",
                    ),
                    None => error,
                })
            }
            Self::Failed(error) => Err(error.take().unwrap_or_else(|| io::ErrorKind::Other.into())),
        }
    }
}
