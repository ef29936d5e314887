//! One log, from its first line to its end.

use std::io::Read;

use astp_context::Classification;

use crate::{
    Error, Place, Step,
    calls::stream,
    dialects::{claude_code, mcp, protocols},
    entry::Origin,
    format::Recognizer,
    lines::{Line, Lines},
    session,
    sink::Sink,
};

pub(crate) struct File<'a> {
    state: State<'a>,
    recognizer: Recognizer,
}

enum State<'a> {
    Unopened(Box<dyn Read + 'a>),
    Open(Lines<'a>),
    Over,
}

impl<'a> File<'a> {
    pub(crate) fn new(bytes: impl Read + 'a) -> Self {
        Self { state: State::Unopened(Box::new(bytes)), recognizer: Recognizer::default() }
    }

    /// The next step. There are none after an error.
    pub(crate) fn next(&mut self, sink: &mut Sink) -> Option<Result<Step, Error>> {
        while !matches!(self.state, State::Over) && (sink.steps.is_empty() || sink.is_held()) {
            if let Err(error) = self.advance(sink) {
                sink.steps.clear();
                return Some(Err(error));
            }
        }
        // Before any conversation, warnings wait for the next log.
        sink.current.and_then(|_| sink.steps.pop_front()).map(Ok)
    }

    /// Reads one more value, or finishes the log.
    fn advance(&mut self, sink: &mut Sink) -> Result<(), Error> {
        let options = &sink.options;
        let mut lines = match std::mem::replace(&mut self.state, State::Over) {
            State::Open(lines) => lines,
            _ if options.bind_source_version
                && options.classification == Some(Classification::LowEntropyPersonal) =>
            {
                return Err(Error::GuessableSource);
            }
            State::Unopened(bytes) => Lines::open(bytes)?,
            State::Over => return Ok(()),
        };
        match lines.next()? {
            Some(Line::Whole(line, value)) => {
                sink.next_line(line);
                self.recognizer.read(value, sink).map_err(|error| error.on_line(line))?;
            }
            Some(Line::Cut(line, text)) => {
                return cut(line, &text, sink).and_then(|()| Self::finish(sink));
            }
            None => return Self::finish(sink),
        }
        self.state = State::Open(lines);
        Ok(())
    }

    fn finish(sink: &mut Sink) -> Result<(), Error> {
        let line = sink.line;
        sink.next_line(line);
        stream::finish(sink)
            .and_then(|()| claude_code::finish(sink))
            .map_err(|error| error.on_line(line))?;
        mcp::finish(sink);
        sink.file.awaits_author = false;
        if !sink.file.has_conversation {
            return Err(if sink.file.has_unknown { Error::Unrecognized } else { Error::Empty });
        }
        protocols::bind_snapshot_root(sink)
    }
}

/// Declares a gap for a last line that was cut off, in the session that it names or else the latest.
fn cut(line: usize, text: &str, sink: &mut Sink) -> Result<(), Error> {
    if !sink.options.allow_truncated {
        return Err(Error::Truncated { line });
    }
    sink.next_line(line);
    let mut strings = text.split('"').skip(1).step_by(2);
    let session = strings.find(|key| session::MEMBERS.contains(key)).and_then(|_| strings.next());
    match session.filter(|name| !text.ends_with(name)) {
        Some(name) => _ = sink.enter(Some(name.into())),
        None if !sink.file.has_conversation || sink.current.is_none() => _ = sink.enter(None),
        None => {}
    }
    sink.place = Place::New;
    sink.gap(Origin::EXTERNAL.titled("cut-off line"), "the log's last line was cut off");
    Ok(())
}
