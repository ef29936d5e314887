//! `log cosign`, with witnesses on loopback.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    process::Stdio,
    sync::{Arc, Mutex},
    thread,
};

use ctxseal_store::Store;
use ctxseal_store::tlog::{
    Cosigner, SigningKey,
    rfc6962::{Frontier, Head},
    witness::Request,
};
use serde_json::Value;

use crate::sandbox::{ADDRESS, ERASE, Sandbox, text};

const TIME: &str = "2026-03-01T12:00:00.000Z";

/// A witness that keeps to the protocol.
pub(crate) struct Witness {
    /// Its line of a policy.
    line: String,
    state: Arc<Mutex<State>>,
}

struct State {
    signer: Cosigner,
    seen: Head,
    is_down: bool,
    statuses: Vec<u16>,
}

fn cosigner(name: &str, seed: u8) -> Cosigner {
    Cosigner::new(name, SigningKey::from_bytes(&[seed; 32])).unwrap()
}

impl Witness {
    pub(crate) fn start(number: u8) -> Self {
        let (listener, signer) =
            (TcpListener::bind("127.0.0.1:0").unwrap(), cosigner(&format!("w{number}"), number));
        let line = format!(
            "witness w{number} {} http://{}/\n",
            signer.key(),
            listener.local_addr().unwrap()
        );
        let state = State {
            signer,
            seen: Frontier::default().head(),
            is_down: false,
            statuses: Vec::new(),
        };
        let witness = Self { line, state: Arc::new(Mutex::new(state)) };
        let state = witness.state.clone();
        thread::spawn(move || {
            listener.incoming().for_each(|stream| state.lock().unwrap().serve(stream.unwrap()))
        });
        witness
    }

    /// Keeps it from answering until the value returned is dropped.
    pub(crate) fn hold(&self) -> impl Drop {
        self.state.lock().unwrap()
    }

    /// What it answered since the last call.
    fn statuses(&self) -> Vec<u16> {
        std::mem::take(&mut self.state.lock().unwrap().statuses)
    }
}

impl State {
    fn serve(&mut self, mut stream: TcpStream) {
        let mut reader = BufReader::new(&stream);
        let head = Vec::from_iter(
            (&mut reader).lines().map(Result::unwrap).take_while(|line| !line.is_empty()),
        );
        assert_eq!(head[0], "POST /add-checkpoint HTTP/1.1");
        let length = head
            .iter()
            .find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
        let request: Request =
            std::io::read_to_string(reader.take(length.unwrap())).unwrap().parse().unwrap();
        let (status, body) = if self.is_down {
            return;
        } else if request.old != self.seen.size {
            (409, format!("{}\n", self.seen.size))
        } else if request.checkpoint.head().extends(self.seen, &request.proof).is_err() {
            (422, String::new())
        } else {
            self.seen = request.checkpoint.head();
            (200, self.signer.cosign(&request.checkpoint, TIME.parse().unwrap()).to_string())
        };
        self.statuses.push(status);
        let length = body.len();
        let _the_log_may_have_given_up = write!(
            stream,
            "HTTP/1.1 {status} -\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n{body}"
        );
    }
}

impl Sandbox {
    /// Writes `policy`, which needs all these witnesses, and has the store use it.
    pub(crate) fn require(&self, witnesses: &[&Witness]) {
        let lines = String::from_iter(witnesses.iter().map(|witness| &*witness.line));
        let names =
            Vec::from_iter(lines.lines().filter_map(|line| line.split(' ').nth(1))).join(" ");
        self.write(
            "policy",
            format!("log {}{lines}group g all {names}\nquorum g\n", self.ok("log key")),
        );
        self.ok("config log_policy policy");
    }

    /// Why the first witness did not cosign.
    #[track_caller]
    fn refusal(&self, status: i32, store: &str) -> String {
        let (stdout, _) = self.exits(status, format!("--json --store {store} log cosign"));
        text(&serde_json::from_str::<Value>(&stdout).unwrap()["witnesses"][0]["error"])
    }
}

#[test]
fn a_proof_is_trusted_once_a_quorum_has_cosigned_its_leaves() {
    let ((sandbox, episode, _), [one, two]) = (Sandbox::sealed(), [1, 2].map(Witness::start));
    let export = || sandbox.ok(format!("export {episode} -o proof.json"));
    sandbox.refuses(2, "log cosign", "config log_policy");
    sandbox.require(&[&one, &two]);
    export();
    assert_eq!(sandbox.failures("proof.json --policy policy"), ["too_few_cosignatures"]);

    sandbox.ok("log cosign");
    export();
    let verdict = sandbox.ok("verify proof.json --policy policy");
    assert!(
        verdict.contains(&format!("existed before {TIME}")) && verdict.contains("by w1, w2"),
        "{verdict}"
    );
    let store = Store::open_existing(sandbox.path(".ctxseal")).unwrap();
    let mut selector = ctxseal_store::Selector::default();
    selector.episodes.push(store.episodes().unwrap()[0].episode_id);
    let public = store.handover(&selector, &Default::default()).unwrap().policy.unwrap();
    drop(store);
    assert!(!public.contains("http://"));
    sandbox.write("public", public);
    assert_eq!(sandbox.ok("verify proof.json --policy public"), verdict);
    sandbox.refuses(1, "config log_origin example.com/other", "can no longer change");

    // A later checkpoint that lacks its quorum does not take the place of one that has it.
    two.state.lock().unwrap().is_down = true;
    sandbox.seal_more(2);
    sandbox.exits(1, "log cosign");
    export();
    sandbox.ok("verify proof.json --policy policy");
    sandbox.ok("log export log --cosigned");
    assert_eq!(sandbox.json("log verify log --policy policy")["size"], 1);

    sandbox.ok(format!("{ERASE} {ADDRESS}"));
    export();
    assert_eq!(sandbox.failures("proof.json --policy policy"), ["too_few_cosignatures"]);
    two.state.lock().unwrap().is_down = false;
    sandbox.ok("log cosign");
    sandbox.ok("log export log");
    sandbox.ok("verify proof.json --policy policy --log log");
    assert_eq!([one.statuses(), two.statuses()], [vec![200; 3], vec![200; 2]]);

    // What was cosigned is proven without the key.
    std::fs::remove_file(sandbox.path(".ctxseal/log.key")).unwrap();
    export();
    sandbox.ok("verify proof.json --policy policy");
    sandbox.ok("check");
}

#[test]
fn a_quorum_is_that_of_the_policy_as_it_now_stands() {
    let ((sandbox, ..), [one, two]) = (Sandbox::sealed(), [1, 2].map(Witness::start));
    sandbox.require(&[&one]);
    sandbox.ok("log cosign");
    sandbox.require(&[&one, &two]);
    for witness in [&one, &two] {
        witness.state.lock().unwrap().is_down = true;
    }
    assert!(sandbox.exits(2, "log cosign").0.contains("NO quorum"));
    sandbox.refuses(2, "log checkpoint --cosigned", "no checkpoint has a quorum");
    sandbox.require(&[&one]);
    sandbox.ok("log checkpoint --cosigned");
    std::fs::remove_file(sandbox.path("policy")).unwrap();
    sandbox.ok("log checkpoint");
}

#[test]
fn a_conflict_is_recovered_from_and_a_fork_is_refused() {
    let ((sandbox, ..), witness) = (Sandbox::sealed(), Witness::start(1));
    sandbox.require(&[&witness]);
    sandbox.copy_store("fork");
    sandbox.seal_more(1);
    sandbox.copy_store("unaware");
    sandbox.ok("log cosign");
    assert!(sandbox.refusal(1, "fork").contains("rolled back"));
    for _ in ["of the same size", "longer"] {
        sandbox.ok("--store fork record more.jsonl --seal none");
        assert!(sandbox.refusal(1, "fork").contains("another history"));
    }
    witness.statuses();
    sandbox.ok("--store unaware record more.jsonl --seal none");
    sandbox.ok("--store unaware log cosign");
    assert_eq!(witness.statuses(), [409, 200]);
}

#[test]
fn a_cosignature_under_another_key_is_not_kept() {
    let ((sandbox, ..), witness) = (Sandbox::sealed(), Witness::start(1));
    sandbox.require(&[&witness]);
    witness.state.lock().unwrap().signer = cosigner("w1", 9);
    assert!(sandbox.refusal(1, ".ctxseal").contains("no valid cosignature"));
    assert_eq!(sandbox.ok("log checkpoint").matches('—').count(), 1);
}

#[test]
fn a_witness_that_never_answers_delays_no_seal_or_erasure() {
    let ((sandbox, ..), silent) = (Sandbox::sealed(), TcpListener::bind("127.0.0.1:0").unwrap());
    let (key, address) = (cosigner("w1", 1), silent.local_addr().unwrap());
    sandbox.write("policy", format!("witness w {} http://{address}\nquorum w", key.key()));
    sandbox.ok("config log_policy policy");
    let mut cosign =
        sandbox.command("log cosign --timeout 1h").stdout(Stdio::null()).spawn().unwrap();
    let connection = silent.accept().unwrap();
    sandbox.seal_more(1);
    sandbox.ok(format!("{ERASE} {ADDRESS}"));
    assert!(cosign.try_wait().unwrap().is_none());
    drop(connection);
    assert_eq!(cosign.wait().unwrap().code(), Some(2));
}
