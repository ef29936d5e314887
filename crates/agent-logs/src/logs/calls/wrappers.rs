//! What loggers put around a call: a request beside its response, batch files, and LiteLLM's payloads.

use astp_context::{CallLabels, EntryType, Role};
use encoding::{json::Value, object};

use super::halves::{Received, Sent};
use crate::{
    calls::{Answer, request, response},
    labels::{self, label},
    logs::finding::Place,
    message::{self, Origin, Parts, Trust},
    time,
    value::*,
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
pub(super) struct Logged {
    pub sent: Option<Sent>,
    pub received: Option<Received>,
    /// The id that joins halves on different lines.
    pub id: Option<String>,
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

/// A proxy logs these among its other calls, and they are no turn of a conversation.
pub(super) fn other_job(line: &Value) -> Option<&'static str> {
    let url = text(first(line, &["url", "path", "endpoint", "request/url", "request/path"]));
    let route = url.split('?').next().unwrap_or_default();
    let data = items(first(line, &["response/data", "response/body/data"]));
    if route.ends_with("/embeddings") || data.iter().any(|item| has_any(item, &["embedding"])) {
        return Some("embeddings");
    }
    if route.ends_with("/count_tokens") || route.ends_with(":countTokens") {
        return Some("count of tokens");
    }
    let jobs = ["embedding", "moderation", "rerank"];
    jobs.into_iter().find(|job| text(&line["call_type"]).ends_with(job))
}

/// Reads a wrapper, or else a bare request, history or response. A request may hold its response.
pub(super) fn read(place: Place, mut line: Value) -> Logged {
    if is_litellms(&line) {
        return litellm(place, line);
    }
    if is_wrapper(&line) {
        return unwrap(place, line);
    }
    if !is_request_or_history(&line) {
        let received = Received::new(place, Answer::of_value(line));
        return Logged { sent: None, received: Some(received), id: None };
    }
    let received = if is_present(&line["response"]) {
        Some(received(place, take(&mut line, "response")))
    } else {
        response::is_response(&line).then(|| Received::new(place, Answer::Whole(line.clone())))
    };
    Logged { sent: Some(Sent::new(place, line, Parts::new(Trust::Log))), received, id: None }
}

fn is_request_or_history(body: &Value) -> bool {
    request::is_request(body) || items(body).iter().any(message::is_turn)
}

fn unwrap(place: Place, mut line: Value) -> Logged {
    let mut half = |keys: &[&str]| {
        keys.iter().find(|key| line.get(key).is_some()).map(|key| take(&mut line, key))
    };
    let request = half(REQUEST).filter(|request| !request.is_null());
    let mut response = half(RESPONSE);
    if is_present(&line["error"]) || request.is_none() {
        response.get_or_insert_default();
    }
    let mut beside = Parts::new(Trust::Log);
    beside.check_members(&line, &[BOOKKEEPING, time::MEMBERS, labels::SUBJECT]);
    let time = time::stated(&line, time::MEMBERS, &mut beside.notes);
    let labels = CallLabels { service: label(&line, &["service"]), ..labels::of_call(&line) };
    let id = name(&line, &["custom_id", "request_id", "requestId", "key"]);

    let received = response.map(|response| received(place, response));
    let mut logged = Logged { sent: None, received, id };
    if let Some(request) = request {
        beside.check_flags(&line, Role::User);
        let sent = logged.sent.insert(sent(place, request, &line["model"], beside));
        sent.labels = labels.filled(&sent.labels);
        sent.time = sent.time.or(time);
    } else if let Some(received) = &mut logged.received {
        received.labels = labels.filled(&received.labels);
        received.time = received.time.or(time);
        received.notes.extend(beside.notes);
    }
    logged
}

/// A request as loggers keep it: perhaps under `body`, perhaps as text.
fn sent(place: Place, mut message: Value, model: &Value, mut more: Parts) -> Sent {
    let time = time::stated(&message, time::MEMBERS, &mut more.notes);
    if let Some(key) = BODY.iter().find(|key| !message[key].is_null()) {
        more.check_members(&message, &[BOOKKEEPING, time::MEMBERS, labels::SUBJECT, BODY]);
        message = take(&mut message, key);
    }
    let mut body = embedded_json(&message).unwrap_or(message);
    if !is_request_or_history(&body) {
        let text = body.as_str().map_or_else(|| body.to_string(), String::from);
        more.notes.push(Note::unknown("kind of request", ""));
        more.unread(Origin::USER.titled("a request that could not be read"), text.as_bytes());
        more.gap(Origin::USER, UNREADABLE);
        body = object! {};
    }
    // Gemini and Bedrock have the model in the path, so a logger puts it beside the body.
    if body.as_object().is_some() && request::model(&body).is_none() {
        set(&mut body, "model", model.clone());
    }
    let sent = Sent::new(place, body, more);
    Sent { time: sent.time.or(time), ..sent }
}

/// What came back, as loggers keep it: a response, a stream's events, a message, its words, or a failure.
fn received(place: Place, mut message: Value) -> Received {
    let mut notes = Vec::new();
    let time = time::stated(&message, &["timestamp"], &mut notes);
    let status = integer(first(&message, &["status_code", "statusCode", "status"]));
    let keys = if kind(&message) == "succeeded" { &["message"] } else { BODY };
    let key = keys.iter().find(|key| !message[key].is_null());
    let body = if let Some(key) = key { take(&mut message, key) } else { message };
    let mut answer = match body {
        Value::String(text) => match Answer::of_text(&text, &mut notes) {
            Some(answer) => answer,
            // An HTTP body that was cut short must not pass for the words of a reply.
            None if key.is_some() => Answer::Unreadable(text.into()),
            None => Answer::Whole(object! { "role" => "assistant", "content" => text }),
        },
        other => Answer::of_value(other),
    };
    if status >= Some(400) && !matches!(answer, Answer::Whole(_)) {
        answer = Answer::Failed;
    }
    Received { time, notes, ..Received::new(place, answer) }
}

fn litellm(place: Place, mut payload: Value) -> Logged {
    let mut received = received(place, take(&mut payload, "response"));
    let keys = ["messages", "model_parameters", "proxy_server_request"];
    let taken = keys.map(|key| take(&mut payload, key));
    let [messages, parameters, mut body] =
        taken.map(|value| embedded_json(&value).unwrap_or(value));
    if is_present(&messages) {
        body = parameters;
        set(&mut body, if messages.as_array().is_some() { "messages" } else { "input" }, messages);
    }
    if request::model(&body).is_none() {
        set(&mut body, "model", payload["model"].clone());
    }
    let mut more = Parts::new(Trust::Log);
    more.check_members(&payload, &[LITELLM]);
    if !request::is_request(&body) {
        more.gap(Origin::USER, NOT_LOGGED);
    }
    let retrieval = Origin::of(Role::Tool).typed(EntryType::Retrieval).titled("vector store");
    more.optional(retrieval, at(&payload, "metadata/vector_store_request_metadata"));

    let mut sent = Sent::new(place, body, more);
    let sessions = ["session_id", "metadata/session_id", "metadata/requester_metadata/session_id"];
    // LiteLLM copies Claude Code's packed ids into `end_user`.
    let stated = labels::of_claude_code(&payload["end_user"]).unwrap_or_else(|| CallLabels {
        session: label(&payload, &sessions),
        subject: label(&payload, &["end_user", "metadata/user_api_key_end_user_id"]),
        service: None,
    });
    sent.labels = stated.filled(&sent.labels);
    sent.time = time::stated(&payload, &["startTime"], &mut received.notes);
    sent.id = sent.time.and(name(&payload, &["id", "request_id"])).filter(|id| id.len() <= 256);
    received.time = time::stated(&payload, &["endTime"], &mut received.notes);
    // A spend log that keeps no content has an empty response for a call that ended well.
    if matches!(received.answer, Answer::Failed) && text(&payload["status"]) == "success" {
        received.answer = Answer::Whole(object! {});
    }
    Logged { sent: Some(sent), received: Some(received), id: None }
}
