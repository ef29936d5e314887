use std::{sync::mpsc, thread};

use crate::{JSON, Service, call, otlp::gzip, span, traces};

#[test]
fn a_foreign_host_or_origin_is_refused_on_every_route() {
    let service = Service::new(|_| {});
    for (method, route) in
        [("POST", "/v1/traces"), ("POST", "/v1/events"), ("GET", "/metrics"), ("GET", "/healthz")]
    {
        for foreign in [("Host", "other.example"), ("Origin", "https://other.example")] {
            assert_eq!(service.send(method, route, &[JSON, foreign], "").status, 403, "{route}");
        }
    }
    assert_eq!(
        service.send("POST", "/v1/logs", &[JSON, ("Origin", &service.url)], "{}").status,
        200
    );
}

#[test]
fn with_tokens_only_health_is_open() {
    let service = Service::new(|config| config.tokens.add_lines("right").unwrap());
    for (method, route) in
        [("POST", "/v1/traces"), ("POST", "/v1/logs"), ("POST", "/v1/events"), ("GET", "/metrics")]
    {
        for headers in [&[JSON][..], &[JSON, ("Authorization", "Bearer wrong")]] {
            let answer = service.send(method, route, headers, "");
            assert_eq!(
                (answer.status, answer.headers["www-authenticate"].as_bytes()),
                (401, &b"Bearer"[..])
            );
        }
    }
    assert_eq!(
        service.send("GET", "/metrics", &[("Authorization", "Bearer right")], "").status,
        200
    );
    assert_eq!(service.send("GET", "/healthz", &[], "").status, 200);
}

#[test]
fn nothing_gives_content_or_labels_back() {
    let service = Service::new(|_| {});
    service.export(&traces(&[call(1, "private-session", &["private question", "private answer"])]));
    service.send("POST", "/v1/events?session=private", &[], r#"{"kind": "segment", "private": 1}"#);
    for route in [
        "/",
        "/private",
        "/v1/traces",
        "/v1/logs",
        "/v1/events?session=private-session",
        "/healthz",
        "/metrics",
    ] {
        let answer = service.send("GET", route, &[], "");
        assert_eq!(answer.status == 200, ["/healthz", "/metrics"].contains(&route));
        assert!(!String::from_utf8(answer.body).unwrap().contains("private"));
    }
    assert!(!service.warnings().concat().contains("private"));
}

#[test]
fn the_limit_on_a_body_holds_before_and_after_decompression() {
    let service = Service::new(|config| config.max_body_bytes = 1000);
    for (length, status) in [(1000, 200), (1001, 413), (1 << 22, 413)] {
        let body = " ".repeat(length - 2) + "{}";
        assert_eq!(service.send("POST", "/v1/traces", &[JSON], &body).status, status);
        assert_eq!(
            service
                .send("POST", "/v1/traces", &[JSON, ("Content-Encoding", "gzip")], gzip(body))
                .status,
            status
        );
    }
}

#[test]
fn while_the_store_is_busy_the_excess_gets_429_and_the_rest_is_stored_later() {
    let by_count = Service::new(|config| config.max_queued = 2);
    let by_bytes = Service::new(|config| config.max_body_bytes = 1000);
    for service in [&by_count, &by_bytes] {
        let (answered, answers) = mpsc::channel();
        thread::scope(|scope| {
            let held = service.store().batch(|_| {
                for id in 1..=12 {
                    let (answered, body) =
                        (answered.clone(), traces(&[call(id, &id.to_string(), &["a", "b"])]));
                    scope.spawn(move || {
                        answered.send(service.send("POST", "/v1/traces", &[JSON], body.to_string()))
                    });
                }
                let first = answers.recv().unwrap();
                assert_eq!((first.status, first.headers.contains_key("retry-after")), (429, true));
                assert_eq!(service.send("GET", "/healthz", &[], "").status, 200);
                Ok::<_, ctxseal_store::Error>(())
            });
            held.unwrap();
        });
        let stored = answers.try_iter().filter(|answer| answer.status == 200).count();
        assert!(stored > 0 && stored == service.episodes().len());
    }
}

#[test]
fn a_wrong_route_or_method_is_told_the_right_one() {
    let service = Service::new(|_| {});
    for (method, route, status, advice) in
        [("POST", "/", 404, "/v1/traces"), ("PUT", "/v1/logs", 405, "POST")]
    {
        let answer = service.send(method, route, &[JSON], "{}");
        assert_eq!(answer.status, status);
        assert!(answer.json()["message"].as_str().unwrap().contains(advice));
    }
}

#[test]
fn no_number_of_warnings_about_calls_silences_the_servers_own() {
    let service = Service::new(|_| {});
    let odd = |id| {
        let input = format!(r#"[{{"role": "user", "parts": [{{"type": "odd-{id}"}}]}}]"#);
        span(id, &[("gen_ai.input.messages", input)])
    };
    service.export(&traces(&Vec::from_iter((1..=250).map(odd))));
    assert_eq!(service.warnings().len(), 200);
    service.send("POST", "/v1/traces", &[JSON], "{");
    assert!(service.warnings()[200].contains("400"));
}

#[test]
fn tokens_are_read_whatever_ends_their_lines() {
    let service = Service::new(|config| _ = config.tokens.add_lines("# ours\rone\r\ntwo\rthree\n"));
    for token in ["one", "two", "three"] {
        let header = ("Authorization", &*format!("Bearer {token}"));
        assert_eq!(service.send("GET", "/metrics", &[header], "").status, 200);
    }
}
