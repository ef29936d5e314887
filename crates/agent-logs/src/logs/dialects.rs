//! Tells dialects apart by the shape of a value, and hands it to the one that reads it.

use std::path::PathBuf;

use astp_context::{CallLabels, Classification};
use encoding::json::Value;

use super::{
    calls::{self, Batches, CallLog},
    claude_code::{self, ClaudeCode},
    codex::{self, Rollout},
    events::Events,
    finding::{Finding, Line, Turn},
    foreign::{self, Evidence},
    mcp::{self, Traffic},
    telemetry::{self, Exports},
};
use crate::{
    calls::{request, response, stream},
    error::{Error, Result},
    labels,
    message::{self, Trust},
    options::{Format, Options},
    value::*,
    warning::Note,
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    Event,
    Export,
    Envelopes,
    Mcp,
    Codex,
    ClaudeCode,
    /// A request, a response, both, or an event of a stream.
    Call,
    Message,
    /// Lines that were gathered into one array.
    Lines,
    Unknown,
}

/// The shape of `value`, in a log that is said to be of `format`, after a value of the shape `previous`.
fn shape(value: &Value, format: Option<Format>, previous: Option<Shape>) -> Shape {
    let any = |test: fn(&Value) -> bool| test(value) || items(value).iter().any(test);
    let goes_on_as_mcp = previous == Some(Shape::Mcp) && value.get("role").is_none();
    let has_kind = value.get("kind").is_some() && value.get("type").is_none();
    match format {
        Some(Format::Events) => Shape::Event,
        Some(Format::Otel) => Shape::Export,
        Some(Format::Arp) => Shape::Envelopes,
        Some(Format::Mcp) if any(mcp::is_message) || any(mcp::could_be_message) => Shape::Mcp,
        Some(Format::Mcp) => Shape::Unknown,
        Some(Format::Conversation) => shape_in_a_conversation(value),
        None if previous == Some(Shape::Event) => Shape::Event,
        None if telemetry::is_export(value) => Shape::Export,
        None if any(mcp::is_envelope) => Shape::Envelopes,
        None if any(mcp::is_message) || goes_on_as_mcp && mcp::could_be_message(value) => {
            Shape::Mcp
        }
        None => match shape_in_a_conversation(value) {
            Shape::Unknown if has_kind => Shape::Event,
            Shape::Unknown if previous == Some(Shape::Envelopes) => Shape::Envelopes,
            shape => shape,
        },
    }
}

fn shape_in_a_conversation(value: &Value) -> Shape {
    match value {
        Value::Array(all) if is_one_history(all) => Shape::Call,
        Value::Array(_) => Shape::Lines,
        _ if stream::is_event(value) => Shape::Call,
        _ if codex::is_line(value) => Shape::Codex,
        _ if claude_code::is_line(value) => Shape::ClaudeCode,
        _ if calls::is_wrapper(value) || request::is_request(value) => Shape::Call,
        _ if response::is_response(value) => Shape::Call,
        _ if message::is_turn(value) => Shape::Message,
        _ if response::is_failure(value) => Shape::Call,
        _ => Shape::Unknown,
    }
}

fn is_one_history(all: &[Value]) -> bool {
    let is_a_line =
        |item: &Value| has_any(&item["message"], &["role"]) || request::is_request(item);
    let mut sessions = all.iter().filter_map(labels::session);
    let has_several = sessions.next().is_some_and(|first| sessions.any(|other| other != first));
    all.iter().any(message::is_turn) && !all.iter().any(is_a_line) && !has_several
}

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
    /// The labels of the latest bare message, which one that names no session has too.
    labels: CallLabels,
    evidence: Evidence,
    /// The shape of the last value that had one.
    previous: Option<Shape>,
    has_content: bool,
}

impl Dialects {
    pub(crate) fn start_log(&mut self, folder: Option<PathBuf>, options: &Options) -> Result<()> {
        self.log = Log::default();
        self.log.events.folder = folder;
        let is_guessable = options.classification == Some(Classification::LowEntropyPersonal);
        if options.bind_source_version && is_guessable {
            return Err(Error::GuessableSource);
        }
        Ok(())
    }

    pub(crate) fn read(&mut self, mut line: Line, options: &Options) -> Result<Vec<Finding>> {
        self.serial += 1;
        line.place.serial = self.serial;
        let shape = shape(&line.value, options.format, self.log.previous);
        if let (Shape::Lines | Shape::Mcp, Value::Array(values)) = (shape, &mut line.value) {
            let mut findings = Vec::new();
            for (index, value) in std::mem::take(values).into_iter().enumerate() {
                let inner = self.read(Line { value, ..line }, options);
                findings.extend(inner.map_err(|error| error.within(index))?);
            }
            return Ok(findings);
        }
        if !matches!(shape, Shape::Export | Shape::Mcp | Shape::Envelopes) {
            foreign::refuse_by_name(&line)?;
        }
        self.log.evidence.see_line(&line.value);
        if shape == Shape::Unknown {
            return self.log.unknown(&line);
        }
        self.log.has_content |= !claude_code::is_bookkeeping(&line.value);
        let findings = self.read_as(shape, line, options)?;
        self.log.previous = Some(shape);
        if shape != Shape::Export {
            self.log.evidence.weigh(&findings)?;
        }
        Ok(findings)
    }

    fn read_as(&mut self, shape: Shape, line: Line, options: &Options) -> Result<Vec<Finding>> {
        let log = &mut self.log;
        let mut findings = Vec::new();
        let is_unnamed = shape == Shape::Message && labels::session(&line.value).is_none();
        let is_answer = is_unnamed && role(&line.value) == "assistant" && log.calls.has_request();
        let turns = match shape {
            // An event is never another tool's bookkeeping: what came before it is a mistyped event.
            Shape::Event if log.previous.is_none() && log.evidence.unknown_lines > 0 => {
                return Err(Error::shape("a line before this first event has no `kind`"));
            }
            Shape::Event => return log.events.read(line, options),
            Shape::Export => return self.exports.read(line),
            _ if shape == Shape::Call || is_answer => {
                return log.calls.read(line, &mut self.batches);
            }
            Shape::Envelopes => log.mcp.read_envelopes(&line, options)?,
            Shape::Mcp => log.mcp.read(&line, options)?,
            Shape::ClaudeCode => self.claude_code.read(line)?,
            _ if shape == Shape::Codex || is_unnamed && log.codex.has_begun => {
                log.codex.read(line)?
            }
            _ => {
                // A conversation that came whole before it comes first.
                findings.extend(log.calls.release_transcript());
                vec![log.message(line)]
            }
        };
        if let Some(turn) = turns.iter().rfind(|turn| !turn.parts.list.is_empty()) {
            log.calls.note_turn(&turn.labels);
        }
        findings.extend(turns.into_iter().map(Finding::Turn));
        Ok(findings)
    }

    /// What was held until the end of the log, whose last line may have been cut off.
    pub(crate) fn end_log(&mut self, is_cut: bool, options: &Options) -> Result<Vec<Finding>> {
        let mut log = std::mem::take(&mut self.log);
        let mut findings = log.calls.finish();
        findings.extend(self.claude_code.end_log().map(Finding::Turn));
        findings.extend(log.events.finish(options));
        findings.extend(log.mcp.finish()?.into_iter().map(Finding::Turn));
        log.evidence.weigh(&findings)?;
        if !log.has_content && !is_cut {
            let is_empty = log.evidence.unknown_lines == 0;
            return Err(if is_empty { Error::Empty } else { Error::Unrecognized });
        }
        log.evidence.verdict()?;
        Ok(findings)
    }

    /// What waited for another log.
    pub(crate) fn finish(&mut self) -> Vec<Finding> {
        let mut findings = self.batches.finish();
        findings.extend(self.claude_code.finish().into_iter().map(Finding::Turn));
        findings.extend(self.exports.release(|_| true));
        findings
    }
}

impl Log {
    /// With no session a user's id stays unknown, since several people's lines may then be mixed.
    fn message(&mut self, Line { place, value: mut message, .. }: Line) -> Turn {
        let subject = ["user_id", "userId"];
        if let session @ Some(_) = labels::session(&message) {
            self.labels.session = session;
            self.labels.subject = labels::label(&message, &subject);
            for key in subject {
                take(&mut message, key);
            }
        }
        Turn::new(place, self.labels.clone(), Trust::Log).with_message(&message)
    }

    fn unknown(&mut self, Line { place, value, .. }: &Line) -> Result<Vec<Finding>> {
        let has_words =
            kind(value).is_empty() && has_any(value, &["content", "message", "messages"]);
        if self.previous.is_none() && (value.as_object().is_none() || has_words) {
            return Err(Error::Unrecognized);
        }
        if value.as_object().is_none() {
            return Err(Error::shape("expected an object or an array"));
        }
        self.evidence.see_unknown_line(value, place.line);
        let sort = if kind(value).is_empty() { "kind of line" } else { "line type" };
        Ok(vec![Finding::Note(*place, Note::unknown(sort, kind(value)))])
    }
}
