//! What the operator is told of senders that would otherwise lose their records in silence.

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use crate::{JSON, Service, span, traces};

/// Sends something twice, and requires that it is counted twice under `cause` and said once, with `advice`.
#[track_caller]
fn assert_warns(cause: &str, advice: &str, send: impl Fn(&Service)) {
    let service = Service::new(|_| {});
    send(&service);
    send(&service);
    let [warning] = &service.warnings()[..] else { panic!("{:?}", service.warnings()) };
    assert!(warning.contains(advice), "{warning}");
    assert_eq!(service.metric(&format!("warnings_total{{cause=\"{cause}\"}}")), 2);
}

#[test]
fn a_grpc_client_is_noticed() {
    assert_warns("grpc", "OTEL_EXPORTER_OTLP_PROTOCOL", |service| {
        let mut stream = TcpStream::connect(service.url.trim_start_matches("http://")).unwrap();
        stream.write_all(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n").unwrap();
        stream.read_to_end(&mut Vec::new()).unwrap();
    });
}

#[test]
fn a_wrong_path_is_noticed() {
    for (path, advice) in [
        ("/", "must end in /v1/traces"),
        ("/v1/traces/v1/traces", "no path"),
        ("/v1/metrics", "METRICS_EXPORTER"),
    ] {
        assert_warns("wrong_path", advice, |service| {
            assert_eq!(service.send("POST", path, &[JSON], "{}").status, 404)
        });
    }
}

#[test]
fn json_that_is_no_export_is_noticed() {
    for (route, member) in [("/v1/traces", "resourceSpans"), ("/v1/logs", "resourceLogs")] {
        assert_warns("no_resources", member, |service| {
            assert_eq!(
                service.send("POST", route, &[JSON], r#"{"resource_spans": [{}]}"#).status,
                200
            );
        });
    }
}

#[test]
fn the_cause_of_a_refused_export_is_logged() {
    assert_warns("refused_request", "compress with gzip", |service| {
        service.send("POST", "/v1/traces", &[JSON, ("Content-Encoding", "br")], "{}");
    });
}

#[test]
fn no_number_of_warnings_of_one_cause_silences_another() {
    let service = Service::new(|_| {});
    let odd = |id| {
        let input = format!(r#"[{{"role": "user", "parts": [{{"type": "odd-{id}"}}]}}]"#);
        span(id, &[("gen_ai.input.messages", input)])
    };
    service.export(&traces(&Vec::from_iter((1..=250).map(odd))));
    assert!((20..30).contains(&service.warnings().len()), "{:?}", service.warnings());
    service.send("POST", "/v1/traces", &[JSON], "{");
    assert!(service.warnings().last().unwrap().contains("400"));
}
