//! Cutting a stream into its JSON values, holding one at a time.

use std::io::BufRead;

use super::{Error, ErrorKind, MAX_DEPTH, token::plain_run};

/// The text of one value, not yet checked.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Piece {
    /// The line it starts on, counted from 1.
    pub line: usize,
    /// The value's text.
    pub text: String,
}

/// The top-level values of a stream: JSON Lines, one indented document, or several.
///
/// It only matches quotes and brackets. Each [`Piece`] still has to be parsed.
#[derive(Debug)]
pub struct Split<R> {
    reader: R,
    limit: usize,
    line: usize,
    open_arrays: bool,
    place: Place,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Place {
    Top,
    ArrayStart,
    AfterItem,
    AfterComma,
    Failed,
}

impl<R: BufRead> Split<R> {
    /// Splits `reader`, refusing any value longer than `limit` bytes.
    pub fn new(reader: R, limit: usize) -> Self {
        Self { reader, limit, line: 1, open_arrays: false, place: Place::Top }
    }

    /// Yields the items of a top-level array in place of the array.
    #[must_use]
    pub fn opening_arrays(self) -> Self {
        Self { open_arrays: true, ..self }
    }

    fn next_piece(&mut self) -> Result<Option<Piece>, Error> {
        use Place::{AfterComma, AfterItem, ArrayStart, Failed, Top};
        loop {
            self.place = match (self.place, filled(&mut self.reader)?.first()) {
                (Failed, _) | (Top, None) => return Ok(None),
                (_, None) => Err(Error::from(ErrorKind::Truncated).from_line(self.line))?,
                (place, Some(b' ' | b'\t' | b'\r')) => place,
                (place, Some(b'\n')) => {
                    self.line += 1;
                    place
                }
                (Top, Some(b'[')) if self.open_arrays => ArrayStart,
                (ArrayStart | AfterItem, Some(b']')) => Top,
                (AfterItem, Some(b',')) => AfterComma,
                (AfterItem, _) => {
                    Err(Error::from(ErrorKind::Syntax("a comma or a closing bracket"))
                        .from_line(self.line))?
                }
                (place, _) => {
                    self.place = if place == Top { Top } else { AfterItem };
                    return self.value().map(Some);
                }
            };
            self.reader.consume(1);
        }
    }

    fn value(&mut self) -> Result<Piece, Error> {
        let line = self.line;
        let (mut bytes, mut scan) = (Vec::new(), Scan::default());
        loop {
            let chunk = filled(&mut self.reader)?;
            let end = scan.end_in(chunk);
            let taken = &chunk[..end.unwrap_or(chunk.len())];
            if bytes.len() + taken.len() > self.limit {
                return Err(Error::from(ErrorKind::TooLong(self.limit)).from_line(line));
            }
            if bytes.capacity() - bytes.len() < taken.len() {
                // Doubling, but never past the limit.
                let more = bytes.len().max(taken.len()).min(self.limit - bytes.len());
                bytes.try_reserve_exact(more).or(Err(ErrorKind::Io("out of memory".into())))?;
            }
            bytes.extend_from_slice(taken);
            let length = taken.len();
            self.reader.consume(length);
            if end.is_some() || length == 0 {
                break;
            }
        }
        let lines_in = |bytes: &[u8]| memchr::memchr_iter(b'\n', bytes).count();
        self.line += lines_in(&bytes);
        // Text that stops inside a string may stop inside a character. That is an early end too.
        if scan.in_string
            && let Err(error) = str::from_utf8(&bytes)
            && error.error_len().is_none()
        {
            bytes.truncate(error.valid_up_to());
        }
        String::from_utf8(bytes).map(|text| Piece { line, text }).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            Error::from(ErrorKind::NotUtf8).from_line(line + lines_in(valid))
        })
    }
}

fn filled(reader: &mut impl BufRead) -> Result<&[u8], Error> {
    reader.fill_buf().map_err(|error| ErrorKind::Io(error.to_string()).into())
}

impl<R: BufRead> Iterator for Split<R> {
    type Item = Result<Piece, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_piece().inspect_err(|_| self.place = Place::Failed).transpose()
    }
}

/// Where a scan stands between two chunks of one value.
#[derive(Default)]
struct Scan {
    depth: usize,
    in_string: bool,
    escaped: bool,
}

impl Scan {
    /// The offset just past the value's end, or past the first byte that no value can hold.
    fn end_in(&mut self, chunk: &[u8]) -> Option<usize> {
        let mut at = 0;
        loop {
            if self.in_string && !self.escaped {
                at += plain_run(&chunk[at..]);
            }
            let byte = *chunk.get(at)?;
            at += 1;
            match byte {
                _ if self.escaped => self.escaped = false,
                b'"' => self.in_string = !self.in_string,
                b'\\' if self.in_string => self.escaped = true,
                _ if self.in_string => return Some(at),
                b'[' | b'{' if self.depth == MAX_DEPTH => return Some(at),
                b'[' | b'{' => self.depth += 1,
                b']' | b'}' => self.depth = self.depth.saturating_sub(1),
                b'\n' | b',' | b' ' | 0 => {}
                _ => continue,
            }
            if byte == 0 || (self.depth == 0 && !self.in_string) {
                return Some(at);
            }
        }
    }
}
