//! Claude Code's transcripts and the Agent SDK's messages, and any log that wraps a `message` as they do.

mod attachment;
mod chains;
mod lists;
mod queue;

use std::collections::{BTreeMap, HashSet};

use astp_context::{Role, Text};
use chains::{Chains, Session, UNNAMED};
use encoding::json::Value;
use lists::{BESIDE_A_MESSAGE, BOOKKEEPING, NOTICES, READ};
use queue::{Queue, Way, prompt_text};

use super::{
    finding::{Findings, Line, Place, SUMMARY, Turn},
    messages,
};
use crate::{
    error::Error,
    labels,
    message::{self, Origin, Piece, losses::Trust},
    time,
    value::{Hashed, fingerprint, has_any, is_true, items, kind, name, role, shortened, text},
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

/// The sessions of all the logs, since a subagent has a file of its own.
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
    pub(super) fn read(
        &mut self,
        Line { place, value: line, .. }: Line,
    ) -> Result<Findings, Error> {
        let stated = labels::label(&line, &["sessionId"]).or_else(|| labels::session(&line));
        let session = self.chains.session(&line, stated.or_else(|| self.latest.clone()));
        if is_bookkeeping(&line) {
            return Ok(place.note(Note::passed_over(kind(&line))));
        }
        self.latest = session.clone();
        let mut turn = Turn::new(Trust::CodingAgent, Vec::new());
        turn.labels.session = session.clone();
        turn.time = time::of_line(&line)?;
        // Claude Code dates a line when it is made, which may be long before it joins the history.
        turn.is_dated_loosely = line.get("uuid").is_some();
        let subagent = if is_true(&line["isSidechain"]) {
            line["agentId"].as_str().or(Some(UNNAMED))
        } else {
            line["parent_tool_use_id"].as_str()
        };
        turn.subagent = subagent.map(|name| self.subagent(&session, name));
        self.chains.expect_parent(&line, place, &turn);

        let is_reply = turn.subagent.is_none() && role(&line["message"]) == "assistant";
        let findings = match kind(&line) {
            "queue-operation" => {
                self.queues.entry(session.clone()).or_default().operation(&line, place, turn)
            }
            "progress" => {
                self.progress(&line, place, turn).map_err(|error| error.within("data"))?
            }
            _ => self.content(&line, place, turn),
        };
        Ok(match self.queues.get_mut(&session) {
            Some(queue) => queue.pass(findings, is_reply),
            None => findings,
        })
    }

    fn subagent(&mut self, session: &Session, name: &str) -> Text {
        self.chains.note_subagent(session, name);
        shortened(name, 256).into()
    }

    /// A line that may hold a turn. `turn` has its session, agent and time.
    fn content(&mut self, line: &Value, place: Place, turn: Turn) -> Findings {
        let user = Origin::of(Role::User);
        let subtype = text(&line["subtype"]);
        let (content, title) = match kind(line) {
            _ if has_message(line) => (&line["message"]["content"], ""),
            "attachment" => (&line["attachment"], ""),
            "system" if subtype == "local_command" => (&line["content"], "local command"),
            "marble-origami-commit" => (&line["summaryContent"], SUMMARY),
            "content-replacement" => (&line["replacements"], "shortened results"),
            "fork-context-ref" => {
                return place
                    .turn(turn.with(user.from(&line["parentSessionId"]).gap(PARENT_ELSEWHERE)));
            }
            "system" => return place.note(Note::unknown("system line", subtype)),
            other => return place.note(Note::unknown("line type", other)),
        };
        if !self.is_new(line, content, &turn) {
            return place.note(Note::passed_over("repeated line"));
        }
        if has_message(line) {
            return self.message(line, place, turn);
        }
        if kind(line) != "attachment" {
            return place.turn(turn.with(user.titled(title).value(content)));
        }
        if kind(content) == "queued_command"
            && let Some(queue) = self.queues.get_mut(&turn.labels.session)
        {
            queue.note_repeat(&content["prompt"], Way::Removed);
        }
        place.turn(turn.with(attachment::read(line)))
    }

    /// Whether the session has not yet had this line's `uuid` with this `content`.
    fn is_new(&mut self, line: &Value, content: &Value, turn: &Turn) -> bool {
        let Some(uuid) = name(line, &["uuid"]) else { return true };
        // A copy may have a lone text block where the line had a string.
        let content = match items(content) {
            [block] if kind(block) == "text" => &block["text"],
            _ => content,
        };
        self.seen.insert(fingerprint((&turn.labels.session, uuid, Hashed(content))))
    }

    fn message(&mut self, line: &Value, place: Place, turn: Turn) -> Findings {
        let message = &line["message"];
        let is_reply = role(message) == "assistant";
        let is_first = self.started.insert((turn.labels.session.clone(), turn.subagent.clone()));
        self.chains.expect_subagents(line, place, &turn);
        let mut before = message::unknown_members(line, &[BESIDE_A_MESSAGE]);
        if turn.subagent.is_none() {
            if is_first && is_reply && line.get("parent_tool_use_id").is_some() {
                before.extend(Origin::of(Role::User).gap(NO_PROMPT));
            }
            if !is_reply && let Some(queue) = self.queues.get_mut(&turn.labels.session) {
                queue.note_repeat(&message["content"], Way::Dequeued);
            }
        }

        let is_synthetic = is_reply && text(&message["model"]) == "<synthetic>";
        let read = if is_synthetic {
            turn.with(synthetic(line))
        } else {
            messages::turn(message, Trust::CodingAgent)
        };
        let read = if is_true(&line["isCompactSummary"]) {
            read.titled(SUMMARY)
        } else if is_first
            && turn.subagent.is_some()
            && role(message) == "user"
            && !has_result(message)
        {
            read.titled(FROM_THE_PARENT)
        } else {
            read
        };
        before.extend(read.pieces);
        place.turn(Turn {
            time: read.time.or(turn.time),
            reply_id: read.reply_id,
            pieces: before,
            ..turn
        })
    }

    /// A subagent's lines, as its parent's transcript has them.
    fn progress(&mut self, line: &Value, place: Place, mut turn: Turn) -> Result<Findings, Error> {
        let data = &line["data"];
        match kind(data) {
            "agent_progress" | "skill_progress" => {}
            "" | "query_update" | "search_results_received" | "waiting_for_task" => {
                return Ok(place.note(Note::passed_over("progress")));
            }
            other if other.ends_with("_progress") => {
                return Ok(place.note(Note::passed_over("progress")));
            }
            other => return Ok(place.note(Note::unknown("progress type", other))),
        }
        let session = turn.labels.session.clone();
        let call = line["parentToolUseID"].as_str().unwrap_or(UNNAMED);
        self.chains.note_subagent(&session, call);
        turn.subagent = Some(self.subagent(&session, data["agentId"].as_str().unwrap_or(call)));

        // `message` is the latest line. Some versions have its text and attachments only in the list of all.
        let mut lines = Vec::from_iter(items(&data["normalizedMessages"]).iter().enumerate());
        if !lines.iter().any(|(_, listed)| **listed == data["message"]) {
            lines.push((usize::MAX, &data["message"]));
        }
        let mut findings = Findings::new();
        let prompt = text(&data["prompt"]);
        let has_prompt =
            lines.iter().any(|(_, inner)| prompt_text(&inner["message"]["content"]) == prompt);
        if !has_prompt
            && !prompt.is_empty()
            && self.started.insert((session.clone(), turn.subagent.clone()))
        {
            findings = place.turn(
                turn.with(Origin::of(Role::User).titled(FROM_THE_PARENT).value(&data["prompt"])),
            );
        }
        for (index, inner) in lines {
            // With no id, a line of the list is known again by its position.
            let is_repeated = index != usize::MAX
                && inner["uuid"].is_null()
                && !self.seen.insert(fingerprint((&session, &turn.subagent, index, Hashed(inner))));
            if !(is_repeated
                || inner.is_null()
                || is_bookkeeping(inner)
                || kind(inner) == "progress")
            {
                let time = time::of_line(inner)?.or(turn.time);
                findings.extend(self.content(inner, place, Turn { time, ..turn.clone() }));
            }
        }
        Ok(findings)
    }

    /// The turns that were held, and the prompts that were delivered after the last reply.
    pub(super) fn end_log(&mut self) -> Findings {
        self.latest = None;
        std::mem::take(&mut self.queues).values_mut().flat_map(Queue::settle).collect()
    }

    /// The gaps that only all the logs together show.
    pub(super) fn finish(&mut self) -> Findings {
        std::mem::take(&mut self.chains).finish()
    }
}

fn has_result(message: &Value) -> bool {
    items(&message["content"]).iter().any(|block| kind(block) == "tool_result")
}

/// No model wrote it. Claude Code puts it in the history, unless it reports an error.
fn synthetic(line: &Value) -> Vec<Piece> {
    if is_true(&line["isApiErrorMessage"]) || !line["error"].is_null() {
        return Note::passed_over("API error").into();
    }
    message::content(
        &line["message"]["content"],
        Origin::of(Role::UnmatchedReply).titled("synthetic reply"),
    )
}
