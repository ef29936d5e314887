//! What a dialect takes, and what it returns.

use std::{collections::HashMap, slice::from_ref};

use astp_context::{CallLabels, LoggedTurn, ParentSpan, Role, Text, Timestamp};
use encoding::json::Value;

use crate::{
    calls::Draft,
    message::{Origin, Parts, Trust},
    secrets::without_secrets,
    time,
    value::*,
    warning::{Loss, Note},
};

/// The title of what a model wrote to take the place of earlier turns.
pub(crate) const SUMMARY: &str = "a model's summary";

/// Where the logs have a value.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    /// How many values were read before it, in all the logs.
    pub serial: u64,
    pub log: usize,
    pub line: usize,
}

/// One value of a log.
pub(crate) struct Line {
    pub place: Place,
    pub value: Value,
    /// Whether half of a character was replaced in it.
    pub has_replacement: bool,
}

/// What a line adds. A dialect may hold it back until a later line, so it has its place.
pub(crate) enum Finding {
    /// The next turn of a session's transcript, or of the one that has no session.
    Turn(Turn),
    /// A conversation from its start to its end.
    Transcript(Place, Vec<Turn>),
    /// The next of ctxseal's events, after their first agent.
    Event(Place, Text, LoggedTurn),
    Call(Place, Box<Draft>),
    Parent(Place, ParentSpan),
    Note(Place, Note),
}

/// A turn of a transcript. A line that is only bookkeeping gives one with no parts.
#[derive(Clone)]
pub(crate) struct Turn {
    pub place: Place,
    pub labels: CallLabels,
    /// Whether it begins another transcript of its session.
    pub is_first: bool,
    /// The agent to which the main one handed this work.
    pub subagent: Option<Text>,
    pub time: Option<Timestamp>,
    /// Whether that time may be earlier than those of turns that certainly came before.
    pub is_dated_loosely: bool,
    /// The provider's id of the reply that it is, or is a part of.
    pub reply_id: Option<String>,
    /// Whether it is another agent's history, all of which this one was given.
    pub is_inherited: bool,
    pub parts: Parts,
}

impl Turn {
    /// An empty turn of the main agent, with no time.
    pub(crate) fn new(place: Place, labels: CallLabels, trust: Trust) -> Self {
        Self {
            place,
            labels,
            is_first: false,
            subagent: None,
            time: None,
            is_dated_loosely: false,
            reply_id: None,
            is_inherited: false,
            parts: Parts::new(trust),
        }
    }

    /// With a message or an item, and the time and the agent that it names.
    pub(crate) fn with_message(mut self, message: &Value) -> Self {
        self.parts.read(from_ref(message), Role::User);
        let is_reply = role(message) == "assistant";
        self.parts.check_flags(message, if is_reply { Role::MissingReply } else { Role::User });
        self.time = time::stated(message, time::MEMBERS, &mut self.parts.notes).or(self.time);
        self.reply_id = message.get("role").and_then(|_| name(message, &["id"]));
        if let Some(agent) = message["agent"]["agent_name"].as_str().filter(|name| *name != "/root")
        {
            self.subagent = Some(shortened(agent.trim_start_matches("/root/"), 256).into());
        }
        self
    }

    pub(crate) fn with_gap(mut self, origin: Origin, loss: Loss) -> Self {
        self.parts.gap(origin, loss);
        self
    }

    pub(crate) fn with_note(mut self, note: Note) -> Self {
        self.parts.notes.push(note);
        self
    }

    pub(crate) fn passing_over(self, name: &str) -> Self {
        self.with_note(Note::passed_over(name))
    }

    /// With this title on each entry that has none.
    pub(crate) fn titled(mut self, title: &str) -> Self {
        for given in self.parts.entries() {
            given.provision.title.get_or_insert_with(|| title.into());
        }
        self
    }
}

/// The latest instructions of each kind that an agent was given. A log repeats them though they do not change.
#[derive(Default)]
pub(crate) struct Instructions(HashMap<String, u64>);

impl Instructions {
    /// Adds `value` to `parts`, unless it is absent, or the last one with this origin's title was the same.
    pub(crate) fn add_if_changed(&mut self, parts: &mut Parts, origin: Origin, value: &Value) {
        if is_filled(value) {
            let value = without_secrets(value);
            let hash = fingerprint(value.to_string());
            if self.0.insert(origin.title.unwrap_or_default().into(), hash) != Some(hash) {
                parts.value(origin, &value);
            }
        }
    }

    pub(crate) fn has(&self, origin: Origin) -> bool {
        origin.title.is_some_and(|title| self.0.contains_key(title))
    }
}
