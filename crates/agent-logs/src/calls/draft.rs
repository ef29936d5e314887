//! A call while it is put together from its request and its answer.

use astp_context::{
    Call, Classification, Content, Given, Outcome, Part, Reply, ReplyPart, Role, SeenBy, Text,
};
use encoding::json::Value;

use super::{answer::Answer, request, response};
use crate::{
    labels,
    message::{
        self, Origin, Piece, ToolCalls,
        losses::{self, Trust},
    },
    options::Options,
    value::shortened,
    warning::{Cause, Loss, Note, Warning},
};

const UNREADABLE: Loss = Loss(
    Cause::Unreadable,
    "the response has a shape that ctxseal does not read, and is kept as an entry",
);
pub(crate) const BROKEN_OFF: Loss =
    Loss(Cause::CutOff, "a streamed response stops before its end, and is kept as far as it goes");

/// A call, and what there is to say about it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Reading {
    /// The call.
    pub call: Call,
    /// Each warning, once.
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Clone)]
pub(crate) struct Draft {
    pub call: Call,
    pub notes: Vec<Note>,
    classification: Option<Classification>,
}

impl Draft {
    /// A call with nothing in it yet.
    pub(crate) fn new(seen_by: SeenBy, options: &Options) -> Self {
        let mut call = Call::new(&options.agent);
        call.seen_by = seen_by;
        Self { call, notes: Vec::new(), classification: options.classification }
    }

    fn trust(&self) -> Trust {
        match self.call.seen_by {
            SeenBy::Proxy => Trust::Wire,
            SeenBy::Telemetry => Trust::Telemetry,
            _ => Trust::Log,
        }
    }

    pub(crate) fn add_request(&mut self, request: &Value) {
        self.call.labels = labels::of_call(request);
        self.call.model = request::model(request).as_deref().map(short_name);
        self.add_setup(request::setup(request, self.trust()));
        self.add_held_history(request);
        let mut tool_calls = ToolCalls::default();
        for turn in request::turns(request).iter() {
            let mut pieces = message::read(turn, Role::User);
            let unanswered = tool_calls.follow(&mut pieces, None);
            // Elsewhere we have the request itself, and a result that is not in it was not sent.
            if self.trust() == Trust::Telemetry {
                self.add_history(unanswered);
            }
            self.add_history(losses::declare(pieces, self.trust(), Role::UnmatchedReply));
            if self.trust() != Trust::Wire {
                self.add_history(losses::flagged(turn, Role::User));
            }
        }
    }

    pub(crate) fn add_held_history(&mut self, request: &Value) {
        let (earlier_call, gap) = request::held_history(request);
        self.call.history.extend(earlier_call);
        self.add_history(gap);
    }

    pub(crate) fn add_setup(&mut self, pieces: Vec<Piece>) {
        for piece in losses::declare(pieces, self.trust(), Role::System) {
            match piece {
                Piece::Given(given) => self.call.setup.push(*given),
                Piece::Written(part) => {
                    self.call.setup.push(Given::text(Role::System, part.content()))
                }
                Piece::Note(note) => self.notes.push(note),
                Piece::ResultOf(_) | Piece::NullContent => {}
            }
        }
    }

    /// Adds the pieces of one turn.
    pub(crate) fn add_history(&mut self, pieces: Vec<Piece>) {
        let start = self.call.history.len();
        for piece in pieces {
            match piece {
                Piece::Given(given) => self.call.history.push(Part::Given(*given)),
                Piece::Written(part) => match self.call.history[start..].last_mut() {
                    Some(Part::Echo(echo)) => echo.parts.push(part),
                    _ => self.call.history.push(Part::Echo(Reply { parts: vec![part] })),
                },
                Piece::Note(note) => self.notes.push(note),
                Piece::ResultOf(_) | Piece::NullContent => {}
            }
        }
    }

    pub(crate) fn add_answer(&mut self, answer: Answer) {
        match answer {
            Answer::Whole(response) => {
                self.add_response(&response);
                let is_empty = self.call.replies.is_empty() && self.call.fetched.is_empty();
                if is_empty
                    && self.call.outcome != Outcome::Failed
                    && self.trust() != Trust::Telemetry
                {
                    self.notes.push(Note::lost_reply(Loss(
                        Cause::MissingReply,
                        "the response holds none",
                    )));
                }
            }
            Answer::Failed => self.call.outcome = Outcome::Failed,
            Answer::Unreadable(bytes) => {
                self.notes
                    .extend([Note::unknown("kind of response", ""), Note::lost_reply(UNREADABLE)]);
                let origin = Origin::of(Role::Provider).titled("a response that could not be read");
                self.add_choice(origin.unread(&bytes));
            }
            Answer::Streamed(stream) => {
                let streamed = stream.finish();
                self.notes.extend(streamed.notes);
                self.add_response(&streamed.response);
                if streamed.is_whole {
                    return;
                }
                self.call.replies.retain(|reply| !is_blank(reply));
                if streamed.has_failed && self.call.replies.is_empty() {
                    self.call.outcome = Outcome::Failed;
                } else {
                    self.call.outcome = Outcome::CutOff;
                    self.notes.push(Note::lost_reply(BROKEN_OFF));
                }
            }
        }
    }

    fn add_response(&mut self, response: &Value) {
        self.add_repeated_setup(response);
        let read = response::read(response);
        self.call.response_id = read.id.filter(|id| id.len() <= 256).map(Text::from);
        self.call.model = read.model.as_deref().map(short_name).or(self.call.model.take());
        self.call.outcome = read.outcome;
        self.add_choice(read.beside);
        for choice in read.choices {
            self.add_choice(choice.into_iter().flatten().collect());
        }
    }

    /// A Responses object repeats its request's setup, and spells out a stored prompt.
    fn add_repeated_setup(&mut self, response: &Value) {
        let has = |draft: &Self, role| {
            let mut setup = draft.call.setup.iter();
            setup.any(|given| {
                given.provision.role == Some(role) && given.content != Content::Missing
            })
        };
        if response.get("output").is_none() {
            return;
        }
        if !has(self, Role::System) || response["instructions"].as_array().is_some() {
            let mut pieces = request::system_prompt(response);
            pieces.retain(
                |piece| !matches!(piece, Piece::Given(given) if self.call.setup.contains(given)),
            );
            self.add_setup(pieces);
        }
        if !has(self, Role::Tools) {
            self.add_setup(request::tools(response));
        }
    }

    /// Adds what the model wrote of `pieces` as one reply, and the rest as fetched by the provider.
    pub(crate) fn add_choice(&mut self, mut pieces: Vec<Piece>) {
        ToolCalls::default().follow(&mut pieces, None);
        let mut reply = Reply::default();
        let mut missing = Vec::new();
        for piece in losses::declare(pieces, self.trust(), Role::MissingReply) {
            match piece {
                Piece::Given(given) if given.provision.role == Some(Role::MissingReply) => {
                    missing = vec![*given]
                }
                Piece::Given(mut given) => {
                    given.provision.role = Some(Role::Provider);
                    self.call.fetched.push(*given);
                }
                Piece::Written(part) => reply.parts.push(part),
                Piece::Note(note) => self.notes.push(note),
                Piece::ResultOf(_) | Piece::NullContent => {}
            }
        }
        if !missing.is_empty() && !reply.parts.is_empty() {
            self.call.outcome = Outcome::CutOff;
        }
        self.call.fetched.extend(missing);
        if !reply.parts.is_empty() {
            self.call.replies.push(reply);
        }
    }

    pub(crate) fn finish(mut self) -> (Call, Vec<Note>) {
        let call = &mut self.call;
        call.has_unread_input = self.notes.iter().any(Note::is_unread_input);
        let history = call.history.iter_mut().filter_map(|part| match part {
            Part::Given(given) => Some(given),
            _ => None,
        });
        for given in call.setup.iter_mut().chain(history).chain(&mut call.fetched) {
            given.provision.pii_classification = self.classification;
        }
        (self.call, self.notes)
    }

    pub(crate) fn into_reading(self) -> Reading {
        const MOST_WARNINGS: usize = 64;
        let (call, notes) = self.finish();
        let mut warnings = Vec::new();
        for warning in notes.into_iter().filter_map(Note::into_warning) {
            if warnings.len() < MOST_WARNINGS && !warnings.contains(&warning) {
                warnings.push(warning);
            }
        }
        Reading { call, warnings }
    }
}

fn short_name(name: &str) -> Text {
    shortened(name, 256).into()
}

fn is_blank(reply: &Reply) -> bool {
    reply.parts.iter().all(|part| matches!(part, ReplyPart::Text(text) if text.is_empty()))
}
