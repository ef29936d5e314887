//! How lines point to each other: to their parents, and to the subagents that they started.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use astp_context::Uuid;
use encoding::json::Value;

use crate::{
    logs::finding::{Place, Turn},
    message::Origin,
    value::*,
    warning::{Cause, Loss},
};

pub(super) type Session = Option<Arc<str>>;

const NO_PARENT: Loss = Loss(
    Cause::MissingTurns,
    "a line follows one that these logs lack; name the session's earlier file too, before this one",
);
const NO_SUBAGENT: Loss = Loss(
    Cause::MissingTurns,
    "a subagent ran, and these logs hold none of its turns; name the session's `subagents/*.jsonl` too",
);

/// What the lines so far are, and what they point to.
#[derive(Default)]
pub(super) struct Chains {
    /// The fingerprint of each line's session and id.
    lines: HashSet<u64>,
    /// The session of the latest line with each UUID.
    sessions: HashMap<Uuid, Session>,
    /// The session that each later one goes on from.
    resumed: HashMap<Session, Session>,
    /// The parents that have not come, by fingerprint, each with a turn of its child's.
    orphans: HashMap<u64, Turn>,
    /// The ids of the calls that start a subagent and have no result yet.
    delegations: HashSet<String>,
    /// The subagents that ended, by the id of the call.
    expected: BTreeMap<(Place, String), (Option<String>, Turn)>,
    /// The names by which subagents have had turns, with their sessions.
    subagents: HashSet<(Session, String)>,
}

impl Chains {
    /// The session of `line`, which names `stated`. A chain of parents keeps its first session.
    pub(super) fn session(&mut self, line: &Value, stated: Session) -> Session {
        let mut session = self.resumed.get(&stated).cloned().unwrap_or_else(|| stated.clone());
        let parent = name(line, &["parentUuid", "logicalParentUuid"]).unwrap_or_default();
        let known = parent.parse().ok().and_then(|parent: Uuid| self.sessions.get(&parent));
        if let Some(earlier) =
            known.filter(|_| !self.lines.contains(&fingerprint((&session, &parent))))
        {
            session = earlier.clone();
            self.resumed.insert(stated, session.clone());
        }
        if let Some(id) = line["uuid"].as_str() {
            let hash = fingerprint((&session, id));
            self.lines.insert(hash);
            self.orphans.remove(&hash);
            self.sessions.extend(id.parse().ok().map(|id| (id, session.clone())));
        }
        session
    }

    /// Notes the parent of `line`, whose turn is `turn`.
    pub(super) fn expect_parent(&mut self, line: &Value, turn: &Turn) {
        let Some(parent) = name(line, &["parentUuid"]) else { return };
        let hash = fingerprint((&turn.labels.session, &parent));
        if !self.lines.contains(&hash) {
            self.orphans.entry(hash).or_insert_with(|| turn.clone());
        }
    }

    pub(super) fn note_subagent(&mut self, session: &Session, name: &str) {
        self.subagents.insert((session.clone(), name.into()));
        self.subagents.insert((session.clone(), ANY.into()));
    }

    /// Notes the subagents that the message in `line` starts, or has the results of.
    pub(super) fn expect_subagents(&mut self, line: &Value, turn: &Turn) {
        let agent = name(line, &["toolUseResult/agentId", "tool_use_result/agentId"]);
        for block in items(&line["message"]["content"]) {
            let call = text(&block["tool_use_id"]);
            if kind(block) == "tool_use" && matches!(text(&block["name"]), "Task" | "Agent") {
                self.delegations.insert(text(&block["id"]).into());
            } else if kind(block) == "tool_result"
                && (self.delegations.remove(call) || agent.is_some())
                && !is_true(&block["is_error"])
            {
                self.expected.insert((turn.place, call.into()), (agent.clone(), turn.clone()));
            }
        }
    }

    /// A gap for each parent and each subagent that none of the logs held.
    pub(super) fn finish(self) -> Vec<Turn> {
        let mut gaps = Vec::new();
        for turn in self.orphans.into_values() {
            gaps.push(Turn { time: None, ..turn }.with_gap(Origin::USER, NO_PARENT));
        }
        for ((_, call), (agent, mut turn)) in self.expected {
            let names = [&call, agent.as_deref().unwrap_or(ANY), UNNAMED];
            let session = &turn.labels.session;
            if !names
                .iter()
                .any(|name| self.subagents.contains(&(session.clone(), name.to_string())))
            {
                turn.subagent = Some(agent.unwrap_or(call).into());
                gaps.push(turn.with_gap(Origin::USER, NO_SUBAGENT));
            }
        }
        gaps.sort_by_key(|turn| turn.place);
        gaps
    }
}

/// The name of a subagent that has no id.
pub(super) const UNNAMED: &str = "sidechain";

/// Stands for any subagent of a session.
const ANY: &str = "";
