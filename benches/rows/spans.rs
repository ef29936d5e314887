//! Calls to a model as OpenTelemetry spans, and sending them to `serve`.

use std::{thread, time::Instant};

use anyhow::{Context, Result, ensure};
use benches::process::content;
use serde_json::{Value, json};

const SENDERS: usize = 16;
pub(crate) const CONVERSATIONS: usize = 10_000;
const CALLS: usize = 3;
pub(crate) const SPANS_A_REQUEST: usize = 125;
/// How many spans a round has.
pub(crate) const SPANS: usize = CONVERSATIONS * CALLS;
/// In a round, each conversation has a system prompt, and a question and an answer for each call.
pub(crate) const TURNS: usize = CONVERSATIONS + 2 * SPANS;

pub(crate) fn message(role: &str, text: &str) -> Value {
    json!({"role": role, "parts": [{"type": "text", "content": text}]})
}

/// Call number `call` of a conversation.
pub(crate) fn span(
    conversation: usize,
    call: usize,
    agent: &str,
    input: Vec<Value>,
    reply: Value,
) -> Value {
    let attributes = [
        ("gen_ai.operation.name", "chat".into()),
        ("gen_ai.agent.name", agent.into()),
        ("gen_ai.conversation.id", format!("session-{conversation}")),
        ("gen_ai.input.messages", Value::from(input).to_string()),
        ("gen_ai.output.messages", json!([reply]).to_string()),
    ];
    let start = 1_780_000_000_000_000_000 + 2_000_000_000 * call as u64;
    json!({
        "traceId": format!("{:032x}", conversation + 1),
        "spanId": format!("{:016x}", call + 1),
        "startTimeUnixNano": start.to_string(),
        "endTimeUnixNano": (start + 1_000_000_000).to_string(),
        "attributes": attributes.map(|(key, value)| json!({"key": key, "value": {"stringValue": value}})),
    })
}

/// A call that repeats its whole history. Each turn is 300 bytes.
pub(crate) fn chat(conversation: usize, call: usize) -> Value {
    let turn = |number: usize| {
        message(["user", "assistant"][number % 2], &content(conversation * 1000 + number))
    };
    let mut input = vec![message("system", &content(conversation * 1000 + 999))];
    input.extend((0..=2 * call).map(turn));
    span(conversation, call, "assistant", input, turn(2 * call + 1))
}

pub(crate) fn request(spans: impl Iterator<Item = Value>) -> String {
    json!({"resourceSpans": [{"scopeSpans": [{"spans": Value::from_iter(spans)}]}]}).to_string()
}

/// One round's requests: the first call of each of its conversations, then the second, then the third.
pub(crate) fn round(number: usize) -> Vec<String> {
    let mut requests = Vec::new();
    for call in 0..CALLS {
        for first in (number * CONVERSATIONS..(number + 1) * CONVERSATIONS).step_by(SPANS_A_REQUEST)
        {
            requests.push(request(
                (first..first + SPANS_A_REQUEST).map(|conversation| chat(conversation, call)),
            ));
        }
    }
    requests
}

/// Sends them all from 16 senders, and gives the seconds that it took and that each request waited.
pub(crate) fn send(url: &str, requests: &[String]) -> Result<(f64, Vec<f64>)> {
    let sender = |first| -> Result<Vec<f64>> {
        let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
        let post = |body: &String| {
            let start = Instant::now();
            let mut response = agent
                .post(format!("{url}/v1/traces"))
                .content_type("application/json")
                .send(body)?;
            ensure!(response.body_mut().read_to_string()? == "{}", "spans were rejected");
            Ok(start.elapsed().as_secs_f64())
        };
        requests.iter().skip(first).step_by(SENDERS).map(post).collect()
    };
    let start = Instant::now();
    let waits: Result<Vec<_>> = thread::scope(|scope| {
        let senders =
            (0..SENDERS.min(requests.len())).map(|first| scope.spawn(move || sender(first)));
        Vec::from_iter(senders)
            .into_iter()
            .map(|sender| sender.join().ok().context("a sender panicked")?)
            .collect()
    });
    Ok((start.elapsed().as_secs_f64(), waits?.concat()))
}
