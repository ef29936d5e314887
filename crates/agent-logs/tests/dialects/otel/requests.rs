//! Export requests as a service has them: their calls, the spans around those, and their size.

use ctxseal_agent_logs::{
    Error, Options,
    otel::{Awaited, Export, Records, Signal},
};
use serde_json::{Value, json};

use super::{asked, event, gen_ai, gives, logs, pairs, parts, read, span, traces};
use crate::{refusal, tell_call, with};

fn inside(parent: u64, span: Value) -> Value {
    with(span, json!({"parentSpanId": format!("{parent:016x}")}))
}

fn at_second(second: u64, span: Value) -> Value {
    let times = [0, 1].map(|end| (1_780_000_000 + second + end) * 1_000_000_000);
    with(span, json!({"startTimeUnixNano": times[0], "endTimeUnixNano": times[1]}))
}

#[test]
fn calls_come_in_the_order_of_their_start_with_the_labels_of_ancestors_in_any_request() {
    let child = inside(
        3,
        span(2, with(gen_ai(parts("user", "second")), json!({"gen_ai.agent.name": "clerk"}))),
    );
    let root = inside(2, span(4, json!({"session.id": "s", "user.id": 17})));
    let files = [
        traces(&[child, inside(4, span(3, json!({})))]),
        traces(&[span(1, asked(json!({}))), root]),
    ];
    let record = read(&files);
    assert_eq!(record.told(), ["< ask | > reply", "< second | > reply"]);
    let facts = record.calls().into_iter().map(|call| {
        let labels = [&call.labels.session, &call.labels.subject, &call.labels.service]
            .map(Option::as_deref);
        json!([call.agent.as_str(), labels, call.started_at.unwrap().millis() % 10_000])
    });
    let expected = json!([
        ["assistant", [null, null, "support"], 2000],
        ["clerk", ["s", "17", "support"], 4000]
    ]);
    assert_eq!(Value::from_iter(facts), expected);
}

#[test]
fn calls_that_share_their_ids_are_told_apart_by_time_and_so_are_their_parents() {
    let run = |second, session| {
        let call = at_second(second, inside(2, span(1, gen_ai(parts("user", session)))));
        [call, at_second(second, span(2, json!({"session.id": session})))]
    };
    let runs = [run(0, "a"), run(60, "b")];
    for files in
        [vec![traces(&runs.concat())], vec![traces(&runs[0]), traces(&runs[1]), traces(&runs[0])]]
    {
        let record = read(&files);
        assert_eq!(record.told(), ["< a | > reply", "< b | > reply"]);
        assert!(
            record
                .calls()
                .iter()
                .map(|call| call.labels.session.as_deref())
                .eq([Some("a"), Some("b")])
        );
    }
}

#[test]
fn a_span_with_no_messages_adds_nothing_to_one_around_it_or_inside_it_that_has_them() {
    let bare = at_second(0, span(1, json!({"gen_ai.operation.name": "chat"})));
    let told = at_second(0, span(2, asked(json!({}))));
    for spans in [[inside(2, bare.clone()), told.clone()], [inside(1, told.clone()), bare.clone()]]
    {
        gives(&[traces(&spans)], &["< ask | > reply"], "");
        gives(&[traces(&spans[..1]), traces(&spans[1..])], &["< ask | > reply"], "");
    }
    gives(&[traces(&[bare, told])], &["gap", "< ask | > reply"], "capture is off");
}

#[test]
fn a_file_with_a_bad_record_is_refused_by_its_place() {
    let mut bad = span(1, json!({}));
    bad["attributes"] = json!([{"key": "secret", "value": {"intValue": "secret"}}]);
    let message = refusal(traces(&[bad]).to_string());
    assert!(
        message.contains("/spans/0/attributes/0/value/intValue") && !message.contains("secret"),
        "{message}"
    );
    assert!(
        refusal(logs(&[json!({"eventName": "gen_ai.choice"})]).to_string())
            .contains("tracer provider")
    );
}

#[test]
fn a_call_waits_as_a_line_and_one_from_the_first_release_is_read() {
    let part = |event| {
        Export::from_json(logs(&[event]).to_string(), Signal::Logs).unwrap().calls.remove(0)
    };
    let question = part(event("gen_ai.user.message", json!({"content": "Zoë\nasks"})));
    assert!(question.to_line().lines().count() == 1 && question.to_line().contains("Zoë"));
    assert_eq!(Records::from_line(&question.to_line()).as_ref(), Ok(&question));

    let mut waiting = Records::from_line(include_str!("waiting-0.1.0.jsonl")).unwrap();
    assert_eq!((waiting.id(), waiting.awaits()), (question.id(), Some(Awaited::Reply)));
    waiting.absorb(part(with(
        event("gen_ai.choice", json!({"message": "reply"})),
        json!({"timeUnixNano": u64::MAX / 9}),
    )));
    let call = waiting.read(&Options::default()).call;
    assert_eq!((tell_call(&call).as_str(), waiting.awaits()), ("< ask | > reply", None));
    assert_eq!(call.labels.session.as_deref(), Some("s"));
}

#[test]
fn a_long_label_is_shortened_and_stays_distinct() {
    let service = |end: &str| {
        let mut export = traces(&[span(1, asked(json!({})))]);
        export["resourceSpans"][0]["resource"]["attributes"] =
            pairs(&json!({"service.name": "x".repeat(1 << 20) + end}));
        Export::from_json(export.to_string(), Signal::Traces).unwrap().calls[0]
            .labels()
            .service
            .unwrap()
    };
    assert!(service("a").len() < 200 && service("a") != service("b"));
}

#[test]
fn a_flood_of_tiny_values_in_json_is_refused_or_kept_as_one_text() {
    let flood = "{},".repeat(1 << 20);
    let request =
        format!(r#"{{"resourceLogs": [{{"scopeLogs": [{{"logRecords": [{flood}{{}}]}}]}}]}}"#);
    assert_eq!(Export::from_json(request, Signal::Logs).unwrap_err(), Error::TooLarge);

    let input = json!([{"role": "user", "parts": vec!["a"; 10_000]}]).to_string();
    let record = read(&[traces(&[span(1, gen_ai(input))])]);
    assert!(record.calls()[0].history.len() == 2 && record.warnings[0].contains("more parts"));
}

#[cfg(feature = "protobuf")]
#[test]
fn a_flood_of_empty_messages_in_protobuf_is_refused() {
    // Each path leads to a field that repeats: resources, scopes, records, attributes, events and values.
    let spans: [&[u32]; 7] = [
        &[1],
        &[1, 2],
        &[1, 1, 1],
        &[1, 2, 2],
        &[1, 2, 2, 9],
        &[1, 2, 2, 11],
        &[1, 2, 2, 9, 2, 5, 1],
    ];
    let logs: [&[u32]; 3] = [&[1, 2, 2], &[1, 2, 2, 6], &[1, 2, 2, 5, 6, 1]];
    let field = |inner: Vec<u8>, number: &u32| {
        let mut outer = Vec::new();
        prost::encoding::bytes::encode(*number, &inner, &mut outer);
        outer
    };
    for (signal, paths) in [(Signal::Traces, &spans[..]), (Signal::Logs, &logs)] {
        for (repeated, around) in paths.iter().filter_map(|path| path.split_last()) {
            let request =
                |count| around.iter().rev().fold(field(Vec::new(), repeated).repeat(count), field);
            assert!(Export::from_protobuf(request(1000), signal).is_ok(), "{around:?}");
            assert_eq!(
                Export::from_protobuf(request(400_000), signal).unwrap_err(),
                Error::TooLarge,
                "{around:?}"
            );
        }
    }
}
