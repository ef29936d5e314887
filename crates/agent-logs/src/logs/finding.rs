//! What a dialect takes, and what it returns.

use std::{collections::HashMap, sync::Arc};

use astp_context::{CallLabels, LoggedTurn, Report, Text, Timestamp};
use encoding::json::Value;

use crate::{
    message::{Origin, Piece, definitions, losses::Trust},
    value::{Hashed, fingerprint, is_filled},
    warning::Note,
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

/// What one line adds. A dialect may hold some back until a later line, so each has its place.
pub(crate) type Findings = Vec<(Place, Finding)>;

pub(crate) enum Finding {
    /// The next turn of a session's transcript, or of the one that has no session.
    Turn(Turn),
    /// A conversation from its start to its end.
    Transcript(CallLabels, Vec<Turn>),
    /// The next of ctxseal's own events, and their first agent.
    Event(Text, Box<LoggedTurn>),
    /// What comes next of this session, or with no session, is another transcript.
    Break(Option<Arc<str>>),
    /// A gap for a line that was cut off, in the session that it names.
    Cut(Option<Arc<str>>),
    Report(Report),
    Note(Note),
}

impl Place {
    pub(crate) fn note(self, note: Note) -> Findings {
        vec![(self, Finding::Note(note))]
    }

    pub(crate) fn notes(self, notes: Vec<Note>) -> Findings {
        notes.into_iter().map(|note| (self, Finding::Note(note))).collect()
    }

    pub(crate) fn turn(self, turn: Turn) -> Findings {
        vec![(self, Finding::Turn(turn))]
    }
}

/// A turn of a transcript.
#[derive(Clone)]
pub(crate) struct Turn {
    pub labels: CallLabels,
    /// The agent to which the main one handed this work.
    pub subagent: Option<Text>,
    pub time: Option<Timestamp>,
    /// Whether that time may be earlier than those of turns that certainly came before.
    pub is_dated_loosely: bool,
    /// The provider's id of the reply that it is, or is a part of.
    pub reply_id: Option<String>,
    /// Whether it is another agent's history, all of which this one was given.
    pub is_inherited: bool,
    pub trust: Trust,
    pub pieces: Vec<Piece>,
}

impl Turn {
    /// A turn of the main agent, with no session and no time.
    pub(crate) fn new(trust: Trust, pieces: Vec<Piece>) -> Self {
        Self {
            labels: CallLabels::default(),
            subagent: None,
            time: None,
            is_dated_loosely: false,
            reply_id: None,
            is_inherited: false,
            trust,
            pieces,
        }
    }

    /// Another turn of the same agent, at the same time.
    pub(crate) fn with(&self, pieces: Vec<Piece>) -> Self {
        Self { pieces, ..self.clone() }
    }

    /// The same turn, with this title on each entry that has none.
    pub(crate) fn titled(mut self, title: &str) -> Self {
        for piece in &mut self.pieces {
            if let Piece::Given(given) = piece {
                given.provision.title.get_or_insert_with(|| title.into());
            }
        }
        self
    }
}

/// What an agent was last given of each kind of instructions, which a log repeats whether or not they changed.
#[derive(Default)]
pub(crate) struct Instructions(HashMap<String, u64>);

impl Instructions {
    /// An entry for `value`, unless it is absent, or the last one with this origin's title was the same.
    pub(crate) fn if_changed(&mut self, origin: Origin, value: &Value) -> Vec<Piece> {
        if !is_filled(value) {
            return Vec::new();
        }
        let value = definitions(value);
        let print = fingerprint(Hashed(&value));
        let earlier = self.0.insert(origin.title.unwrap_or_default().into(), print);
        if earlier == Some(print) { Vec::new() } else { origin.value(&value) }
    }

    pub(crate) fn has(&self, title: &str) -> bool {
        self.0.contains_key(title)
    }
}
