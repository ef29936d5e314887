use std::{
    io::{BufRead, BufReader, Read},
    path::PathBuf,
};

use astp_context::{Classification, Text};
use attested_context::{DEFAULT_EXTENSION_ID, PublicKey};
use encoding::json::{self, Piece, Split, Value};

use crate::{Error, Format, Item, Summary, mcp, protocols, sink::Sink};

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
    /// The classification of each entry that the log does not classify.
    pub classification: Option<Classification>,
    /// With any, each attested result must verify under one of them.
    pub keys: Vec<PublicKey>,
    /// The id under which attestations are found.
    pub extension_id: String,
    /// Whether an attested result's bundle hash, or the snapshot root of the log's ARP envelopes,
    /// becomes the `source_version_hash`. That is unsalted and outlives erasure, so it can confirm a
    /// guess. From the first envelope on, events wait in memory for the end of the log.
    pub bind_source_version: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            agent: "assistant".into(),
            format: None,
            folder: None,
            classification: None,
            keys: Vec::new(),
            extension_id: DEFAULT_EXTENSION_ID.into(),
            bind_source_version: false,
        }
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
        match value {
            // Wrapped messages and the lines between them, gathered into one array.
            Value::Array(lines)
                if lines.iter().any(|line| line["message"].get("role").is_some()) =>
            {
                let mut lines = lines.into_iter().enumerate();
                lines.try_for_each(|(index, line)| {
                    self.read_line(line).map_err(|error| error.within(index))
                })
            }
            value => self.read_line(value),
        }
    }

    fn read_line(&mut self, value: Value) -> Result<(), Error> {
        (self.sink.time, self.sink.delegate) = (None, None);
        let fixed =
            self.sink.options.format.or(self.recognized.filter(|format| *format == Format::Events));
        let by_shape = Format::of(&value);
        // Agents' own logs keep summaries, progress and the like between their messages.
        let looks_like_a_message =
            ["content", "messages", "message"].iter().any(|key| value.get(key).is_some());
        let other = value["type"]
            .as_str()
            .or((value.as_object().is_some() && !looks_like_a_message).then_some("other line"));
        if let (None, Some(kind)) = (by_shape, other)
            && !matches!(fixed, Some(Format::Events | Format::Arp))
            && self.recognized != Some(Format::Arp)
            && kind != "message"
        {
            self.sink.pass_over(kind);
            return Ok(());
        }
        let format = fixed.or(by_shape).or(self.recognized).ok_or(Error::Unrecognized)?;
        // An event is never another tool's bookkeeping: what came before it is a mistyped event.
        if format == Format::Events
            && !self.sink.summary.passed_over.is_empty()
            && self.recognized.is_none()
        {
            return Err(Error::shape("a line before this first event has no `kind`"));
        }
        self.recognized = Some(format);
        format.read(value, &mut self.sink)
    }

    /// Reads one more value, or finishes the log.
    fn advance(&mut self) -> Result<(), Error> {
        let options = &self.sink.options;
        if options.bind_source_version
            && options.classification == Some(Classification::LowEntropyPersonal)
        {
            return Err(Error::GuessableSource);
        }
        if let Some(piece) = self.pieces.as_mut().and_then(Iterator::next).transpose()? {
            let line = piece.line;
            return self.read(piece).map_err(|error| error.on_line(line));
        }
        self.pieces = None;
        mcp::close_requests(&mut self.sink);
        match (self.sink.conversations, self.sink.line) {
            (0, 0) => Err(Error::Empty),
            (0, _) => Err(Error::Unrecognized),
            _ => protocols::bind_snapshot_root(&mut self.sink),
        }
    }
}

/// Cuts an error's pointer short where it enters content, whose keys are content too.
fn outside_content(error: json::Error) -> json::Error {
    error.no_deeper_than(&[
        "content",
        "structuredContent",
        "output",
        "outputs",
        "input",
        "arguments",
        "params",
        "result",
        "results",
        "error",
        "toolUseResult",
    ])
}

impl Iterator for Log<'_> {
    type Item = Result<Item, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.sink.items.is_empty() || !self.sink.awaiting_root.is_empty() {
            self.pieces.as_ref()?;
            if let Err(error) = self.advance() {
                self.pieces = None;
                self.sink.items.clear();
                return Some(Err(error));
            }
        }
        self.sink.items.pop_front().map(Ok)
    }
}

impl std::fmt::Debug for Log<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Log").field("summary", self.summary()).finish_non_exhaustive()
    }
}
