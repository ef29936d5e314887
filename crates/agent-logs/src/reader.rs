//! From the bytes of one or more logs to steps.

use std::{
    fmt,
    io::{BufRead, BufReader, Read},
    path::PathBuf,
};

use astp_context::Classification;
use encoding::json::{self, Piece, Split, Value};

use crate::{Error, Format, Options, Step, Summary, mcp, protocols, sink::Sink};

/// The longest line, or indented JSON value, of a log.
pub const MAX_LINE_LENGTH: usize = 256 << 20;

/// Reads logs that are taken together, one after another.
pub struct Reader {
    sink: Sink,
    logs: usize,
}

impl Reader {
    /// A reader that has read nothing.
    pub fn new(options: Options) -> Self {
        Self { sink: Sink::new(options), logs: 0 }
    }

    /// The steps of one more log, which end at the first error. `folder` takes the place of
    /// [`Options::folder`].
    pub fn read<'a>(&'a mut self, bytes: impl Read + 'a, folder: Option<PathBuf>) -> Steps<'a> {
        self.sink.next_log(self.logs, folder);
        self.logs += 1;
        Steps { file: File::new(bytes, &self.sink), sink: &mut self.sink }
    }

    /// The steps that waited for another log. Call it after the last.
    pub fn finish(&mut self) -> Vec<Step> {
        self.sink.steps.drain(..).collect()
    }

    /// The counts so far, of all the logs.
    pub fn summary(&self) -> &Summary {
        &self.sink.summary
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Reader").field("summary", self.summary()).finish_non_exhaustive()
    }
}

/// The steps of one log, from [`Reader::read`].
pub struct Steps<'a> {
    file: File<'a>,
    sink: &'a mut Sink,
}

impl Iterator for Steps<'_> {
    type Item = Result<Step, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.file.next(self.sink)
    }
}

impl fmt::Debug for Steps<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Steps").finish_non_exhaustive()
    }
}

/// One log, part read.
pub(crate) struct File<'a> {
    pieces: Option<Split<Box<dyn BufRead + 'a>>>,
    /// The format of the last value that had one.
    recognized: Option<Format>,
    begun_before: u64,
    has_passed_over: bool,
}

impl<'a> File<'a> {
    pub(crate) fn new(bytes: impl Read + 'a, sink: &Sink) -> Self {
        let text: Box<dyn BufRead> =
            Box::new(BufReader::with_capacity(1 << 16, encoding::decode(bytes)));
        Self {
            pieces: Some(Split::new(text, MAX_LINE_LENGTH)),
            recognized: None,
            begun_before: sink.conversations,
            has_passed_over: false,
        }
    }

    pub(crate) fn next(&mut self, sink: &mut Sink) -> Option<Result<Step, Error>> {
        while sink.steps.is_empty() || !sink.awaiting_root.is_empty() {
            self.pieces.as_ref()?;
            if let Err(error) = self.advance(sink) {
                self.pieces = None;
                sink.steps.clear();
                sink.awaiting_root.clear();
                return Some(Err(error));
            }
        }
        sink.steps.pop_front().map(Ok)
    }

    fn read(&mut self, piece: Piece, sink: &mut Sink) -> Result<(), Error> {
        let value = json::parse_lenient(&piece.text).map_err(outside_content)?;
        drop(piece.text);
        sink.line = piece.line;
        match value {
            // Wrapped messages and the lines between them, gathered into one array.
            Value::Array(lines)
                if lines.iter().any(|line| line["message"].get("role").is_some()) =>
            {
                let mut lines = lines.into_iter().enumerate();
                lines.try_for_each(|(index, line)| {
                    self.read_line(line, sink).map_err(|error| error.within(index))
                })
            }
            value => self.read_line(value, sink),
        }
    }

    fn read_line(&mut self, value: Value, sink: &mut Sink) -> Result<(), Error> {
        (sink.time, sink.delegate, sink.place) = Default::default();
        let fixed =
            sink.options.format.or(self.recognized.filter(|format| *format == Format::Events));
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
            self.has_passed_over = true;
            sink.pass_over(kind);
            return Ok(());
        }
        let format = fixed.or(by_shape).or(self.recognized).ok_or(Error::Unrecognized)?;
        // An event is never another tool's bookkeeping: what came before it is a mistyped event.
        if format == Format::Events && self.has_passed_over && self.recognized.is_none() {
            return Err(Error::shape("a line before this first event has no `kind`"));
        }
        self.recognized = Some(format);
        format.read(value, sink)
    }

    /// Reads one more value, or finishes the log.
    fn advance(&mut self, sink: &mut Sink) -> Result<(), Error> {
        let options = &sink.options;
        if options.bind_source_version
            && options.classification == Some(Classification::LowEntropyPersonal)
        {
            return Err(Error::GuessableSource);
        }
        if let Some(piece) = self.pieces.as_mut().and_then(Iterator::next).transpose()? {
            let line = piece.line;
            return self.read(piece, sink).map_err(|error| error.on_line(line));
        }
        self.pieces = None;
        mcp::close_requests(sink);
        match (sink.conversations - self.begun_before, sink.line) {
            (0, 0) => Err(Error::Empty),
            (0, _) => Err(Error::Unrecognized),
            _ => protocols::bind_snapshot_root(sink),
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
