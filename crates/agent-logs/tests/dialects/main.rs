//! What each dialect's lines become, as a `Reader` tells it.

mod calls;
mod claude_code;
mod codex;
mod files;
mod mcp;
mod pairing;
mod parts;
mod sessions;
mod streams;
mod unknown;

use std::collections::BTreeMap;

use ctxseal_agent_logs::{Action, Body, Content, Conversation, Error, Options, Reader, Step, Turn};
use serde_json::{Value, json};

/// All that some logs say, with each conversation's turns gathered.
#[derive(Default)]
struct Record {
    conversations: Vec<(Conversation, Vec<Turn>)>,
    warnings: Vec<String>,
    unknown: Vec<String>,
}

impl Record {
    fn of(logs: &[impl AsRef<[u8]>], options: Options) -> Result<Self, Error> {
        let (mut reader, mut steps) = (Reader::new(options), Vec::new());
        for log in logs {
            steps.extend(reader.read(log.as_ref(), None).collect::<Result<Vec<_>, _>>()?);
        }
        steps.extend(reader.finish());

        let (mut record, mut places, mut current) = (Self::default(), BTreeMap::new(), 0);
        for Step { line, action, .. } in steps {
            match action {
                Action::Begin(conversation) => {
                    current = record.conversations.len();
                    assert_eq!(places.insert(conversation.id, current), None);
                    record.conversations.push((conversation, Vec::new()));
                }
                Action::Resume(id) => current = places[&id],
                Action::Turn(turn) => record.conversations[current].1.push(turn),
                Action::Warning(warning) => record.warnings.push(warning),
                Action::Unknown(warning) => record.unknown.push(format!("line {line}: {warning}")),
                other => panic!("{other:?}"),
            }
        }
        Ok(record)
    }

    /// Each conversation as its turns, joined by `|`.
    fn told(&self) -> Vec<String> {
        let tell = |turns: &Vec<Turn>| Vec::from_iter(turns.iter().map(tell)).join(" | ");
        self.conversations.iter().map(|(_, turns)| tell(turns)).collect()
    }

    fn turns(&self) -> impl Iterator<Item = &Turn> {
        self.conversations.iter().flat_map(|(_, turns)| turns)
    }

    fn provisions(&self) -> impl Iterator<Item = &ctxseal_agent_logs::astp_context::Provision> {
        self.turns().filter_map(|turn| match &turn.body {
            Body::Given { provision, .. } => Some(provision),
            _ => None,
        })
    }
}

/// `< given`, `> written` or `gap`, after the agent's name if it is a subagent. JSON loses its quotes.
fn tell(turn: &Turn) -> String {
    let (agent, text) = match &turn.body {
        Body::Given { provision, content: Content::Bytes(bytes) } => {
            (provision.provided_to.as_str(), format!("< {}", String::from_utf8_lossy(bytes)))
        }
        Body::Given { provision, .. } => (provision.provided_to.as_str(), "gap".into()),
        Body::Written { author, content, .. } => (author.as_str(), format!("> {content}")),
        _ => ("", "signal".into()),
    };
    let agent = agent.strip_prefix("assistant/").map(|name| format!("{name} "));
    agent.unwrap_or_default() + &text.replace('"', "")
}

fn jsonl(lines: &[Value]) -> String {
    lines.iter().map(|line| format!("{line}\n")).collect()
}

/// The record of one log, in which nothing may be unknown.
fn record(lines: &[Value]) -> Record {
    let record = Record::of(&[jsonl(lines)], Options::default()).unwrap();
    assert_eq!(record.unknown, [""; 0]);
    record
}

fn told(lines: &[Value]) -> Vec<String> {
    record(lines).told()
}

fn refusal(log: impl AsRef<[u8]>) -> String {
    Record::of(&[log], Options::default()).err().expect("it was read").to_string()
}

fn user(text: &str) -> Value {
    json!({"role": "user", "content": text})
}

fn assistant(text: &str) -> Value {
    json!({"role": "assistant", "content": text})
}

fn request(text: &str) -> Value {
    json!({"model": "m", "messages": [user(text)]})
}

fn completion(text: &str) -> Value {
    json!({"object": "chat.completion", "choices": [{"message": assistant(text), "finish_reason": "stop"}]})
}

/// `value` with more members.
fn with(mut value: Value, more: Value) -> Value {
    value.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    value
}
