//! Which spans and log records describe a whole call to a model, and in whose way.

use super::{bodies::Bodies, gen_ai, openinference, others, record::Record, vercel};
use crate::value::*;

/// A way of describing a call in one record. That of log events takes several.
#[derive(Clone, Copy)]
pub(super) enum Dialect {
    GenAi,
    OpenInference,
    Vercel,
    Other,
}

/// The attributes that say what sort of work a span is.
#[rustfmt::skip]
const OPERATION: &[&str] = &[
    "gen_ai.operation.name", "llm.request.type", "openinference.span.kind", "langfuse.observation.type",
    "langsmith.span.kind", "traceloop.span.kind", "mlflow.spanType",
];

#[rustfmt::skip]
const CALLS: &[&str] = &[
    "chat", "text_completion", "generate_content", "completion", "llm", "generation", "chat_model",
];

/// Words in the names of operations that may have messages and a model, and are no call to it.
#[rustfmt::skip]
const NO_CALLS: &[&str] = &[
    "agent", "tool", "workflow", "task", "step", "plan", "chain", "memory", "retriev", "embed", "rank",
    "moderat", "guardrail", "eval", "fetch", "count_tokens", "counttokens",
];

/// The attributes that name a model, and how others' keys end.
pub(super) const MODEL: &[&str] =
    &["gen_ai.request.model", "llm.model_name", "ai.model.id", "langfuse.observation.model.name"];
const MODEL_ENDS: &[&str] = &["model", "model_name", "model_id", "model.name"];

/// Words in the name of a span or an event that make an attribute `model` that of a language model.
const OF_A_CALL: &[&str] =
    &["llm", "chat", "complet", "generat", "inference", "api_request", "api_response"];

#[rustfmt::skip]
const TOKEN_COUNTS: &[&str] = &[
    "input_tokens", "prompt_tokens", "completion_tokens", "output_tokens", "input_token_count",
    "token_count.prompt", "token_count.completion",
];

impl Dialect {
    /// `None` for whatever is not itself a call to a model: tools, retrievers, chains and agents.
    pub(super) fn of(record: &Record) -> Option<Self> {
        if vercel::is_call(record) {
            return Some(Self::Vercel);
        }
        // Its outer spans, such as `ai.generateText`, name a model and may stand for several calls.
        if record.attributes.get("ai.operationId").is_some() && !gen_ai::has_input(record) {
            return None;
        }
        let is_openinferences = text(&record.attributes["openinference.span.kind"]) == "LLM";
        if !is_openinferences && !looks_like_a_call(record) {
            None
        } else if gen_ai::has_input(record) {
            Some(Self::GenAi)
        } else if is_openinferences {
            Some(Self::OpenInference)
        } else if gen_ai::has_attributes(record) && !others::has_known_input(record) {
            Some(Self::GenAi)
        } else {
            Some(Self::Other)
        }
    }

    /// Whether no other record will say more of the call.
    pub(super) fn is_final(self, record: &Record) -> bool {
        !matches!(self, Self::GenAi) || gen_ai::is_final(record)
    }

    pub(super) fn read(self, record: &Record) -> Bodies {
        match self {
            Self::GenAi => gen_ai::read(record),
            Self::OpenInference => openinference::read(record),
            Self::Vercel => vercel::read(record),
            Self::Other => others::read(record),
        }
    }
}

/// Whether its operation is a call, or it has a model's name, counts of tokens or messages and is no other job.
fn looks_like_a_call(record: &Record) -> bool {
    let attributes = &record.attributes;
    let operation = text(first(attributes, OPERATION)).trim_matches('"').to_ascii_lowercase();
    if CALLS.contains(&operation.as_str()) && (record.is_span || record.name == gen_ai::DETAILS) {
        return true;
    }
    let name = record.name.to_ascii_lowercase();
    let has_word = |text: &str, words: &[&str]| words.iter().any(|word| text.contains(word));
    let has_key = |ends: &[&str]| {
        members(attributes).any(|(key, _)| ends.iter().any(|end| key.ends_with(end)))
    };
    if has_word(&operation, NO_CALLS) {
        return false;
    }
    if gen_ai::has_input(record) || others::has_known_input(record) && has_key(MODEL) {
        return true;
    }
    // The convention allows other names, such as `acompletion`. With none, the span's name must do.
    let is_other_job = operation.is_empty() && has_word(&name, NO_CALLS);
    let names_model = has_key(MODEL) && (record.is_span || record.name == gen_ai::DETAILS);
    !is_other_job
        && (names_model
            || has_key(TOKEN_COUNTS)
            || has_key(MODEL_ENDS) && has_word(&name, OF_A_CALL))
}
