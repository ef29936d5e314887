//! From the bytes of one or more logs to reports.

use std::{
    collections::{BTreeMap, HashSet, VecDeque},
    io::Read,
    path::PathBuf,
};

use astp_context::{Excerpt, Report};
use serde::Serialize;

use crate::{
    error::{Error, Result},
    input::{Lines, Next},
    logs::{Dialects, Finding, Line, Place, Transcripts},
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
    /// What is neither given to an agent nor written by one, by the log's name for it.
    pub passed_over: BTreeMap<String, u64>,
    /// Attested results whose signature, and ARP envelopes whose content hash, was checked.
    pub verified: BTreeMap<String, u64>,
}

/// Reads logs that are taken together, one after another.
#[derive(Default)]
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
    /// Where an unknown line has come that no report has been marked for.
    unread_input: Option<Place>,
}

impl Reader {
    /// A reader that has read nothing.
    pub fn new(options: Options) -> Self {
        Self { options, ..Self::default() }
    }

    /// The steps of one more log, which end at the first error. It may be compressed with gzip or zstd.
    /// An event's `path` must lie beneath `folder`; with none, no event may have one.
    ///
    /// A log in a dialect that is not read may be refused only at its end. Keep nothing of it then.
    pub fn read<'a>(
        &'a mut self,
        bytes: impl Read + 'a,
        folder: Option<PathBuf>,
    ) -> impl Iterator<Item = Result<Step>> + 'a {
        self.logs += 1;
        self.transcripts.start_log();
        let started = self.dialects.start_log(folder, &self.options);
        let mut rest = Some(started.and_then(|()| Lines::open(bytes)));
        std::iter::from_fn(move || {
            while self.steps.is_empty() {
                match rest.take()?.and_then(|lines| self.advance(lines)) {
                    Ok(lines) => rest = lines.map(Ok),
                    Err(error) => return Some(Err(error)),
                }
            }
            self.steps.pop_front().map(Ok)
        })
    }

    /// The steps that waited for another log. Call it after the last.
    pub fn finish(&mut self) -> Vec<Step> {
        let findings = self.dialects.finish();
        self.take(findings);
        self.steps.drain(..).collect()
    }

    /// Whether no call, turn or span with labels has been found. Once it is finished, the logs hold none.
    pub fn is_empty(&self) -> bool {
        !self.has_report
    }

    /// The counts so far, of all the logs.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Reads one more value. Gives the lines back if the log goes on.
    fn advance<'a>(&mut self, mut lines: Lines<'a>) -> Result<Option<Lines<'a>>> {
        let log = self.logs - 1;
        let place = |line| Place { log, line, serial: 0 };
        let cut = match lines.next()? {
            Some(Next::Whole(number, parsed)) => {
                let has_replacement = parsed.has_replacement;
                let line = Line { place: place(number), value: parsed.value, has_replacement };
                let findings = self.dialects.read(line, &self.options);
                self.take(findings.map_err(|error| error.on_line(number))?);
                if has_replacement {
                    self.note(place(number), Note::replaced_character());
                }
                return Ok(Some(lines));
            }
            Some(Next::Cut(line, text)) if self.options.allow_truncated => Some((line, text)),
            Some(Next::Cut(line, _)) => return Err(Error::Truncated { line }),
            None => None,
        };
        let findings = self.dialects.end_log(cut.is_some(), &self.options)?;
        self.take(findings);
        if let Some((line, text)) = cut {
            let gap = self.transcripts.gap_for_cut_line(place(line), &text);
            self.take(vec![Finding::Turn(gap)]);
        }
        Ok(None)
    }

    fn take(&mut self, findings: Vec<Finding>) {
        for finding in findings {
            let mut notes = Vec::new();
            let (place, report) = match finding {
                Finding::Turn(turn) => {
                    (turn.place, self.transcripts.turn(turn, &self.options, &mut notes))
                }
                Finding::Transcript(place, turns) => {
                    (place, self.transcripts.whole(turns, &self.options, &mut notes))
                }
                Finding::Event(place, author, event) => {
                    (place, Some(self.transcripts.event(place, &author, event)))
                }
                Finding::Call(place, draft) => {
                    let call;
                    (call, notes) = draft.finish(&self.options);
                    (place, Some(Report::Call(call.into())))
                }
                Finding::Parent(place, span) => (place, Some(Report::Parent(span))),
                Finding::Note(place, note) => {
                    notes.push(note);
                    (place, None)
                }
            };
            for note in notes {
                self.note(place, note);
            }
            if let Some(report) = report {
                self.report(place, report);
            }
        }
        // An unknown line counts against the transcript that it stands in, or else against what comes next.
        if let (Some(place), Some(latest)) = (self.unread_input, &self.transcripts.latest) {
            self.report(place, Report::Excerpt(latest.clone()));
        }
    }

    fn report(&mut self, Place { log, line, .. }: Place, mut report: Report) {
        let has_unread_input = match &mut report {
            Report::Call(call) => Some(&mut call.has_unread_input),
            Report::Excerpt(Excerpt { has_unread_input, .. }) => Some(has_unread_input),
            Report::Parent(span) => {
                self.has_report |= span.labels.session.is_some() || span.labels.subject.is_some();
                None
            }
        };
        if let Some(has_unread_input) = has_unread_input {
            *has_unread_input |= self.unread_input.take().is_some();
            self.has_report = true;
        }
        self.steps.push_back(Step { log, line, found: Found::Report(report) });
    }

    fn note(&mut self, place @ Place { log, line, .. }: Place, note: Note) {
        let Summary { passed_over, verified } = &mut self.summary;
        match &note {
            Note::Verified(name) => *verified.entry(name.to_string()).or_default() += 1,
            Note::PassedOver(name) => *passed_over.entry(name.clone()).or_default() += 1,
            Note::Unknown(sort, name) => {
                let name = if name.is_empty() { *sort } else { name };
                *passed_over.entry(name.into()).or_default() += 1;
                self.unread_input = Some(place);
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
