//! Tool calls that wait for their results. A result takes its tool's name as its title.

use std::collections::VecDeque;

use astp_context::{Content, ReplyPart, Role, Text};
use encoding::json::Value;

use super::piece::{Origin, Piece};
use crate::{
    value::{kind, name, shortened, text},
    warning::{Cause, Loss},
};

/// How many calls are remembered.
const MOST_WAITING: usize = 256;

const NO_RESULT: Loss =
    Loss(Cause::MissingResult, "a tool call has no result, though the conversation went on");

/// Those of one agent in one conversation.
#[derive(Default)]
pub(crate) struct ToolCalls(VecDeque<Waiting>);

struct Waiting {
    /// The call's id, or the tool's name if it has none.
    id: String,
    tool: Text,
    /// The provider's id of the reply that made the call.
    reply: Option<String>,
    /// Whether the client runs the tool. The provider's own results may come turns later.
    is_the_clients: bool,
    /// Whether the agent has been given anything since.
    has_had_input: bool,
}

impl ToolCalls {
    /// Follows the next turn, which has the id `reply` if it is one, and titles its results.
    /// Returns a gap for each call that this turn shows to have been left without a result.
    pub(crate) fn follow(&mut self, turn: &mut [Piece], reply: Option<&str>) -> Vec<Piece> {
        let mut tool = None;
        for piece in turn.iter_mut() {
            match piece {
                Piece::ResultOf(id) => tool = self.answer(id),
                Piece::Given(given) => {
                    let provision = &mut given.provision;
                    let is_result = matches!(provision.role, Some(Role::Tool | Role::Provider));
                    if is_result && provision.title.is_none() && given.content != Content::Missing {
                        provision.title.clone_from(&tool);
                    }
                    if provision.role != Some(Role::Provider) {
                        self.note_input();
                    }
                }
                _ => {}
            }
        }
        let gaps = self.overdue(turn, reply);
        self.note_calls(turn, reply);
        gaps
    }

    fn note_input(&mut self) {
        for call in self.0.iter_mut().rev().take_while(|call| !call.has_had_input) {
            call.has_had_input = true;
        }
    }

    /// Takes out the call that a result answers. A result that names none answers the oldest.
    fn answer(&mut self, id: &str) -> Option<Text> {
        let position = |test: &dyn Fn(&Waiting) -> bool| self.0.iter().position(test);
        let index =
            position(&|call| call.id == id).or_else(|| position(&|call| call.tool == id)).or_else(
                || position(&|call| call.is_the_clients && (id.is_empty() || call.id == call.tool)),
            )?;
        self.0.remove(index).map(|call| call.tool).filter(|tool| !tool.is_empty())
    }

    /// One reply may be logged in several turns, with results between them.
    fn overdue(&mut self, turn: &[Piece], reply: Option<&str>) -> Vec<Piece> {
        if !turn.iter().any(|piece| matches!(piece, Piece::Written(_))) {
            return Vec::new();
        }
        let has_words =
            turn.iter().any(|piece| matches!(piece, Piece::Written(ReplyPart::Text(_))));
        let mut gaps = Vec::new();
        self.0.retain(|call| {
            let has_gone_on = match (call.reply.as_deref(), reply) {
                (Some(earlier), Some(this)) => earlier != this,
                _ => call.has_had_input || has_words,
            };
            let is_overdue = call.is_the_clients && has_gone_on;
            if is_overdue {
                gaps.extend(
                    Origin { source: Some(&call.id), ..Origin::of(Role::Tool) }.gap(NO_RESULT),
                );
            }
            !is_overdue
        });
        gaps
    }

    fn note_calls(&mut self, turn: &[Piece], reply: Option<&str>) {
        // The provider's results stand before the reply whose calls they answer.
        let answered =
            Vec::from_iter(turn.iter().take(MOST_WAITING).filter_map(|piece| match piece {
                Piece::ResultOf(id) => Some(id.as_str()),
                _ => None,
            }));
        for piece in turn.iter() {
            if let Piece::Written(ReplyPart::Other(call)) = piece
                && let Some(waiting) = Waiting::of(call, reply)
                && !answered.contains(&waiting.id.as_str())
            {
                if self.0.len() == MOST_WAITING {
                    self.0.pop_front();
                }
                self.0.push_back(waiting);
            }
        }
    }
}

impl Waiting {
    fn of(call: &Value, reply: Option<&str>) -> Option<Self> {
        Some(Self {
            id: name(call, &["id", "call_id", "name"])?,
            tool: shortened(text(&call["name"]), 200).into(),
            reply: reply.map(String::from),
            is_the_clients: kind(call) == "tool_call",
            has_had_input: false,
        })
    }
}
