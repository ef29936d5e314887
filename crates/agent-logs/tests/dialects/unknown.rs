use serde_json::json;

use crate::{Record, assistant, jsonl, refusal, request, user, with};

#[test]
fn what_is_on_no_list_is_named_with_its_line_and_kept_out_of_segments() {
    let novel = json!({"type": "novel", "text": "Secret"});
    let member = json!({"novel": "Secret"});
    let cases = [
        (novel.clone(), "line type"),
        (json!({"input": [novel]}), "item type"),
        (json!({"type": "response_item", "payload": novel}), "item type"),
        (json!({"role": "user", "content": [novel]}), "part type"),
        (
            json!({"role": "assistant", "content": [novel, {"type": "text", "text": "Yes"}]}),
            "part type",
        ),
        (
            json!({"role": "assistant", "content": [with(json!({"type": "tool_use"}), member.clone())]}),
            "member",
        ),
        (with(assistant("Yes"), member.clone()), "member"),
        (with(request("Hi"), member.clone()), "member"),
        (with(json!({"message": user("Hi")}), member), "member"),
        (json!({"type": "attachment", "attachment": novel}), "attachment type"),
        (json!({"type": "system", "subtype": "novel"}), "system line"),
        (json!({"jsonrpc": "2.0", "method": "novel"}), "method"),
        (json!({"jsonrpc": "2.0", "result": {"content": [novel]}}), "block type"),
    ];
    for (line, what) in cases {
        let record = Record::of(&[jsonl(&[user("Hi"), line])], Default::default()).unwrap();
        let [warning] = &record.unknown[..] else { panic!("{what}: {:?}", record.unknown) };
        assert!(warning.starts_with(&format!("line 2: unknown {what} \"novel\":")), "{warning}");
        assert!(
            !record
                .turns()
                .map(crate::tell)
                .any(|turn| turn.starts_with('>') && turn.contains("Secret"))
        );
    }
}

#[test]
fn an_unknown_line_before_the_first_conversation_is_still_named() {
    let record =
        Record::of(&[jsonl(&[json!({"type": "novel"}), user("Hi")])], Default::default()).unwrap();
    assert!(record.unknown[0].starts_with("line 1: unknown line type"));
}

#[test]
fn a_log_with_something_unknown_is_never_taken_for_an_empty_one() {
    let log = jsonl(&[json!({"type": "summary"}), json!({"type": "novel"})]);
    assert!(refusal(log).starts_with("not a log that ctxseal recognizes"));
}

#[test]
fn another_dialect_is_refused_by_name() {
    let cases = [
        (
            json!({"messages": [{"role": "user", "content": [{"text": "Hi"}]}]}),
            "Amazon Bedrock Converse",
        ),
        (json!({"role": "user", "message": {"content": "Hi"}}), "Cursor"),
        (json!({"sessionId": "s", "projectHash": "p", "kind": "main"}), "Gemini CLI"),
        (json!({"type": "init", "session_id": "s"}), "Gemini CLI"),
        (json!([{"role": "user", "parts": [{"text": "Hi"}]}]), "the Gemini API"),
        (json!({"messages": [{"type": "human", "content": "Hi"}]}), "LangChain"),
        (json!([{"kind": "request", "parts": [{"part_kind": "user-prompt"}]}]), "Pydantic AI"),
        (json!({"content": [], "structured_content": {}}), "MCP"),
        (
            json!({"context": {"span_id": "0x1"}, "kind": "SpanKind.CLIENT", "attributes": {}}),
            "a console",
        ),
        (json!({"data": [{"traceID": "1", "spans": []}]}), "Jaeger"),
    ];
    for (line, dialect) in cases {
        let message = refusal(line.to_string());
        assert!(
            message.contains(&format!("from {dialect}")) && message.contains("OpenTelemetry"),
            "{message}"
        );
    }
}
