//! Other tools' logs as they really grow.

use serde_json::{Value, json};

use crate::fixture::{Folder, transcript};

fn jsonl(lines: &[Value]) -> String {
    lines.iter().map(|line| format!("{line}\n")).collect()
}

/// A Claude Code line for each word. Its digit is its minute, and a capital makes it a reply.
fn claude(agent: Option<&str>, words: &str) -> String {
    let line = |word: &str| {
        let role = if word.starts_with(char::is_uppercase) { "assistant" } else { "user" };
        json!({
            "type": role, "uuid": word, "sessionId": "3b241101-e2bb-4255-8caf-4136c566a962",
            "timestamp": format!("2026-03-03T10:0{}:00Z", &word[word.len() - 1..]),
            "isSidechain": agent.is_some(), "agentId": agent, "message": {"role": role, "content": word},
        })
    };
    jsonl(&Vec::from_iter(words.split(' ').map(line)))
}

#[test]
fn a_session_whose_files_grow_side_by_side_has_each_turn_once() {
    let folder = Folder::new();
    let record = |main| {
        let logs = [&*claude(None, main), &*claude(Some("scout"), "secret3 B4")];
        folder.try_record(&logs, |_| {}).unwrap();
    };
    record("a1 A2");
    folder.erase("secret");
    record("a1 A2 c5 C6");
    record("a1 A2 c5 C6");
    assert_eq!(folder.episodes(), ["a1 A2 - B4 c5 C6"]);
}

#[test]
fn a_chain_of_responses_does_not_bring_back_its_first_question() {
    let call = |(previous, word): (Option<&str>, &str)| {
        let output = json!([{"role": "assistant", "content": word.to_uppercase()}]);
        json!({
            "request": {"model": "m", "input": word, "previous_response_id": previous},
            "response": {"id": word, "object": "response", "output": output},
        })
    };
    let calls = [(None, "a"), (Some("a"), "b"), (Some("b"), "c")].map(call);
    let folder = Folder::new();
    folder.record(&jsonl(&calls[..2]), |_| {});
    folder.erase("a");
    folder.record(&jsonl(&calls), |_| {});
    assert_eq!(folder.episodes(), ["- A b B ? c C"]);
}

#[test]
fn a_rotated_log_keeps_an_opening_word_that_was_said_before() {
    let folder = Folder::new();
    for words in ["a B yes Ok c D", "yes Done", "yes Done"] {
        folder.record(&transcript(words), |_| {});
    }
    assert_eq!(folder.episodes(), ["a B yes Ok c D yes Done"]);
}

#[test]
fn turns_that_their_tool_dates_loosely_are_taken() {
    let folder = Folder::new();
    let log = claude(None, "a1 A3 queued2 result6 B5");
    folder.record(&log, |_| {});
    folder.record(&log, |_| {});
    let call = [
        json!({"timestamp": 1_772_357_400.5, "messages": [{"role": "user", "content": "q"}]}),
        json!({"created": 1_772_357_400, "choices": [{"message": {"role": "assistant", "content": "R"}}]}),
    ];
    folder.try_record(&[&jsonl(&call)], |_| {}).unwrap();
    assert_eq!(folder.episodes(), ["a1 A3 queued2 result6 B5", "q R"]);
}
