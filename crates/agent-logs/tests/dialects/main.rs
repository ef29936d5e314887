//! What each dialect's lines become.

mod calls;
mod claude_code;
mod codex;
mod echoes;
mod events;
mod files;
mod losses;
mod mcp;
mod otel;
mod pairing;
mod parts;
mod sessions;
mod streams;
mod unknown;
mod wire;

use std::collections::BTreeMap;

use astp_context::{
    Call, Content, Excerpt, Given, LoggedTurn, Part, Provision, Reply, ReplyPart, Report,
};
use ctxseal_agent_logs::{Error, Found, Options, Reader, Step, Summary};
use serde_json::{Value, json};

/// All that some logs say, with each transcript's excerpts joined.
#[derive(Default)]
struct Record {
    reports: Vec<Report>,
    warnings: Vec<String>,
    unknown: Vec<String>,
    summary: Summary,
}

impl Record {
    fn of(logs: &[impl AsRef<[u8]>], options: Options) -> Result<Self, Error> {
        let mut reader = Reader::new(options);
        let mut steps = Vec::new();
        for log in logs {
            steps.extend(reader.read(log.as_ref(), None).collect::<Result<Vec<_>, _>>()?);
        }
        steps.extend(reader.finish());

        let mut record = Self { summary: reader.summary().clone(), ..Self::default() };
        let mut positions = BTreeMap::new();
        for Step { line, found, .. } in steps {
            match found {
                Found::Warning(warning) if warning.is_unknown() => {
                    record.unknown.push(format!("line {line}: {warning}"))
                }
                Found::Warning(warning) => record.warnings.push(warning.text),
                Found::Report(Report::Excerpt(excerpt)) => {
                    let position =
                        *positions.entry(excerpt.transcript).or_insert(record.reports.len());
                    if let Some(Report::Excerpt(so_far)) = record.reports.get_mut(position) {
                        assert_eq!(
                            (&so_far.labels, &so_far.author),
                            (&excerpt.labels, &excerpt.author)
                        );
                        so_far.turns.extend(excerpt.turns);
                        so_far.has_unread_input |= excerpt.has_unread_input;
                    } else {
                        record.reports.push(Report::Excerpt(excerpt));
                    }
                }
                Found::Report(report) => record.reports.push(report),
            }
        }
        Ok(record)
    }

    /// Each call and each transcript, as its turns joined by `|`.
    fn told(&self) -> Vec<String> {
        let tell = |report: &Report| match report {
            Report::Call(call) => Some(tell_call(call)),
            Report::Excerpt(excerpt) => {
                Some(Vec::from_iter(excerpt.turns.iter().map(tell)).join(" | "))
            }
            Report::Parent(_) => None,
        };
        self.reports.iter().filter_map(tell).collect()
    }

    fn calls(&self) -> Vec<&Call> {
        self.reports
            .iter()
            .filter_map(|report| if let Report::Call(call) = report { Some(&**call) } else { None })
            .collect()
    }

    fn transcripts(&self) -> Vec<&Excerpt> {
        self.reports
            .iter()
            .filter_map(
                |report| if let Report::Excerpt(excerpt) = report { Some(excerpt) } else { None },
            )
            .collect()
    }

    fn turns(&self) -> impl Iterator<Item = &LoggedTurn> {
        self.transcripts().into_iter().flat_map(|transcript| &transcript.turns)
    }

    fn provisions(&self) -> impl Iterator<Item = &Provision> {
        self.turns().filter_map(|turn| {
            if let LoggedTurn::Given(given) = turn { Some(&given.provision) } else { None }
        })
    }
}

/// `< given`, `> written` or `gap`, after the agent's name if it is a subagent. JSON loses its quotes.
fn tell(turn: &LoggedTurn) -> String {
    let (agent, text) = match turn {
        LoggedTurn::Given(given) => (&given.provision.provided_to, tell_given(given)),
        LoggedTurn::Written { author, text, .. } => {
            let parts = text
                .strip_prefix(r#"{"content":["#)
                .and_then(|rest| rest.strip_suffix(r#"],"role":"assistant"}"#));
            (author, format!("> {}", parts.unwrap_or(text).replace('"', "")))
        }
    };
    agent.strip_prefix("assistant/").map(|name| format!("{name} ")).unwrap_or_default() + &text
}

fn tell_given(given: &Given) -> String {
    match &given.content {
        Content::Bytes(bytes) => format!("< {}", String::from_utf8_lossy(bytes).replace('"', "")),
        Content::File(_) => "file".into(),
        Content::Missing => "gap".into(),
    }
}

/// The same, with `= echo` for an assistant's turn in the history, and `held` for what the provider holds.
fn tell_call(call: &Call) -> String {
    let parts = |reply: &Reply| {
        Vec::from_iter(reply.parts.iter().map(ReplyPart::content)).join(",").replace('"', "")
    };
    let mut turns = Vec::from_iter(call.setup.iter().map(tell_given));
    turns.extend(call.history.iter().map(|part| match part {
        Part::Given(given) => tell_given(given),
        Part::Echo(echo) => format!("= {}", parts(echo)),
        Part::Held { response_id, .. } => format!("held {response_id}"),
    }));
    turns.extend(call.fetched.iter().map(tell_given));
    turns.extend(call.replies.iter().map(|reply| format!("> {}", parts(reply))));
    turns.join(" | ")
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
