//! A running `ctxseal serve`, and conversations to send it.

use std::{
    collections::HashMap,
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use ctxseal_store::{Selector, Store};
use serde_json::{Value, json};

use crate::server::agent;

pub(crate) struct Served {
    child: Child,
    pub url: String,
}

impl Served {
    pub(crate) fn start(mut command: Command) -> Self {
        let mut child =
            command.args(["--listen", "127.0.0.1:0"]).stderr(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(child.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
        Self { url: line.strip_prefix("listening on ").expect(&line).into(), child }
    }

    /// The most memory that it has held, in MiB.
    #[cfg(target_os = "linux")]
    pub(crate) fn peak_memory(&self) -> usize {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        peak.trim_end_matches("kB").trim().parse::<usize>().unwrap() >> 10
    }

    /// The status of `/healthz`.
    pub(crate) fn health(&self) -> u16 {
        agent().get(format!("{}/healthz", self.url)).call().unwrap().status().as_u16()
    }

    /// Asks it to stop, requires a clean exit, and returns what it logged.
    pub(crate) fn stop(mut self) -> String {
        Command::new("sh")
            .args(["-c", &format!("kill -TERM {}", self.child.id())])
            .status()
            .unwrap();
        assert!(self.child.wait().unwrap().success());
        std::io::read_to_string(self.child.stderr.take().unwrap()).unwrap()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _already_stopped = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// A route, and a body for it.
pub(crate) type Request = (String, String);

/// The status, or 0 if there was no answer.
pub(crate) fn post(url: &str, (route, body): &Request, token: &str) -> u16 {
    let post = agent().post(format!("{url}/v1/{route}")).content_type("application/json");
    let post =
        post.header("Authorization", format!("Bearer {token}")).header("Idempotency-Key", "only");
    post.send(body).map_or(0, |response| response.status().as_u16())
}

fn attribute(key: &str, value: impl ToString) -> Value {
    json!({"key": key, "value": {"stringValue": value.to_string()}})
}

/// The requests of conversation `n`, by each way in turn. Its four turns are `n.0` to `n.3`.
pub(crate) fn conversation(n: usize) -> Vec<Request> {
    let role = |turn: usize| ["user", "assistant"][turn % 2];
    let session = format!("s{n}");
    let record = |reply: usize, mut record: Value| {
        record["traceId"] = format!("{n:032x}").into();
        record["spanId"] = format!("{reply:016x}").into();
        record
    };
    let text = |turn: usize| format!("{n}.{turn}");
    let message =
        |turn| json!({"role": role(turn), "parts": [{"type": "text", "content": text(turn)}]});
    let span = |reply: usize, first: usize, session: &str| {
        let attributes = [
            attribute("gen_ai.operation.name", "chat"),
            attribute("gen_ai.conversation.id", session),
            attribute("gen_ai.input.messages", Value::from_iter((first..reply).map(message))),
            attribute("gen_ai.output.messages", json!([message(reply)])),
        ];
        let spans = [record(reply, json!({"attributes": attributes}))];
        (
            "traces".into(),
            json!({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}).to_string(),
        )
    };
    let log = |reply: usize, turns: std::ops::Range<usize>| {
        let object = |member| json!({"kvlistValue": {"values": [member]}});
        let records = Value::from_iter(turns.map(|turn| {
            let body = object(attribute("content", text(turn)));
            let (name, body) = match turn == reply {
                true => ("gen_ai.choice".into(), object(json!({"key": "message", "value": body}))),
                false => (format!("gen_ai.{}.message", role(turn)), body),
            };
            record(reply, json!({"eventName": name, "timeUnixNano": turn + 1, "body": body}))
        }));
        (
            "logs".into(),
            json!({"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}).to_string(),
        )
    };
    let event = |turn| {
        json!({"kind": "segment", "author": "agent", "text": format!("{n}.{turn}")}).to_string()
    };
    match n % 4 {
        // With no history repeated, no later span can make up for a lost one.
        0 => vec![span(1, 0, &session), span(3, 2, &session)],
        1 => vec![span(1, 0, ""), span(3, 0, "")],
        2 => vec![log(1, 0..1), log(1, 1..2), log(3, 0..3), log(3, 3..4)],
        _ => vec![(format!("events?session={session}"), [0, 1, 2, 3].map(event).join("\n"))],
    }
}

/// Requires that the store holds the first `count` conversations, each whole and once, and no more.
pub(crate) fn assert_holds_each_once(store: &Store, count: usize) {
    let mut surplus = HashMap::new();
    for episode in store.select(&Selector::default()) {
        let turns = store.conversation(episode.unwrap().episode_id).unwrap();
        let text = |id| String::from_utf8(store.content(id).unwrap().unwrap()).unwrap();
        *surplus.entry(Vec::from_iter(turns.iter().map(|turn| text(turn.id)))).or_insert(0) += 1;
    }
    for n in 0..count {
        *surplus.entry(Vec::from_iter((0..4).map(|turn| format!("{n}.{turn}")))).or_insert(0) -= 1;
    }
    surplus.retain(|_, times| *times != 0);
    assert_eq!(surplus, HashMap::new());
}
