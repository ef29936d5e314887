use serde_json::{Value, json};

use crate::{assistant, record, told, user, with};

fn line(kind: &str, payload: Value) -> Value {
    json!({"timestamp": "2026-03-01T09:30:00Z", "type": kind, "payload": payload})
}

fn item(item: Value) -> Value {
    line("response_item", item)
}

/// A version 7 UUID of this millisecond.
fn id(millisecond: u16) -> String {
    format!("019ca8b0-{millisecond:04x}-7000-8000-000000000000")
}

#[test]
fn instructions_are_recorded_when_they_change_and_interface_events_never() {
    let context =
        |text| line("turn_context", json!({"model": "m", "developer_instructions": text}));
    let lines = [
        line(
            "session_meta",
            json!({"id": "a", "originator": "cli", "base_instructions": {"text": "Rules"}}),
        ),
        context("French"),
        line("event_msg", json!({"type": "user_message", "message": "Hi"})),
        item(user("Hi")),
        context("French"),
        context("Dutch"),
        line("inter_agent_communication", json!({"author": "/root/scout", "content": "Found"})),
        line("session_meta", json!({"id": "b"})),
        item(user("Next")),
    ];
    let record = record(&lines);
    assert_eq!(record.told(), ["< Rules | < French | < Hi | < Dutch | < Found", "< Next"]);
    let labels = &record.transcripts()[0].labels;
    assert_eq!((labels.session.as_deref(), labels.service.as_deref()), (Some("a"), Some("cli")));
}

#[test]
fn compaction_adds_only_its_summary() {
    let parts = |text| json!({"role": "user", "content": [{"type": "input_text", "text": text}]});
    let replaced =
        json!({"message": "So far", "replacement_history": [parts("Go"), parts("Note: So far")]});
    let lines = [
        item(parts("Go")),
        line("compacted", replaced),
        line("compacted", json!({"message": "Later"})),
    ];
    assert_eq!(told(&lines), ["< Go | < Note: So far | < Later"]);
}

#[test]
fn a_fork_was_given_its_parents_replies_and_wrote_only_its_own() {
    let fork = |child: Value, parents_turn: Value, forks_turn: Value| {
        let start =
            [line("session_meta", child), line("session_meta", json!({"id": id(1)})), parents_turn];
        told(
            &[
                &start[..],
                &[item(user("Go")), item(assistant("Parent")), forks_turn, item(assistant("Own"))],
            ]
            .concat(),
        )
    };
    let turn = |more| with(line("turn_context", json!({})), more);
    let dated = |millisecond| line("turn_context", json!({"turn_id": id(millisecond)}));
    let expected = ["< Go | < Parent | > Own"];
    assert_eq!(fork(json!({"id": id(5), "forked_from_id": id(1)}), dated(2), dated(5)), expected);
    let numbered = json!({"id": "c", "subagent_history_start_ordinal": 5});
    assert_eq!(fork(numbered, turn(json!({"ordinal": 2})), turn(json!({"ordinal": 5}))), expected);
    assert_eq!(
        fork(
            json!({"id": "c"}),
            turn(json!({})),
            turn(json!({"timestamp": "2026-03-01T09:30:09Z"}))
        ),
        expected
    );

    let by_reference = line("session_meta", json!({"id": "c", "history_base": {"thread_id": "p"}}));
    assert_eq!(told(&[by_reference, item(assistant("Own"))]), ["gap | > Own"]);
}

#[test]
fn an_early_rollout_has_bare_items() {
    let header = json!({"id": "a", "timestamp": "2025-08-01T09:30:00Z", "instructions": "Rules"});
    assert_eq!(told(&[header, json!({"record_type": "state"}), user("Hi")]), ["< Rules | < Hi"]);
}
