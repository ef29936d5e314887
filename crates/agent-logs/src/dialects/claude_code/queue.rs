//! Prompts that were typed while the agent worked.
//!
//! `enqueue` then `remove` is a delivered prompt, unless a `queued_command` attachment carries it too.
//! After `dequeue` a `user` line repeats it, and `popAll` takes it back. The line that repeats a prompt
//! may come before or after its operation, so nothing is decided until the agent's next message.

use std::collections::VecDeque;

use astp_context::Timestamp;
use encoding::{json::Value, object};

use crate::{ConversationId, entry::Origin, message, sink::Sink, table::Outcome, value::items};

/// How far into a queue a prompt is looked for.
const DEPTH: usize = 64;

#[derive(Default)]
pub(super) struct Queue {
    waiting: VecDeque<Prompt>,
    taken: Vec<Taking>,
}

#[derive(Clone, Copy, PartialEq)]
enum Way {
    /// It began a turn, as a `user` line.
    Dequeued,
    /// It joined the running turn.
    Removed,
}

struct Prompt {
    content: Value,
    text: String,
    /// The way that another line shows it to have gone. That line records it.
    repeated: Option<Way>,
}

struct Taking {
    way: Way,
    text: String,
    line: usize,
    time: Option<Timestamp>,
}

/// The text in a prompt, which is a string or blocks.
pub(super) fn text(content: &Value) -> String {
    let texts = items(content).iter().filter_map(|block| block["text"].as_str());
    content.as_str().into_iter().chain(texts).collect()
}

pub(super) fn operation(line: &Value, session: ConversationId, sink: &mut Sink) {
    let queue = sink.claude_code.queues.entry(session).or_default();
    let (content, text) = (line["content"].clone(), text(&line["content"]));
    let way = match line["operation"].as_str().unwrap_or_default() {
        "enqueue" => return queue.waiting.push_back(Prompt { content, text, repeated: None }),
        // The prompts that were taken before it are still to be settled.
        "popAll" => return queue.waiting.truncate(queue.taken.len()),
        "dequeue" => Way::Dequeued,
        "remove" => Way::Removed,
        other => return sink.unknown("queue operation", other),
    };
    if queue.waiting.len() <= queue.taken.len() && !content.is_null() {
        queue.waiting.push_back(Prompt { content, text: text.clone(), repeated: None });
    }
    queue.taken.push(Taking { way, text, line: sink.line, time: sink.time });
}

pub(super) fn note_typed(message: &Value, session: ConversationId, sink: &mut Sink) {
    note(&message["content"], Way::Dequeued, session, sink);
}

pub(super) fn note_attached(prompt: &Value, session: ConversationId, sink: &mut Sink) {
    note(prompt, Way::Removed, session, sink);
}

fn note(content: &Value, way: Way, session: ConversationId, sink: &mut Sink) {
    let Some(queue) =
        sink.claude_code.queues.get_mut(&session).filter(|own| !own.waiting.is_empty())
    else {
        return;
    };
    let text = text(content);
    // A prompt with an image is queued without its content.
    let is_repeated = |prompt: &&mut Prompt| match prompt.content {
        Value::Null => way == Way::Removed,
        _ => prompt.text == text,
    };
    let mut open = queue.waiting.iter_mut().take(DEPTH).filter(|prompt| prompt.repeated.is_none());
    if let Some(prompt) = open.find(is_repeated) {
        prompt.repeated = Some(way);
    }
}

/// Records each prompt that was removed and that no other line holds.
pub(super) fn settle(session: ConversationId, sink: &mut Sink) -> Outcome {
    let Some(mut queue) = sink.claude_code.queues.remove(&session) else { return Ok(()) };
    let outer = (sink.line, sink.time);
    sink.is_dated_loosely = true;
    for taking in std::mem::take(&mut queue.taken) {
        let position =
            |test: &dyn Fn(&Prompt) -> bool| queue.waiting.iter().take(DEPTH).position(test);
        let position = position(&|prompt| !taking.text.is_empty() && prompt.text == taking.text)
            .or_else(|| position(&|prompt| prompt.repeated == Some(taking.way)))
            .or_else(|| position(&|prompt| prompt.repeated.is_none()));
        let Some(prompt) = queue.waiting.remove(position.unwrap_or(0)) else { continue };
        if taking.way == Way::Removed && prompt.repeated.is_none() {
            (sink.line, sink.time) = (taking.line, taking.time);
            sink.resume(session);
            match prompt.content {
                Value::Null => sink.gap(Origin::EXTERNAL, "the log omits a queued prompt"),
                content => message::content(
                    &object! { "content" => content },
                    "content",
                    Origin::EXTERNAL,
                    sink,
                )?,
            }
        }
    }
    (sink.line, sink.time) = outer;
    if !queue.waiting.is_empty() {
        sink.claude_code.queues.insert(session, queue);
    }
    Ok(())
}
