//! Prompts that were typed while the agent worked.
//!
//! `enqueue` then `remove` is a delivered prompt, unless a `queued_command` attachment carries it too.
//! After `dequeue` a `user` line repeats it, and `popAll` takes it back. The attachment may come after the
//! next reply, so from a `remove` on the session's turns are held until it is clear.

use std::collections::VecDeque;

use encoding::json::Value;

use crate::{
    logs::finding::{Place, Turn},
    message::user_message,
    value::*,
    warning::Note,
};

/// For how many turns an attachment is waited for, and how far into a queue a prompt is looked for.
const MOST_HELD: usize = 512;

#[derive(Default)]
pub(super) struct Queue {
    waiting: VecDeque<Prompt>,
    taken: Vec<Taking>,
    held: Vec<Turn>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Way {
    /// It began a turn, as a `user` line.
    Dequeued,
    /// It joined the running turn.
    Removed,
}

struct Prompt {
    place: Place,
    content: Value,
    text: String,
    /// The way that another line shows it to have gone. That line records it.
    repeated: Option<Way>,
}

struct Taking {
    way: Way,
    text: String,
    /// With no parts.
    turn: Turn,
    /// Where among the held turns the agent's next reply is.
    next_reply: Option<usize>,
}

/// The text in a prompt, which is a string or blocks.
pub(super) fn prompt_text(content: &Value) -> String {
    let texts = items(content).iter().filter_map(|block| block["text"].as_str());
    content.as_str().into_iter().chain(texts).collect()
}

impl Queue {
    /// Takes a `queue-operation` line. `turn` has its session and time.
    pub(super) fn operation(&mut self, line: &Value, turn: Turn) -> Vec<Turn> {
        let content = line["content"].clone();
        let prompt =
            Prompt { place: turn.place, text: prompt_text(&content), content, repeated: None };
        match text(&line["operation"]) {
            "enqueue" => self.waiting.push_back(prompt),
            // The prompts that were taken before it are still to be settled.
            "popAll" => self.waiting.truncate(self.taken.len()),
            operation @ ("dequeue" | "remove") => {
                let way = if operation == "remove" { Way::Removed } else { Way::Dequeued };
                self.taken.push(Taking { way, text: prompt.text.clone(), turn, next_reply: None });
                if self.waiting.len() < self.taken.len() && !prompt.content.is_null() {
                    self.waiting.push_back(prompt);
                }
            }
            other => return vec![turn.with_note(Note::unknown("queue operation", other))],
        }
        Vec::new()
    }

    /// Notes that another line holds this prompt.
    pub(super) fn note_repeat(&mut self, content: &Value, way: Way) {
        if self.waiting.is_empty() {
            return;
        }
        let text = prompt_text(content);
        // A prompt with an image is queued without its content.
        let is_repeated = |prompt: &&mut Prompt| match prompt.content {
            Value::Null => way == Way::Removed,
            _ => prompt.text.trim() == text.trim(),
        };
        let mut open =
            self.waiting.iter_mut().take(MOST_HELD).filter(|prompt| prompt.repeated.is_none());
        if let Some(prompt) = open.find(is_repeated) {
            prompt.repeated = Some(way);
        }
    }

    /// Takes the session's next turns, and returns those that need wait no longer.
    pub(super) fn pass(&mut self, turns: Vec<Turn>, is_reply: bool) -> Vec<Turn> {
        if is_reply {
            for taking in &mut self.taken {
                taking.next_reply.get_or_insert(self.held.len());
            }
        }
        self.held.extend(turns);
        let prompts = self.waiting.iter().take(MOST_HELD);
        let carried = prompts.filter(|prompt| prompt.repeated == Some(Way::Removed)).count();
        let removed = self.taken.iter().filter(|taking| taking.way == Way::Removed).count();
        let is_full = self.held.len().max(self.taken.len()) > MOST_HELD;
        if is_full || is_reply && removed <= carried {
            self.settle()
        } else if removed == 0 {
            std::mem::take(&mut self.held)
        } else {
            Vec::new()
        }
    }

    /// All that is held, with each prompt that was removed and that no other line holds.
    pub(super) fn settle(&mut self) -> Vec<Turn> {
        let mut delivered = 0;
        for taking in std::mem::take(&mut self.taken) {
            let Some(prompt) = self.take_prompt(&taking) else { continue };
            if taking.way == Way::Removed && prompt.repeated.is_none() {
                let turn = Turn { is_dated_loosely: true, ..taking.turn };
                let position = taking.next_reply.map_or(self.held.len(), |reply| reply + delivered);
                self.held.insert(position, turn.with_message(&user_message(&prompt.content)));
                delivered += 1;
            }
        }
        std::mem::take(&mut self.held)
    }

    fn take_prompt(&mut self, taking: &Taking) -> Option<Prompt> {
        let is_earlier = |prompt: &&Prompt| prompt.place <= taking.turn.place;
        let queued = || self.waiting.iter().take(MOST_HELD).take_while(is_earlier);
        let position = queued()
            .position(|prompt| !taking.text.is_empty() && prompt.text == taking.text)
            .or_else(|| queued().position(|prompt| prompt.repeated == Some(taking.way)))
            .or_else(|| queued().position(|prompt| prompt.repeated.is_none()))
            .or_else(|| queued().position(|_| true))?;
        self.waiting.remove(position)
    }
}
