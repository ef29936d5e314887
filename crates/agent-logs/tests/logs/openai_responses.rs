use serde_json::json;

use crate::read;

#[test]
fn results_become_entries_and_stay_out_of_the_call_that_holds_them() {
    let log = json!([
        {"role": "user", "content": [{"type": "input_text", "text": "Hi"},
            {"type": "input_image", "file_id": "f"}]},
        {"type": "file_search_call", "queries": ["q"], "results": [{"file_id": "f", "text": "Hit"}]},
        {"type": "web_search_call"},
        {"type": "function_call", "call_id": "1"},
        {"type": "function_call_output", "call_id": "1",
            "output": [{"type": "input_file", "file_data": "UERG"}]},
        {"type": "mcp_call", "output": "Out"},
        {"type": "message", "role": "assistant",
            "content": [{"type": "output_text", "text": "Done", "annotations": []}]},
    ]);
    assert_eq!(
        read(log).unwrap(),
        [
            "begin",
            "external: Hi",
            "warning",
            "attachment incomplete",
            r#"wrote: {"queries":["q"],"type":"file_search_call"}"#,
            "retrieval: Hit",
            r#"wrote: {"type":"web_search_call"}"#,
            "warning",
            "retrieval incomplete",
            r#"wrote: {"call_id":"1","type":"function_call"}"#,
            "tool_output: PDF",
            r#"wrote: {"type":"mcp_call"}"#,
            "tool_output: Out",
            "wrote: Done",
        ]
    );
}

#[test]
fn a_response_joins_its_request_and_a_follow_up_joins_both() {
    let request = json!({"instructions": "Rules", "input": "Hi"});
    let response = json!({"id": "r", "object": "response", "instructions": "Rules",
        "output": [{"role": "assistant", "content": "Yes"}]});
    let follow_up = json!({"model": "m", "previous_response_id": "r", "input": "More"});
    let start = ["begin", "attachment: Rules", "external: Hi"];
    assert_eq!(
        read(format!("{request}\n{response}\n{follow_up}\n{request}")).unwrap(),
        [&start[..], &["wrote: Yes", "external: More"], &start].concat()
    );
}
