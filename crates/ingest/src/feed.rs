//! Reads logs on a second thread, while the first writes to the store.

use std::{
    io, mem,
    sync::mpsc::{self, Receiver, SyncSender},
    thread,
};

use crate::{
    error::{Error, Result},
    logs::{self, Found, Reader, Step},
    options::Options,
    source::{Origin, Source},
    store::{
        Posture,
        astp_context::{Content, Given, LoggedTurn, Part, Reply, Report},
    },
};

/// Reports cross between the threads, and reach the store, in chunks of about this many bytes.
const CHUNK_BYTES: usize = 1 << 20;

/// What the reading thread sends.
pub(crate) enum Sent {
    Chunk(Chunk),
    /// The end, so that a reader that died is never taken for one that finished.
    End(Ending),
}

#[derive(Default)]
pub(crate) struct Chunk {
    pub reports: Vec<Report>,
    /// Where each report was found.
    pub lines: Vec<Line>,
    bytes: usize,
}

#[derive(Default)]
pub(crate) struct Ending {
    pub summary: logs::Summary,
    pub warnings: Vec<String>,
    /// Whether the logs held something that could not be read.
    pub has_unknown: bool,
}

/// A line of one of the sources.
#[derive(Clone, Copy)]
pub(crate) struct Line {
    source: usize,
    /// 0 for the source as a whole.
    number: usize,
}

impl Line {
    pub(crate) fn describe(self, names: &[String]) -> String {
        let name = &names[self.source];
        if self.number == 0 { name.clone() } else { format!("{name}: line {}", self.number) }
    }
}

pub(crate) fn start(
    sources: Vec<Source>,
    options: &Options,
    progress: impl Fn(u64) + Send + 'static,
) -> Receiver<Result<Sent>> {
    let (sender, received) = mpsc::sync_channel(2);
    let reader_options = options.logs.clone();
    let feed = Feed {
        sender: sender.clone(),
        names: sources.iter().map(|source| source.name.clone()).collect(),
        refuses_unknown: options.seal == Some(Posture::AllExternal),
        source_of_log: Vec::new(),
        chunk: Chunk::default(),
        warnings: Vec::new(),
        unknown: Vec::new(),
    };
    thread::spawn(move || {
        let ending = feed.run(Reader::new(reader_options), sources, &progress);
        let _recording_gave_up = sender.send(ending.map(Sent::End));
    });
    received
}

struct Feed {
    sender: SyncSender<Result<Sent>>,
    names: Vec<String>,
    refuses_unknown: bool,
    /// The reader numbers only the logs that it was given.
    source_of_log: Vec<usize>,
    chunk: Chunk,
    warnings: Vec<String>,
    /// Those of the warnings that name an unknown item.
    unknown: Vec<String>,
}

impl Feed {
    fn run(
        mut self,
        mut reader: Reader,
        sources: Vec<Source>,
        progress: &dyn Fn(u64),
    ) -> Result<Ending> {
        let mut first_error = None;
        for (index, source) in sources.into_iter().enumerate() {
            let whole = Line { source: index, number: 0 };
            if !source.may_be_log() {
                self.warn(whole, "passed over, as it is not named like a log");
                continue;
            }
            let was_found = matches!(source.origin, Origin::Found(_));
            let Err(error) = self.read(&mut reader, index, source, progress) else { continue };
            match error {
                Error::Log(logs::Error::Empty) => self.warn(whole, "passed over, as it is empty"),
                Error::Log(logs::Error::Unrecognized) if was_found => {
                    self.warn_of_unknown(
                        whole,
                        "passed over, as it is no log that ctxseal recognizes",
                    );
                }
                _ => return Err(error.at(&self.names[index])),
            }
            first_error.get_or_insert(error.at(&self.names[index]));
        }
        let rest = reader.finish();
        if reader.is_empty() {
            return Err(first_error.unwrap_or(logs::Error::Empty.into()));
        }
        for step in rest {
            self.take(step)?;
        }
        if self.is_refused() {
            return Err(Error::UnknownItems(self.unknown));
        }
        self.send()?;
        let has_unknown = !self.unknown.is_empty();
        Ok(Ending { summary: reader.summary().clone(), warnings: self.warnings, has_unknown })
    }

    fn read(
        &mut self,
        reader: &mut Reader,
        index: usize,
        source: Source,
        progress: &dyn Fn(u64),
    ) -> Result<()> {
        let folder = source.folder()?;
        let bytes = source.open(progress)?;
        self.source_of_log.push(index);
        for step in reader.read(bytes, folder) {
            self.take(step?)?;
        }
        Ok(())
    }

    fn take(&mut self, step: Step) -> Result<()> {
        let line = Line { source: self.source_of_log[step.log], number: step.line };
        match step.found {
            Found::Warning(warning) if warning.is_unknown() => {
                self.warn_of_unknown(line, &warning.text)
            }
            Found::Warning(warning) => self.warn(line, &warning.text),
            // Once the seal is ruled out, the rest is read only to name every unknown item.
            Found::Report(_) if self.is_refused() => {}
            Found::Report(report) => {
                self.chunk.bytes += size(&report);
                self.chunk.reports.push(report);
                self.chunk.lines.push(line);
            }
        }
        if self.chunk.bytes >= CHUNK_BYTES { self.send() } else { Ok(()) }
    }

    fn is_refused(&self) -> bool {
        self.refuses_unknown && !self.unknown.is_empty()
    }

    fn warn(&mut self, line: Line, warning: &str) {
        self.warnings.push(format!("{}: {warning}", line.describe(&self.names)));
    }

    fn warn_of_unknown(&mut self, line: Line, warning: &str) {
        self.warn(line, warning);
        self.unknown.extend(self.warnings.last().cloned());
    }

    fn send(&mut self) -> Result<()> {
        let chunk = Sent::Chunk(mem::take(&mut self.chunk));
        self.sender.send(Ok(chunk)).map_err(|_| io::Error::other("recording stopped").into())
    }
}

/// About how much memory a report holds.
fn size(report: &Report) -> usize {
    let of_given = |given: &Given| match &given.content {
        Content::Bytes(bytes) => size_of::<Given>() + bytes.len(),
        _ => size_of::<Given>(),
    };
    let of_reply =
        |reply: &Reply| reply.parts.iter().map(|part| part.content().len()).sum::<usize>();
    let of_part = |part: &Part| match part {
        Part::Given(given) => of_given(given),
        Part::Echo(reply) => size_of::<Part>() + of_reply(reply),
        Part::Held { .. } => size_of::<Part>(),
    };
    let of_turn = |turn: &LoggedTurn| match turn {
        LoggedTurn::Given(given) => of_given(given),
        LoggedTurn::Written { text, .. } => size_of::<LoggedTurn>() + text.len(),
    };
    let content: usize = match report {
        Report::Call(call) => {
            let given = call.setup.iter().chain(&call.fetched).map(of_given);
            let replies = call.replies.iter().map(of_reply);
            given.chain(call.history.iter().map(of_part)).chain(replies).sum()
        }
        Report::Excerpt(excerpt) => excerpt.turns.iter().map(of_turn).sum(),
        Report::Parent(_) => 0,
    };
    size_of::<Report>() + content
}
