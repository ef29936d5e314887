//! A whole response: what the model wrote, and what the provider gave it meanwhile.

use std::slice::from_ref;

use astp_context::{EntryType, Outcome, Role};
use encoding::{json::Value, object};

use super::members::{BOOKKEEPING, CHOICE, GIVEN, RESPONSE, SETTINGS};
use crate::{
    message::{self, Origin, Parts, Trust, gemini, unlisted},
    time,
    value::*,
    warning::{Cause, Loss, Note},
};

const CUT_BY_PROVIDER: Loss = Loss(
    Cause::ProviderCut,
    "the provider reports that it removed part of the request before the model saw it",
);

/// The reasons for finishing which say that the model was stopped before it was done.
#[rustfmt::skip]
const CUTS: &[&str] = &[
    "length", "max_tokens", "max_output_tokens", "model_context_window_exceeded", "content_filter",
    "content-filter", "content_filtered", "safety", "recitation", "error", "prohibited_content", "blocklist",
    "spii", "language", "image_safety", "image_prohibited_content", "image_recitation", "guardrail_intervened",
];

pub(crate) fn is_response(value: &Value) -> bool {
    let is_of_responses =
        items(&value["output"]).iter().any(|item| has_any(item, &["role", "type"]))
            || matches!(text(&value["object"]), "response" | "response.compaction");
    is_of_responses && !has_any(value, &["type", "role"])
        || role(value) == "assistant" && is_of_anthropic(value)
        || items(&value["choices"]).iter().any(|choice| has_any(choice, &["message", "text"]))
        || is_of_gemini(value)
        || at(value, "output/message").get("role").is_some()
}

fn is_of_anthropic(value: &Value) -> bool {
    kind(value) == "message" && has_any(value, &["stop_reason", "usage"])
}

pub(super) fn is_of_gemini(value: &Value) -> bool {
    let is_candidate = |item: &Value| has_any(item, &["content", "finishReason", "finish_reason"]);
    items(&value["candidates"]).iter().any(is_candidate)
        || is_present(first(value, &["promptFeedback", "prompt_feedback", "usageMetadata"]))
}

/// Whether `value` is what an API sends in place of a response.
pub(crate) fn is_failure(value: &Value) -> bool {
    kind(value) == "error"
        || !value["error"].is_null() && !has_any(value, &["type", "role", "content"])
}

pub(crate) fn is_a_cut(reason: &Value) -> bool {
    CUTS.iter().any(|cut| cut.eq_ignore_ascii_case(text(reason)))
}

fn listed_choices(response: &Value) -> &[Value] {
    items(first(response, &["choices", "candidates"]))
}

fn reason(holder: &Value) -> &Value {
    let of_a_response = first(holder, &["stop_reason", "stopReason", "incomplete_details/reason"]);
    let of_a_choice = first(holder, &["finish_reason", "finishReason"]);
    if of_a_choice.is_null() { of_a_response } else { of_a_choice }
}

pub(super) fn outcome(response: &Value, has_choices: bool) -> Outcome {
    let status = text(&response["status"]);
    let is_blocked = !at(response, "promptFeedback/blockReason").is_null();
    let has_failed = matches!(status, "failed" | "cancelled") || is_blocked;
    let is_cut = listed_choices(response).iter().chain([response]).map(reason).any(is_a_cut);
    if has_failed && !has_choices {
        Outcome::Failed
    } else if has_failed || is_cut || status == "incomplete" {
        Outcome::CutOff
    } else {
        Outcome::Complete
    }
}

/// Each choice of a response, or of a message that stands for one.
pub(super) fn choices(response: &Value, trust: Trust) -> Vec<Parts> {
    let read = |mut parts: Parts, turns: &[Value], choice: &Value| {
        parts.read(turns, Role::Provider);
        parts.check_guardrail(reason(choice));
        parts.check_guardrail(reason(response));
        parts.check_guardrail(&response["amazon-bedrock-guardrailAction"]);
        parts
    };
    let with_content = |content: &Value| [object! { "content" => content.clone() }];
    let output = &response["output"];
    let turns = match output.get("message") {
        _ if is_of_anthropic(response) => &with_content(&response["content"]),
        _ if message::is_turn(response) => from_ref(response),
        Some(message) => from_ref(message),
        None => items(output),
    };
    let mut choices = Vec::new();
    if !turns.is_empty() {
        choices.push(read(Parts::new(trust), turns, response));
    }
    for choice in listed_choices(response) {
        let mut parts = Parts::new(trust);
        parts.notes.extend(unlisted(choice, &[CHOICE]).map(unknown_member));
        for key in ["groundingMetadata", "groundingAttributions", "urlContextMetadata"] {
            parts.optional(sources(), &choice[key]);
        }
        let turns = match (choice.get("message"), choice.get("text")) {
            (Some(message), _) => from_ref(message),
            (None, Some(text)) => &with_content(text),
            (None, None) => &[gemini::message("model", items(&choice["content"]["parts"]))],
        };
        choices.push(read(parts, turns, choice));
    }
    choices
}

/// What the provider says that it took out of the request, or looked up for it.
pub(super) fn beside_the_choices(response: &Value, trust: Trust) -> Parts {
    let mut parts = Parts::new(trust);
    let edits = items(at(response, "context_management/applied_edits"));
    let mut changes = edits.iter().chain(items(&response["input_transformations"]));
    if changes.any(|change| !kind(change).ends_with("_allowed")) {
        parts.gap(Origin::of(Role::Provider).typed(EntryType::External), CUT_BY_PROVIDER);
    }
    parts.optional(sources(), first(response, &["search_results", "citations"]));
    if !message::is_turn(response) || kind(response) == "message" {
        let known = [RESPONSE, GIVEN, SETTINGS, BOOKKEEPING, time::MEMBERS];
        parts.notes.extend(unlisted(response, &known).map(unknown_member));
    }
    parts
}

fn sources() -> Origin<'static> {
    Origin::of(Role::Provider).typed(EntryType::Retrieval).titled("sources")
}

fn unknown_member(key: &str) -> Note {
    Note::unknown_aside("member", key)
}
