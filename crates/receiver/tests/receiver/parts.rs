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

pub(crate) fn input() -> Value {
    logs("gen_ai.user.message", 1, attribute("content", "question"))
}

pub(crate) fn reply() -> Value {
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
        for index in order {
            service.export(&parts[index]);
            service.export(&parts[index]);
        }
        assert_eq!(service.conversations(), ["question answer"], "{order:?}");
        for part in &parts {
            service.export(part);
        }
        service.stop();
        assert_eq!(
            (service.conversations(), service.warnings()),
            (vec!["question answer".into()], vec![])
        );
        assert_eq!(service.store().waiting_totals().unwrap().calls, 0);
    }
}

#[test]
fn an_input_waits_for_its_reply_across_a_restart_and_for_any_server() {
    let service = Service::new(|_| {});
    service.export(&input());
    let service = service.restart();
    eventually(|| service.metric("waiting_calls") == 1);
    Service::in_folder(service.folder.clone(), |_| {}).export(&reply());
    assert_eq!(service.conversations(), ["question answer"]);
}

#[test]
fn a_span_that_comes_after_its_content_labels_the_episode_at_once() {
    let service = Service::new(|_| {});
    service.export(&input());
    service.export(&reply());
    service.export(&traces(&[span(
        1,
        &[("gen_ai.operation.name", "chat".into()), ("user.id", "c-17".into())],
    )]));
    assert_eq!(service.episodes()[0].labels["subject"], "c-17");
    assert_eq!(service.conversations(), ["question answer"]);
}

#[test]
fn an_input_that_gets_no_reply_in_time_is_recorded_and_so_is_the_late_reply() {
    let service = Service::new(|config| config.writer.idle = Duration::from_millis(100));
    service.export(&input());
    eventually(|| service.conversations() == ["question ?"]);
    service.export(&reply());
    eventually(|| service.conversations().last().unwrap().ends_with("? answer"));
}

#[test]
fn calls_with_no_content_are_gaps_and_the_setting_is_named_once() {
    let mut service = Service::new(|_| {});
    for id in [1, 2, 1] {
        service.export(&bare_span(id));
    }
    service.stop();
    assert_eq!(service.conversations(), ["? ?", "? ?"]);
    let [warning] = &service.warnings()[..] else { panic!("{:?}", service.warnings()) };
    assert!(warning.contains("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"), "{warning}");

    let service = service.restart();
    service.export(&input());
    service.export(&reply());
    assert!(service.conversations().iter().any(|told| told.ends_with("question answer")));
}
