//! `ctxseal serve` as a process: its start, its signals, and other commands beside it.

use std::{
    sync::{
        Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
        mpsc,
    },
    thread,
    time::Duration,
};

use ctxseal_store::Store;
use rand::{RngExt, SeedableRng, rngs::StdRng};

use crate::{
    cosigning::Witness,
    sandbox::{ERASE, Sandbox, text},
    served::{Served, assert_holds_each_once, conversation, post},
};

#[test]
fn killed_100_times_under_load_it_loses_nothing_acknowledged_and_doubles_nothing() {
    let (sandbox, mut rng) = (Sandbox::new(), StdRng::seed_from_u64(4318));
    let (url, is_over) = (Mutex::new(None::<String>), AtomicBool::new(false));
    let (begun, cut_off) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let (acknowledge, acknowledged) = mpsc::channel();
    let sender = || {
        while !is_over.load(SeqCst) {
            for request in conversation(begun.fetch_add(1, SeqCst)) {
                loop {
                    let current = url.lock().unwrap().clone();
                    match current.map(|url| post(&url, &request, "")) {
                        Some(200) => break acknowledge.send(()).unwrap(),
                        Some(status) => _ = cut_off.fetch_add(usize::from(status == 0), SeqCst),
                        None => thread::sleep(Duration::from_millis(2)),
                    }
                }
            }
        }
    };
    let last = thread::scope(|scope| {
        (0..4).for_each(|_| drop(scope.spawn(sender)));
        let start = || {
            let served = Served::start(sandbox.command("serve"));
            *url.lock().unwrap() = Some(served.url.clone());
            served
        };
        for _ in 0..100 {
            let _killed_when_dropped = start();
            // A kill comes within a commit or two of an answer, however slow the machine is.
            acknowledged.try_iter().for_each(drop);
            acknowledged.recv_timeout(Duration::from_secs(60)).unwrap();
            thread::sleep(Duration::from_micros(rng.random_range(0..20_000)));
            *url.lock().unwrap() = None;
        }
        is_over.store(true, SeqCst);
        start()
    });
    last.stop();

    let (begun, cut_off) = (begun.into_inner(), cut_off.into_inner());
    println!("{begun} conversations; {cut_off} requests were cut off by a kill");
    assert_holds_each_once(&Store::open(sandbox.path(".ctxseal")).unwrap(), begun);
    assert!(begun >= 25 && cut_off >= 50, "the kills met no load");
    sandbox.ok("check");
}

#[test]
fn other_commands_work_on_the_store_while_it_runs() {
    let sandbox = Sandbox::new();
    let (served, requests) = (Served::start(sandbox.command("serve")), conversation(1_234_568));
    assert_eq!(post(&served.url, &requests[0], ""), 200);

    let found = sandbox.json("find 1234568.0");
    assert!(sandbox.store_holds("1234568.0"));
    sandbox.ok(format!("{ERASE} {}", text(&found["entries"][0]["entry_id"])));
    sandbox
        .ok(format!("seal {} --posture declared_only", text(&found["entries"][0]["episode_id"])));
    assert!(!sandbox.store_holds("1234568.0"));

    assert_eq!(
        requests.iter().map(|request| post(&served.url, request, "")).collect::<Vec<_>>(),
        [200, 200]
    );
    assert!(!sandbox.store_holds("1234568.0") && sandbox.store_holds("1234568.3"));
    assert_eq!(sandbox.json("list")["episodes"].as_array().unwrap().len(), 2);
    sandbox.ok("check");
    assert_eq!(served.stop(), "");
}

#[test]
fn it_has_the_log_cosigned_and_seals_while_a_witness_is_stuck() {
    let ((sandbox, ..), witness) = (Sandbox::sealed(), Witness::start(1));
    sandbox.require(&[&witness]);
    let stuck = witness.hold();
    let served = Served::start(sandbox.command("serve --cosign-every 100ms --idle 1ms"));
    let eventually = |arguments: &str| {
        let has_two_leaves = |_| {
            thread::sleep(Duration::from_millis(100));
            sandbox.command(arguments).output().unwrap().stdout.split(|byte| *byte == b'\n').nth(1)
                == Some(b"2")
        };
        assert!((0..600).any(has_two_leaves), "{arguments}");
    };
    assert_eq!(post(&served.url, &conversation(0)[0], ""), 200);
    eventually("log checkpoint");
    sandbox.exits(2, "log checkpoint --cosigned");
    drop(stuck);
    eventually("log checkpoint --cosigned");
    served.stop();
}

#[test]
fn tokens_come_from_a_file_or_the_environment_and_are_required_off_loopback() {
    let sandbox = Sandbox::new();
    sandbox.refuses(2, "serve --listen 0.0.0.0:0", "--token-file");
    sandbox.write("tokens", "# the agents\r\n\r\n");
    sandbox.refuses(2, "serve --listen 127.0.0.1:0 --token-file tokens", "holds no token");
    assert!(!sandbox.path(".ctxseal").exists());

    sandbox.write("tokens", "\u{feff}first\r\n# the others\r\nsecond \r\n");
    let mut command = sandbox.command("serve --token-file tokens");
    command.env("CTXSEAL_SERVE_TOKEN", "third");
    let (served, request) = (Served::start(command), &conversation(0)[0]);
    let statuses = ["first", "second", "third", "# the others", ""]
        .map(|token| post(&served.url, request, token));
    assert_eq!(statuses, [200, 200, 200, 401, 401]);
}

#[test]
#[cfg(target_os = "linux")]
fn its_memory_stays_within_a_small_multiple_of_a_body() {
    use serde_json::json;

    // A protobuf field of fewer than 2^28 bytes.
    let field = |number: u8, content: &[u8]| {
        let length = [0, 7, 14, 21]
            .map(|shift| (content.len() >> shift) as u8 & 0x7f | u8::from(shift < 21) << 7);
        [&[number << 3 | 2][..], &length, content].concat()
    };
    let text = |key: &str, value: &str| json!({"key": key, "value": {"stringValue": value}});
    let span = |id: u32| {
        let attributes = [
            text("gen_ai.operation.name", "chat"),
            text(
                "gen_ai.input.messages",
                r#"[{"role": "user", "parts": [{"type": "text", "content": "a"}]}]"#,
            ),
        ];
        // Every other one has no content, and so waits.
        let attributes = &attributes[..1 + id as usize % 2];
        json!({"traceId": "01".repeat(16), "spanId": format!("{id:016x}"), "attributes": attributes})
    };
    let resource = json!({"attributes": [text("service.name", &"s".repeat(1 << 20))]});
    let spans = Vec::from_iter((1..=500).map(span));
    let shared_label =
        json!({"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans}]}]});
    let empty_spans = field(1, &field(2, &[2 << 3 | 2, 0].repeat(4 << 20)));
    let empty_attributes = field(1, &field(2, &field(2, &[9 << 3 | 2, 0].repeat(4 << 20))));

    let sandbox = Sandbox::new();
    let served = Served::start(sandbox.command("serve"));
    let at_rest = served.peak_memory();
    for (media_type, body) in [
        ("application/json", shared_label.to_string().into_bytes()),
        ("application/x-protobuf", empty_spans),
        ("application/x-protobuf", empty_attributes),
    ] {
        let post = crate::server::agent()
            .post(format!("{}/v1/traces", served.url))
            .content_type(media_type);
        let status = post.send(&body).unwrap().status().as_u16();
        let grown = served.peak_memory() - at_rest;
        assert!(
            [200, 413].contains(&status) && grown < 100,
            "{status}, and {grown} MiB for {} bytes",
            body.len()
        );
    }
}
