//! Codex rollouts. Compare `RolloutItem` in `codex-rs/protocol`. Their items are those of Responses.

use std::collections::HashSet;

use astp_context::{Timestamp, Uuid};
use encoding::json::Value;

use crate::{
    Conversation,
    calls::request,
    entry::Origin,
    message,
    sink::{Hashed, Sink},
    table::Outcome,
    time,
    value::{at, each, first, has_any, integer, is_present, items, kind, name},
};

/// Lines that no model sees. `event_msg` and `world_state` repeat for the interface what items hold.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "event_msg", "world_state", "inter_agent_communication_metadata", "token_usage_record",
    "security_risk_score",
];

/// What a model is given in `session_meta` or `turn_context`, and its title.
const INSTRUCTIONS: &[(&[&str], &str)] = &[
    (&["base_instructions/text", "base_instructions", "instructions"], "System prompt"),
    (&["dynamic_tools"], "Tool definitions"),
    (&["developer_instructions"], "Developer instructions"),
    (&["user_instructions"], "User instructions"),
    (&["collaboration_mode/settings/developer_instructions"], "Mode instructions"),
    (&["final_output_json_schema"], "Output format"),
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

#[derive(Default)]
pub(crate) struct Rollout {
    id: Value,
    /// When it began, by its first line.
    began: Option<Timestamp>,
    /// The `ordinal` of a subagent's first line of its own.
    first_own_line: Option<i64>,
    /// Whether the lines so far are a parent's history, which a fork opens with.
    is_inheriting: bool,
    /// Whether its turns' ids tell when they began.
    has_dated_turns: bool,
    /// The fingerprint of each item so far, since compaction repeats some.
    seen: HashSet<u64>,
}

pub(crate) fn is_line(line: &Value) -> bool {
    let own =
        ["session_meta", "turn_context", "response_item", "compacted", "inter_agent_communication"];
    line.get("payload").is_some()
        && (own.contains(&kind(line)) || BOOKKEEPING.contains(&kind(line)))
        || is_early_header(line)
        || line["record_type"].as_str() == Some("state")
}

/// Early versions wrote a bare header, and then bare items.
fn is_early_header(line: &Value) -> bool {
    ["id", "timestamp", "instructions"].iter().all(|key| line.get(key).is_some())
        && !has_any(line, &["type", "input", "output", "messages"])
}

pub(crate) fn read(line: &Value, sink: &mut Sink) -> Outcome {
    sink.time_line(line)?;
    let mut rollout = sink.file.rollout.take().unwrap_or_default();
    rollout.notice_own_turn(line, sink.time);
    sink.is_inherited = rollout.is_inheriting;
    let payload = line.get("payload").unwrap_or(line);
    match kind(line) {
        "" if !is_early_header(line) => sink.pass_over("state"),
        "" | "session_meta" => rollout.header(payload, sink),
        other if BOOKKEEPING.contains(&other) => sink.pass_over(other),
        other => {
            sink.enter(None);
            sink.check_members(line, &[&["type", "timestamp", "payload", "metadata"]]);
            rollout.content(other, payload, sink).map_err(|error| error.within("payload"))?;
        }
    }
    sink.file.rollout = Some(rollout);
    Ok(())
}

impl Rollout {
    fn header(&mut self, header: &Value, sink: &mut Sink) {
        if !self.id.is_null() && header["id"] == self.id {
            // The rollout's own header comes again when it is resumed.
            self.is_inheriting = false;
        } else if self.is_inheriting || !self.id.is_null() && self.seen.is_empty() {
            self.is_inheriting = true;
            if sink.was_given("System prompt") {
                return sink.pass_over("session_meta");
            }
        } else {
            let first_own_line = integer(&header["subagent_history_start_ordinal"]);
            let is_inheriting = first_own_line.is_some() || !header["forked_from_id"].is_null();
            let (id, began) = (header["id"].clone(), sink.time);
            *self = Self { id, began, first_own_line, is_inheriting, ..Self::default() };
            let (session, service) = (name(header, &["id"]), name(header, &["originator"]));
            let conversation = Conversation { session, service, ..sink.conversation() };
            sink.file.running = Some(sink.begin(conversation));
            if is_present(&header["history_base"]) {
                let origin = Origin::EXTERNAL.titled("inherited history");
                sink.pointer(origin.from(at(header, "history_base/thread_id")));
            }
        }
        sink.enter(None);
        settings(header, sink);
    }

    /// Ends the inherited history at the first line that is the fork's own.
    fn notice_own_turn(&mut self, line: &Value, time: Option<Timestamp>) {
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

    fn content(&mut self, kind: &str, payload: &Value, sink: &mut Sink) -> Outcome {
        match kind {
            "turn_context" => settings(payload, sink),
            "response_item" => {
                self.is_new(payload, sink);
                return message::turn(payload, sink);
            }
            "compacted" => return self.compacted(payload, sink),
            _ => {
                let origin = Origin::EXTERNAL.named(&payload["author"]);
                sink.optional(origin, &payload["content"]);
                sink.optional(origin, &payload["encrypted_content"]);
            }
        }
        Ok(())
    }

    fn is_new(&mut self, item: &Value, sink: &Sink) -> bool {
        let content = if item.get("role").is_some() { &item["content"] } else { item };
        self.seen.insert(sink.fingerprint((item["role"].as_str(), Hashed(content))))
    }

    /// A summary, and the history that goes on from it. What is new in that history was given.
    fn compacted(&mut self, compacted: &Value, sink: &mut Sink) -> Outcome {
        let (summary, history) = (&compacted["message"], &compacted["replacement_history"]);
        let mut texts = items(history).iter().flat_map(|item| items(&item["content"]));
        let holds_it = |part: &Value| {
            part["text"].as_str().zip(summary.as_str()).is_some_and(|(a, b)| a.contains(b))
        };
        if !texts.any(holds_it) {
            sink.optional(Origin::EXTERNAL.titled("summary"), summary);
        }
        if history.is_null() {
            return Ok(());
        }
        sink.is_inherited = true;
        each(
            history,
            |item| if self.is_new(item, sink) { message::turn(item, sink) } else { Ok(()) },
        )
        .map_err(|error| error.within("replacement_history"))
    }
}

fn settings(holder: &Value, sink: &mut Sink) {
    sink.check_members(holder, &[SETTINGS]);
    for (paths, title) in INSTRUCTIONS {
        request::setting(title, first(holder, paths), sink);
    }
}

/// The millisecond in a version 7 UUID.
fn minted(id: &Value) -> Option<u128> {
    let id: Uuid = id.as_str()?.parse().ok()?;
    (id.get_version_num() == 7).then_some(id.as_u128() >> 80)
}
