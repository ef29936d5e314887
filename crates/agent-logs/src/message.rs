//! What the conversation dialects share: a message by its role, and its parts by their lists.

use encoding::json::Value;

use crate::{
    Error,
    dialects::{ai_sdk, anthropic, foreign, gen_ai, openai_chat, openai_responses},
    entry::Origin,
    segment,
    sink::Sink,
    table::{self, ASIDES, LABELS, Outcome, Row, Sort},
    time,
    value::{each, is_present, items, kind, role},
};

/// Loggers and gateways mix the dialects' parts, so every message is read with all their lists.
const PARTS: &[&[Row]] =
    &[anthropic::BLOCKS, openai_chat::PARTS, openai_responses::PARTS, gen_ai::PARTS, ai_sdk::PARTS];

pub(crate) fn part_row(part: &Value) -> Option<&'static Row> {
    table::row(PARTS, kind(part), part).or_else(|| ai_sdk::named_part(kind(part)))
}

/// Whether `value` is a message, or an item that stands among messages.
pub(crate) fn is_turn(value: &Value) -> bool {
    value.get("role").is_some() || openai_responses::item_row(value).is_some()
}

/// Reads a message or an item, of any dialect.
pub(crate) fn turn(turn: &Value, sink: &mut Sink) -> Outcome {
    foreign::refuse_message(turn, sink)?;
    let outer = (sink.time, sink.delegate.clone());
    sink.time_from(turn, time::MEMBERS);
    if let Some(name) = turn["agent"]["agent_name"].as_str().filter(|name| *name != "/root") {
        sink.delegate_to(name.trim_start_matches("/root/"));
    }
    let is_reference = turn.get("role").is_none() && turn.get("id").is_some();
    match (openai_responses::item_row(turn), kind(turn)) {
        (Some(row), _) => item(row, turn, sink)?,
        (None, "") if is_reference => sink.pointer(Origin::EXTERNAL.from(&turn["id"])),
        (None, "" | "message") => by_role(turn, sink)?,
        (None, kind) if kind == role(turn) => by_role(turn, sink)?,
        (None, kind) => sink.unknown("item type", kind),
    }
    (sink.time, sink.delegate) = outer;
    Ok(())
}

fn item(row: &Row, item: &Value, sink: &mut Sink) -> Outcome {
    sink.check_members(item, &[row.2, LABELS, ASIDES]);
    match row.1 {
        Sort::Given(read) => return read(item, Origin::EXTERNAL, sink),
        Sort::Bookkeeping => sink.pass_over(row.0),
        Sort::Written | Sort::ByRole(_) => segment::item(row, item, sink),
        Sort::Holds(_, read) => {
            segment::item(row, item, sink);
            return read(item, Origin::TOOL_OUTPUT, sink);
        }
    }
    Ok(())
}

/// The member that holds a message's content. Where there are `parts`, `content` repeats them.
pub(crate) fn content_key(message: &Value) -> &'static str {
    if is_present(&message["parts"]) || !message["parts"].is_null() && message["content"].is_null()
    {
        "parts"
    } else {
        "content"
    }
}

fn by_role(message: &Value, sink: &mut Sink) -> Outcome {
    let called = sink.answered_tool(&message["tool_call_id"]);
    let origin = match role(message) {
        "assistant" => return segment::message(message, sink),
        "system" | "developer" => Origin::ATTACHMENT.titled("System prompt"),
        "user" => Origin::EXTERNAL,
        "tool" | "function" => {
            Origin::TOOL_OUTPUT.titled(called.as_deref()).named(&message["name"])
        }
        _ => {
            let roles = "expected one of system, developer, user, assistant, tool, function";
            return Err(Error::shape(roles).within("role"));
        }
    };
    let origin = origin.from(&message["name"]).from(&message["tool_call_id"]);
    sink.check_members(message, &[&["content", "parts"], LABELS, ASIDES]);
    let key = content_key(message);
    match message.get(key) {
        Some(_) => return content(message, key, origin, sink),
        None if message.get("output_config").is_some() => sink.pass_over("output_config"),
        None => sink.gap(origin, "its message has no `content`"),
    }
    Ok(())
}

/// Records the member `key` of `holder`: one entry for each part of an array, else one for it all.
pub(crate) fn content(holder: &Value, key: &str, origin: Origin, sink: &mut Sink) -> Outcome {
    let content = &holder[key];
    let is_typed = items(content).iter().any(|item| item.get("type").is_some());
    // A tool's list of strings is data. Anyone else's is so many texts.
    let is_texts = origin.entry_type != astp_context::EntryType::ToolOutput
        && items(content).iter().any(|item| item.as_str().is_some());
    if is_typed || is_texts {
        return each(content, |own| part(own, origin, sink)).map_err(|error| error.within(key));
    }
    sink.value(origin, if content.as_array() == Some(&[]) { &Value::Null } else { content });
    Ok(())
}

/// Records one part of what an agent was given.
pub(crate) fn part(part: &Value, origin: Origin, sink: &mut Sink) -> Outcome {
    let Some(row) = part_row(part) else {
        if part.get("type").is_some() {
            sink.unknown("part type", kind(part));
        }
        return table::whole(part, origin, sink);
    };
    sink.check_members(part, &[row.2, LABELS, ASIDES]);
    match row.1 {
        Sort::Given(read) | Sort::ByRole(read) => read(part, origin, sink),
        Sort::Written | Sort::Holds(..) => table::whole(part, origin, sink),
        Sort::Bookkeeping => {
            sink.pass_over(row.0);
            Ok(())
        }
    }
}
