use serde_json::{Value, json};

use crate::read;

#[test]
fn tool_results_and_resources_are_recorded_whatever_their_ids() {
    let request =
        |method| json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": {"name": "t"}});
    let response = |result: Value| json!({"jsonrpc": "2.0", "id": 1, "result": result});
    let traffic = [
        request("tools/list"),
        response(json!({"tools": []})),
        request("tools/call"),
        request("sampling/createMessage"),
        response(json!({"role": "assistant", "content": {"type": "text", "text": "Sampled"}})),
        response(
            json!({"content": [{"type": "text", "text": "{\"a\": 1}"}], "structuredContent": {"a": 1}}),
        ),
        response(
            json!({"content": [{"type": "resource_link", "uri": "u"}], "structuredContent": {"b": 2}}),
        ),
        response(json!({"content": []})),
        response(json!({"contents": [{"uri": "u", "text": "Text"}, {"uri": "u", "blob": "UE5H"}]})),
        request("resources/read"),
        json!({"jsonrpc": "2.0", "id": 1, "error": {"code": -1}}),
        request("resources/read"),
        response(json!({"action": "accept", "content": {"elicited": true}})),
    ];
    let expected = [
        "begin",
        r#"wrote: {"arguments":null,"name":"t"}"#,
        "wrote: Sampled",
        r#"tool_output: {"a": 1}"#,
        r#"tool_output: {"type":"resource_link","uri":"u"}"#,
        "warning",
        "tool_output incomplete",
        r#"tool_output: {"b":2}"#,
        "tool_output: ",
        "retrieval: Text",
        "retrieval: PNG",
        r#"tool_output: {"code":-1}"#,
        "warning",
        "tool_output incomplete",
    ];
    assert_eq!(read(json!(traffic)).unwrap(), expected);
    assert_eq!(read(traffic.map(|message| message.to_string()).join("\n")).unwrap(), expected);
}
