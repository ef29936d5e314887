//! The service over real HTTP on loopback, judged by what ends up in its store.

mod events;
mod guards;
mod otlp;
mod parts;
mod privacy;
mod staying_up;
mod upgrade;
mod warnings;

use std::{
    sync::{Arc, Mutex},
    thread::{self, JoinHandle},
    time::Duration,
};

use ctxseal_receiver::{Config, Receiver};
use ctxseal_store::{EpisodeSummary, Selector, Store};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::sync::oneshot;

const JSON: (&str, &str) = ("Content-Type", "application/json");

struct Service {
    folder: Arc<TempDir>,
    url: String,
    warnings: Arc<Mutex<Vec<String>>>,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

struct Answer {
    status: u16,
    headers: ureq::http::HeaderMap,
    body: Vec<u8>,
}

impl Answer {
    fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}

impl Service {
    fn new(configure: impl FnOnce(&mut Config)) -> Self {
        Self::in_folder(TempDir::new().unwrap().into(), configure)
    }

    fn in_folder(folder: Arc<TempDir>, configure: impl FnOnce(&mut Config)) -> Self {
        let mut config = Config::default();
        let warnings = Arc::new(Mutex::new(Vec::new()));
        config.listen.set_port(0);
        configure(&mut config);
        let said = warnings.clone();
        let receiver = Receiver::start(folder.path(), config, move |text| {
            said.lock().unwrap().push(text.into())
        });
        let receiver = receiver.unwrap();
        let (stop, stopped) = oneshot::channel();
        let url = format!("http://{}", receiver.address());
        let thread = thread::spawn(|| receiver.run_until(async { drop(stopped.await) }).unwrap());
        Self { folder, url, warnings, running: Some((stop, thread)) }
    }

    fn stop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            thread.join().unwrap();
        }
    }

    fn restart(mut self) -> Self {
        self.stop();
        Self::in_folder(self.folder.clone(), |_| {})
    }

    fn send(
        &self,
        method: &str,
        route: &str,
        headers: &[(&str, &str)],
        body: impl AsRef<[u8]>,
    ) -> Answer {
        let agent = ureq::Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .build()
            .new_agent();
        let request =
            ureq::http::Request::builder().method(method).uri(format!("{}{route}", self.url));
        let request =
            headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let (head, mut body) =
            agent.run(request.body(body.as_ref()).unwrap()).unwrap().into_parts();
        Answer {
            status: head.status.as_u16(),
            headers: head.headers,
            body: body.read_to_vec().unwrap(),
        }
    }

    /// Posts an export, and requires that all of it is taken.
    #[track_caller]
    fn export(&self, request: &Value) {
        let route = if request.get("resourceSpans").is_some() { "/v1/traces" } else { "/v1/logs" };
        let answer = self.send("POST", route, &[JSON], request.to_string());
        assert_eq!((answer.status, answer.json()), (200, json!({})));
    }

    fn store(&self) -> Store {
        Store::open(self.folder.path()).unwrap()
    }

    fn episodes(&self) -> Vec<EpisodeSummary> {
        self.store().select(&Selector::default()).map(Result::unwrap).collect()
    }

    /// Each episode's turns, joined by spaces, with `?` for a gap.
    fn conversations(&self) -> Vec<String> {
        let store = self.store();
        let text = |id| {
            store.content(id).unwrap().map_or("?".into(), |bytes| String::from_utf8(bytes).unwrap())
        };
        let turns = |episode: &EpisodeSummary| store.conversation(episode.episode_id).unwrap();
        let told =
            |episode| Vec::from_iter(turns(episode).iter().map(|turn| text(turn.id))).join(" ");
        self.episodes().iter().map(told).collect()
    }

    /// The value of the sample with this name and labels, less the prefix.
    fn metric(&self, sample: &str) -> u64 {
        let metrics = String::from_utf8(self.send("GET", "/metrics", &[], "").body).unwrap();
        let value =
            metrics.lines().find_map(|line| line.strip_prefix(&format!("ctxseal_{sample} ")));
        value.expect(&metrics).parse().unwrap()
    }

    fn warnings(&self) -> Vec<String> {
        self.warnings.lock().unwrap().clone()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.stop();
    }
}

#[track_caller]
fn eventually(holds: impl Fn() -> bool) {
    assert!((0..1200).any(|_| holds() || {
        thread::sleep(Duration::from_millis(50));
        false
    }));
}

fn attribute(key: &str, value: impl ToString) -> Value {
    json!({"key": key, "value": {"stringValue": value.to_string()}})
}

/// The attributes of a call whose turns alternate from the user's, and end in its reply.
fn call_attributes(session: &str, turns: &[&str]) -> Vec<(&'static str, String)> {
    let message = |(index, text): (usize, _)| {
        let role = ["user", "assistant"][index % 2];
        json!({"role": role, "parts": [{"type": "text", "content": text}]})
    };
    let mut input: Vec<Value> = turns.iter().enumerate().map(message).collect();
    let output = Value::from_iter(input.pop());
    vec![
        ("gen_ai.operation.name", "chat".into()),
        ("gen_ai.conversation.id", session.into()),
        ("user.id", "customer-17".into()),
        ("gen_ai.input.messages", json!(input).to_string()),
        ("gen_ai.output.messages", output.to_string()),
    ]
}

fn span(id: u64, attributes: &[(&str, String)]) -> Value {
    let attributes = Value::from_iter(attributes.iter().map(|(key, value)| attribute(key, value)));
    json!({"traceId": "01".repeat(16), "spanId": format!("{id:016x}"), "attributes": attributes})
}

fn call(id: u64, session: &str, turns: &[&str]) -> Value {
    span(id, &call_attributes(session, turns))
}

fn traces(spans: &[Value]) -> Value {
    let resource = json!({"attributes": [attribute("service.name", "support")]});
    json!({"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans}]}]})
}
