//! From the bytes of one or more logs to reports.

use std::{
    collections::{BTreeMap, HashSet, VecDeque},
    fmt,
    io::Read,
    path::PathBuf,
};

use astp_context::{Excerpt, Report};
use serde::Serialize;

use crate::{
    error::Error,
    input::{Lines, Next},
    logs::{Dialects, Finding, Findings, Line, Place, Transcripts},
    options::Options,
    warning::{Note, Warning},
};

/// Something that the logs hold, and where.
#[derive(Debug, Clone, PartialEq)]
pub struct Step {
    /// Which of the reader's logs, counted from 0.
    pub log: usize,
    /// The line on which its JSON value starts.
    pub line: usize,
    /// What it is.
    pub found: Found,
}

/// What a [`Step`] holds.
#[derive(Debug, Clone, PartialEq)]
pub enum Found {
    /// Something to record.
    Report(Report),
    /// Something to say. One log gives the same warning once.
    Warning(Warning),
}

/// What the logs held beside their turns, counted by kind.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// What is neither given to an agent nor written by one, by the log's own name for it.
    pub passed_over: BTreeMap<String, u64>,
    /// Attested results whose signature, and ARP envelopes whose content hash, was checked.
    pub verified: BTreeMap<String, u64>,
}

/// Reads logs that are taken together, one after another.
pub struct Reader {
    options: Options,
    dialects: Dialects,
    transcripts: Transcripts,
    summary: Summary,
    steps: VecDeque<Step>,
    /// The warnings that were given, each with its log.
    warned: HashSet<(usize, Warning)>,
    logs: usize,
    has_report: bool,
    /// Whether an unknown line has come that no report has been marked for.
    has_unread_input: bool,
}

impl Reader {
    /// A reader that has read nothing.
    pub fn new(options: Options) -> Self {
        Self {
            options,
            dialects: Dialects::default(),
            transcripts: Transcripts::default(),
            summary: Summary::default(),
            steps: VecDeque::new(),
            warned: HashSet::new(),
            logs: 0,
            has_report: false,
            has_unread_input: false,
        }
    }

    /// The steps of one more log, which end at the first error. It may be compressed with gzip or zstd.
    /// An event's `path` must lie beneath `folder`; with none, no event may have one.
    ///
    /// A log in a dialect that is not read may be refused only at its end. Keep nothing of it then.
    pub fn read<'a>(&'a mut self, bytes: impl Read + 'a, folder: Option<PathBuf>) -> Steps<'a> {
        self.logs += 1;
        self.transcripts.start_log();
        let opened =
            self.dialects.start_log(folder, &self.options).and_then(|()| Lines::open(bytes));
        Steps { reader: self, lines: Some(opened) }
    }

    /// The steps that waited for another log. Call it after the last.
    pub fn finish(&mut self) -> Vec<Step> {
        let findings = self.dialects.finish(&self.options);
        self.take(findings);
        self.steps.drain(..).collect()
    }

    /// Whether no call or turn has been found. Once it is finished, the logs hold none.
    pub fn is_empty(&self) -> bool {
        !self.has_report
    }

    /// The counts so far, of all the logs.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Reads one more value, and says whether the log goes on.
    fn advance(&mut self, lines: &mut Lines) -> Result<bool, Error> {
        let place = |line| Place { serial: 0, log: self.logs - 1, line };
        let (findings, goes_on) = match lines.next()? {
            Some(Next::Whole(number, parsed)) => {
                let line = Line {
                    place: place(number),
                    value: parsed.value,
                    has_replacement: parsed.has_replacement,
                };
                let mut findings = self
                    .dialects
                    .read(line, &self.options)
                    .map_err(|error| error.on_line(number))?;
                if parsed.has_replacement {
                    findings.extend(place(number).note(Note::replaced_character()));
                }
                (findings, true)
            }
            Some(Next::Cut(line, _)) if !self.options.allow_truncated => {
                return Err(Error::Truncated { line });
            }
            Some(Next::Cut(line, text)) => {
                (self.dialects.end_log(Some((place(line), &text)), &self.options)?, false)
            }
            None => (self.dialects.end_log(None, &self.options)?, false),
        };
        self.take(findings);
        Ok(goes_on)
    }

    fn take(&mut self, findings: Findings) {
        let Some(&(last, _)) = findings.last() else { return };
        for (place, finding) in findings {
            let (excerpt, notes) = match finding {
                Finding::Turn(turn) => self.transcripts.turn(place, turn, &self.options),
                Finding::Transcript(labels, turns) => {
                    self.transcripts.whole(&labels, turns, &self.options)
                }
                Finding::Cut(session) => self.transcripts.cut(place, session, &self.options),
                Finding::Event(author, event) => {
                    (self.transcripts.event(place, &author, *event), Vec::new())
                }
                Finding::Break(session) => {
                    self.transcripts.end(place, &session);
                    continue;
                }
                Finding::Report(report) => {
                    self.report(place, report);
                    continue;
                }
                Finding::Note(note) => {
                    self.has_unread_input |= note.is_unread_input();
                    (Excerpt::default(), vec![note])
                }
            };
            for note in notes {
                self.note(place, note);
            }
            if !excerpt.turns.is_empty() || excerpt.has_unread_input {
                self.report(place, Report::Excerpt(excerpt));
            }
        }
        // An unknown line counts against the transcript that it stands in, or else against what comes next.
        if self.has_unread_input
            && let Some(excerpt) = self.transcripts.unread_input()
        {
            self.report(last, Report::Excerpt(excerpt));
        }
    }

    fn report(&mut self, Place { log, line, .. }: Place, mut report: Report) {
        let has_unread_input = match &mut report {
            Report::Call(call) => Some(&mut call.has_unread_input),
            Report::Excerpt(excerpt) => Some(&mut excerpt.has_unread_input),
            Report::Parent(_) => None,
        };
        if let Some(has_unread_input) = has_unread_input {
            *has_unread_input |= std::mem::take(&mut self.has_unread_input);
            self.has_report = true;
        }
        self.steps.push_back(Step { log, line, found: Found::Report(report) });
    }

    fn note(&mut self, Place { log, line, .. }: Place, note: Note) {
        let Summary { passed_over, verified } = &mut self.summary;
        match &note {
            Note::Verified(name) => *verified.entry(name.to_string()).or_default() += 1,
            Note::PassedOver(name) => *passed_over.entry(name.clone()).or_default() += 1,
            Note::Unknown(sort, name) | Note::UnknownAside(sort, name) => {
                *passed_over
                    .entry(if name.is_empty() { sort.to_string() } else { name.clone() })
                    .or_default() += 1;
            }
            Note::Warning(_) => {}
        }
        if let Some(warning) = note.into_warning()
            && self.warned.insert((log, warning.clone()))
        {
            self.steps.push_back(Step { log, line, found: Found::Warning(warning) });
        }
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Reader").field("summary", self.summary()).finish_non_exhaustive()
    }
}

/// The steps of one log, from [`Reader::read`].
pub struct Steps<'a> {
    reader: &'a mut Reader,
    /// `None` once the log is over.
    lines: Option<Result<Lines<'a>, Error>>,
}

impl Iterator for Steps<'_> {
    type Item = Result<Step, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.reader.steps.is_empty() {
            let advanced = self
                .lines
                .take()?
                .and_then(|mut lines| Ok((self.reader.advance(&mut lines)?, lines)));
            match advanced {
                Ok((true, lines)) => self.lines = Some(Ok(lines)),
                Ok((false, _)) => {}
                Err(error) => return Some(Err(error)),
            }
        }
        self.reader.steps.pop_front().map(Ok)
    }
}

impl fmt::Debug for Steps<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Steps").finish_non_exhaustive()
    }
}
