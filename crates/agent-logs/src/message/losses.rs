//! Signs that a logger did not keep a turn as it was: a placeholder, a mark of a cut, or nothing at all.

use astp_context::{Content, EntryType, Given, ReplyPart, Role};
use encoding::json::Value;

use super::{
    piece::{Origin, Piece},
    placeholder::{could_be_mask, placeholder},
};
use crate::{
    value::{is_true, items, kind, members},
    warning::{Cause, Loss},
};

/// How far a source is taken at its word.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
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

const EMPTIED: Loss = Loss(
    Cause::EmptyTurn,
    "a turn has no content; whatever logged it drops content that is a list of parts, or that is too long: \
     upgrade it, or record the agent with `ctxseal run`",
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
const GUARDED: Loss = Loss(
    Cause::ProviderCut,
    "a guardrail replaced or changed it, and its text is kept as an entry",
);

/// A reply's pieces, unless it stopped for a `reason` which says that a guardrail wrote them.
pub(crate) fn unless_guarded(pieces: Vec<Piece>, reason: &Value) -> Vec<Piece> {
    let is_guarded = matches!(reason.as_str(), Some("guardrail_intervened" | "INTERVENED"));
    if !is_guarded || !pieces.iter().any(|piece| matches!(piece, Piece::Written(_))) {
        return pieces;
    }
    let origin = Origin::of(Role::Provider).typed(EntryType::External).titled("from a guardrail");
    let mut given = Vec::new();
    for piece in pieces {
        match piece {
            Piece::Written(part) => given.extend(origin.value(&part.content().as_ref().into())),
            other => given.push(other),
        }
    }
    given.extend(Origin::of(Role::MissingReply).gap(GUARDED));
    given
}

const FLAGGED: Loss = Loss(
    Cause::LengthLimit,
    "the log says that it cut the content; raise the logger's limit on length",
);

/// A gap in `role` if `holder`, or a part of its content, has a flag such as `is_truncated`.
pub(crate) fn flagged(holder: &Value, role: Role) -> Vec<Piece> {
    let has_flag = |value: &Value| {
        members(value)
            .any(|(key, member)| is_true(member) && key.to_ascii_lowercase().ends_with("truncated"))
    };
    if has_flag(holder) || items(&holder["content"]).iter().any(has_flag) {
        Origin::of(role).gap(FLAGGED)
    } else {
        Vec::new()
    }
}

/// The loss that a mark inside `text` shows.
fn cut(text: &str, trust: Trust) -> Option<Loss<'static>> {
    if text.contains("(litellm_truncated ") {
        return Some(CUT_BY_LITELLM);
    }
    if could_be_mask(text) {
        return Some(MASKED);
    }
    let end = text[text.floor_char_boundary(text.len().saturating_sub(48))..]
        .trim_end()
        .to_ascii_lowercase();
    let marks = ["[truncated", "<truncated", "(truncated", "...truncated"];
    let is_marked =
        end.ends_with([']', '>', ')', 'd']) && marks.iter().any(|mark| end.contains(mark));
    (trust == Trust::Telemetry && is_marked).then_some(MARKED_AS_CUT)
}

/// `pieces`, with a gap in place of each placeholder or emptied turn, and after each text that was cut.
/// What is missing of the model's words is a gap in the role `missing_words`.
pub(crate) fn declare(pieces: Vec<Piece>, trust: Trust, missing_words: Role) -> Vec<Piece> {
    if trust == Trust::Wire {
        return pieces;
    }
    let has_content = |piece: &Piece| {
        matches!(piece, Piece::Given(_) | Piece::Written(_)) && text_of(piece) != Some("")
    };
    let is_blank = !pieces.iter().any(has_content);
    let is_null = pieces.iter().any(|piece| matches!(piece, Piece::NullContent));
    let mut declared = Vec::with_capacity(pieces.len());
    for piece in pieces {
        let origin = if let Piece::Given(given) = &piece {
            origin_of(given)
        } else {
            Origin::of(missing_words)
        };
        let text = text_of(&piece);
        let is_emptied = is_blank && (needs_content(&piece, trust) || is_null && text.is_some());
        if let Some(loss) = if is_emptied { Some(EMPTIED) } else { text.and_then(placeholder) } {
            declared.extend(origin.gap(loss));
        } else {
            let gap = text.and_then(|text| cut(text, trust)).map(|loss| origin.gap(loss));
            declared.push(piece);
            declared.extend(gap.unwrap_or_default());
        }
    }
    declared
}

/// A file may be empty, a tool may return nothing, and a coding agent's model may say nothing.
fn needs_content(piece: &Piece, trust: Trust) -> bool {
    match piece {
        Piece::Given(given) => {
            let is_typed = given.provision.role == Some(Role::User)
                && given.provision.entry_type == EntryType::External;
            is_typed && trust <= Trust::CodingAgent
        }
        Piece::Written(_) => trust == Trust::Telemetry,
        _ => false,
    }
}

fn origin_of(given: &Given) -> Origin<'_> {
    let provision = &given.provision;
    let origin = Origin::of(provision.role.unwrap_or(Role::User)).typed(provision.entry_type);
    Origin { source: provision.source_ref.as_deref(), ..origin }
}

fn text_of(piece: &Piece) -> Option<&str> {
    match piece {
        Piece::Given(given) => match &given.content {
            Content::Bytes(bytes) => str::from_utf8(bytes).ok(),
            _ => None,
        },
        Piece::Written(part) => words_of(part),
        _ => None,
    }
}

/// The text of a part, a call's arguments if they are no JSON, or a placeholder among its members.
fn words_of(part: &ReplyPart) -> Option<&str> {
    match part {
        ReplyPart::Text(text) => Some(text),
        ReplyPart::Other(call) if kind(call) == "tool_call" => {
            call["arguments"].as_str().filter(|arguments| !arguments.is_empty())
        }
        ReplyPart::Other(part) | ReplyPart::Aside(part) => members(part)
            .find_map(|(_, member)| member.as_str().filter(|text| placeholder(text).is_some())),
    }
}
