//! Dialects that we do not read. Some of their lines look like ours, and half a record would pass for a
//! whole one, so such a log is refused: by name if we know it, and otherwise by what is unknown in it.

use std::slice::from_ref;

use encoding::json::Value;

use super::finding::{Finding, Line};
use crate::{
    error::{Error, Result},
    value::*,
    warning::Note,
};

type Test = fn(&Value) -> bool;

/// Known by a top-level value.
const LINES: &[(&str, Test)] = &[
    ("Gemini CLI", |line| has_any(line, &["projectHash", "$set"]) || kind(line) == "gemini"),
    ("Gemini CLI", |line| kind(line) == "init" && line.get("session_id").is_some()),
    ("Qwen Code", |line| line.get("uuid").is_some() && line["message"].get("parts").is_some()),
    ("Cursor", |line| line.get("role").is_some() && line["message"].get("content").is_some()),
    ("Cursor", |line| kind(line) == "tool_call" && line.get("subtype").is_some()),
    ("`codex exec --json`, which omits the prompts", |line| kind(line) == "thread.started"),
    ("GitHub Copilot CLI", |line| kind(line) == "session.start"),
    ("pi or OpenClaw", |line| kind(line) == "session" && line.get("cwd").is_some()),
    ("Droid or CodeBuddy", |line| kind(line) == "session_start"),
    ("Kimi CLI", |line| matches!(role(line), "_checkpoint" | "_usage" | "_system_prompt")),
    ("OpenCode", |line| has_info(line) || items(&line["messages"]).iter().any(has_info)),
    ("Amp", |line| has_all(line, &["v", "messages"]) && has_any(line, &["created", "env"])),
    ("Goose", |line| has_all(line, &["working_dir", "message_count"])),
    ("Goose", |line| has_all(line, &["working_dir", "conversation"])),
    ("Amazon Bedrock's ConverseStream", |line| {
        has_any(line, &["messageStart", "contentBlockDelta"])
    }),
    ("Ollama's own streaming API", |line| {
        line["done"] == Value::Bool(false) && line["message"].get("role").is_some()
    }),
    ("ShareGPT", |line| any_has(&line["conversations"], "from")),
    ("Amazon Bedrock's invocation log", |line| text(&line["schemaType"]) == "ModelInvocationLog"),
    ("a console exporter (not OTLP)", |line| {
        line["context"].get("span_id").is_some() && line.get("attributes").is_some()
    }),
    ("Jaeger (not OTLP)", |line| any_has(&line["data"], "traceID")),
    ("MCP saved with Python's member names, not by_alias=True", |line| {
        line.get("content").is_some() && has_any(line, &["structured_content", "result_type"])
    }),
];

/// Known by a message, which may also be a top-level value.
const MESSAGES: &[(&str, Test)] = &[
    ("LangChain", |message| {
        matches!(kind(message), "human" | "ai") || has_any(message, &["lc", "additional_kwargs"])
    }),
    ("Pydantic AI", |message| any_has(&message["parts"], "part_kind")),
];

const UNNAMED: &str = "a program with its own kinds of lines or turns";

fn has_info(message: &Value) -> bool {
    message["info"].get("role").is_some() && message.get("parts").is_some()
}

fn any_has(list: &Value, key: &str) -> bool {
    items(list).iter().any(|item| item.get(key).is_some())
}

/// Refuses a line of a dialect that we know by name.
pub(super) fn refuse_by_name(Line { place, value, .. }: &Line) -> Result<()> {
    let by_line = LINES.iter().find(|(_, test)| test(value));
    let history = first(value, &["messages", "request/messages", "body/messages"]);
    let mut messages = [value].into_iter().chain(items(value)).chain(items(history));
    let by_message =
        || messages.find_map(|message| MESSAGES.iter().find(|(_, test)| test(message)));
    match by_line.or_else(by_message) {
        Some((dialect, _)) => Err(Error::Foreign { line: place.line, dialect }),
        None => Ok(()),
    }
}

/// What one log has shown of its dialect.
///
/// A dialect that we read gains a kind of line now and then, which is only reported. Another agent's
/// differs in how it writes the conversation itself.
#[derive(Default)]
pub(super) struct Evidence {
    /// Whether a line has marks that only Claude Code or Codex makes.
    is_a_known_agent: bool,
    /// Whether a message is wrapped in a line whose type is not its role, as it is in Claude Code.
    wraps_otherwise: bool,
    lines: usize,
    pub unknown_lines: usize,
    /// The first line with something unknown.
    first_unknown: Option<usize>,
    /// The first line with an unknown kind of turn.
    first_turn: Option<usize>,
}

impl Evidence {
    pub(super) fn see_line(&mut self, line: &Value) {
        self.lines += 1;
        let wrapped = role(&line["message"]);
        let has_claudes_ids = line.get("parent_tool_use_id").is_some()
            || line.get("sessionId").is_some() && has_any(line, &["uuid", "parentUuid"]);
        self.is_a_known_agent |= !wrapped.is_empty() && kind(line) == wrapped && has_claudes_ids
            || matches!(kind(line), "session_meta" | "response_item")
                && line.get("payload").is_some();
        self.wraps_otherwise |=
            !wrapped.is_empty() && !kind(line).is_empty() && kind(line) != wrapped;
    }

    /// Notes a value of no shape that we read.
    pub(super) fn see_unknown_line(&mut self, value: &Value, line: usize) {
        #[rustfmt::skip]
        const OF_A_CONVERSATION: &[&str] = &[
            "user", "assistant", "human", "tool", "function", "message", "reasoning", "thinking", "prompt",
        ];
        self.unknown_lines += 1;
        self.first_unknown.get_or_insert(line);
        let name = text(first(value, &["type", "event", "kind"])).to_ascii_lowercase();
        let is_header = self.lines == 1
            && (name.contains("session")
                || has_any(value, &["cwd", "working_dir", "workspace", "protocol_version"]));
        if is_header || OF_A_CONVERSATION.iter().any(|word| name.contains(word)) {
            self.first_turn.get_or_insert(line);
        }
    }

    /// Weighs what is unknown in `findings`.
    pub(super) fn weigh(&mut self, findings: &[Finding]) -> Result<()> {
        for finding in findings {
            match finding {
                Finding::Note(place, note) => self.see_notes(from_ref(note), place.line)?,
                Finding::Call(place, draft) => self.see_notes(&draft.notes, place.line)?,
                Finding::Turn(turn) => self.see_notes(&turn.parts.notes, turn.place.line)?,
                Finding::Transcript(place, turns) => {
                    for turn in turns {
                        self.see_notes(&turn.parts.notes, place.line)?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// A role that no API has ends the log at once.
    fn see_notes(&mut self, notes: &[Note], line: usize) -> Result<()> {
        let roles = "a message's role is none of system, developer, user, assistant and tool";
        for note in notes {
            let Note::Unknown(sort, name) = note else { continue };
            self.first_unknown.get_or_insert(line);
            let is_of_a_turn = match *sort {
                "role" => return Err(Error::shape(roles).on_line(line)),
                // The APIs spell a new type in snake case.
                "part type" => name.to_ascii_lowercase().contains("tool") && !name.contains('_'),
                "item type" => matches!(name.as_str(), "tool_call" | "tool_use" | "tool_result"),
                "member" => matches!(name.as_str(), "text" | "toolCalls" | "toolCallId"),
                _ => false,
            };
            if is_of_a_turn {
                self.first_turn.get_or_insert(line);
            }
        }
        Ok(())
    }

    /// Refuses the log, now that all of it has been seen, unless it is in a dialect that we read.
    pub(super) fn verdict(&self) -> Result<()> {
        let is_mostly_unknown = self.unknown_lines > 2 && 2 * self.unknown_lines > self.lines;
        let is_strange = self.wraps_otherwise || is_mostly_unknown;
        match self.first_turn.or(self.first_unknown.filter(|_| is_strange)) {
            Some(line) if !self.is_a_known_agent => Err(Error::Foreign { line, dialect: UNNAMED }),
            _ => Ok(()),
        }
    }
}
