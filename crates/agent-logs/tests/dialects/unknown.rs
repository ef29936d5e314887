use astp_context::Report;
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
        let is_marked = |report: &Report| match report {
            Report::Call(call) => call.has_unread_input,
            Report::Excerpt(excerpt) => excerpt.has_unread_input,
            Report::Parent(_) => false,
        };
        assert!(record.reports.iter().any(is_marked), "{what}");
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
    assert!(record.transcripts()[0].has_unread_input && record.summary.passed_over["novel"] == 1);
}

#[test]
fn a_log_with_something_unknown_is_never_taken_for_an_empty_one() {
    let log = jsonl(&[json!({"type": "summary"}), json!({"type": "novel"})]);
    assert!(refusal(log).starts_with("not a log that ctxseal recognizes"));
}

#[test]
fn another_dialect_is_refused_by_name() {
    let cases = [
        (json!({"role": "user", "message": {"content": "Hi"}}), "Cursor"),
        (json!({"sessionId": "s", "projectHash": "p", "kind": "main"}), "Gemini CLI"),
        (json!({"type": "init", "session_id": "s"}), "Gemini CLI"),
        (
            json!({"uuid": "1", "type": "user", "message": {"role": "user", "parts": []}}),
            "Qwen Code",
        ),
        (json!({"type": "session", "cwd": "/w"}), "pi"),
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

#[test]
fn a_dialect_that_we_cannot_name_is_refused_though_some_of_its_lines_look_like_ours() {
    let wrapped = |kind| json!({"type": kind, "message": user("Hi")});
    let unknown = |kind| json!({"type": kind, "data": "x"});
    let camel_case = json!({"role": "assistant", "content": [{"type": "toolCall", "id": "1"}]});
    for log in [
        vec![wrapped("message"), unknown("model_change")],
        vec![wrapped("user"), unknown("tool_started")],
        vec![user("Hi"), unknown("function_call_result")],
        vec![json!({"type": "header", "cwd": "/w"}), user("Hi")],
        vec![user("Hi"), unknown("a"), unknown("b"), unknown("c")],
        vec![user("Hi"), json!({"type": "message", "role": "assistant", "text": "Yes"})],
        vec![user("Hi"), camel_case.clone()],
        vec![json!({"messages": [user("Hi"), camel_case]})],
    ] {
        assert!(refusal(jsonl(&log)).contains("its own kinds of lines"), "{log:?}");
    }
    assert!(
        refusal(jsonl(&[user("Hi"), json!({"role": "toolResult"})]))
            .starts_with("line 2: a message's role")
    );

    let claudes = with(wrapped("user"), json!({"sessionId": "s", "uuid": "1"}));
    let record =
        Record::of(&[jsonl(&[claudes, unknown("tool_started")])], Default::default()).unwrap();
    assert_eq!((record.told(), record.unknown.len()), (vec!["< Hi".into()], 1));
}
