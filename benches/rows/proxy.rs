//! What the proxy adds to a call while it records, beside LiteLLM's proxy, which records nothing.

use std::{
    env,
    hash::{BuildHasher, RandomState},
    io::{BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    process::{Command, Stdio},
    sync::LazyLock,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use benches::{
    Target, compare, compare_memory,
    listening::Server,
    median,
    process::Lab,
    provider::{self, PACED, REPLY, STALLED},
};
use serde_json::{Value, json};
use ureq::{Agent, Body};

const ROUNDS: usize = 150;
const TURNS: usize = 320;
const STREAMS: usize = 1000;

/// What every client sends. LiteLLM does not start without a strong key.
static KEY: LazyLock<String> = LazyLock::new(|| {
    let word = || RandomState::new().hash_one(0);
    format!("sk-{:016x}{:016x}{:016x}{:016x}", word(), word(), word(), word())
});

/// One way to the provider.
struct Client {
    agent: Agent,
    url: String,
}

impl Client {
    fn new(base_url: &str) -> Self {
        let agent = Agent::config_builder().proxy(None).build().new_agent();
        Self { agent, url: format!("{base_url}/v1/chat/completions") }
    }

    fn post(&self, session: &str, body: &str) -> Result<Body> {
        let post = self.agent.post(&self.url).content_type("application/json");
        let post = post.header("Authorization", format!("Bearer {}", *KEY));
        Ok(post.header("Ctxseal-Session", session).send(body)?.into_body())
    }

    /// How long a whole call takes.
    fn call(&self, session: &str, body: &str) -> Result<f64> {
        let start = Instant::now();
        ensure!(self.post(session, body)?.read_to_string()?.contains(REPLY), "no reply");
        Ok(start.elapsed().as_secs_f64())
    }

    /// The median time that a piece of a stream takes to arrive.
    fn piece(&self) -> Result<f64> {
        let mut delays = Vec::new();
        for line in
            BufReader::new(self.post("paced", &request(&[message(0, PACED)], true))?.into_reader())
                .lines()
        {
            if let Some(sent) = line?.split("\"at ").nth(1).and_then(|rest| rest.split(' ').next())
            {
                delays.push(provider::clock() - sent.parse::<f64>()?);
            }
        }
        median(delays).context("no pieces")
    }
}

fn message(turn: usize, text: &str) -> Value {
    json!({"role": if turn.is_multiple_of(2) { "user" } else { "assistant" }, "content": text})
}

fn request(messages: &[Value], stream: bool) -> String {
    json!({"model": "mock", "stream": stream, "messages": messages}).to_string()
}

/// `turns` turns of 1 kB, which no other `seed` gives.
fn history(seed: usize, turns: usize) -> Vec<Value> {
    let word = |number: usize| {
        format!("{:07x} ", (number as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 36)
    };
    let text =
        |turn: usize| (0..127).map(|n| word((seed * TURNS + turn) * 127 + n)).collect::<String>();
    (0..turns).map(|turn| message(turn, &text(turn))).collect()
}

/// The median seconds that each client but the first adds to the first's, for each round's session and body.
fn added(
    clients: &[Client; 3],
    rounds: impl Iterator<Item = (String, String)>,
) -> Result<[f64; 2]> {
    let mut samples = [const { Vec::new() }; 3];
    for (session, body) in rounds {
        for (client, samples) in clients.iter().zip(&mut samples) {
            samples.push(client.call(&session, &body)?);
            // LiteLLM goes on working after it has answered.
            thread::sleep(Duration::from_millis(10));
        }
    }
    let [direct, ours, theirs] = samples.map(|samples| median(samples).unwrap_or(f64::NAN));
    Ok([ours - direct, theirs - direct])
}

fn start_litellm(lab: &Lab, provider: &str) -> Result<Server> {
    let model =
        json!({"model": "openai/mock", "api_base": format!("{provider}/v1"), "api_key": "none"});
    let settings = json!({"model_list": [{"model_name": "mock", "litellm_params": model}]});
    lab.write("litellm.yaml", [settings.to_string()].into_iter())?;
    let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
    let mut command = Command::new(env::var_os("CTXSEAL_LITELLM").context("CTXSEAL_LITELLM")?);
    command.args(["--host", "127.0.0.1", "--port", &address.port().to_string(), "--config"]);
    command.arg(lab.path("litellm.yaml")).current_dir(lab.path(""));
    command
        .env_clear()
        .env("LITELLM_LOCAL_MODEL_COST_MAP", "True")
        .env("LITELLM_MASTER_KEY", &*KEY);
    Server::start_at(command.stdout(Stdio::null()).stderr(Stdio::null()), address)
}

fn start_ours(lab: &Lab, provider: &str, store: &str) -> Result<Server> {
    Server::start(
        &mut lab.command(&format!(
            "--store {store} serve --listen 127.0.0.1:0 --upstream mock={provider}"
        )),
    )
}

/// The server's peak memory with that many streams open, each of whose requests is 50 kB.
fn hold_streams(server: &Server) -> Result<f64> {
    let mut open = Vec::new();
    for number in 0..STREAMS {
        let body = request(&[history(number, 48), vec![message(0, STALLED)]].concat(), true);
        let mut stream = TcpStream::connect(&server.url["http://".len()..])?;
        let head =
            "POST /proxy/mock/v1/chat/completions HTTP/1.1\r\nhost: localhost\r\ncontent-length";
        stream.write_all(format!("{head}: {}\r\n\r\n{body}", body.len()).as_bytes())?;
        open.push(stream);
    }
    for stream in &open {
        let mut lines = BufReader::new(stream).lines();
        ensure!(
            lines.any(|line| line.is_ok_and(|line| line.starts_with("data:"))),
            "a stream was refused"
        );
    }
    server.peak_mebibytes()
}

pub(crate) fn run() -> Result<()> {
    let Some(lab) = Lab::from_env()? else { return Ok(()) };
    rlimit::increase_nofile_limit(4 * STREAMS as u64)?;
    let provider = provider::start()?;
    let litellm = start_litellm(&lab, &provider)?;
    let ours = start_ours(&lab, &provider, "calls")?;
    let clients =
        [&provider, &format!("{}/proxy/mock", ours.url), &litellm.url].map(|url| Client::new(url));
    let report = |work: &str, [ours, theirs]: [f64; 2], target| {
        compare(work, Some(ours), "LiteLLM", Some(theirs), target);
    };

    let small = |round| {
        (format!("small-{round}"), request(&[message(0, &format!("Question {round}"))], false))
    };
    let times = added(&clients, (0..ROUNDS).map(small))?;
    report("Time that the proxy adds to a small call", times, Target::Within(0.1));

    let mut messages = history(0, TURNS);
    let next_turn = |round| {
        messages.push(message(0, &format!("Question {round}")));
        let body = request(&messages, false);
        messages.push(message(1, REPLY));
        ("long".into(), body)
    };
    let times = added(&clients, (0..ROUNDS / 2).map(next_turn))?;
    report("To the next call of a conversation of 336 kB", times, Target::Within(0.1));

    let all_new = |round| (format!("new-{round}"), request(&history(round + 1, TURNS), false));
    let times = added(&clients, (0..ROUNDS / 10).map(all_new))?;
    report("To a call of 336 kB, all of it new", times, Target::None);

    let direct = clients[0].piece()?;
    let delay = (clients[1].piece()? - direct).max(0.0);
    report("To each piece of a stream", [delay, clients[2].piece()? - direct], Target::None);
    compare("The same", Some(delay), "the limit", Some(0.001), Target::Within(1.0));
    drop((litellm, ours));

    let peak = hold_streams(&start_ours(&lab, &provider, "streams")?)?;
    let work = "Its memory with 1,000 open streams, whose requests are 50 kB";
    compare_memory(work, peak, "the limit", 200e6 / f64::from(1 << 20), Target::Within(1.0));
    Ok(())
}
