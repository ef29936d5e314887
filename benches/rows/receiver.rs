//! `ctxseal serve` under 16 senders on loopback, against `record` of the same spans from a file.

use std::{fs, thread, time::Instant};

use anyhow::{Context, Result, ensure};
use benches::{
    Target::Within,
    compare_memory,
    listening::Server,
    median,
    process::{Lab, content},
    row,
};
use serde_json::{Value, json};

const SENDERS: usize = 16;
const CONVERSATIONS: usize = 10_000;
const CALLS: usize = 3;
const SPANS_A_REQUEST: usize = 125;
const SPANS: usize = CONVERSATIONS * CALLS;
/// In a round, each conversation has a system prompt, and a question and an answer for each call.
pub(crate) const TURNS: usize = CONVERSATIONS + 2 * SPANS;

/// Call `call` of a conversation, which repeats its history. Each turn is 300 bytes.
fn span(conversation: usize, call: usize) -> Value {
    let message = |role: &str, turn: usize| {
        let text = content(conversation * 10 + turn);
        json!({"role": role, "parts": [{"type": "text", "content": text}]})
    };
    let turns = (0..=2 * call).map(|turn| message(["user", "assistant"][turn % 2], turn));
    let input = Value::from_iter([message("system", 9)].into_iter().chain(turns));
    let attributes = [
        ("gen_ai.operation.name", "chat".into()),
        ("gen_ai.conversation.id", format!("session-{conversation}")),
        ("gen_ai.input.messages", input.to_string()),
        ("gen_ai.output.messages", json!([message("assistant", 2 * call + 1)]).to_string()),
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

/// One round's requests: the first call of each of its conversations, then the second, then the third.
pub(crate) fn requests(round: usize) -> Vec<String> {
    let request = |(call, first): (usize, usize)| {
        let spans = Value::from_iter((first..first + SPANS_A_REQUEST).map(|one| span(one, call)));
        json!({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}).to_string()
    };
    let firsts = (round * CONVERSATIONS..(round + 1) * CONVERSATIONS).step_by(SPANS_A_REQUEST);
    (0..CALLS)
        .flat_map(|call| firsts.clone().map(move |first| (call, first)))
        .map(request)
        .collect()
}

/// Sends them all, and gives the seconds that it took and that each request waited.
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
        let senders = Vec::from_iter((0..SENDERS).map(|first| scope.spawn(move || sender(first))));
        senders.into_iter().map(|sender| sender.join().ok().context("a sender panicked")?).collect()
    });
    Ok((start.elapsed().as_secs_f64(), waits?.concat()))
}

/// Starts a server that holds one round's conversations open, on the store that the `store` flags name.
pub(crate) fn start(lab: &Lab, store: &str) -> Result<Server> {
    let serve = format!("{store} serve --listen 127.0.0.1:0 --max-conversations {CONVERSATIONS}");
    Server::start(&mut lab.command(&serve))
}

/// Runs `work` against a server on a new store.
fn served<T>(lab: &Lab, work: impl FnOnce(&Server) -> Result<T>) -> Result<T> {
    let done = work(&start(lab, "--store .ctxseal")?);
    fs::remove_dir_all(lab.path(".ctxseal"))?;
    done
}

pub(crate) fn require_counts(url: &str, rounds: usize) -> Result<()> {
    let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
    let metrics = agent.get(format!("{url}/metrics")).call()?.body_mut().read_to_string()?;
    ensure!(
        metrics.contains(&format!("\nctxseal_messages_total {}\n", rounds * SPANS)),
        "{metrics}"
    );
    Ok(())
}

pub(crate) fn run() -> Result<()> {
    let Some(lab) = Lab::from_env()? else { return Ok(()) };
    let first = requests(0);
    lab.write("spans.jsonl", first.iter().cloned())?;
    let (mut from_file, mut posted, mut waits) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..3 {
        lab.ctxseal("init")?;
        from_file.push(lab.ctxseal("record spans.jsonl")?.seconds);
        fs::remove_dir_all(lab.path(".ctxseal"))?;
        let (seconds, waited) = served(&lab, |Server { url, .. }| {
            send(url, &first).and_then(|sent| require_counts(url, 1).map(|()| sent))
        })?;
        posted.push(seconds);
        waits.extend(waited);
    }
    waits.sort_by(f64::total_cmp);
    let (posted, from_file) = median(posted).zip(median(from_file)).context("no samples")?;
    let wait = waits[waits.len() * 99 / 100] * 1000.0;
    row(
        "`serve`, 16 senders on the same cores, 10,000 conversations open",
        &format!("{:.0} spans/s; 99% wait under {wait:.0} ms", SPANS as f64 / posted),
        &format!("`record` of the same spans: {:.0}/s", SPANS as f64 / from_file),
        posted / from_file,
        Within(2.0),
    );

    let peaks = served(&lab, |server| {
        let url = &server.url;
        let round = |round| send(url, &requests(round)).and_then(|_| server.peak_mebibytes());
        let peaks = (0..10).map(round).collect::<Result<Vec<_>>>()?;
        require_counts(url, 10).map(|()| peaks)
    })?;
    compare_memory(
        "Its peak memory after 300,000 spans",
        peaks[9],
        "after 30,000",
        peaks[0],
        Within(1.25),
    );
    Ok(())
}
