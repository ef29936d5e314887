//! Codex rollouts. Compare `RolloutItem` in `codex-rs/protocol`. Their items are those of Responses.

use std::collections::HashSet;

use astp_context::{CallLabels, Role, Timestamp, Uuid};
use encoding::json::Value;

use super::{
    finding::{Finding, Findings, Instructions, Line, Place, SUMMARY, Turn},
    messages,
};
use crate::{
    error::Error,
    labels::label,
    message::{self, Origin, Piece, losses::Trust},
    time,
    value::{Hashed, at, fingerprint, first, has_any, integer, is_present, items, kind, text},
    warning::{Cause, Loss, Note},
};

/// Lines that no model sees. `event_msg` and `world_state` repeat for the interface what items hold.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "event_msg", "world_state", "inter_agent_communication_metadata", "token_usage_record",
    "security_risk_score",
];

/// What a model is given in `session_meta` or `turn_context`, with its role and title.
const INSTRUCTIONS: &[(&[&str], Role, &str)] = &[
    (
        &["base_instructions/text", "base_instructions", "instructions"],
        Role::System,
        "System prompt",
    ),
    (&["dynamic_tools"], Role::Tools, "Tool definitions"),
    (&["developer_instructions"], Role::System, "Developer instructions"),
    (&["user_instructions"], Role::System, "User instructions"),
    (&["collaboration_mode/settings/developer_instructions"], Role::System, "Mode instructions"),
    (&["final_output_json_schema"], Role::Settings, "Output format"),
];

/// Every member of those two.
#[rustfmt::skip]
const SETTINGS: &[&str] = &[
    "base_instructions", "instructions", "dynamic_tools", "developer_instructions", "user_instructions",
    "collaboration_mode", "final_output_json_schema",
    "id", "timestamp", "cwd", "originator", "cli_version", "source", "thread_source",
    "model_provider", "git", "forked_from_id", "parent_thread_id", "history_base", "history_mode",
    "agent_nickname", "agent_path", "agent_role", "agent_type", "context_window", "memory_mode",
    "multi_agent_version", "multi_agent_mode", "selected_capability_roots", "turn_id", "root_turn_id",
    "trace_id", "model", "effort", "summary", "personality", "approval_policy", "approvals_reviewer",
    "sandbox_policy", "file_system_sandbox_policy", "permission_profile", "active_permission_profile",
    "network", "workspace_roots", "current_date", "timezone", "truncation_policy", "comp_hash",
];

const HISTORY_ELSEWHERE: Loss = Loss(
    Cause::MissingTurns,
    "a fork's history is in its parent's rollout, which this one only points to",
);

#[derive(Default)]
pub(super) struct Rollout {
    id: Value,
    labels: CallLabels,
    /// Whether any line of it has come.
    has_begun: bool,
    /// When it began, by its first line.
    began: Option<Timestamp>,
    /// The `ordinal` of a subagent's first line of its own.
    first_own_line: Option<i64>,
    /// Whether the lines so far are a parent's history, which a fork opens with.
    is_inheriting: bool,
    /// Whether its turns' ids tell when they began.
    has_dated_turns: bool,
    instructions: Instructions,
    /// The fingerprint of each item so far, since compaction repeats some.
    seen: HashSet<u64>,
}

pub(super) fn is_line(line: &Value) -> bool {
    let read =
        ["session_meta", "turn_context", "response_item", "compacted", "inter_agent_communication"];
    line.get("payload").is_some()
        && (read.contains(&kind(line)) || BOOKKEEPING.contains(&kind(line)))
        || is_early_header(line)
        || text(&line["record_type"]) == "state"
}

/// Early versions wrote a bare header, and then bare items.
fn is_early_header(line: &Value) -> bool {
    ["id", "timestamp", "instructions"].iter().all(|key| line.get(key).is_some())
        && !has_any(line, &["type", "input", "output", "messages"])
}

impl Rollout {
    pub(super) fn has_begun(&self) -> bool {
        self.has_begun
    }

    /// Reads one of its lines, or a bare item.
    pub(super) fn read(
        &mut self,
        Line { place, value: line, .. }: Line,
    ) -> Result<Findings, Error> {
        let time = time::of_line(&line)?;
        self.has_begun = true;
        self.notice_first_turn(&line, time);
        let payload = &line["payload"];
        let mut turns = match kind(&line) {
            _ if message::is_turn(&line) => vec![self.item(&line)],
            "" if is_early_header(&line) => return Ok(self.header(&line, time, place)),
            "" => return Ok(place.note(Note::passed_over("state"))),
            "session_meta" => return Ok(self.header(payload, time, place)),
            other if BOOKKEEPING.contains(&other) => {
                return Ok(place.note(Note::passed_over(other)));
            }
            "turn_context" => vec![given(self.settings(payload))],
            "response_item" => vec![self.item(payload)],
            "compacted" => self.compacted(payload),
            _ => {
                let origin = Origin::of(Role::User).named(&payload["author"]);
                ["content", "encrypted_content"]
                    .map(|key| given(origin.optional(&payload[key])))
                    .into()
            }
        };
        if !payload.is_null() {
            turns.push(given(message::unknown_members(
                &line,
                &[&["type", "timestamp", "payload", "metadata"]],
            )));
        }
        Ok(turns.into_iter().flat_map(|turn| place.turn(self.stamped(turn, time))).collect())
    }

    fn stamped(&self, turn: Turn, time: Option<Timestamp>) -> Turn {
        let is_inherited = turn.is_inherited || self.is_inheriting;
        Turn {
            labels: self.labels.clone(),
            time: turn.time.or(time),
            is_inherited,
            reply_id: None,
            ..turn
        }
    }

    fn header(&mut self, header: &Value, time: Option<Timestamp>, place: Place) -> Findings {
        let mut findings = Findings::new();
        let mut pieces = Vec::new();
        if !self.id.is_null() && header["id"] == self.id {
            // The rollout's own header comes again when it is resumed.
            self.is_inheriting = false;
        } else if self.is_inheriting || !self.id.is_null() && self.seen.is_empty() {
            // This is the header of its parent.
            self.is_inheriting = true;
            if self.instructions.has("System prompt") {
                return place.note(Note::passed_over("session_meta"));
            }
        } else {
            let first_own_line = integer(&header["subagent_history_start_ordinal"]);
            let session = label(header, &["id"]);
            *self = Self {
                id: header["id"].clone(),
                labels: CallLabels {
                    session: session.clone(),
                    subject: None,
                    service: label(header, &["originator"]),
                },
                has_begun: true,
                began: time,
                first_own_line,
                is_inheriting: first_own_line.is_some() || !header["forked_from_id"].is_null(),
                ..Self::default()
            };
            findings.push((place, Finding::Break(session)));
            if is_present(&header["history_base"]) {
                pieces = Origin::of(Role::User)
                    .from(at(header, "history_base/thread_id"))
                    .gap(HISTORY_ELSEWHERE);
            }
        }
        pieces.extend(self.settings(header));
        findings.extend(place.turn(self.stamped(given(pieces), time)));
        findings
    }

    /// Ends the inherited history at the first line that is the fork's own.
    fn notice_first_turn(&mut self, line: &Value, time: Option<Timestamp>) {
        if !self.is_inheriting {
            return;
        }
        let turn = minted(at(line, "payload/turn_id")).zip(minted(&self.id));
        self.has_dated_turns |= turn.is_some();
        let is_own = match (integer(&line["ordinal"]).zip(self.first_own_line), turn) {
            (Some((ordinal, first)), _) => ordinal >= first,
            (None, Some((turn, fork))) => turn >= fork,
            (None, None) if self.has_dated_turns => false,
            // The history is copied at once, and its lines get the time of the copying.
            (None, None) => {
                let started = time::parse(at(line, "payload/started_at")).ok().or(time);
                started
                    .zip(self.began)
                    .is_some_and(|(now, began)| now.millis() >= began.millis() + 1000)
            }
        };
        self.is_inheriting = !is_own;
    }

    fn settings(&mut self, holder: &Value) -> Vec<Piece> {
        let mut pieces = message::unknown_members(holder, &[SETTINGS]);
        for (paths, role, title) in INSTRUCTIONS {
            pieces.extend(
                self.instructions
                    .if_changed(Origin::of(*role).titled(*title), first(holder, paths)),
            );
        }
        pieces
    }

    fn item(&mut self, item: &Value) -> Turn {
        self.seen.insert(print(item));
        messages::turn(item, Trust::CodingAgent)
    }

    /// A summary, and the history that goes on from it. What is new in that history was given.
    fn compacted(&mut self, compacted: &Value) -> Vec<Turn> {
        let summary = text(&compacted["message"]);
        let history = items(&compacted["replacement_history"]);
        let holds_summary = |item: &Value| {
            !summary.is_empty()
                && items(&item["content"]).iter().any(|part| text(&part["text"]).contains(summary))
        };
        let mut turns = Vec::new();
        if !history.iter().any(holds_summary) {
            turns.push(given(
                Origin::of(Role::User).titled(SUMMARY).optional(&compacted["message"]),
            ));
        }
        for item in history {
            if !self.seen.contains(&print(item)) {
                let turn = Turn { is_inherited: true, ..self.item(item) };
                turns.push(if holds_summary(item) { turn.titled(SUMMARY) } else { turn });
            }
        }
        turns
    }
}

fn given(pieces: Vec<Piece>) -> Turn {
    Turn::new(Trust::CodingAgent, pieces)
}

fn print(item: &Value) -> u64 {
    let content = if item.get("role").is_some() { &item["content"] } else { item };
    fingerprint((item["role"].as_str(), Hashed(content)))
}

/// The millisecond in a version 7 UUID.
fn minted(id: &Value) -> Option<u128> {
    let id: Uuid = id.as_str()?.parse().ok()?;
    (id.get_version_num() == 7).then_some(id.as_u128() >> 80)
}
