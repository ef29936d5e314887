//! Hands each value of a log to the dialect that reads it.

use std::path::PathBuf;

use astp_context::Classification;
use encoding::json::Value;

use super::{
    calls::{Batches, CallLog},
    claude_code::{self, ClaudeCode},
    codex::Rollout,
    events::Events,
    finding::{Finding, Findings, Line, Place},
    foreign::{self, Evidence},
    mcp::Traffic,
    messages::Messages,
    shape::{self, Shape},
    telemetry::Exports,
};
use crate::{
    error::Error,
    labels,
    message::Piece,
    options::Options,
    value::{has_any, kind},
    warning::Note,
};

/// The dialects whose conversations may go on from one log to the next, and those of the current log.
#[derive(Default)]
pub(crate) struct Dialects {
    batches: Batches,
    claude_code: ClaudeCode,
    exports: Exports,
    log: Log,
    serial: u64,
}

#[derive(Default)]
struct Log {
    calls: CallLog,
    codex: Rollout,
    events: Events,
    mcp: Traffic,
    messages: Messages,
    evidence: Evidence,
    /// The shape of the last value that had one.
    previous: Option<Shape>,
    has_content: bool,
    has_unknown_line: bool,
}

impl Dialects {
    pub(crate) fn start_log(
        &mut self,
        folder: Option<PathBuf>,
        options: &Options,
    ) -> Result<(), Error> {
        self.log = Log { events: Events::new(folder), ..Log::default() };
        let is_guessable = options.classification == Some(Classification::LowEntropyPersonal);
        if options.bind_source_version && is_guessable {
            Err(Error::GuessableSource)
        } else {
            Ok(())
        }
    }

    pub(crate) fn read(&mut self, mut line: Line, options: &Options) -> Result<Findings, Error> {
        self.serial += 1;
        line.place.serial = self.serial;
        let place = line.place;
        let shape = shape::of(&line.value, options.format, self.log.previous);
        if let (Shape::Lines | Shape::Mcp, Value::Array(values)) = (shape, &mut line.value) {
            let mut findings = Findings::new();
            for (index, value) in std::mem::take(values).into_iter().enumerate() {
                let inner = Line { place, value, has_replacement: line.has_replacement };
                findings.extend(self.read(inner, options).map_err(|error| error.within(index))?);
            }
            return Ok(findings);
        }
        if !matches!(shape, Shape::Export | Shape::Mcp | Shape::Envelopes) {
            foreign::refuse_by_name(&line.value, place.line)?;
        }
        self.log.evidence.see_line(&line.value);
        self.log.has_content |=
            shape != Shape::Unknown && !claude_code::is_bookkeeping(&line.value);
        let findings = self.read_as(shape, line, options)?;
        if shape != Shape::Unknown {
            self.log.previous = Some(shape);
        }
        if shape != Shape::Export {
            self.log.judge(&findings)?;
        }
        if let Some((_, Finding::Turn(turn))) = findings.last().filter(|_| shape != Shape::Call) {
            self.log.calls.note_turn(&turn.labels);
        }
        Ok(findings)
    }

    fn read_as(&mut self, shape: Shape, line: Line, options: &Options) -> Result<Findings, Error> {
        let log = &mut self.log;
        match shape {
            // An event is never another tool's bookkeeping: what came before it is a mistyped event.
            Shape::Event if log.previous.is_none() && log.has_unknown_line => {
                Err(Error::shape("a line before this first event has no `kind`"))
            }
            Shape::Event => log.events.read(line, options),
            Shape::Export => self.exports.read(line, options),
            Shape::Envelopes => log.mcp.read_envelopes(&line, options),
            Shape::Mcp => log.mcp.read(&line, options),
            Shape::ClaudeCode => self.claude_code.read(line),
            Shape::Codex => log.codex.read(line),
            Shape::Call => log.calls.read(line, &mut self.batches, options),
            Shape::Message if log.calls.is_answered_by(&line.value) => {
                log.calls.read(line, &mut self.batches, options)
            }
            Shape::Message if log.codex.has_begun() && labels::session(&line.value).is_none() => {
                log.codex.read(line)
            }
            Shape::Message => {
                // A conversation that came whole before it comes first.
                let mut findings = log.calls.release_transcript(options);
                findings.extend(log.messages.read(line));
                Ok(findings)
            }
            Shape::Lines | Shape::Unknown => log.unknown(&line),
        }
    }

    /// What was held until the end of the log. `cut` is its last line, if that was cut off.
    pub(crate) fn end_log(
        &mut self,
        cut: Option<(Place, &str)>,
        options: &Options,
    ) -> Result<Findings, Error> {
        let mut log = std::mem::take(&mut self.log);
        let mut findings = log.calls.finish(options);
        findings.extend(self.claude_code.end_log());
        findings.extend(log.events.finish(options));
        findings.extend(log.mcp.finish()?);
        log.judge(&findings)?;
        if !log.has_content && cut.is_none() {
            return Err(if log.has_unknown_line { Error::Unrecognized } else { Error::Empty });
        }
        log.evidence.verdict()?;
        if let Some((place, text)) = cut {
            let mut strings = text.split('"').skip(1).step_by(2);
            let session =
                strings.find(|key| labels::SESSION.contains(key)).and_then(|_| strings.next());
            let session =
                session.filter(|name| !text.ends_with(name) && (1..4000).contains(&name.len()));
            findings.push((place, Finding::Cut(session.map(Into::into))));
        }
        Ok(findings)
    }

    /// What waited for another log.
    pub(crate) fn finish(&mut self, options: &Options) -> Findings {
        let mut findings = self.batches.finish(options);
        findings.extend(self.claude_code.finish());
        findings.extend(self.exports.finish(options));
        findings
    }
}

impl Log {
    fn unknown(&mut self, Line { place, value, .. }: &Line) -> Result<Findings, Error> {
        let looks_like_a_message =
            kind(value).is_empty() && has_any(value, &["content", "message", "messages"]);
        if self.previous.is_none() && (value.as_object().is_none() || looks_like_a_message) {
            return Err(Error::Unrecognized);
        }
        if value.as_object().is_none() {
            return Err(Error::shape("expected an object or an array"));
        }
        self.has_unknown_line = true;
        self.evidence.see_unknown_line(value, place.line);
        let sort = if kind(value).is_empty() { "kind of line" } else { "line type" };
        Ok(place.note(Note::unknown(sort, kind(value))))
    }

    /// Weighs what is unknown in `findings`. A role that no API has ends the log at once.
    fn judge(&mut self, findings: &Findings) -> Result<(), Error> {
        for (place, finding) in findings {
            let (note, turns) = match finding {
                Finding::Note(note) => (Some(note), &[][..]),
                Finding::Turn(turn) => (None, std::slice::from_ref(turn)),
                Finding::Transcript(_, turns) => (None, &turns[..]),
                _ => continue,
            };
            let pieces = turns.iter().flat_map(|turn| &turn.pieces);
            let inside = pieces
                .filter_map(|piece| if let Piece::Note(note) = piece { Some(note) } else { None });
            for note in note.into_iter().chain(inside) {
                if let Note::Unknown("role", _) = note {
                    let roles =
                        "a message's role is none of system, developer, user, assistant and tool";
                    return Err(Error::shape(roles).on_line(place.line));
                }
                self.evidence.see_note(note, place.line);
            }
        }
        Ok(())
    }
}
