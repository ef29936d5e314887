//! Claude Code's transcripts and the Agent SDK's messages, and any log that wraps a `message` as they do.

mod attachment;
mod chains;
mod lists;
mod queue;

use std::collections::{BTreeMap, HashSet};

use astp_context::{CallLabels, Role, Text};
use chains::{Chains, Session, UNNAMED};
use encoding::json::Value;
use lists::{BESIDE_A_MESSAGE, BOOKKEEPING, NOTICES, READ};
use queue::{Queue, Way, prompt_text};

use super::finding::{Line, SUMMARY, Turn};
use crate::{
    error::Result,
    labels,
    message::{Origin, Trust},
    time,
    value::*,
    warning::{Cause, Loss, Note},
};

const NO_PROMPT: Loss = Loss(
    Cause::MissingTurns,
    "the Agent SDK does not echo the prompt; record the session's transcript instead",
);
const PARENT_ELSEWHERE: Loss = Loss(
    Cause::MissingTurns,
    "a fork's history is in its parent's transcript, which this one only points to",
);
const FROM_THE_PARENT: &str = "from the parent agent";

/// The sessions of all the logs, since a subagent has a separate file.
#[derive(Default)]
pub(super) struct ClaudeCode {
    /// The session of the latest line, which a line that names none is in too.
    latest: Session,
    /// The fingerprint of each line read so far. Resuming a session, or a subagent's progress, repeats lines.
    seen: HashSet<u64>,
    /// The agents that have had a message, with their sessions.
    started: HashSet<(Session, Option<Text>)>,
    queues: BTreeMap<Session, Queue>,
    chains: Chains,
}

pub(super) fn is_line(line: &Value) -> bool {
    has_message(line)
        || BOOKKEEPING.contains(&kind(line))
        || READ.contains(&kind(line)) && line.get("role").is_none()
}

fn has_message(line: &Value) -> bool {
    line["message"].get("role").is_some()
}

/// Whether no model saw `line`.
pub(super) fn is_bookkeeping(line: &Value) -> bool {
    // Other agents write their system prompt so.
    let is_a_prompt = line.get("content").is_some() && !has_any(line, &["subtype", "uuid"]);
    let is_a_notice =
        NOTICES.contains(&text(&line["subtype"])) && !has_message(line) && !is_a_prompt;
    BOOKKEEPING.contains(&kind(line)) || kind(line) == "system" && is_a_notice
}

impl ClaudeCode {
    pub(super) fn read(&mut self, Line { place, value: line, .. }: Line) -> Result<Vec<Turn>> {
        let stated = labels::label(&line, &["sessionId"]).or_else(|| labels::session(&line));
        let session = self.chains.session(&line, stated.or_else(|| self.latest.clone()));
        let labels = CallLabels { session: session.clone(), ..CallLabels::default() };
        let mut turn = Turn::new(place, labels, Trust::CodingAgent);
        if is_bookkeeping(&line) {
            return Ok(vec![turn.passing_over(kind(&line))]);
        }
        self.latest = session.clone();
        turn.time = time::of_line(&line)?;
        // Claude Code dates a line when it is made, which may be long before it joins the history.
        turn.is_dated_loosely = line.get("uuid").is_some();
        if is_true(&line["isSidechain"]) {
            self.hand_over(&mut turn, line["agentId"].as_str().unwrap_or(UNNAMED));
        } else if let Some(call) = line["parent_tool_use_id"].as_str() {
            self.hand_over(&mut turn, call);
        }
        self.chains.expect_parent(&line, &turn);

        let is_reply = turn.subagent.is_none() && role(&line["message"]) == "assistant";
        let turns = match kind(&line) {
            "queue-operation" => {
                self.queues.entry(session.clone()).or_default().operation(&line, turn)
            }
            "progress" => self.progress(&line, turn).map_err(|error| error.within("data"))?,
            _ => vec![self.content(&line, turn)],
        };
        Ok(match self.queues.get_mut(&session) {
            Some(queue) => queue.pass(turns, is_reply),
            None => turns,
        })
    }

    fn hand_over(&mut self, turn: &mut Turn, subagent: &str) {
        self.chains.note_subagent(&turn.labels.session, subagent);
        turn.subagent = Some(shortened(subagent, 256).into());
    }

    /// Adds what `line` holds to `turn`, which has its session, agent and time.
    fn content(&mut self, line: &Value, mut turn: Turn) -> Turn {
        let subtype = text(&line["subtype"]);
        let parent = Origin::USER.from(&line["parentSessionId"]);
        let (content, title) = match kind(line) {
            _ if has_message(line) => (&line["message"]["content"], ""),
            "attachment" => (&line["attachment"], ""),
            "system" if subtype == "local_command" => (&line["content"], "local command"),
            "marble-origami-commit" => (&line["summaryContent"], SUMMARY),
            "content-replacement" => (&line["replacements"], "shortened results"),
            "fork-context-ref" => return turn.with_gap(parent, PARENT_ELSEWHERE),
            "system" => return turn.with_note(Note::unknown("system line", subtype)),
            other => return turn.with_note(Note::unknown("line type", other)),
        };
        if !self.is_new(line, content, &turn) {
            return turn.passing_over("repeated line");
        }
        if has_message(line) {
            return self.message(line, turn);
        }
        if kind(content) == "queued_command" {
            self.note_repeat(&turn, &content["prompt"], Way::Removed);
        }
        match kind(line) {
            "attachment" => attachment::read(line, &mut turn.parts),
            _ => turn.parts.value(Origin::USER.titled(title), content),
        }
        turn
    }

    fn note_repeat(&mut self, turn: &Turn, prompt: &Value, way: Way) {
        if let Some(queue) = self.queues.get_mut(&turn.labels.session) {
            queue.note_repeat(prompt, way);
        }
    }

    /// Whether the session has not yet had this line's `uuid` with this `content`.
    fn is_new(&mut self, line: &Value, content: &Value, turn: &Turn) -> bool {
        let Some(uuid) = name(line, &["uuid"]) else { return true };
        // A copy may have a lone text block where the line had a string.
        let content = match items(content) {
            [block] if kind(block) == "text" => &block["text"],
            _ => content,
        };
        self.seen.insert(fingerprint((&turn.labels.session, uuid, content.to_string())))
    }

    /// Whether `turn` is the first of its agent.
    fn starts(&mut self, turn: &Turn) -> bool {
        self.started.insert((turn.labels.session.clone(), turn.subagent.clone()))
    }

    fn message(&mut self, line: &Value, mut turn: Turn) -> Turn {
        let message = &line["message"];
        let is_reply = role(message) == "assistant";
        let is_first = self.starts(&turn);
        let is_main = turn.subagent.is_none();
        self.chains.expect_subagents(line, &turn);
        turn.parts.check_members(line, &[BESIDE_A_MESSAGE]);
        if is_main && is_first && is_reply && line.get("parent_tool_use_id").is_some() {
            turn.parts.gap(Origin::USER, NO_PROMPT);
        } else if is_main && !is_reply {
            self.note_repeat(&turn, &message["content"], Way::Dequeued);
        }

        // No model wrote it. Claude Code puts it in the history, unless it reports an error.
        if is_reply && text(&message["model"]) == "<synthetic>" {
            if is_true(&line["isApiErrorMessage"]) || !line["error"].is_null() {
                return turn.passing_over("API error");
            }
            let origin = Origin::of(Role::UnmatchedReply).titled("synthetic reply");
            turn.parts.content(&message["content"], origin);
            return turn;
        }
        let has_result =
            items(&message["content"]).iter().any(|block| kind(block) == "tool_result");
        if is_true(&line["isCompactSummary"]) {
            turn.with_message(message).titled(SUMMARY)
        } else if is_first && !is_main && role(message) == "user" && !has_result {
            turn.with_message(message).titled(FROM_THE_PARENT)
        } else {
            turn.with_message(message)
        }
    }

    /// A subagent's lines, as its parent's transcript has them.
    fn progress(&mut self, line: &Value, mut turn: Turn) -> Result<Vec<Turn>> {
        let data = &line["data"];
        let notices = ["", "query_update", "search_results_received", "waiting_for_task"];
        match kind(data) {
            "agent_progress" | "skill_progress" => {}
            other if notices.contains(&other) || other.ends_with("_progress") => {
                return Ok(vec![turn.passing_over("progress")]);
            }
            other => return Ok(vec![turn.with_note(Note::unknown("progress type", other))]),
        }
        let call = line["parentToolUseID"].as_str().unwrap_or(UNNAMED);
        self.chains.note_subagent(&turn.labels.session, call);
        self.hand_over(&mut turn, data["agentId"].as_str().unwrap_or(call));

        // `message` is the latest line. Some versions have its text and attachments only in the list of all.
        let listed = items(&data["normalizedMessages"]);
        let lines =
            listed.iter().chain(Some(&data["message"]).filter(|last| !listed.contains(last)));
        let prompt = text(&data["prompt"]);
        let is_prompt = |inner: &Value| prompt_text(&inner["message"]["content"]) == prompt;
        let mut turns = vec![turn.clone()];
        if !prompt.is_empty() && !lines.clone().any(is_prompt) && self.starts(&turn) {
            turns[0].parts.value(Origin::USER.titled(FROM_THE_PARENT), &data["prompt"]);
        }
        for (index, inner) in lines.enumerate() {
            // With no id, a line of the list is known again by its position.
            let hash =
                || fingerprint((&turn.labels.session, &turn.subagent, index, inner.to_string()));
            let has_only_position = index < listed.len() && inner["uuid"].is_null();
            let is_turn = !inner.is_null() && !is_bookkeeping(inner) && kind(inner) != "progress";
            if is_turn && (!has_only_position || self.seen.insert(hash())) {
                let time = time::of_line(inner)?.or(turn.time);
                turns.push(self.content(inner, Turn { time, ..turn.clone() }));
            }
        }
        Ok(turns)
    }

    /// The turns that were held, and the prompts that were delivered after the last reply.
    pub(super) fn end_log(&mut self) -> impl Iterator<Item = Turn> + use<> {
        self.latest = None;
        std::mem::take(&mut self.queues).into_values().flat_map(|mut queue| queue.settle())
    }

    /// The gaps that only all the logs together show.
    pub(super) fn finish(&mut self) -> Vec<Turn> {
        std::mem::take(&mut self.chains).finish()
    }
}
