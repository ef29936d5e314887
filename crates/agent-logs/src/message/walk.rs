//! From a message to its pieces: by its role, and its parts by their lists.

use std::collections::HashSet;

use astp_context::{EntryType, ReplyPart, Role};
use encoding::{json::Value, object};

use super::{
    ai_sdk, anthropic, bedrock, gemini, gen_ai, openai_chat, openai_responses,
    piece::{Origin, Piece},
    table::{self, LABELS, NO_TEXT, Row, Sort, unknown_members, whole},
    written,
};
use crate::{
    value::{first, has_any, is_present, items, kind, one_or_more, role, shortened},
    warning::{Cause, Loss, Note},
};

const PARTS: &[&[Row]] = &[
    anthropic::BLOCKS,
    openai_chat::PARTS,
    gen_ai::PARTS,
    openai_responses::PARTS,
    ai_sdk::PARTS,
    &[Row("cachePoint", Sort::Bookkeeping, &[])],
];

fn part_row(part: &Value) -> Option<&'static Row> {
    table::row(PARTS, part).or_else(|| ai_sdk::named_part(kind(part)))
}

fn item_row(item: &Value) -> Option<&'static Row> {
    table::row(&[openai_responses::ITEMS], item)
}

/// Whether `value` is a message, or an item that stands among messages.
pub(crate) fn is_turn(value: &Value) -> bool {
    value.get("role").is_some() || item_row(value).is_some()
}

/// Whether `value` is a part of a message that one of the lists has.
pub(crate) fn is_part(value: &Value) -> bool {
    part_row(value).is_some() || bedrock::typed(value).is_some()
}

/// The pieces of a message or an item. What is unknown is named, and kept whole as an input.
///
/// `place` is the role of whatever names none: `User` in a history, and `Provider` in a response.
pub(crate) fn read(turn: &Value, place: Role) -> Vec<Piece> {
    let origin = Origin::of(place);
    if let Some(row) = item_row(turn) {
        return item(row, turn, origin);
    }
    match kind(turn) {
        "" if gemini::is_content(turn) => {
            let mut pieces = unknown_members(turn, &[&["parts"], LABELS]);
            pieces.extend(by_role(&gemini::message(role(turn), one_or_more(&turn["parts"]))));
            pieces
        }
        "" if !has_any(turn, &["role", "content"]) && turn.get("id").is_some() => {
            origin.from(&turn["id"]).pointer()
        }
        "" | "message" => by_role(turn),
        named if named == role(turn) => by_role(turn),
        other => unknown("item type", other, turn, origin),
    }
}

fn unknown(sort: &'static str, name: &str, value: &Value, origin: Origin) -> Vec<Piece> {
    let mut pieces = Vec::from(Note::unknown(sort, name));
    pieces.extend(whole(value, origin));
    pieces
}

fn item(row: &Row, item: &Value, origin: Origin) -> Vec<Piece> {
    let mut pieces = unknown_members(item, &[row.2, LABELS]);
    match row.1 {
        Sort::Given(read) => pieces.extend(read(item, origin, content)),
        Sort::Bookkeeping => pieces.push(Piece::Note(Note::passed_over(row.0))),
        _ => pieces.extend(written::parts(row, item).into_iter().map(Piece::Written)),
    }
    if let Sort::Holds(_, read) = row.1 {
        pieces.extend(read(item, Origin::of(Role::Provider), content));
    }
    pieces
}

/// The member that holds a message's content. Where there are `parts`, `content` repeats them.
fn content_key(message: &Value) -> &'static str {
    let parts = &message["parts"];
    if is_present(parts) || !parts.is_null() && message["content"].is_null() {
        "parts"
    } else {
        "content"
    }
}

/// `model`, `ai` and `human` are what Gemini and LangChain call the two sides.
fn by_role(message: &Value) -> Vec<Piece> {
    let origin = match role(message) {
        "assistant" | "model" | "ai" => return reply(message),
        "system" | "developer" => Origin::of(Role::System).titled("System prompt"),
        "user" | "human" => Origin::of(Role::User),
        "tool" | "function" => Origin::of(Role::Tool).named(&message["name"]),
        other => return unknown("role", other, message, Origin::of(Role::User)),
    };
    let origin = origin.from(&message["name"]).from(&message["tool_call_id"]);
    let mut pieces = unknown_members(message, &[&["content", "parts"], LABELS]);
    let given = match message.get(content_key(message)) {
        Some(given) => content(given, origin),
        None if message.get("output_config").is_some() => {
            Origin::of(Role::Settings).titled("Settings").value(&message["output_config"])
        }
        None => origin.gap(Loss(Cause::EmptyTurn, "a message has no `content`")),
    };
    if message[content_key(message)].is_null() {
        pieces.push(Piece::NullContent);
    }
    if origin.role == Role::Tool && !given.iter().any(|piece| matches!(piece, Piece::ResultOf(_))) {
        pieces.extend(table::result_of(message, &["tool_call_id", "name"], given));
    } else {
        pieces.extend(given);
    }
    pieces
}

/// What a model was given as `content`: an entry for each part of an array, else one for it all.
pub(crate) fn content(content: &Value, origin: Origin) -> Vec<Piece> {
    let parts = items(content);
    // A tool's list is data, unless it is made of parts.
    let is_parts = if origin.entry_type == EntryType::ToolOutput {
        parts.iter().any(|part| part.get("type").is_some())
            || !parts.is_empty() && parts.iter().all(is_part)
    } else {
        parts.iter().any(|part| !matches!(part, Value::Number(_)))
    };
    if !is_parts {
        return origin.value(if content.as_array() == Some(&[]) { &Value::Null } else { content });
    }
    // Each part gets a copy of the source, which must not multiply a long one.
    let source =
        origin.source.map(|source| if parts.len() > 16 { shortened(source, 128) } else { source });
    parts.iter().flat_map(|part| given_part(part, Origin { source, ..origin })).collect()
}

fn given_part(part: &Value, origin: Origin) -> Vec<Piece> {
    let typed = bedrock::typed(part);
    let part = typed.as_ref().unwrap_or(part);
    let Some(row) = part_row(part) else {
        let is_unknown = part.get("type").is_some();
        return if is_unknown {
            unknown("part type", kind(part), part, origin)
        } else {
            whole(part, origin)
        };
    };
    let mut pieces = unknown_members(part, &[row.2, LABELS]);
    pieces.extend(match row.1 {
        Sort::Given(read) | Sort::File(read) => read(part, origin, content),
        Sort::Words => table::words(part, origin),
        Sort::Bookkeeping => Note::passed_over(row.0).into(),
        _ => whole(part, origin),
    });
    pieces
}

/// An assistant's message: first what the provider put inside it, then what the model wrote.
fn reply(message: &Value) -> Vec<Piece> {
    let key = content_key(message);
    // Beside `parts`, the last two only repeat them.
    let content: &[&str] =
        if key == "parts" { &["parts", "content", "toolInvocations"] } else { &["content"] };
    let lists = [content, LABELS, openai_chat::REASONING, openai_chat::ASIDES, openai_chat::CALLS];
    let mut pieces = unknown_members(message, &lists);

    let mut parts = openai_chat::asides(message, openai_chat::REASONING);
    let is_data = |content: &&Value| match content {
        Value::Object(_) => !is_part(content),
        _ => {
            is_present(content)
                && one_or_more(content).iter().all(|part| matches!(part, Value::Number(_)))
        }
    };
    match Some(&message[key]).filter(is_data) {
        Some(data) => {
            parts.push(ReplyPart::Other(object! { "type" => "json", "json" => data.clone() }))
        }
        None => {
            for part in one_or_more(&message[key]) {
                let (fetched, written) = reply_part(part);
                pieces.extend(fetched);
                parts.extend(written);
            }
        }
    }
    parts.extend(openai_chat::asides(message, openai_chat::ASIDES));
    // Some frameworks have each call twice: among the parts, and under `tool_calls`.
    let calls: HashSet<String> = parts.iter().filter_map(call_id).map(String::from).collect();
    parts.extend(
        openai_chat::tool_calls(message)
            .filter(|call| call_id(call).is_none_or(|id| !calls.contains(id))),
    );

    if parts.is_empty() && !pieces.iter().any(|piece| matches!(piece, Piece::Given(_))) {
        parts.push(ReplyPart::Text(String::new()));
    }
    if message[key].is_null() {
        pieces.push(Piece::NullContent);
    }
    pieces.extend(parts.into_iter().map(Piece::Written));
    super::losses::unless_guarded(pieces, first(message, &["finish_reason", "stop_reason"]))
}

fn call_id(part: &ReplyPart) -> Option<&str> {
    match part {
        ReplyPart::Other(call) if kind(call) == "tool_call" => call["id"].as_str(),
        _ => None,
    }
}

/// What the provider put into a part of an assistant's message, and what the model wrote of it.
fn reply_part(part: &Value) -> (Vec<Piece>, Vec<ReplyPart>) {
    let provider = Origin::of(Role::Provider);
    let typed = match part {
        Value::String(_) => Some(object! { "type" => "text", "text" => part.clone() }),
        _ => bedrock::typed(part),
    };
    let part = typed.as_ref().unwrap_or(part);
    // LangChain puts the items of the Responses API among a message's parts.
    let Some(row) = part_row(part).or_else(|| item_row(part)) else {
        return (unknown("part type", kind(part), part, provider), Vec::new());
    };
    let row = item_row(part).filter(|_| part.get("summary").is_some()).unwrap_or(row);
    let mut fetched = unknown_members(part, &[row.2, LABELS]);
    match row.1 {
        Sort::Bookkeeping => return (Note::passed_over(row.0).into(), Vec::new()),
        Sort::Words if first(part, &["text", "content"]).as_str().is_none() => {
            return (provider.gap(NO_TEXT), Vec::new());
        }
        Sort::Given(read) | Sort::Holds(_, read) => fetched.extend(read(part, provider, content)),
        _ => {}
    }
    let is_written = !matches!(row.1, Sort::Given(_));
    (fetched, if is_written { written::parts(row, part) } else { Vec::new() })
}
