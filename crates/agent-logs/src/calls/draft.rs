//! A call while it is put together from its request and its answer.

use astp_context::{Call, Content, Given, Outcome, Part, Reply, Role, SeenBy, Text};
use encoding::{json::Value, object};

use super::{
    request, response,
    stream::{self, Stream},
};
use crate::{
    labels,
    message::{self, Origin, Parts, ToolCalls, Trust, entry, gemini},
    options::Options,
    value::*,
    warning::{Cause, Loss, Note, Warning},
};

const UNREADABLE: Loss = Loss(
    Cause::Unreadable,
    "the response has a shape that ctxseal does not read, and is kept as an entry",
);
const BROKEN_OFF: Loss =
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

/// What came back for a request.
pub(crate) enum Answer {
    /// A response, or a message that stands for one.
    Whole(Value),
    Streamed(Stream),
    Failed,
    /// Something of another shape, which is kept as an entry.
    Unreadable(Vec<u8>),
}

impl Answer {
    /// A response, a stream's events, messages, or an error.
    pub(crate) fn of_value(body: Value) -> Self {
        match body {
            _ if response::is_response(&body) || message::is_turn(&body) => Self::Whole(body),
            _ if response::is_failure(&body) || !is_present(&body) => Self::Failed,
            _ if matches!(kind(&body), "errored" | "canceled" | "expired") => Self::Failed,
            Value::Array(all) if all.iter().any(stream::is_event) => {
                Self::Streamed(Stream::of(all))
            }
            Value::Array(all) if all.iter().any(response::is_failure) => Self::Failed,
            _ if items(&body).iter().any(message::is_turn) => {
                Self::Whole(object! { "output" => body })
            }
            _ => Self::Unreadable(body.to_string().into()),
        }
    }

    /// The text of an HTTP body, which may have been cut off. `None` if it is neither JSON nor a stream.
    pub(crate) fn of_text(body: &str, notes: &mut Vec<Note>) -> Option<Self> {
        let body = body.trim_start_matches(['\u{feff}', ' ', '\t', '\r', '\n']);
        if body.starts_with(['{', '['])
            && let Some(whole) = stream::parse(body, notes)
        {
            return Some(Self::of_value(whole));
        }
        Stream::of_text(body, notes).map(Self::Streamed)
    }

    /// The members that describe the response.
    pub(crate) fn head(&self) -> &Value {
        match self {
            Self::Whole(response) => response,
            Self::Streamed(stream) => &stream.head,
            _ => &Value::Null,
        }
    }
}

pub(crate) struct Draft {
    pub call: Call,
    pub notes: Vec<Note>,
    trust: Trust,
}

impl Draft {
    /// A call with nothing in it yet.
    pub(crate) fn new(trust: Trust) -> Self {
        let mut call = Call::new("");
        call.seen_by = match trust {
            Trust::Wire => SeenBy::Proxy,
            Trust::Telemetry => SeenBy::Telemetry,
            Trust::Log | Trust::CodingAgent => SeenBy::Log,
        };
        Self { call, notes: Vec::new(), trust }
    }

    pub(crate) fn add_request(&mut self, request: &Value) {
        self.call.labels = labels::of_call(request);
        self.call.model = request::model(request).map(|name| shortened(&name, 256).into());
        self.add_setup(request::setup(request, self.trust));
        self.add_history(request::held_history(request));
        let turns = request::turns(request);
        self.call.history.reserve(turns.len());
        let mut tool_calls = ToolCalls::default();
        for turn in turns.chunks(1) {
            let mut parts = Parts::new(self.trust);
            parts.missing_words = Role::UnmatchedReply;
            parts.read(turn, Role::User);
            let unanswered = tool_calls.follow(&mut parts, None);
            // Elsewhere we have the request itself, and a result that is not in it was not sent.
            if self.trust == Trust::Telemetry {
                self.add_history(unanswered);
            }
            if self.trust != Trust::Wire {
                parts.check_flags(&turn[0], Role::User);
            }
            self.add_history(parts);
        }
    }

    pub(crate) fn add_setup(&mut self, parts: Parts) {
        self.notes.extend(parts.notes);
        for part in parts.list {
            self.call.setup.push(match part {
                Part::Given(given) => given,
                Part::Echo(words) => Given::text(Role::System, words.message_text()),
                Part::Held { .. } => continue,
            });
        }
    }

    pub(crate) fn add_history(&mut self, parts: Parts) {
        self.notes.extend(parts.notes);
        self.call.history.extend(parts.list);
    }

    pub(crate) fn add_answer(&mut self, answer: Answer) {
        match answer {
            Answer::Whole(response) => {
                self.add_response(response);
                let is_empty = self.call.replies.is_empty() && self.call.fetched.is_empty();
                let is_lost = is_empty && self.call.outcome != Outcome::Failed;
                if is_lost && self.trust != Trust::Telemetry {
                    let loss = Loss(Cause::MissingReply, "the response holds none");
                    self.notes.push(Note::lost_reply(loss));
                }
            }
            Answer::Failed => self.call.outcome = Outcome::Failed,
            Answer::Unreadable(body) => {
                let mut parts = Parts::new(self.trust);
                parts.notes =
                    vec![Note::unknown("kind of response", ""), Note::lost_reply(UNREADABLE)];
                let title = "a response that could not be read";
                parts.unread(Origin::of(Role::Provider).titled(title), &body);
                self.add_choice(parts);
            }
            Answer::Streamed(mut stream) => {
                self.notes.append(&mut stream.notes);
                self.add_response(stream.take_response());
                if stream.is_whole {
                    return;
                }
                self.call.replies.retain(|reply| *reply != Reply::text(""));
                if stream.has_failed && self.call.replies.is_empty() {
                    self.call.outcome = Outcome::Failed;
                } else {
                    self.call.outcome = Outcome::CutOff;
                    self.notes.push(Note::lost_reply(BROKEN_OFF));
                }
            }
        }
    }

    fn add_response(&mut self, mut response: Value) {
        if response::is_of_gemini(&response) {
            response = gemini::in_camel_case(&response);
        }
        if response.get("output").is_some() {
            self.add_repeated_setup(&response);
        }
        let id = name(&response, &["id", "responseId"]);
        self.call.response_id = id.filter(|id| id.len() <= 256).map(Text::from);
        if let Some(model) = name(&response, &["model", "modelVersion"]) {
            self.call.model = Some(shortened(&model, 256).into());
        }
        let choices = response::choices(&response, self.trust);
        self.call.outcome = response::outcome(&response, !choices.is_empty());
        self.add_choice(response::beside_the_choices(&response, self.trust));
        for choice in choices {
            self.add_choice(choice);
        }
    }

    /// A Responses object repeats its request's setup, and spells out a stored prompt.
    fn add_repeated_setup(&mut self, response: &Value) {
        let setup = &self.call.setup;
        let is_known = |given: &Given| given.content != Content::Missing;
        let has =
            |role| setup.iter().any(|given| given.provision.role == Some(role) && is_known(given));
        let mut parts = Parts::new(self.trust);
        if !has(Role::System) || response["instructions"].as_array().is_some() {
            request::system_prompt(response, &mut parts);
            parts.list.retain(|part| !matches!(part, Part::Given(given) if setup.contains(given)));
        }
        if !has(Role::Tools) {
            request::tools(response, &mut parts);
        }
        self.add_setup(parts);
    }

    /// Adds what the model wrote of `parts` as one reply, and the rest as fetched by the provider.
    pub(crate) fn add_choice(&mut self, parts: Parts) {
        self.notes.extend(parts.notes);
        let mut reply = Reply::default();
        let mut missing = None;
        for part in parts.list {
            match part {
                Part::Given(gap) if gap.provision.role == Some(Role::MissingReply) => {
                    missing = Some(gap)
                }
                Part::Given(mut given) => {
                    given.provision.role = Some(Role::Provider);
                    self.call.fetched.push(given);
                }
                Part::Echo(written) => reply.parts.extend(written.parts),
                Part::Held { .. } => {}
            }
        }
        if !reply.parts.is_empty() {
            self.call.replies.push(reply);
            if missing.is_some() {
                self.call.outcome = Outcome::CutOff;
            }
        }
        self.call.fetched.extend(missing);
    }

    pub(crate) fn finish(self, options: &Options) -> (Call, Vec<Note>) {
        let Self { mut call, notes, .. } = self;
        call.has_unread_input |= notes.iter().any(Note::is_unread_input);
        if call.agent.is_empty() {
            call.agent = options.agent.clone();
        }
        let history = call.history.iter_mut().filter_map(entry);
        for given in call.setup.iter_mut().chain(history).chain(&mut call.fetched) {
            given.provision.pii_classification = options.classification;
        }
        (call, notes)
    }

    pub(crate) fn into_reading(self, options: &Options) -> Reading {
        const MOST_WARNINGS: usize = 64;
        let (call, notes) = self.finish(options);
        let mut warnings = Vec::new();
        for warning in notes.into_iter().filter_map(Note::into_warning) {
            if warnings.len() < MOST_WARNINGS && !warnings.contains(&warning) {
                warnings.push(warning);
            }
        }
        Reading { call, warnings }
    }
}
