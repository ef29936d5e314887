use serde_json::json;

use crate::read;

#[test]
fn every_layout_of_a_conversation_reads_alike() {
    let (user, agent) = (
        json!({"role": "user", "content": "Hi"}),
        json!({"role": "assistant", "content": [{"type": "text", "text": "Yes"}]}),
    );
    let (array, object) = (json!([user, agent]), json!({"messages": [user, agent]}));
    let expected = ["begin", "external: Hi", "wrote: Yes"];
    for log in [format!("{array:#}"), format!("{object:#}"), format!("{user}\n{agent}\n")] {
        assert_eq!(read(log).unwrap(), expected);
    }
    assert_eq!(read(format!("{array}\n{object}")).unwrap(), [expected, expected].concat());
}

#[test]
fn parts_and_tool_results_become_entries() {
    let log = json!([
        {"role": "developer", "content": "Rules"},
        {"role": "user", "content": [
            {"type": "text", "text": "See"},
            {"type": "image_url", "image_url": {"url": "data:image/png;base64,UE5H"}},
            {"type": "image_url", "image_url": {"url": "https://pictures.example/1.png"}},
            {"type": "file", "file": {"file_data": "UERG"}},
            {"type": "input_audio", "input_audio": {"data": "!", "format": "wav"}},
            {"type": "novel", "b": 1.0},
        ]},
        {"role": "assistant", "content": null, "tool_calls": [{"id": "1"}]},
        {"role": "tool", "tool_call_id": "1", "content": ""},
        {"role": "tool", "tool_call_id": "1", "content": {"b": 1, "a": 9007199254740993_u64}},
    ]);
    assert_eq!(
        read(log).unwrap(),
        [
            "begin",
            "attachment: Rules",
            "external: See",
            "attachment: PNG",
            "warning",
            "attachment incomplete",
            "attachment: PDF",
            "warning",
            "attachment incomplete",
            "warning",
            r#"external: {"b":1,"type":"novel"}"#,
            r#"wrote: {"content":null,"role":"assistant","tool_calls":[{"id":"1"}]}"#,
            "tool_output: ",
            "warning",
            r#"tool_output: {"a":9007199254740992,"b":1}"#,
        ]
    );
}

#[test]
fn a_lone_surrogate_spoils_one_entry_not_its_line() {
    let log = r#"[{"role":"user","content":["\ud83e"]},{"role":"user","content":"kept"}]"#;
    assert_eq!(read(log).unwrap(), ["begin", "warning", "external incomplete", "external: kept"]);
}

#[test]
fn nothing_is_dropped_silently_or_kept_where_erasure_cannot_reach() {
    let log = json!([
        {"role": "tool"},
        {"role": "user", "content": [{"type": "image_url",
            "image_url": {"url": "data:text/plain,cut #short"}}]},
        {"role": "assistant", "content": "a", "thinking": "b"},
    ]);
    let whole_message = r#"wrote: {"content":"a","role":"assistant","thinking":"b"}"#;
    assert_eq!(
        read(log).unwrap(),
        [
            "begin",
            "warning",
            "tool_output incomplete",
            "warning",
            "attachment incomplete",
            whole_message
        ]
    );

    let parts = ["data:image/png;name=secret;base64,UE5H", "secret"]
        .map(|url| json!({"type": "image_url", "image_url": {"url": url}}));
    let text = json!({"role": "user", "content": parts, "images": ["UE5H"]}).to_string();
    let mut log = ctxseal_agent_logs::Log::new(text.as_bytes(), Default::default());
    assert!(!format!("{:?}", Vec::from_iter(&mut log)).contains("secret"));
    assert_eq!(log.summary().passed_over["images"], 1);
    assert_eq!(
        read(r#"[{"role":"tool","content":{"secret":{"a":1,"a":2}}}]"#).unwrap_err(),
        "line 1, at /0/content: duplicate key"
    );
}

#[test]
fn an_unknown_role_is_named_by_its_place() {
    let error = read(json!({"messages": [{"role": "user", "content": ""}, {"role": "narrator"}]}))
        .unwrap_err();
    assert!(error.starts_with("line 1, at /messages/1/role: expected one of"), "{error}");
}
