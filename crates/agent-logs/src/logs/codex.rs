//! Codex rollouts. Compare `RolloutItem` in `codex-rs/protocol`. Their items are those of Responses.

use std::collections::HashSet;

use astp_context::{CallLabels, Role, Timestamp, Uuid};
use encoding::json::Value;

use super::finding::{Instructions, Line, SUMMARY, Turn};
use crate::{
    error::Result,
    labels::label,
    message::{self, Origin, Trust},
    time,
    value::*,
    warning::{Cause, Loss},
};

/// Lines that no model sees. `event_msg` and `world_state` repeat for the interface what items hold.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "event_msg", "world_state", "inter_agent_communication_metadata", "token_usage_record",
    "security_risk_score",
];

/// What a model is given in `session_meta` or `turn_context`.
const INSTRUCTIONS: &[(&[&str], Origin)] = &[
    (&["base_instructions/text", "base_instructions", "instructions"], Origin::SYSTEM),
    (&["dynamic_tools"], Origin::TOOLS),
    (&["developer_instructions"], Origin::setup(Role::System, "Developer instructions")),
    (&["user_instructions"], Origin::setup(Role::System, "User instructions")),
    (&[MODE_INSTRUCTIONS], Origin::setup(Role::System, "Mode instructions")),
    (&["final_output_json_schema"], Origin::setup(Role::Settings, "Output format")),
];
const MODE_INSTRUCTIONS: &str = "collaboration_mode/settings/developer_instructions";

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
    pub has_begun: bool,
    /// When it began, by its first line.
    began: Option<Timestamp>,
    /// The `ordinal` of the first line that a subagent did not inherit.
    first_new_line: Option<i64>,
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
    has_all(line, &["id", "timestamp", "instructions"])
        && !has_any(line, &["type", "input", "output", "messages"])
}

impl Rollout {
    /// Reads one of its lines, or a bare item.
    pub(super) fn read(&mut self, Line { place, value: line, .. }: Line) -> Result<Vec<Turn>> {
        let mut turn = Turn::new(place, self.labels.clone(), Trust::CodingAgent);
        turn.time = time::of_line(&line)?;
        self.has_begun = true;
        self.is_inheriting = self.is_inheriting && !self.ends_inheritance(&line, turn.time);
        turn.is_inherited = self.is_inheriting;
        let payload = &line["payload"];
        let mut turns = Vec::new();
        match kind(&line) {
            _ if message::is_turn(&line) => return Ok(vec![self.item(&line, turn)]),
            "" if is_early_header(&line) => return Ok(vec![self.header(&line, turn)]),
            "" => return Ok(vec![turn.passing_over("state")]),
            "session_meta" => return Ok(vec![self.header(payload, turn)]),
            other if BOOKKEEPING.contains(&other) => return Ok(vec![turn.passing_over(other)]),
            "turn_context" => self.settings(payload, &mut turn),
            "response_item" => turn = self.item(payload, turn),
            "compacted" => turns = self.compacted(payload, &turn),
            _ => {
                for key in ["content", "encrypted_content"] {
                    turn.parts.optional(Origin::USER.named(&payload["author"]), &payload[key]);
                }
            }
        }
        turn.parts.check_members(&line, &[&["type", "timestamp", "payload", "metadata"]]);
        turns.push(turn);
        Ok(turns)
    }

    fn header(&mut self, header: &Value, mut turn: Turn) -> Turn {
        if !self.id.is_null() && header["id"] == self.id {
            // A rollout's header comes again when it is resumed.
            self.is_inheriting = false;
        } else if self.is_inheriting || !self.id.is_null() && self.seen.is_empty() {
            // This is the header of its parent.
            self.is_inheriting = true;
            if self.instructions.has(Origin::SYSTEM) {
                return turn.passing_over("session_meta");
            }
        } else {
            *self = Self { id: header["id"].clone(), has_begun: true, ..Self::default() };
            self.labels.session = label(header, &["id"]);
            self.labels.service = label(header, &["originator"]);
            self.began = turn.time;
            self.first_new_line = integer(&header["subagent_history_start_ordinal"]);
            self.is_inheriting =
                self.first_new_line.is_some() || !header["forked_from_id"].is_null();
            turn.labels = self.labels.clone();
            turn.is_first = true;
            if is_present(&header["history_base"]) {
                let parent = at(header, "history_base/thread_id");
                turn.parts.gap(Origin::USER.from(parent), HISTORY_ELSEWHERE);
            }
        }
        self.settings(header, &mut turn);
        turn
    }

    /// Whether `line` is the fork's, and no longer a copy of its parent's.
    fn ends_inheritance(&mut self, line: &Value, time: Option<Timestamp>) -> bool {
        let turn = minted(at(line, "payload/turn_id")).zip(minted(&self.id));
        self.has_dated_turns |= turn.is_some();
        let started = time::parse(at(line, "payload/started_at")).ok().or(time);
        match (integer(&line["ordinal"]).zip(self.first_new_line), turn, started.zip(self.began)) {
            (Some((ordinal, first)), ..) => ordinal >= first,
            (None, Some((turn, fork)), _) => turn >= fork,
            // The history is copied at once, and its lines get the time of the copying.
            (.., Some((now, began))) => {
                !self.has_dated_turns && now.millis() >= began.millis() + 1000
            }
            _ => false,
        }
    }

    fn settings(&mut self, holder: &Value, turn: &mut Turn) {
        turn.parts.check_members(holder, &[SETTINGS]);
        for (paths, origin) in INSTRUCTIONS {
            self.instructions.add_if_changed(&mut turn.parts, *origin, first(holder, paths));
        }
    }

    /// An item's id is not that of a whole reply.
    fn item(&mut self, item: &Value, turn: Turn) -> Turn {
        self.seen.insert(fingerprint_of(item));
        Turn { reply_id: None, ..turn.with_message(item) }
    }

    /// A summary, and the history that goes on from it. What is new in that history was given.
    fn compacted(&mut self, compacted: &Value, empty: &Turn) -> Vec<Turn> {
        let summary = text(&compacted["message"]);
        let history = items(&compacted["replacement_history"]);
        let is_summary =
            |part: &Value| !summary.is_empty() && text(&part["text"]).contains(summary);
        let holds_summary = |item: &Value| items(&item["content"]).iter().any(is_summary);
        let mut turns = vec![empty.clone()];
        if !history.iter().any(holds_summary) {
            turns[0].parts.optional(Origin::USER.titled(SUMMARY), &compacted["message"]);
        }
        for item in history {
            if !self.seen.contains(&fingerprint_of(item)) {
                let turn = self.item(item, Turn { is_inherited: true, ..empty.clone() });
                turns.push(if holds_summary(item) { turn.titled(SUMMARY) } else { turn });
            }
        }
        turns
    }
}

fn fingerprint_of(item: &Value) -> u64 {
    let content = if item.get("role").is_some() { &item["content"] } else { item };
    fingerprint((role(item), content.to_string()))
}

/// The millisecond in a version 7 UUID.
fn minted(id: &Value) -> Option<u128> {
    let id: Uuid = id.as_str()?.parse().ok()?;
    (id.get_version_num() == 7).then_some(id.as_u128() >> 80)
}
