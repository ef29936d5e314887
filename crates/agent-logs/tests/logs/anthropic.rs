use ctxseal_agent_logs::{Event, Log};
use serde_json::json;

use crate::read;

#[test]
fn each_block_becomes_an_entry_of_its_kind() {
    let text = |text| json!([{"type": "text", "text": text}]);
    let log = json!({"system": text("Rules"), "messages": [
        {"role": "user", "content": [
            {"type": "document", "context": "Old",
                "source": {"type": "text", "media_type": "text/plain", "data": "Policy"}},
            {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "UE5H"}},
            {"type": "document", "source": {"type": "file", "file_id": "file_1"}},
            {"type": "tool_result", "tool_use_id": "1"},
            {"type": "tool_result", "tool_use_id": "1", "content": [
                {"type": "search_result", "source": "kb:1", "title": "T", "content": text("Hit")},
            ]},
        ]},
        {"role": "assistant", "content": [
            {"type": "web_fetch_tool_result",
                "content": {"url": "u", "content": {"source": {"type": "text", "data": "Page"}}}},
            {"type": "text", "text": "Done"},
        ]},
    ]});
    assert_eq!(
        read(log).unwrap(),
        [
            "begin",
            "attachment: Rules",
            "attachment: Policy",
            "attachment: Old",
            "attachment: PNG",
            "warning",
            "attachment incomplete",
            "tool_output: ",
            "retrieval: T",
            "retrieval: Hit",
            "external: Page",
            "wrote: Done"
        ]
    );
}

#[test]
fn wrapped_messages_keep_their_times_among_other_lines() {
    let line = |time: &str, text: &str| {
        json!({"type": "user", "timestamp": time,
        "message": {"role": "user", "content": text}})
    };
    let (other, long) =
        (json!({"type": "summary", "kind": "x", "message": "text"}), "x".repeat(12 << 20));
    let text = format!("{other}\n{}\n{other}\n", line("2026-01-01T02:00:00+02:00", &long));
    let mut log = Log::new(text.as_bytes(), Default::default());
    let events = Vec::from_iter(log.by_ref().map(|item| item.unwrap().event));
    let [Event::Conversation, Event::Context { provision, .. }] = &events[..] else {
        panic!("{}", events.len())
    };
    assert_eq!(provision.provided_at.unwrap().to_string(), "2026-01-01T00:00:00.000Z");
    assert_eq!(log.summary().passed_over["summary"], 2);
    assert_eq!(
        read(json!([other, line("2026-01-01T00:00:00Z", "Hi")])).unwrap(),
        ["begin", "external: Hi"]
    );
    assert!(
        read(line("2026-01-01T00:00:00", ""))
            .unwrap_err()
            .contains("at /timestamp: the time has no zone")
    );
}

#[test]
fn sessions_and_delegates_are_kept_apart() {
    let line = |session, delegated| {
        json!({"sessionId": session, "isSidechain": delegated, "agentId": "7",
        "message": {"role": "user", "content": ""}})
    };
    let stray = json!({"type": "summary", "summary": "Other"});
    let text = format!("{}\n{stray}\n{}\n{}", line("a", false), line("a", true), line("b", false));
    let recipients =
        Log::new(text.as_bytes(), Default::default()).map(|item| match item.unwrap().event {
            Event::Context { provision, .. } => provision.provided_to.to_string(),
            other => format!("{other:?}"),
        });
    assert_eq!(
        Vec::from_iter(recipients),
        ["Conversation", "assistant", "assistant/7", "Conversation", "assistant"]
    );
}

#[test]
fn a_response_joins_its_request_without_what_it_quotes() {
    let request = json!({"messages": [{"role": "user", "content": "Hi"}], "documents": ["Text"],
        "max_tokens": 5});
    let response = json!({"role": "assistant",
        "content": [{"type": "text", "text": "Yes", "citations": [{"cited_text": "Hi", "page": 1}]}]});
    let text = format!("{request}\n{response}");
    let written = concat!(
        r#"wrote: {"content":[{"citations":[{"page":1}],"text":"Yes","type":"text"}],"#,
        r#""role":"assistant"}"#
    );
    assert_eq!(read(&text).unwrap(), ["begin", "warning", "external: Hi", written]);
    let mut log = Log::new(text.as_bytes(), Default::default());
    log.by_ref().for_each(drop);
    assert_eq!(Vec::from_iter(log.summary().passed_over.keys()), ["documents"]);
}
