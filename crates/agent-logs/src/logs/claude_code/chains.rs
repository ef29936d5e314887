//! How lines point to each other: to their parents, and to the subagents that they started.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use astp_context::{Role, Uuid};
use encoding::json::Value;

use crate::{
    logs::finding::{Findings, Place, Turn},
    message::Origin,
    value::{fingerprint, is_true, items, kind, name, text},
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
    orphans: HashMap<u64, (Place, Turn)>,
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
        if !self.lines.contains(&fingerprint((&session, &parent)))
            && let Some(earlier) =
                parent.parse().ok().and_then(|parent: Uuid| self.sessions.get(&parent))
        {
            session = earlier.clone();
            self.resumed.insert(stated, session.clone());
        }
        if let Some(id) = line["uuid"].as_str() {
            let print = fingerprint((&session, &id.to_owned()));
            self.lines.insert(print);
            self.orphans.remove(&print);
            self.sessions.extend(id.parse().ok().map(|id| (id, session.clone())));
        }
        session
    }

    /// Notes the parent of `line`, whose turn is `turn`.
    pub(super) fn expect_parent(&mut self, line: &Value, place: Place, turn: &Turn) {
        let Some(parent) = name(line, &["parentUuid"]) else { return };
        let print = fingerprint((&turn.labels.session, &parent));
        if !self.lines.contains(&print) {
            self.orphans.entry(print).or_insert_with(|| (place, turn.clone()));
        }
    }

    pub(super) fn note_subagent(&mut self, session: &Session, name: &str) {
        self.subagents.insert((session.clone(), name.into()));
        self.subagents.insert((session.clone(), ANY.into()));
    }

    /// Notes the subagents that the message in `line` starts, or has the results of.
    pub(super) fn expect_subagents(&mut self, line: &Value, place: Place, turn: &Turn) {
        let agent = name(line, &["toolUseResult/agentId", "tool_use_result/agentId"]);
        for block in items(&line["message"]["content"]) {
            let call = text(&block["tool_use_id"]);
            if kind(block) == "tool_use" && matches!(text(&block["name"]), "Task" | "Agent") {
                self.delegations.insert(text(&block["id"]).into());
            } else if kind(block) == "tool_result"
                && (self.delegations.remove(call) || agent.is_some())
                && !is_true(&block["is_error"])
            {
                self.expected.insert((place, call.into()), (agent.clone(), turn.clone()));
            }
        }
    }

    /// A gap for each parent and each subagent that none of the logs held.
    pub(super) fn finish(self) -> Findings {
        let mut findings = Findings::new();
        for (place, turn) in self.orphans.into_values() {
            findings.extend(
                place.turn(Turn { time: None, ..turn.with(Origin::of(Role::User).gap(NO_PARENT)) }),
            );
        }
        for ((place, call), (agent, turn)) in self.expected {
            let has_turns =
                |name: &str| self.subagents.contains(&(turn.labels.session.clone(), name.into()));
            if !(has_turns(&call)
                || has_turns(agent.as_deref().unwrap_or(ANY))
                || has_turns(UNNAMED))
            {
                let subagent = Some(agent.unwrap_or(call).into());
                findings.extend(
                    place.turn(Turn {
                        subagent,
                        ..turn.with(Origin::of(Role::User).gap(NO_SUBAGENT))
                    }),
                );
            }
        }
        findings.sort_by_key(|(place, _)| *place);
        findings
    }
}

/// The name of a subagent that has no id.
pub(super) const UNNAMED: &str = "sidechain";

/// Stands for any subagent of a session.
const ANY: &str = "";
