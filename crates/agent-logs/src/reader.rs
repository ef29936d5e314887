//! From the bytes of one or more logs to steps.

use std::{fmt, io::Read, path::PathBuf};

use crate::{
    Error, Options, Step, Summary,
    calls::batch,
    file::File,
    otel,
    sink::{FileState, Sink},
};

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

    /// The steps of one more log, which end at the first error. It may be compressed with gzip or zstd.
    /// `folder` takes the place of
    /// [`Options::folder`].
    pub fn read<'a>(&'a mut self, bytes: impl Read + 'a, folder: Option<PathBuf>) -> Steps<'a> {
        (self.sink.log, self.sink.line) = (self.logs, 0);
        (self.sink.options.folder, self.sink.file) = (folder, FileState::default());
        self.logs += 1;
        Steps { file: File::new(bytes), sink: &mut self.sink }
    }

    /// The steps that waited for another log. Call it after the last.
    pub fn finish(&mut self) -> Vec<Step> {
        batch::finish(&mut self.sink);
        otel::finish(&mut self.sink);
        self.sink.steps.drain(..).collect()
    }

    /// Whether no conversation has begun. Once it is finished, the logs hold none.
    pub fn is_empty(&self) -> bool {
        self.sink.current.is_none()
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
