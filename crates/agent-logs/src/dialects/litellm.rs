//! LiteLLM's logs, one call a line. Compare its `StandardLoggingPayload` and `SpendLogsPayload`.

use encoding::json::Value;

use crate::{
    Conversation, Place,
    calls::{exchange, request},
    entry::Origin,
    sink::Sink,
    table::Outcome,
    value::{self, at, has_any, is_present, items, name},
};

/// What a payload holds beside `messages`, `model_parameters`, `proxy_server_request` and `response`.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "id", "request_id", "trace_id", "call_id", "litellm_call_id", "call_type", "status",
    "status_fields", "startTime", "endTime", "completionStartTime", "model", "model_id", "model_group",
    "model_map_information", "custom_llm_provider", "api_base", "api_key", "metadata", "cache_hit",
    "cache_key", "request_tags", "user", "end_user", "team_id", "organization_id", "agent_id",
    "requester_ip_address", "user_agent", "cost_breakdown", "response_cost_failure_debug_info",
    "error_str", "error_information", "hidden_params", "guardrail_information",
    "standard_built_in_tools_params", "mcp_namespaced_tool_name",
];

/// What LiteLLM writes in place of a message when it is told not to log them.
const REDACTED: &str = "redacted-by-litellm";

pub(crate) fn is_payload(line: &Value) -> bool {
    line.get("call_type").is_some() && has_any(line, &["messages", "response"])
}

pub(crate) fn read(mut payload: Value, sink: &mut Sink) -> Outcome {
    let call_type = name(&payload, &["call_type"]).unwrap_or_default();
    if ["embedding", "moderation", "rerank"].iter().any(|other| call_type.ends_with(other)) {
        sink.pass_over(&call_type);
        return Ok(());
    }
    let mut take = |key| exchange::body(value::take(&mut payload, key));
    let (messages, parameters) = (take("messages"), take("model_parameters"));
    let (sent, response) = (take("proxy_server_request"), take("response"));
    sink.check_members(&payload, &[BOOKKEEPING]);

    let mut request = if is_present(&messages) { parameters } else { sent };
    let is_redacted = items(&messages).iter().any(|own| own["content"].as_str() == Some(REDACTED));
    if is_present(&messages) {
        let key = if messages.as_array().is_some() { "messages" } else { "input" };
        value::set(&mut request, key, messages);
    }
    let labels = Conversation {
        session: name(
            &payload,
            &["session_id", "metadata/session_id", "metadata/requester_metadata/session_id"],
        ),
        subject: name(&payload, &["end_user", "metadata/user_api_key_end_user_id"]),
        ..sink.conversation()
    };
    sink.time_from(&payload, &["startTime"]);
    if is_redacted || !request::is_request(&request) {
        sink.begin(labels);
        sink.gap(
            Origin::EXTERNAL,
            "LiteLLM did not log the messages; see its `turn_off_message_logging`",
        );
        return Ok(());
    }
    let conversation = request::read(&request, labels, sink)?;
    sink.time_from(&payload, &["endTime"]);
    // What LiteLLM retrieves from a vector store is no part of the history.
    sink.place = Place::Setting;
    sink.optional(Origin::RETRIEVAL, at(&payload, "metadata/vector_store_request_metadata"));
    exchange::response(response, Some(conversation), sink).map_err(|error| error.within("response"))
}
