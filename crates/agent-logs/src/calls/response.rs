//! A whole response: what the model wrote, and what the provider gave it meanwhile.

use astp_context::{EntryType, Outcome, Role};
use encoding::{json::Value, object};

use super::members::{BOOKKEEPING, CHOICE, GIVEN, RESPONSE, SETTINGS};
use crate::{
    labels,
    message::{self, Origin, Piece, gemini, losses::unless_guarded},
    time,
    value::{at, first, has_any, is_present, items, kind, name, role, set, text},
    warning::{Cause, Loss, Note, unlisted},
};

const CUT_BY_PROVIDER: Loss = Loss(
    Cause::ProviderCut,
    "the provider reports that it removed part of the request before the model saw it",
);

/// What a response holds.
pub(crate) struct Response {
    pub id: Option<String>,
    pub model: Option<String>,
    pub outcome: Outcome,
    /// What holds for all choices.
    pub beside: Vec<Piece>,
    /// Each choice, as its messages and items.
    pub choices: Vec<Vec<Vec<Piece>>>,
}

pub(crate) fn is_response(value: &Value) -> bool {
    let has_items = items(&value["output"]).iter().any(|item| has_any(item, &["role", "type"]));
    let is_of_responses =
        has_items || matches!(text(&value["object"]), "response" | "response.compaction");
    let is_of_anthropic = role(value) == "assistant"
        && kind(value) == "message"
        && has_any(value, &["stop_reason", "usage"]);
    is_of_responses && !has_any(value, &["type", "role"])
        || is_of_anthropic
        || items(&value["choices"]).iter().any(|choice| has_any(choice, &["message", "text"]))
        || is_of_gemini(value)
        || at(value, "output/message").get("role").is_some()
}

pub(super) fn is_of_gemini(value: &Value) -> bool {
    let is_candidate =
        |candidate: &Value| has_any(candidate, &["content", "finishReason", "finish_reason"]);
    items(&value["candidates"]).iter().any(is_candidate)
        || is_present(first(value, &["promptFeedback", "prompt_feedback", "usageMetadata"]))
}

/// Whether `value` is what an API sends in place of a response.
pub(crate) fn is_failure(value: &Value) -> bool {
    kind(value) == "error"
        || !value["error"].is_null() && !has_any(value, &["type", "role", "content"])
}

/// Reads a response, or a message that stands for one.
pub(crate) fn read(response: &Value) -> Response {
    if is_of_gemini(response) {
        return read_any(&gemini::in_camel_case(response));
    }
    read_any(response)
}

fn read_any(response: &Value) -> Response {
    let mut beside = provider_notes(response);
    let mut reasons =
        vec![first(response, &["stop_reason", "stopReason", "incomplete_details/reason"])];
    let mut choices = Vec::new();
    if kind(response) == "message" && has_any(response, &["stop_reason", "usage"]) {
        choices.push(vec![written(&object! { "content" => response["content"].clone() })]);
    } else if message::is_turn(response) {
        choices.push(vec![written(response)]);
    } else if let Some(message) = response["output"].get("message") {
        choices.push(vec![written(message)]);
    } else if is_present(&response["output"]) {
        choices.push(items(&response["output"]).iter().map(written).collect());
    }
    for choice in items(first(response, &["choices", "candidates"])) {
        beside.extend(unknown(choice, &[CHOICE]));
        reasons.push(first(choice, &["finish_reason", "finishReason"]));
        choices.push(vec![of_choice(choice)]);
    }
    let shared = first(response, &["amazon-bedrock-guardrailAction", "stop_reason", "stopReason"]);
    for (index, choice) in choices.iter_mut().enumerate() {
        for turn in choice {
            let reason = reasons.get(index + 1).unwrap_or(&shared);
            *turn = unless_guarded(unless_guarded(std::mem::take(turn), shared), reason);
        }
    }
    if !message::is_turn(response) || kind(response) == "message" {
        beside.extend(unknown(
            response,
            &[RESPONSE, GIVEN, SETTINGS, BOOKKEEPING, time::MEMBERS, labels::SESSION],
        ));
    }

    let has_failed = matches!(text(&response["status"]), "failed" | "cancelled")
        || !first(response, &["promptFeedback/blockReason"]).is_null();
    let is_cut_off =
        text(&response["status"]) == "incomplete" || reasons.iter().any(|reason| is_a_cut(reason));
    let outcome = match (has_failed, is_cut_off) {
        (true, _) if choices.is_empty() => Outcome::Failed,
        (false, false) => Outcome::Complete,
        _ => Outcome::CutOff,
    };
    let id = name(response, &["id", "responseId"]);
    Response { id, model: name(response, &["model", "modelVersion"]), outcome, beside, choices }
}

/// Whether a reason for finishing says that the model was stopped before it was done.
pub(crate) fn is_a_cut(reason: &Value) -> bool {
    #[rustfmt::skip]
    const CUTS: &[&str] = &[
        "length", "max_tokens", "max_output_tokens", "model_context_window_exceeded", "content_filter",
        "content-filter", "content_filtered", "safety", "recitation", "error", "prohibited_content",
        "blocklist", "spii", "language", "image_safety", "image_prohibited_content", "image_recitation",
        "guardrail_intervened",
    ];
    CUTS.iter().any(|cut| cut.eq_ignore_ascii_case(text(reason)))
}

fn unknown(holder: &Value, lists: &[&[&str]]) -> Vec<Piece> {
    unlisted(holder, lists)
        .into_iter()
        .map(|key| Piece::Note(Note::unknown_aside("member", key)))
        .collect()
}

/// A message or an item of a response. Whatever a message's role is called, the model wrote it.
fn written(turn: &Value) -> Vec<Piece> {
    let is_message = turn.as_object().is_some() && matches!(kind(turn), "" | "message");
    if !is_message || matches!(role(turn), "assistant" | "model") {
        return message::read(turn, Role::Provider);
    }
    let mut message = turn.clone();
    set(&mut message, "role", "assistant");
    message::read(&message, Role::Provider)
}

fn of_choice(choice: &Value) -> Vec<Piece> {
    if let Some(message) = choice.get("message") {
        return written(message);
    }
    if let Some(text) = choice.get("text") {
        return written(&object! { "content" => text.clone() });
    }
    let retrieval = Origin::of(Role::Provider).typed(EntryType::Retrieval).titled("sources");
    let mut pieces = Vec::new();
    for key in ["groundingMetadata", "groundingAttributions", "urlContextMetadata"] {
        pieces.extend(retrieval.optional(&choice[key]));
    }
    pieces.extend(written(&gemini::message("model", items(&choice["content"]["parts"]))));
    pieces
}

/// What the provider says that it took out of the request, or looked up for it.
fn provider_notes(response: &Value) -> Vec<Piece> {
    let provider = Origin::of(Role::Provider);
    let mut pieces = Vec::new();
    let removes = |change: &Value| !kind(change).ends_with("_allowed");
    let changes = ["context_management/applied_edits", "input_transformations"]
        .map(|path| items(at(response, path)));
    if changes.into_iter().flatten().any(removes) {
        pieces.extend(provider.typed(EntryType::External).gap(CUT_BY_PROVIDER));
    }
    let sources = first(response, &["search_results", "citations"]);
    pieces.extend(provider.typed(EntryType::Retrieval).titled("sources").optional(sources));
    pieces
}
