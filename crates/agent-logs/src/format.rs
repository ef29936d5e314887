//! Telling formats apart by their shape.

use encoding::json::Value;

use crate::{
    Error,
    calls::{exchange, pairing, request, response, stream},
    dialects::{claude_code, codex, events, foreign, litellm, mcp, protocols},
    message, otel, session,
    sink::Sink,
    table::Outcome,
    value::{has_any, items, kind, name, role, take},
};

encoding::vocabulary! {
    /// A kind of log.
    Format {
        /// ctxseal's own, one event a line.
        Events = "events",
        /// OpenAI Chat Completions messages.
        OpenAiChat = "openai-chat",
        /// OpenAI Responses items.
        OpenAiResponses = "openai-responses",
        /// Anthropic Messages.
        Anthropic = "anthropic",
        /// MCP JSON-RPC traffic, and Attested Context results.
        Mcp = "mcp",
        /// ARP envelopes.
        Arp = "arp",
        /// OpenTelemetry traces and logs, in OTLP/JSON.
        Otel = "otel",
    }
}

impl Format {
    pub(crate) fn list() -> &'static str {
        "ctxseal events (events), OpenAI Chat Completions (openai-chat), OpenAI Responses and Codex \
         (openai-responses), Anthropic Messages and Claude Code (anthropic), OpenTelemetry (otel), \
         MCP JSON-RPC traffic and Attested Context results (mcp), and ARP envelopes (arp)"
    }
}

type Shape = (fn(&Value) -> bool, fn(Value, &mut Sink) -> Outcome);

/// The shapes that a line of a conversation may have. The first that fits reads it.
const CONVERSATIONS: &[Shape] = &[
    (stream::is_event, stream::read),
    (codex::is_line, |line, sink| codex::read(&line, sink)),
    (claude_code::is_line, |line, sink| claude_code::read(&line, sink)),
    (litellm::is_payload, litellm::read),
    (exchange::is_wrapper, exchange::read_wrapper),
    (request::is_request, exchange::read_request),
    (|line| items(line).iter().any(message::is_turn), exchange::read_request),
    (response::is_response, |line, sink| exchange::response(line, None, sink)),
    (message::is_turn, loose_message),
    (response::is_failure, failure),
];

/// A message on a line of its own. An assistant's, right after a request, is the answer to it.
fn loose_message(mut message: Value, sink: &mut Sink) -> Outcome {
    let session = session::of(&message);
    // With no session it stays unknown, since several people's lines may then be mixed.
    let subject = session.as_ref().and_then(|_| name(&message, session::SUBJECT));
    if subject.is_some() {
        session::SUBJECT.iter().for_each(|key| drop(take(&mut message, key)));
    }
    if session.is_none() && role(&message) == "assistant" && !sink.file.unanswered.is_empty() {
        pairing::answer(&message, sink);
    } else {
        sink.enter_for(session, subject);
    }
    message::turn(&message, sink)
}

fn failure(error: Value, sink: &mut Sink) -> Outcome {
    if stream::is_open(sink) {
        stream::read(error, sink)
    } else {
        exchange::response(error, None, sink)
    }
}

/// Hands each value of one log to its reader.
#[derive(Default)]
pub(crate) struct Recognizer {
    /// The format of the last value that had one. One of them stands for all conversations.
    recognized: Option<Format>,
}

impl Recognizer {
    pub(crate) fn read(&mut self, value: Value, sink: &mut Sink) -> Outcome {
        let any = |test: fn(&Value) -> bool| test(&value) || items(&value).iter().any(test);
        let format =
            match sink.options.format.or(self.recognized.filter(|own| *own == Format::Events)) {
                Some(Format::Mcp) if !(any(mcp::is_message) || any(mcp::could_be_message)) => {
                    return self.unknown(&value, sink);
                }
                Some(format) => format,
                None if otel::is_export(&value) => Format::Otel,
                None if any(protocols::is_envelope) => Format::Arp,
                None if any(mcp::is_message) => Format::Mcp,
                None => return self.by_shape(value, sink),
            };
        self.read_as(format, value, sink)
    }

    fn read_as(&mut self, format: Format, value: Value, sink: &mut Sink) -> Outcome {
        match format {
            Format::Events => events::read(value, sink)?,
            Format::Otel => otel::read(value, sink)?,
            Format::Mcp => mcp::read(&value, sink)?,
            Format::Arp => protocols::envelopes(&value, sink)?,
            _ => return self.by_shape(value, sink),
        }
        self.recognized = Some(format);
        Ok(())
    }

    fn by_shape(&mut self, value: Value, sink: &mut Sink) -> Outcome {
        foreign::refuse_line(&value, sink)?;
        let is_mcp = self.recognized == Some(Format::Mcp) && value.get("role").is_none();
        let is_gathered = session::are_mixed(&value)
            || items(&value).iter().any(|line| {
                line["message"].get("role").is_some()
                    || line.get("role").is_none() && request::is_request(line)
            });
        let shape = CONVERSATIONS.iter().find(|(fits, _)| !is_gathered && fits(&value));
        match (shape, value) {
            (_, value) if is_mcp && mcp::could_be_message(&value) => {
                self.read_as(Format::Mcp, value, sink)
            }
            (Some((_, read)), value) => {
                self.recognized = Some(Format::OpenAiChat);
                read(value, sink)
            }
            // Lines that were gathered into one array.
            (None, Value::Array(lines)) => {
                lines.into_iter().enumerate().try_for_each(|(index, line)| {
                    sink.next_line(sink.line);
                    self.read(line, sink).map_err(|error| error.within(index))
                })
            }
            (None, value) if value.get("kind").is_some() && value.get("type").is_none() => {
                // An event is never another tool's bookkeeping: what came before it is a mistyped event.
                if self.recognized.is_none() && sink.file.has_unknown {
                    return Err(Error::shape("a line before this first event has no `kind`"));
                }
                self.read_as(Format::Events, value, sink)
            }
            (None, value) if self.recognized == Some(Format::Arp) => {
                self.read_as(Format::Arp, value, sink)
            }
            (None, value) => self.unknown(&value, sink),
        }
    }

    fn unknown(&self, line: &Value, sink: &mut Sink) -> Outcome {
        let looks_like_a_message =
            kind(line).is_empty() && has_any(line, &["content", "message", "messages"]);
        match (self.recognized, line.as_object()) {
            (None, None) => Err(Error::Unrecognized),
            (None, _) if looks_like_a_message => Err(Error::Unrecognized),
            (_, None) => Err(Error::shape("expected an object or an array")),
            _ => {
                sink.unknown(
                    if kind(line).is_empty() { "kind of line" } else { "line type" },
                    kind(line),
                );
                Ok(())
            }
        }
    }
}
