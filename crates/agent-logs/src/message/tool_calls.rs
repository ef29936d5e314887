//! Tool calls that wait for their results. A result takes its tool's name as its title.

use std::collections::VecDeque;

use astp_context::{Part, ReplyPart, Role, Text};

use super::parts::{Origin, Parts, entry};
use crate::{
    value::*,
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
    /// Whether the client runs the tool. The provider's results may come turns later.
    is_the_clients: bool,
    /// Whether the agent has been given anything since.
    has_had_input: bool,
}

impl ToolCalls {
    /// Follows the next turn, which has the id `reply` if it is one, and titles its results.
    /// Returns a gap for each call that this turn shows to have been left without a result.
    pub(crate) fn follow(&mut self, turn: &mut Parts, reply: Option<&str>) -> Parts {
        for (index, (start, id)) in turn.results.iter().enumerate() {
            let end = turn.results.get(index + 1).map_or(turn.list.len(), |(next, _)| *next);
            let tool = self.answer(id);
            for given in turn.list.iter_mut().take(end).skip(*start).filter_map(entry) {
                let is_result = matches!(given.provision.role, Some(Role::Tool | Role::Provider));
                if is_result && given.provision.title.is_none() {
                    given.provision.title.clone_from(&tool);
                }
            }
        }
        if turn.entries().any(|given| given.provision.role != Some(Role::Provider)) {
            for call in &mut self.0 {
                call.has_had_input = true;
            }
        }
        let mut gaps = Parts::new(turn.trust);
        let written = turn.list.iter().flat_map(|part| match part {
            Part::Echo(reply) => &reply.parts[..],
            _ => &[],
        });
        if written.clone().next().is_none() {
            return gaps;
        }

        // One reply may be logged in several turns, with results between them.
        let has_words = written.clone().any(|part| matches!(part, ReplyPart::Text(_)));
        self.0.retain(|call| {
            let has_gone_on = match (call.reply.as_deref(), reply) {
                (Some(earlier), Some(this)) => earlier != this,
                _ => call.has_had_input || has_words,
            };
            if call.is_the_clients && has_gone_on {
                gaps.gap(Origin { source: Some(&call.id), ..Origin::of(Role::Tool) }, NO_RESULT);
            }
            !(call.is_the_clients && has_gone_on)
        });
        for part in written {
            let ReplyPart::Other(call) = part else { continue };
            let Some(id) = name(call, &["id", "call_id", "name"]) else { continue };
            // A result inside a reply stands before the call that it answers.
            if turn.results.iter().take(MOST_WAITING).all(|(_, answered)| *answered != id) {
                self.0.push_back(Waiting {
                    id,
                    tool: shortened(text(&call["name"]), 200).into(),
                    reply: reply.map(String::from),
                    is_the_clients: kind(call) == "tool_call",
                    has_had_input: false,
                });
            }
        }
        self.0.drain(..self.0.len().saturating_sub(MOST_WAITING));
        gaps
    }

    /// Takes out the call that a result answers. A result that names none answers the oldest.
    fn answer(&mut self, id: &str) -> Option<Text> {
        let is_unnamed = |call: &Waiting| id.is_empty() || call.id == call.tool;
        let index = (self.0.iter().position(|call| call.id == id))
            .or_else(|| self.0.iter().position(|call| call.tool == id))
            .or_else(|| self.0.iter().position(|call| call.is_the_clients && is_unnamed(call)))?;
        self.0.remove(index).map(|call| call.tool).filter(|tool| !tool.is_empty())
    }
}
