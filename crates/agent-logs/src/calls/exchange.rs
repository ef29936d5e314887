//! The ways in which a log lays out a call: whole on one line, or its halves apart.

use encoding::json::{self, Value};

use super::{batch, pairing, request, response, stream};
use crate::{
    Conversation, ConversationId, Error, Place, message, segment, session,
    sink::Sink,
    table::Outcome,
    time,
    value::{self, first, has_any, is_present, name},
};

/// What a logger, or a batch file, puts beside a request or a response.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "id", "custom_id", "request_id", "requestId", "trace_id", "method", "url", "path", "endpoint",
    "headers", "status", "error", "model", "provider", "usage", "metadata", "logged_at", "service",
    "conversation",
];

const REQUEST: &[&str] = &["request", "body", "params"];
const RESPONSE: &[&str] = &["response", "result"];
const BODY: &[&str] = &["body", "body_raw", "events"];

/// Whether `line` wraps a request, a response or both.
pub(crate) fn is_wrapper(line: &Value) -> bool {
    let is_call = |key| {
        let call = first(line, key);
        let call = call.get("body").unwrap_or(call);
        let is_text = call.as_str().is_some_and(|text| text.starts_with('{'));
        is_text || request::is_request(call) || response::is_response(call)
    };
    line.get("custom_id").is_some() && [REQUEST, RESPONSE].iter().any(|keys| has_any(line, keys))
        || !request::is_request(line) && (is_call(&["request"]) || is_call(&["response"]))
}

/// The JSON in an HTTP message as loggers keep it: perhaps under `body`, perhaps as text.
pub(crate) fn body(mut message: Value) -> Value {
    let is_batch_result = message.get("message").is_some() && value::kind(&message) == "succeeded";
    let key = BODY.iter().copied().find(|key| !message[key].is_null());
    if let Some(key) = key.or(is_batch_result.then_some("message")) {
        message = value::take(&mut message, key);
    }
    let Some(text) = message.as_str().map(str::trim_start) else { return message };
    let parsed = if text.starts_with(['{', '[']) {
        // An HTTP body that was cut short must not pass for the words of a reply.
        json::parse_lenient(text).ok().or(key.map(|_| Value::Undecodable))
    } else if [":", "data:", "event:", "id:", "retry:"].iter().any(|own| text.starts_with(own)) {
        server_sent_events(text)
    } else {
        None
    };
    parsed.unwrap_or(message)
}

/// The events in the raw text of a stream, less a last one that was cut off. `None` if it has none.
fn server_sent_events(text: &str) -> Option<Value> {
    let data = text.lines().filter_map(|line| line.strip_prefix("data:")).map(str::trim);
    let data = data.filter(|data| !matches!(*data, "" | "[DONE]"));
    let mut events = Vec::from_iter(data.map(|data| json::parse_lenient(data).ok()));
    events.pop_if(|last| last.is_none());
    let is_stream = events.iter().any(Option::is_some);
    is_stream.then(|| events.into_iter().collect::<Option<_>>().unwrap_or(Value::Undecodable))
}

/// A proxy logs these among its other calls, and they are no turn of a conversation.
fn is_for_embeddings(line: &Value) -> bool {
    let url = first(line, &["url", "path", "endpoint", "request/url", "request/path"]).as_str();
    let route = url.and_then(|url| url.split('?').next());
    let vectors = value::items(first(line, &["response/data", "response/body/data"]));
    route.is_some_and(|route| route.ends_with("/embeddings"))
        || vectors.iter().any(|own| own.get("embedding").is_some())
}

pub(crate) fn read_wrapper(mut line: Value, sink: &mut Sink) -> Outcome {
    if is_for_embeddings(&line) {
        sink.pass_over("embeddings");
        return Ok(());
    }
    let id = name(&line, &["custom_id", "request_id", "requestId"]);
    let mut half = |keys: &'static [&'static str]| {
        let key = keys.iter().find(|key| line.get(key).is_some())?;
        Some((*key, value::take(&mut line, key)))
    };
    let (sent, received) = (half(REQUEST), half(RESPONSE));
    let lists = [BOOKKEEPING, time::MEMBERS, request::SUBJECT];
    sink.time_from(&line, time::MEMBERS);
    sink.wrapper_session = name(&line, session::MEMBERS);

    let Some((key, sent)) = sent.filter(|(_, sent)| !sent.is_null()) else {
        sink.check_members(&line, &lists);
        let received = received.unwrap_or_default().1;
        let Some(id) = id else { return response(received, None, sink) };
        batch::response(id, received, sink);
        return Ok(());
    };
    sink.time_from(&sent, time::MEMBERS);
    if has_any(&sent, BODY) {
        sink.check_members(&sent, &[&lists[..], &[BODY]].concat());
    }
    let sent = body(sent);
    if !request::is_request(&sent) && !value::items(&sent).iter().any(message::is_turn) {
        sink.unknown("kind of request", "");
        return Ok(());
    }
    let labels = Conversation {
        session: session::of(&line),
        subject: name(&line, request::SUBJECT),
        service: name(&line, &["service"]),
        merges_by_default: true,
        ..sink.conversation()
    };
    let conversation = request::read(&sent, labels, sink).map_err(|error| error.within(key))?;
    sink.check_members(&line, &lists);
    match (received, id) {
        (Some((key, received)), _) => {
            response(received, Some(conversation), sink).map_err(|error| error.within(key))?;
        }
        (None, _) if is_present(&line["error"]) => sink.pass_over("error"),
        (None, Some(id)) => batch::request(id, conversation, sink),
        (None, None) => pairing::wait(&sent, conversation, sink),
    }
    Ok(())
}

/// Reads a request or an array of messages, and the response if the same object holds it.
pub(crate) fn read_request(mut sent: Value, sink: &mut Sink) -> Outcome {
    let labels = sink.conversation();
    let conversation = request::read(&sent, labels, sink)?;
    if is_present(&sent["response"]) {
        let received = value::take(&mut sent, "response");
        response(received, Some(conversation), sink).map_err(|error| error.within("response"))
    } else if response::is_response(&sent) {
        response::read(&sent, sink)
    } else {
        pairing::wait(&sent, conversation, sink);
        Ok(())
    }
}

/// Reads what came back: a response, a stream's events, a message, its text, or a failure. Without a
/// `conversation`, its request is looked for.
pub(crate) fn response(
    received: Value,
    conversation: Option<ConversationId>,
    sink: &mut Sink,
) -> Outcome {
    sink.time_from(&received, &["timestamp"]);
    let status = value::integer(first(&received, &["status_code", "statusCode", "status"]));
    let received = body(received);
    let is_an_error = status.is_some_and(|status| status >= 400) || response::is_failure(&received);
    let has_failed = is_an_error && !response::is_response(&received)
        || matches!(value::kind(&received), "errored" | "canceled" | "expired")
        || !is_present(&received);
    match conversation {
        Some(_) if has_failed => sink.pass_over("error"),
        None if has_failed => pairing::fail(sink),
        _ => {
            let conversation = conversation.unwrap_or_else(|| pairing::answer(&received, sink));
            sink.resume(conversation);
            sink.place = Place::New;
            return reply(received, conversation, sink);
        }
    }
    Ok(())
}

fn reply(received: Value, conversation: ConversationId, sink: &mut Sink) -> Result<(), Error> {
    match received {
        _ if response::is_response(&received) => return response::read(&received, sink),
        Value::Array(events) if events.iter().any(stream::is_event) => {
            return stream::read_whole(events, conversation, sink);
        }
        Value::Array(_) => return value::each(&received, |turn| message::turn(turn, sink)),
        _ if message::is_turn(&received) => return message::turn(&received, sink),
        Value::String(_) => {
            return segment::message(
                &encoding::object! { "role" => "assistant", "content" => received },
                sink,
            );
        }
        _ => sink.unknown("kind of response", ""),
    }
    Ok(())
}
