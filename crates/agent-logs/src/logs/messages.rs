//! Messages on lines of their own.

use astp_context::{CallLabels, Role};
use encoding::json::Value;

use super::finding::{Findings, Line, Turn};
use crate::{
    labels,
    message::{
        self, Piece,
        losses::{self, Trust},
    },
    time,
    value::{self, name, role},
};

/// The members that name the person whom a message is from or for.
const SUBJECT: &[&str] = &["user_id", "userId"];

#[derive(Default)]
pub(super) struct Messages {
    /// The labels of the latest message, which one that names no session has too.
    latest: CallLabels,
}

impl Messages {
    pub(super) fn read(&mut self, Line { place, value: mut message, .. }: Line) -> Findings {
        // With no session a user's id stays unknown, since several people's lines may then be mixed.
        if let Some(session) = labels::session(&message) {
            let subject = labels::label(&message, SUBJECT);
            self.latest = CallLabels { session: Some(session), subject, service: None };
            for key in SUBJECT {
                value::take(&mut message, key);
            }
        }
        place.turn(Turn { labels: self.latest.clone(), ..turn(&message, Trust::Log) })
    }
}

/// A message or an item, with the time and the agent that it names.
pub(super) fn turn(message: &Value, trust: Trust) -> Turn {
    let mut notes = Vec::new();
    let mut turn = Turn::new(trust, message::read(message, Role::User));
    let missing = if role(message) == "assistant" { Role::MissingReply } else { Role::User };
    turn.pieces.extend(losses::flagged(message, missing));
    turn.time = time::stated(message, time::MEMBERS, &mut notes);
    turn.pieces.extend(notes.into_iter().map(Piece::Note));
    if message.get("role").is_some() {
        turn.reply_id = name(message, &["id"]);
    }
    let agent = message["agent"]["agent_name"].as_str().filter(|name| *name != "/root");
    turn.subagent =
        agent.map(|name| value::shortened(name.trim_start_matches("/root/"), 256).into());
    turn
}
