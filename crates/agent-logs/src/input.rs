//! From a log's bytes to its top-level JSON values, and what is wrong with one that is broken.

use std::{
    cell::Cell,
    io::{self, BufRead, BufReader, Read},
    rc::Rc,
};

use encoding::json::{self, ErrorKind, Lenient, Piece, Split};
use flate2::bufread::MultiGzDecoder;

use crate::error::Error;

/// The longest line, or indented JSON value, of a log.
pub const MAX_LINE_LENGTH: usize = 256 << 20;

/// An error's pointer stops where it enters one of these, since the keys of content are content too.
#[rustfmt::skip]
const CONTENT: &[&str] = &[
    "content", "structuredContent", "output", "outputs", "input", "arguments", "params", "result",
    "results", "error", "toolUseResult", "parts", "variables", "attachment", "snapshot", "metadata", "args",
];

/// What comes next in a log, and its line.
pub(crate) enum Next {
    Whole(usize, Lenient),
    /// The log ends inside this line, of which it holds this much.
    Cut(usize, String),
}

pub(crate) struct Lines<'a> {
    pieces: Split<Box<dyn BufRead + 'a>>,
    /// Whether compressed data stopped early.
    is_cut: Rc<Cell<bool>>,
    last_line: usize,
}

impl<'a> Lines<'a> {
    pub(crate) fn open(bytes: impl Read + 'a) -> Result<Self, Error> {
        let is_cut = Rc::<Cell<bool>>::default();
        let bytes = decompressed(bytes).map_err(|error| ErrorKind::Io(error.to_string()));
        let bytes = UntilCut { bytes: bytes.map_err(json::Error::from)?, is_cut: is_cut.clone() };
        let text = encoding::decode(bytes);
        let text: Box<dyn BufRead> = Box::new(BufReader::with_capacity(1 << 16, text));
        Ok(Self { pieces: Split::new(text, MAX_LINE_LENGTH), is_cut, last_line: 0 })
    }

    pub(crate) fn next(&mut self) -> Result<Option<Next>, Error> {
        while let Some(piece) = self.pieces.next().transpose()? {
            // Logs that were joined end to end may each start with a byte-order mark.
            let text = piece.text.trim_start_matches('\u{feff}');
            // A stream may be saved with its framing: `event: NAME`, `data: JSON` and `data: [DONE]`.
            let text = text.strip_prefix("data:").unwrap_or(text);
            if text.trim_end() == "event:" {
                self.pieces.next().transpose()?;
            } else if !(matches!(text.trim_end(), "" | "[DONE]") || text.starts_with("event:")) {
                self.last_line = piece.line;
                return match json::parse_lenient(text) {
                    Ok(value) => Ok(Some(Next::Whole(piece.line, value))),
                    Err(error) => self.broken(&piece, text.trim_end(), error).map(Some),
                };
            }
        }
        Ok(self.is_cut.get().then(|| Next::Cut(self.last_line + 1, String::new())))
    }

    /// Names the line where a broken value began. It may show itself to be broken many lines later.
    fn broken(&mut self, piece: &Piece, text: &str, error: json::Error) -> Result<Next, Error> {
        let (first_line, rest) = text.split_once('\n').unwrap_or((text, ""));
        // Half of `true` or of an escape reads as a mistake, so the last word is left off.
        let start =
            first_line.trim_end().trim_end_matches(|last: char| last.is_ascii_alphanumeric());
        let ends_early = start.starts_with(['{', '['])
            && json::parse_lenient(start).is_err_and(|error| *error.kind() == ErrorKind::Truncated);
        if ends_early && rest.is_empty() && self.pieces.next().is_none() {
            return Ok(Next::Cut(piece.line, text.into()));
        }
        let error = error.no_deeper_than(CONTENT).from_line(piece.line);
        // An indented document has only a bracket on its first line.
        let is_torn = ends_early
            && first_line.contains('"')
            && (rest.is_empty() || rest.starts_with(['{', '[']));
        let message = if is_torn {
            "the line ends inside its JSON value; mend or remove it".into()
        } else if error.line() != Some(piece.line) {
            format!("the value that begins here is broken: {error}")
        } else {
            return Err(error.into());
        };
        Err(Error::shape(message).on_line(piece.line))
    }
}

fn decompressed<'a>(mut bytes: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let mut magic = Vec::new();
    bytes.by_ref().take(4).read_to_end(&mut magic)?;
    let all = io::Cursor::new(magic.clone()).chain(bytes);
    Ok(match magic[..] {
        [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(BufReader::new(all))),
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            Box::new(zstd::Decoder::new(all)?)
        }
        _ => Box::new(all),
    })
}

/// Compressed data that stops early reads as far as it goes, and then sets `is_cut`.
struct UntilCut<R> {
    bytes: R,
    is_cut: Rc<Cell<bool>>,
}

impl<R: Read> Read for UntilCut<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        match self.bytes.read(out) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                self.is_cut.set(true);
                Ok(0)
            }
            other => other,
        }
    }
}
