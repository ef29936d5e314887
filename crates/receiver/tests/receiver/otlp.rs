use std::{io::Write, time::Duration};

use flate2::{Compression, write::GzEncoder};
use prost::encoding::bytes;
use serde_json::json;

use crate::{JSON, Service, call, call_attributes, eventually, span, traces};

const PROTOBUF: (&str, &str) = ("Content-Type", "application/x-protobuf");

pub(crate) fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).and_then(|()| encoder.finish()).unwrap()
}

/// One length-delimited field.
fn field(number: u32, content: impl Into<Vec<u8>>) -> Vec<u8> {
    let mut encoded = Vec::new();
    bytes::encode(number, &content.into(), &mut encoded);
    encoded
}

fn key_value(key: &str, value: &str) -> Vec<u8> {
    [field(1, key), field(2, field(1, value))].concat()
}

fn protobuf_traces(service: &str, spans: Vec<u8>) -> Vec<u8> {
    let resource = field(1, field(1, key_value("service.name", service)));
    field(1, [resource, field(2, spans)].concat())
}

fn protobuf_call(id: u64, turns: &[&str]) -> Vec<u8> {
    let attribute = |(key, value): (&str, String)| field(9, key_value(key, &value));
    let attributes = call_attributes("s", turns).into_iter().flat_map(attribute).collect();
    field(2, [field(1, [1; 16]), field(2, id.to_be_bytes()), attributes].concat())
}

#[test]
fn a_conversation_is_recorded_once_across_restarts_and_by_two_servers_on_one_folder() {
    let turns = ["a", "b", "c", "d", "e", "f"];
    for session in ["s", ""] {
        let mut service = Service::new(|_| {});
        let other = Service::in_folder(service.folder.clone(), |_| {});
        for length in [2, 4, 6] {
            let request = traces(&[call(length as u64, session, &turns[..length])]);
            if length == 4 { &other } else { &service }.export(&request);
            service = service.restart();
            service.export(&request);
            other.export(&request);
        }
        assert_eq!(service.conversations(), ["a b c d e f"], "{session:?}");
    }
}

#[test]
fn protobuf_and_gzip_give_the_same_call_as_json() {
    let service = Service::new(|_| {});
    let body = gzip(protobuf_traces("support", protobuf_call(1, &["a", "b"])));
    let answer =
        service.send("POST", "/v1/traces", &[PROTOBUF, ("Content-Encoding", "gzip")], body);
    assert_eq!(
        (answer.status, &answer.headers["content-type"], answer.body),
        (200, &PROTOBUF.1.parse().unwrap(), vec![])
    );
    service.export(&traces(&[call(1, "s", &["a", "b"]), call(2, "s", &["a", "b", "c", "d"])]));
    assert_eq!(service.conversations(), ["a b c d"]);
}

#[test]
fn a_bad_span_is_rejected_alone_and_one_that_is_no_call_is_dropped() {
    let service = Service::new(|_| {});
    let tool = span(2, &[("gen_ai.operation.name", "execute_tool".into())]);
    let request = traces(&[
        json!({"attributes": 7}),
        call(1, "s", &["a", "b"]),
        tool,
        call(0, "t", &["x", "y"]),
    ]);
    let answer = service.send("POST", "/v1/traces", &[JSON], request.to_string());
    let partial = &answer.json()["partialSuccess"];
    assert_eq!((answer.status, &partial["rejectedSpans"]), (200, &json!("2")));
    assert!(partial["errorMessage"].as_str().unwrap().contains("/spans/0/attributes"), "{partial}");

    let spans = [field(2, [0xff]), protobuf_call(3, &["a", "b", "c", "d"])].concat();
    let answer = service.send("POST", "/v1/traces", &[PROTOBUF], protobuf_traces("support", spans));
    assert_eq!((answer.status, answer.body[0], &answer.body[2..4]), (200, 0x0a, &[0x08, 1][..]));
    assert_eq!(service.conversations(), ["a b c d"]);

    let counts =
        ["rejected_records_total", "dropped_records_total", "messages_total", "calls_total"];
    assert_eq!(counts.map(|name| service.metric(name)), [3, 1, 2, 2]);
    assert!(service.warnings()[0].contains("/spans/0/attributes"), "{:?}", service.warnings());
}

#[test]
fn a_bad_request_gets_the_status_that_the_specification_gives() {
    let service = Service::new(|_| {});
    let status =
        |headers: &[_], body: &[u8]| service.send("POST", "/v1/traces", headers, body).status;
    assert_eq!([status(&[JSON], b"{}"), status(&[PROTOBUF], b"")], [200, 200]);
    for body in [
        &b"{"[..],
        b"[]",
        b"null",
        b"\xff",
        br#"{"resourceSpans": 1}"#,
        br#"{"resourceLogs": [{}]}"#,
    ] {
        assert_eq!(status(&[JSON], body), 400, "{body:?}");
    }
    assert_eq!(status(&[JSON, ("Content-Encoding", "gzip")], &gzip("{}")[..12]), 400);
    assert_eq!(status(&[JSON, ("Content-Encoding", "br")], b"{}"), 415);
    assert_eq!(status(&[("Content-Type", "text/plain")], b"{}"), 415);
    let answer = service.send("POST", "/v1/logs", &[PROTOBUF], [0x0a, 0x7f]);
    assert_eq!((answer.status, answer.body[0]), (400, 0x12), "a Status with a message");
    assert!(service.episodes().is_empty());
}

#[test]
fn an_idle_conversation_is_sealed_and_goes_on_in_a_linked_episode() {
    let service = Service::new(|config| config.writer.idle = Duration::from_millis(100));
    service.export(&traces(&[call(1, "TICKET-1", &["a", "b"])]));
    eventually(|| service.episodes()[0].seal.is_some());
    service.export(&traces(&[call(2, "TICKET-1", &["a", "b", "c", "d"])]));

    let [first, second] = &service.episodes()[..] else { panic!("{:?}", service.conversations()) };
    assert_eq!(
        json!(second.labels),
        json!({"service": "support", "session": "TICKET-1", "subject": "customer-17"})
    );
    assert!(service.conversations()[1].ends_with("c d"));
    let links = json!(service.store().links(Some(second.episode_id)).unwrap()).to_string();
    assert!(
        links.contains("CONTINUES_FROM") && links.contains(&first.episode_id.to_string()),
        "{links}"
    );
}

#[test]
fn past_the_limit_on_conversations_the_longest_idle_is_sealed() {
    let service = Service::new(|config| config.writer.max_conversations = 2);
    for id in 1..=3 {
        service.export(&traces(&[call(id, &id.to_string(), &["a", "b"])]));
    }
    eventually(|| service.metric("idle_seals_total") == 1);
    assert_eq!(
        Vec::from_iter(service.episodes().iter().map(|episode| episode.seal.is_some())),
        [true, false, false]
    );
}
