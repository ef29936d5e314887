//! One log as a plain sequence of conversations.

use std::io::Read;

use crate::{
    Action, Body, Error, Event, Item, Options, Summary, calls::batch, file::File, otel, sink::Sink,
};

/// The events of a log, in order. It ends at the first error.
///
/// It holds one conversation at a time, so one that the log takes up again after another starts anew.
/// [`Reader`](crate::Reader) keeps such a conversation whole, and tells more of each turn.
pub struct Log<'a> {
    file: File<'a>,
    sink: Sink,
    has_failed: bool,
}

impl<'a> Log<'a> {
    /// Reads `bytes` as UTF-8, or as UTF-16 where a byte-order mark says so, after undoing gzip or zstd.
    pub fn new(bytes: impl Read + 'a, options: Options) -> Self {
        Self { file: File::new(bytes), sink: Sink::new(options), has_failed: false }
    }

    /// The counts so far.
    pub fn summary(&self) -> &Summary {
        &self.sink.summary
    }
}

impl Iterator for Log<'_> {
    type Item = Result<Item, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.has_failed {
            return None;
        }
        let step = self.file.next(&mut self.sink).or_else(|| {
            batch::finish(&mut self.sink);
            otel::finish(&mut self.sink);
            let none = self.sink.current.is_none().then_some(Err(Error::Empty));
            none.or_else(|| self.sink.steps.pop_front().map(Ok))
        })?;
        self.has_failed = step.is_err();
        Some(step.map(|step| Item { line: step.line, event: event(step.action) }))
    }
}

fn event(action: Action) -> Event {
    match action {
        Action::Begin(_) | Action::Resume(_) => Event::Conversation,
        Action::Warning(warning) | Action::Unknown(warning) => Event::Warning(warning),
        Action::Turn(turn) => match turn.body {
            Body::Given { provision, content } => Event::Context { provision, content },
            Body::Written { author, content, ephemeral } => {
                Event::Segment { author, content, ephemeral }
            }
            Body::Signal(text) => Event::Signal(text),
        },
    }
}

impl std::fmt::Debug for Log<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Log").field("summary", self.summary()).finish_non_exhaustive()
    }
}
