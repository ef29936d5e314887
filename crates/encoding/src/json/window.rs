//! The part of a stream that has been read, as text.

use std::io::{self, Read};

use super::{Error, ErrorKind};

#[derive(Debug)]
pub(super) struct Window<R> {
    reader: R,
    /// How many bytes are read at once.
    pub size: usize,
    /// The longest that `text` may be.
    limit: usize,
    /// Bytes that are not yet text: between reads, the start of a character.
    bytes: Vec<u8>,
    /// What was read and not cut out.
    pub text: String,
    /// The line breaks in what was cut out.
    pub lines_cut: usize,
    pub ended: bool,
}

pub(super) fn line_breaks(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}

impl<R: Read> Window<R> {
    pub(super) fn new(reader: R, size: usize, limit: usize) -> Self {
        let (bytes, text) = Default::default();
        Self { reader, size: size.max(1), limit, bytes, text, lines_cut: 0, ended: false }
    }

    /// Reads until the text has `length` bytes, or the stream ends.
    pub(super) fn fill_to(&mut self, length: usize) -> Result<(), Error> {
        while self.text.len() < length && !self.ended {
            self.read()?;
            if self.text.len() > self.limit {
                return Err(ErrorKind::TooLong(self.limit).into());
            }
        }
        Ok(())
    }

    /// Checks that the rest of the stream is text, as far as the limit, and keeps none of it.
    pub(super) fn drain(&mut self) -> Result<(), Error> {
        let (kept, mut left) = (std::mem::take(&mut self.text), self.limit);
        self.lines_cut += line_breaks(&kept);
        while left > 0 && !self.ended {
            self.read()?;
            self.lines_cut += line_breaks(&self.text);
            self.text.clear();
            left = left.saturating_sub(self.size);
        }
        self.text = kept;
        Ok(())
    }

    fn read(&mut self) -> Result<(), Error> {
        let failed = |error: io::Error| ErrorKind::Io(error.to_string());
        let mut piece = self.reader.by_ref().take(self.size as u64);
        self.ended = piece.read_to_end(&mut self.bytes).map_err(failed)? < self.size;

        let (valid, is_broken) = match str::from_utf8(&self.bytes) {
            Ok(text) => (text, false),
            Err(error) => {
                let valid = self.bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
                (valid, self.ended || error.error_len().is_some())
            }
        };
        self.text.try_reserve(valid.len()).map_err(|error| failed(error.into()))?;
        self.text.push_str(valid);
        self.bytes.drain(..valid.len());
        if is_broken {
            let line = 1 + self.lines_cut + line_breaks(&self.text);
            return Err(Error::from(ErrorKind::NotUtf8).from_line(line));
        }
        Ok(())
    }
}
