//! From a message to its parts: by its role, and by the lists.

use astp_context::{Content, EntryType, Part, ReplyPart, Role};
use encoding::{json::Value, object};

use super::{
    bedrock, gemini,
    lists::{LABELS, Row, Sort, item_row, part_row},
    losses::Trust,
    parts::{Origin, Parts},
    written::{self, ASIDES, CALLS, REASONING},
};
use crate::{
    value::*,
    warning::{Cause, Loss, Note},
};

const NO_TEXT: Loss = Loss(Cause::EmptyTurn, "a text part has no text");
const EMPTIED: Loss = Loss(
    Cause::EmptyTurn,
    "a turn has no content; whatever logged it drops content that is a list of parts, or that is too long: \
     upgrade it, or record the agent with `ctxseal run`",
);
const FLAGGED: Loss = Loss(
    Cause::LengthLimit,
    "the log says that it cut the content; raise the logger's limit on length",
);
const GUARDED: Loss = Loss(
    Cause::ProviderCut,
    "a guardrail replaced or changed it, and its text is kept as an entry",
);

/// Whether `value` is a message, or an item that stands among messages.
pub(crate) fn is_turn(value: &Value) -> bool {
    value.get("role").is_some() || item_row(value).is_some()
}

/// Whether `value` is a part of a message that one of the lists has.
pub(crate) fn is_part(value: &Value) -> bool {
    part_row(value).is_some() || bedrock::typed(value).is_some()
}

pub(crate) fn user_message(content: &Value) -> Value {
    object! { "role" => "user", "content" => content.clone() }
}

/// The member that holds a message's content. Where there are `parts`, `content` repeats them.
fn content_key(message: &Value) -> &'static str {
    let parts = &message["parts"];
    let has_parts = is_present(parts) || !parts.is_null() && message["content"].is_null();
    if has_parts { "parts" } else { "content" }
}

impl Parts {
    /// Reads the messages or items of one turn. What is unknown is named, and kept whole as an input.
    ///
    /// `place` is `User` in a history. In a response it is `Provider`, and any message is the model's.
    pub(crate) fn read(&mut self, turns: &[Value], place: Role) {
        let start = self.list.len();
        for turn in turns {
            self.turn(turn, Origin::of(place));
        }
        let is_null = |turn: &Value| item_row(turn).is_none() && turn[content_key(turn)].is_null();
        if self.trust != Trust::Wire && self.list[start..].iter().all(is_blank) {
            self.declare_emptied(start, turns.iter().any(is_null));
        }
    }

    /// Puts a gap in place of each blank part from `start` on, unless it may really have been empty:
    /// a file may be, a tool may return nothing, and a model may say nothing.
    fn declare_emptied(&mut self, start: usize, is_null: bool) {
        for part in self.list.split_off(start) {
            let (origin, is_lost) = match &part {
                Part::Given(given) => {
                    let role = given.provision.role.unwrap_or(Role::User);
                    let mut origin = Origin::of(role).typed(given.provision.entry_type);
                    origin.source = given.provision.source_ref.as_deref();
                    let is_typed = role == Role::User && origin.entry_type == EntryType::External;
                    (origin, is_typed && self.trust <= Trust::CodingAgent)
                }
                _ => (Origin::of(self.missing_words), self.trust == Trust::Telemetry),
            };
            if is_lost || is_null { self.gap(origin, EMPTIED) } else { self.list.push(part) }
        }
    }

    /// A gap in `role` if `holder`, or a part of its content, has a flag such as `is_truncated`.
    pub(crate) fn check_flags(&mut self, holder: &Value, role: Role) {
        let is_flag = |key: &str| key.to_ascii_lowercase().ends_with("truncated");
        let has_flag = |value| members(value).any(|(key, member)| is_true(member) && is_flag(key));
        if has_flag(holder) || items(&holder["content"]).iter().any(has_flag) {
            self.gap(Origin::of(role), FLAGGED);
        }
    }

    /// Turns the reply into entries, if it stopped for a `reason` which says that a guardrail wrote it.
    pub(crate) fn check_guardrail(&mut self, reason: &Value) {
        if !matches!(text(reason), "guardrail_intervened" | "INTERVENED") {
            return;
        }
        let origin = Origin::of(Role::Provider).typed(EntryType::External);
        let is_reply = |part: &mut Part| matches!(part, Part::Echo(_));
        for part in Vec::from_iter(self.list.extract_if(.., is_reply)) {
            if let Part::Echo(reply) = part {
                self.value(
                    origin.titled("from a guardrail"),
                    &reply.message_text().as_ref().into(),
                );
                self.gap(Origin::of(self.missing_words), GUARDED);
            }
        }
    }

    fn turn(&mut self, turn: &Value, place: Origin) {
        if let Some(row) = item_row(turn) {
            for part in written::parts(row, turn) {
                self.write(part);
            }
            return self.given(row, turn, place);
        }
        match kind(turn) {
            "" if gemini::is_content(turn) => {
                self.check_members(turn, &[&["parts"], LABELS]);
                self.message(&gemini::message(role(turn), gemini::parts(turn)), place);
            }
            "" if !has_any(turn, &["role", "content"]) && has_any(turn, &["id"]) => {
                self.reference(turn, place);
            }
            "" | "message" => self.message(turn, place),
            named if named == role(turn) => self.message(turn, place),
            other => self.unknown("item type", other, turn, place),
        }
    }

    /// `model`, `ai` and `human` are what Gemini and LangChain call the two sides.
    fn message(&mut self, message: &Value, place: Origin) {
        let is_in_response = place.role == Role::Provider && message.as_object().is_some();
        let origin = match role(message) {
            _ if is_in_response => return self.reply(message),
            "assistant" | "model" | "ai" => return self.reply(message),
            "system" | "developer" => Origin::SYSTEM,
            "user" | "human" => Origin::USER,
            "tool" | "function" => Origin::of(Role::Tool).named(&message["name"]),
            other => return self.unknown("role", other, message, Origin::USER),
        };
        let origin = origin.from(&message["name"]).from(&message["tool_call_id"]);
        let start = self.list.len();
        let results = self.results.len();
        self.check_members(message, &[&["content", "parts"], LABELS]);
        match (message.get(content_key(message)), message.get("output_config")) {
            (Some(content), _) => self.content(content, origin),
            (None, Some(settings)) => self.value(Origin::SETTINGS, settings),
            _ => self.gap(origin, Loss(Cause::EmptyTurn, "a message has no `content`")),
        }
        if origin.role == Role::Tool && self.results.len() == results {
            let id = name(message, &["tool_call_id", "name"]);
            self.results.push((start, id.unwrap_or_default()));
        }
    }

    /// What a model was given as `content`: an entry for each part of an array, else one for it all.
    pub(crate) fn content(&mut self, content: &Value, mut origin: Origin) {
        let parts = items(content);
        // A tool's list is data, unless it is made of parts.
        let is_parts = if origin.entry_type == EntryType::ToolOutput {
            parts.iter().any(|part| part.get("type").is_some()) || parts.iter().all(is_part)
        } else {
            !is_numbers(parts)
        };
        if content.as_array() == Some(&[]) {
            return self.value(origin, &Value::Null);
        }
        if parts.is_empty() || !is_parts {
            return self.value(origin, content);
        }
        // Each part gets a copy of the source, which must not multiply a long one.
        if parts.len() > 16 {
            origin.source = origin.source.map(|source| shortened(source, 128));
        }
        for part in parts {
            self.part(part, origin);
        }
    }

    /// One part that a model was given.
    pub(crate) fn part(&mut self, part: &Value, origin: Origin) {
        let typed = bedrock::typed(part);
        let part = typed.as_ref().unwrap_or(part);
        let row = match part_row(part) {
            Some(row) => row,
            None if part.get("type").is_none() => return self.whole(part, origin),
            None => return self.unknown("part type", kind(part), part, origin),
        };
        match (row.1, part.get("text").or(part.get("content"))) {
            (Sort::Given(_) | Sort::Bookkeeping, _) => return self.given(row, part, origin),
            (Sort::File, _) => self.file(part, origin),
            (Sort::Words, Some(words)) => self.value(origin, words),
            (Sort::Words, None) => self.gap(origin, NO_TEXT),
            _ => self.whole(part, origin),
        }
        if row.0 == "output_text" {
            self.optional(origin.titled("sources"), &part["annotations"]);
        }
        self.check_members(part, &[row.2, LABELS]);
    }

    /// Whatever the model did not write of an item, or of a part of its message.
    fn given(&mut self, row: &Row, part: &Value, origin: Origin) {
        self.check_members(part, &[row.2, LABELS]);
        match row.1 {
            Sort::Given(read) => read(self, part, origin),
            Sort::Holds(_, read) => read(self, part, Origin::of(Role::Provider)),
            Sort::Bookkeeping => self.notes.push(Note::passed_over(row.0)),
            _ => {}
        }
    }

    /// An assistant's message: first what the provider put inside it, then what the model wrote.
    fn reply(&mut self, message: &Value) {
        let key = content_key(message);
        // Beside `parts`, the other two only repeat them.
        let known: &[&str] = if key == "parts" { &["parts", "toolInvocations"] } else { &[] };
        self.check_members(message, &[&["content"], known, LABELS, REASONING, ASIDES, CALLS]);

        let start = self.list.len();
        let content = &message[key];
        let mut written = written::asides(message, REASONING);
        let is_data = match content {
            Value::Object(_) => !is_part(content),
            _ => is_present(content) && is_numbers(one_or_more(content)),
        };
        if is_data {
            written.push(ReplyPart::Other(object! { "type" => "json", "json" => content.clone() }));
        } else {
            for part in one_or_more(content) {
                written.extend(self.reply_part(part));
            }
        }
        written.extend(written::asides(message, ASIDES));
        written::add_tool_calls(message, &mut written);
        if written.is_empty() && self.list.len() == start {
            written.push(ReplyPart::Text(String::new()));
        }
        for part in written {
            self.write(part);
        }
        self.check_guardrail(first(message, &["finish_reason", "stop_reason"]));
    }

    /// Reads what the provider put into a part of an assistant's message. Returns what the model wrote.
    fn reply_part(&mut self, part: &Value) -> Vec<ReplyPart> {
        if let Value::String(text) = part {
            return written::words(text, &Value::Null);
        }
        let typed = bedrock::typed(part);
        let part = typed.as_ref().unwrap_or(part);
        let provider = Origin::of(Role::Provider);
        // LangChain puts the items of the Responses API among a message's parts.
        let reasoning = part.get("summary").and_then(|_| item_row(part));
        match reasoning.or_else(|| part_row(part)).or_else(|| item_row(part)) {
            None => self.unknown("part type", kind(part), part, provider),
            Some(Row(_, Sort::Words, _))
                if first(part, &["text", "content"]).as_str().is_none() =>
            {
                self.gap(provider, NO_TEXT);
            }
            Some(row) => {
                self.given(row, part, provider);
                return written::parts(row, part);
            }
        }
        Vec::new()
    }
}

fn is_blank(part: &Part) -> bool {
    match part {
        Part::Given(given) => matches!(&given.content, Content::Bytes(bytes) if bytes.is_empty()),
        Part::Echo(reply) => reply.parts == [ReplyPart::Text(String::new())],
        Part::Held { .. } => false,
    }
}
