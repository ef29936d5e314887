//! A store that another process holds, and clients that break off.

use std::{
    io::{Read, Write},
    net::{Shutdown, TcpStream},
    sync::mpsc,
    thread,
};

use crate::{JSON, Service, call, traces};

/// Runs `work` while another connection has the store's lock.
fn while_blocked<T>(mut store: ctxseal_store::Store, work: impl FnOnce() -> T) -> T {
    store.batch(|_| Ok::<_, ctxseal_store::Error>(work())).unwrap()
}

#[test]
fn a_blocked_store_gives_503_until_it_is_free_and_does_not_keep_the_server_from_stopping() {
    let mut service = Service::new(|_| {});
    let request = traces(&[call(1, "s", &["a", "b"])]);
    let event = r#"{"kind": "segment", "author": "agent", "text": "c"}"#;
    while_blocked(service.store(), || {
        thread::scope(|scope| {
            for (method, route, body) in [
                ("POST", "/v1/traces", request.to_string()),
                ("POST", "/v1/events?session=t", event.into()),
                ("GET", "/healthz", String::new()),
            ] {
                let service = &service;
                scope.spawn(move || {
                    let answer = service.send(method, route, &[JSON], body);
                    assert_eq!(
                        (answer.status, answer.headers.contains_key("retry-after")),
                        (503, true),
                        "{route}"
                    );
                });
            }
        });
    });
    assert_eq!(service.send("GET", "/healthz", &[], "").status, 200);
    assert!(service.episodes().is_empty());
    service.export(&request);
    assert_eq!(service.conversations(), ["a b"]);

    service.export(&crate::parts::input());
    while_blocked(service.store(), || service.stop());
}

#[test]
fn while_the_store_is_busy_the_excess_gets_429_and_the_rest_is_stored_later() {
    let by_count = Service::new(|config| config.max_queued = 2);
    let by_bytes = Service::new(|config| config.max_body_bytes = 1000);
    for service in [&by_count, &by_bytes] {
        let (answered, answers) = mpsc::channel();
        thread::scope(|scope| {
            while_blocked(service.store(), || {
                for id in 1..=12 {
                    let answered = answered.clone();
                    let body = traces(&[call(id, &id.to_string(), &["a", "b"])]).to_string();
                    scope.spawn(move || {
                        answered.send(service.send("POST", "/v1/traces", &[JSON], body))
                    });
                }
                let first = answers.recv().unwrap();
                assert_eq!((first.status, first.headers.contains_key("retry-after")), (429, true));
            });
        });
        let stored = answers.try_iter().filter(|answer| answer.status == 200).count();
        assert!(stored > 0 && stored == service.episodes().len());
        assert_eq!(service.metric("bytes_in_hand"), 0);
    }
}

#[test]
fn a_body_that_does_not_arrive_whole_gets_a_status_that_exporters_retry() {
    let service = Service::new(|_| {});
    let address = service.url.trim_start_matches("http://");
    let mut stream = TcpStream::connect(address).unwrap();
    let head = format!(
        "POST /v1/traces HTTP/1.1\r\nHost: {address}\r\nContent-Type: application/json\r\n"
    );
    write!(stream, "{head}Content-Length: 100\r\n\r\n{{").unwrap();
    stream.shutdown(Shutdown::Write).unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    assert!(answer.starts_with("HTTP/1.1 503"), "{answer}");
}
