//! Calls whose records come in several requests.

use std::time::Duration;

use serde_json::{Value, json};

use crate::{Service, attribute, eventually, span, traces};

fn logs(name: &str, time: u64, field: Value) -> Value {
    let body = json!({"kvlistValue": {"values": [field]}});
    let mut record = span(1, &[]);
    (record["eventName"], record["timeUnixNano"], record["body"]) =
        (name.into(), time.into(), body);
    json!({"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]})
}

fn input() -> Value {
    logs("gen_ai.user.message", 1, attribute("content", "question"))
}

fn reply() -> Value {
    let message = json!({"kvlistValue": {"values": [attribute("content", "answer")]}});
    logs("gen_ai.choice", 2, json!({"key": "message", "value": message}))
}

fn bare_span(id: u64) -> Value {
    traces(&[span(id, &[("gen_ai.operation.name", "chat".into())])])
}

#[test]
fn a_span_its_input_and_its_reply_make_one_call_in_any_order() {
    let parts = [bare_span(1), input(), reply()];
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let mut service = Service::new(|_| {});
        order
            .iter()
            .flat_map(|index| [index, index])
            .for_each(|index| service.export(&parts[*index]));
        assert_eq!(service.conversations(), ["question answer"], "{order:?}");
        parts.iter().for_each(|part| service.export(part));
        service.stop();
        assert_eq!(
            (service.conversations(), service.warnings()),
            (vec!["question answer".into()], vec![])
        );
        assert!(!service.folder.path().join("waiting.jsonl").exists());
    }
}

#[test]
fn an_input_waits_for_its_reply_across_a_restart_and_a_torn_write() {
    let mut service = Service::new(|_| {});
    service.export(&input());
    service.stop();
    let path = service.folder.path().join("waiting.jsonl");
    std::fs::write(&path, std::fs::read_to_string(&path).unwrap() + "[[{\"is_sp").unwrap();
    let service = service.restart();
    service.export(&reply());
    assert_eq!(service.conversations(), ["question answer"]);
}

#[test]
fn an_input_that_gets_no_reply_in_time_is_recorded_and_so_is_the_late_reply() {
    let service = Service::new(|config| config.idle = Duration::from_millis(100));
    service.export(&input());
    eventually(|| service.conversations() == ["question"]);
    service.export(&reply());
    eventually(|| service.conversations().len() == 2);
    assert!(service.conversations().contains(&"? answer".into()));
}

#[test]
fn calls_with_no_content_are_gaps_and_the_setting_is_named_once() {
    let mut service = Service::new(|_| {});
    [1, 2, 1].into_iter().for_each(|id| service.export(&bare_span(id)));
    service.stop();
    assert_eq!(service.conversations(), ["?", "?"]);
    let [warning] = &service.warnings()[..] else { panic!("{:?}", service.warnings()) };
    assert!(warning.contains("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"), "{warning}");

    let service = service.restart();
    [input(), reply()].iter().for_each(|late| service.export(late));
    assert!(service.conversations().contains(&"question answer".into()));
}
