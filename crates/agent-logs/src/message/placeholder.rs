//! What loggers write in place of content that they hide.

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

/// The loss that `text` stands for, if all of it is a placeholder such as `[REDACTED]` or `<masked>`.
pub(crate) fn placeholder(text: &str) -> Option<Loss<'static>> {
    const WORDS: &[&str] =
        &["redacted", "masked", "scrubbed", "filtered", "omitted", "elided", "truncated"];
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
    if inner.len() > 64 || inner.contains(['[', '<', '"', '{']) {
        return None;
    }
    let inner = inner.to_ascii_lowercase();
    let words = Vec::from_iter(inner.split(|letter: char| !letter.is_ascii_alphabetic()));
    // A longer phrase is a placeholder only if it gives a reason: `[Scrubbed due to 'password']`.
    let is_brief = words.len() <= 3 || inner.contains(" due to ");
    (is_brief && words.iter().any(|word| WORDS.contains(word))).then_some(REDACTED)
}
