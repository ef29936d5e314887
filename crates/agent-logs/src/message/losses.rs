//! Signs that a logger did not keep a text as it was: a placeholder, a mask, or a mark of a cut.

use crate::warning::{Cause, Loss};

const REDACTED: Loss = Loss(
    Cause::Redacted,
    "a placeholder stands for the content; turn off redaction or masking where the agent logs its calls",
);
const REDACTED_BY_LITELLM: Loss =
    Loss(Cause::Redacted, "LiteLLM did not log the content; see its `turn_off_message_logging`");
pub(crate) const HIDDEN_BY_OPENINFERENCE: Loss = Loss(
    Cause::Redacted,
    "OpenInference hid it; unset the OPENINFERENCE_HIDE_* variables in the agent, and for an image raise \
     OPENINFERENCE_BASE64_IMAGE_MAX_LENGTH",
);
const CUT_BY_LITELLM: Loss =
    Loss(Cause::LengthLimit, "LiteLLM cut a long text; raise its MAX_STRING_LENGTH_PROMPT_IN_DB");
const MARKED_AS_CUT: Loss = Loss(
    Cause::LengthLimit,
    "a text ends in a mark that it was cut; raise the instrumentation's limit on length",
);
const MASKED: Loss = Loss(
    Cause::Redacted,
    "a text looks like a mask, and is kept in case it was typed; turn off any masking where the agent logs",
);

/// Words that make a short phrase in brackets a placeholder.
const SURE: &[&str] =
    &["redacted", "masked", "scrubbed", "filtered", "omitted", "elided", "truncated"];

/// Words that do so only alone, since `<div hidden>` is none.
#[rustfmt::skip]
const LIKELY: &[&str] = &[
    "hidden", "removed", "censored", "withheld", "suppressed", "sanitized", "anonymized", "obfuscated",
];

/// How far a source is taken at its word.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Trust {
    /// An instrumentation's account, which may be emptied, redacted or cut.
    Telemetry,
    /// A coding agent's file, which may lack a turn's content. What it cut, the model saw cut.
    CodingAgent,
    /// Any other log, which may be redacted.
    Log,
    /// The very bytes that were sent.
    Wire,
}

/// The loss that `text` stands for, if all of it is a placeholder such as `[REDACTED]` or `<masked>`.
pub(crate) fn placeholder(text: &str) -> Option<Loss<'static>> {
    let text = text.trim();
    match text {
        "redacted-by-litellm" => return Some(REDACTED_BY_LITELLM),
        "__REDACTED__" => return Some(HIDDEN_BY_OPENINFERENCE),
        "REDACTED" => return Some(REDACTED),
        _ => {}
    }
    let brackets = [("[", "]"), ("<", ">"), ("__", "__"), ("***", "***")];
    let inner =
        brackets.iter().find_map(|(open, close)| text.strip_prefix(open)?.strip_suffix(close))?;
    let is_alone = LIKELY.iter().any(|word| word.eq_ignore_ascii_case(inner));
    let is_phrase = !inner.contains(['[', '<', '{']) && is_phrase_with(inner, SURE);
    (is_alone || is_phrase).then_some(REDACTED)
}

/// The loss that `text` shows or may show, though it is worth keeping.
pub(super) fn partial_loss(text: &str, trust: Trust) -> Option<Loss<'static>> {
    if trust == Trust::Wire {
        None
    } else if text.contains("(litellm_truncated ") {
        Some(CUT_BY_LITELLM)
    } else if could_be_mask(text) {
        Some(MASKED)
    } else if trust == Trust::Telemetry && ends_in_a_mark(text) {
        Some(MARKED_AS_CUT)
    } else {
        None
    }
}

fn ends_in_a_mark(text: &str) -> bool {
    let end = text[text.floor_char_boundary(text.len().saturating_sub(48))..].trim_end();
    let marks = ["[truncated", "<truncated", "(truncated", "...truncated"];
    end.ends_with([']', '>', ')', 'd', 'D'])
        && marks.iter().any(|mark| end.to_ascii_lowercase().contains(mark))
}

/// Whether `text` may be a mask such as `****` or `(content hidden)`, which a person could also type.
fn could_be_mask(text: &str) -> bool {
    let text = text.trim();
    let is_mask = |letter| "*#xX•●█▇■".contains(letter);
    if text.chars().all(|letter| is_mask(letter) || letter == ' ') {
        return text.chars().nth(2).is_some();
    }
    let is_set_off = text.starts_with(['[', '<', '(', '{', '*', '_', '-'])
        || !text.chars().take(64).any(char::is_lowercase);
    is_set_off && (is_phrase_with(text, SURE) || is_phrase_with(text, LIKELY))
}

/// Whether `text` is a few words, one of which is listed. More must give a reason: `Scrubbed due to 'key'`.
fn is_phrase_with(text: &str, listed: &[&str]) -> bool {
    if text.len() > 64 || text.contains('"') {
        return false;
    }
    let text = text.to_ascii_lowercase();
    let words = text.split(|letter: char| !letter.is_ascii_alphabetic());
    let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
    (words.len() <= 3 || text.contains(" due to "))
        && words.iter().any(|word| listed.contains(word))
}
