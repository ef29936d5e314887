use std::{
    io::{BufRead, BufReader, Read},
    path::PathBuf,
};

use astp_context::Text;
use encoding::json::{self, Piece, Split};

use crate::{Error, Format, Item, Summary, sink::Sink};

/// The longest line, or indented JSON value, of a log.
pub const MAX_LINE_LENGTH: usize = 256 << 20;

/// How to read a log.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Options {
    /// The agent's name, for formats that give none. `assistant` by default.
    pub agent: Text,
    /// The format; recognized by shape if absent.
    pub format: Option<Format>,
    /// The log's own folder, beneath which an event's `path` must lie. Without it, none may be used.
    pub folder: Option<PathBuf>,
}

impl Default for Options {
    fn default() -> Self {
        Self { agent: "assistant".into(), format: None, folder: None }
    }
}

/// The events of a log, in order. It ends at the first error.
pub struct Log<'a> {
    pieces: Option<Split<Box<dyn BufRead + 'a>>>,
    sink: Sink,
    /// The format of the last value that had one.
    recognized: Option<Format>,
}

impl<'a> Log<'a> {
    /// Reads `bytes` as UTF-8, or as UTF-16 where a byte-order mark says so.
    pub fn new(bytes: impl Read + 'a, options: Options) -> Self {
        let text: Box<dyn BufRead> =
            Box::new(BufReader::with_capacity(1 << 16, encoding::decode(bytes)));
        Self {
            pieces: Some(Split::new(text, MAX_LINE_LENGTH)),
            recognized: None,
            sink: Sink::new(options),
        }
    }

    /// The counts so far.
    pub fn summary(&self) -> &Summary {
        &self.sink.summary
    }

    fn read(&mut self, piece: Piece) -> Result<(), Error> {
        let value = json::parse_lenient(&piece.text).map_err(outside_content)?;
        drop(piece.text);
        self.sink.line = piece.line;
        let fixed =
            self.sink.options.format.or(self.recognized.filter(|format| *format == Format::Events));
        let format =
            fixed.or_else(|| Format::of(&value)).or(self.recognized).ok_or(Error::Unrecognized)?;
        self.recognized = Some(format);
        format.read(value, &mut self.sink)
    }
}

/// Cuts an error's pointer short where it enters content, whose keys are content too.
fn outside_content(error: json::Error) -> json::Error {
    error.no_deeper_than(&[
        "content",
        "output",
        "input",
        "arguments",
        "params",
        "result",
        "toolUseResult",
    ])
}

impl Iterator for Log<'_> {
    type Item = Result<Item, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(item) = self.sink.items.pop_front() {
                return Some(Ok(item));
            }
            let read = match self.pieces.as_mut()?.next() {
                Some(Ok(piece @ Piece { line, .. })) => {
                    self.read(piece).map_err(|error| error.on_line(line))
                }
                Some(Err(error)) => Err(error.into()),
                None if self.sink.conversations > 0 => return None,
                None => Err(Error::Empty),
            };
            if let Err(error) = read {
                self.pieces = None;
                self.sink.items.clear();
                return Some(Err(error));
            }
        }
    }
}

impl std::fmt::Debug for Log<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Log").field("summary", self.summary()).finish_non_exhaustive()
    }
}
