//! What loggers put around a call: a request beside its response, batch files, and LiteLLM's payloads.

use astp_context::{CallLabels, EntryType, Role};
use encoding::{json::Value, object};

use super::halves::{Received, Sent};
use crate::{
    calls::{answer::Answer, request, response},
    labels::{self, label},
    logs::finding::{Line, Place},
    message::{self, Origin, Piece, losses},
    time,
    value::{
        self, at, embedded_json, first, has_any, integer, is_present, items, kind, name, take, text,
    },
    warning::{Cause, Loss, Note},
};

/// What a logger, or a batch file, puts beside a request or a response.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "id", "custom_id", "key", "request_id", "requestId", "trace_id", "method", "url", "path", "endpoint",
    "headers", "status", "error", "model", "provider", "usage", "metadata", "logged_at", "service",
    "conversation",
];

/// The same in LiteLLM's `StandardLoggingPayload` and `SpendLogsPayload`.
#[rustfmt::skip]
const LITELLM: &[&str] = &[
    "id", "request_id", "trace_id", "call_id", "litellm_call_id", "call_type", "status",
    "status_fields", "startTime", "endTime", "completionStartTime", "model", "model_id", "model_group",
    "model_map_information", "custom_llm_provider", "api_base", "api_key", "metadata", "cache_hit",
    "cache_key", "request_tags", "user", "end_user", "team_id", "organization_id", "agent_id",
    "requester_ip_address", "user_agent", "cost_breakdown", "response_cost_failure_debug_info",
    "error_str", "error_information", "hidden_params", "guardrail_information",
    "standard_built_in_tools_params", "mcp_namespaced_tool_name",
];

const REQUEST: &[&str] = &["request", "body", "params"];
const RESPONSE: &[&str] = &["response", "result"];
const BODY: &[&str] = &["body", "body_raw", "events"];

const NOT_LOGGED: Loss = Loss(
    Cause::CaptureOff,
    "LiteLLM did not log the messages; see its `turn_off_message_logging` and `store_prompts_in_spend_logs`",
);
const UNREADABLE: Loss =
    Loss(Cause::Unreadable, "a request has a shape that ctxseal does not read, or was cut off");

/// What one line has of a call.
#[derive(Default)]
pub(super) struct Logged {
    pub sent: Option<Sent>,
    pub received: Option<Received>,
    /// The id that joins halves on different lines.
    pub id: Option<String>,
    /// Why it has neither half.
    pub notes: Vec<Note>,
}

fn is_litellms(line: &Value) -> bool {
    line.get("call_type").is_some() && has_any(line, &["messages", "response"])
}

/// Whether `line` wraps a request, a response or both.
pub(in crate::logs) fn is_wrapper(line: &Value) -> bool {
    let is_half = |key| {
        let half = line[key].get("body").unwrap_or(&line[key]);
        text(half).starts_with('{') || request::is_request(half) || response::is_response(half)
    };
    let is_an_event = kind(line).starts_with("response.");
    is_litellms(line)
        || line.get("custom_id").is_some() && (has_any(line, REQUEST) || has_any(line, RESPONSE))
        || !request::is_request(line) && !is_an_event && (is_half("request") || is_half("response"))
}

pub(super) fn unwrap(Line { place, value: mut line, .. }: Line) -> Logged {
    if let Some(job) = other_job(&line) {
        return Logged { notes: vec![Note::passed_over(job)], ..Logged::default() };
    }
    if is_litellms(&line) {
        return litellm(line, place);
    }
    let mut half = |keys: &[&str]| {
        keys.iter().find(|key| line.get(key).is_some()).map(|key| take(&mut line, key))
    };
    let request = half(REQUEST).filter(|request| !request.is_null());
    let response = half(RESPONSE);
    let mut notes = Vec::new();
    let time = time::stated(&line, time::MEMBERS, &mut notes);
    let labels = CallLabels { service: label(&line, &["service"]), ..labels::of_call(&line) };
    let mut beside =
        message::unknown_members(&line, &[BOOKKEEPING, time::MEMBERS, labels::SUBJECT]);
    beside.extend(notes.into_iter().map(Piece::Note));

    let has_failed = is_present(&line["error"]) || request.is_none();
    let mut received =
        response.or(has_failed.then_some(Value::Null)).map(|response| received(response, place));
    let mut sent = request.map(|request| sent(request, &line, place));
    if let Some(sent) = &mut sent {
        sent.labels = labels::filled(labels, &sent.labels);
        sent.time = sent.time.or(time);
        sent.more.extend(beside);
        sent.more.extend(losses::flagged(&line, Role::User));
    } else if let Some(received) = &mut received {
        received.labels = labels::filled(labels, &received.labels);
        received.time = received.time.or(time);
        let notes = beside
            .into_iter()
            .filter_map(|piece| if let Piece::Note(note) = piece { Some(note) } else { None });
        received.notes.extend(notes);
    }
    Logged {
        sent,
        received,
        id: name(&line, &["custom_id", "request_id", "requestId", "key"]),
        notes: Vec::new(),
    }
}

/// A proxy logs these among its other calls, and they are no turn of a conversation.
fn other_job(line: &Value) -> Option<&'static str> {
    let url = text(first(line, &["url", "path", "endpoint", "request/url", "request/path"]));
    let route = url.split('?').next().unwrap_or_default();
    let vectors = items(first(line, &["response/data", "response/body/data"]));
    if route.ends_with("/embeddings")
        || vectors.iter().any(|vector| vector.get("embedding").is_some())
    {
        return Some("embeddings");
    }
    if route.ends_with("/count_tokens") || route.ends_with(":countTokens") {
        return Some("count of tokens");
    }
    ["embedding", "moderation", "rerank"]
        .into_iter()
        .find(|job| text(&line["call_type"]).ends_with(job))
}

/// A request as loggers keep it: perhaps under `body`, perhaps as text.
fn sent(mut message: Value, line: &Value, place: Place) -> Sent {
    let mut notes = Vec::new();
    let time = time::stated(&message, time::MEMBERS, &mut notes);
    let mut more = Vec::from_iter(notes.into_iter().map(Piece::Note));
    if let Some(key) = BODY.iter().find(|key| !message[key].is_null()) {
        more.extend(message::unknown_members(
            &message,
            &[BOOKKEEPING, time::MEMBERS, labels::SUBJECT, BODY],
        ));
        message = take(&mut message, key);
    }
    let mut body = embedded_json(&message).unwrap_or(message);
    if !request::is_request(&body) && !items(&body).iter().any(message::is_turn) {
        let origin = Origin::of(Role::User);
        more.push(Piece::Note(Note::unknown("kind of request", "")));
        let text = body.as_str().map_or_else(|| body.to_string(), String::from);
        more.extend(origin.titled("a request that could not be read").unread(text.as_bytes()));
        more.extend(origin.gap(UNREADABLE));
        body = object! {};
    }
    // Gemini and Bedrock have the model in the path, so a logger puts it beside the body.
    if body.as_object().is_some() && request::model(&body).is_none() && !line["model"].is_null() {
        value::set(&mut body, "model", line["model"].clone());
    }
    let mut sent = Sent::new(place, body);
    sent.time = sent.time.or(time);
    sent.more.extend(more);
    sent
}

/// What came back, as loggers keep it: a response, a stream's events, a message, its words, or a failure.
pub(super) fn received(mut message: Value, place: Place) -> Received {
    let mut notes = Vec::new();
    let time = time::stated(&message, &["timestamp"], &mut notes);
    let status = integer(first(&message, &["status_code", "statusCode", "status"]));
    let is_batch_result = kind(&message) == "succeeded";
    let key =
        BODY.iter().find(|key| !message[key].is_null()).or(is_batch_result.then_some(&"message"));
    let body = if let Some(key) = key { take(&mut message, key) } else { message };
    let answer = match body {
        Value::String(text) => match Answer::of_text(&text, &mut notes) {
            Some(answer) => answer,
            // An HTTP body that was cut short must not pass for the words of a reply.
            None if key.is_some() => Answer::Unreadable(text.into()),
            None => Answer::Whole(object! { "role" => "assistant", "content" => text }),
        },
        other => Answer::of_value(other),
    };
    let has_failed =
        status.is_some_and(|status| status >= 400) && !matches!(answer, Answer::Whole(_));
    Received {
        time,
        notes,
        ..Received::new(place, if has_failed { Answer::Failed } else { answer })
    }
}

fn litellm(mut payload: Value, place: Place) -> Logged {
    let response = take(&mut payload, "response");
    let [messages, parameters, proxied] = ["messages", "model_parameters", "proxy_server_request"]
        .map(|key| {
            let member = take(&mut payload, key);
            embedded_json(&member).unwrap_or(member)
        });
    let mut body = if is_present(&messages) { parameters } else { proxied };
    if is_present(&messages) {
        value::set(
            &mut body,
            if messages.as_array().is_some() { "messages" } else { "input" },
            messages,
        );
    }
    if request::model(&body).is_none() {
        value::set(&mut body, "model", payload["model"].clone());
    }
    let mut more = message::unknown_members(&payload, &[LITELLM]);
    if !request::is_request(&body) {
        more.extend(Origin::of(Role::User).gap(NOT_LOGGED));
    }
    let retrieval = Origin::of(Role::Tool).typed(EntryType::Retrieval).titled("vector store");
    more.extend(retrieval.optional(at(&payload, "metadata/vector_store_request_metadata")));

    let mut sent = Sent::new(place, body);
    let mut received = received(response, place);
    let stated = CallLabels {
        session: label(
            &payload,
            &["session_id", "metadata/session_id", "metadata/requester_metadata/session_id"],
        ),
        subject: label(&payload, &["end_user", "metadata/user_api_key_end_user_id"]),
        service: None,
    };
    // LiteLLM copies Claude Code's packed ids into `end_user`.
    let packed = labels::of_call(
        &object! { "metadata" => object! { "user_id" => payload["end_user"].clone() } },
    );
    sent.labels =
        labels::filled(if packed.session.is_some() { packed } else { stated }, &sent.labels);
    sent.time = time::stated(&payload, &["startTime"], &mut received.notes);
    sent.id =
        name(&payload, &["id", "request_id"]).filter(|id| sent.time.is_some() && id.len() <= 256);
    sent.more.extend(more);
    received.time = time::stated(&payload, &["endTime"], &mut received.notes);
    // A spend log that keeps no content has an empty response for a call that ended well.
    if matches!(received.answer, Answer::Failed) && text(&payload["status"]) == "success" {
        received.answer = Answer::Whole(object! {});
    }
    Logged { sent: Some(sent), received: Some(received), ..Logged::default() }
}
