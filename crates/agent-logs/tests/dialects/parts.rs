use serde_json::json;

use crate::{record, told};

#[test]
fn opentelemetry_parts_are_sorted_whatever_their_role() {
    let record = record(&[json!([
        {"role": "user", "parts": [
            {"type": "text", "content": "Find it"},
            {"type": "blob", "modality": "image", "content": "UE5H"},
            {"type": "uri", "uri": "https://pictures.example/1"},
        ]},
        {"role": "assistant", "parts": [{"type": "tool_call", "id": "1", "name": "crm"}],
            "finish_reason": "tool_call"},
        {"role": "user", "parts": [{"type": "tool_call_response", "id": "1", "result": "Hull"}]},
        {"role": "assistant", "parts": [
            {"type": "server_tool_call_response", "server_tool_call_response": "Hit"},
            {"type": "text", "content": "Found"},
        ]},
    ])]);
    let expected = "< Find it | < PNG | gap | > {parts:[{id:1,name:crm,type:tool_call}],role:assistant} \
        | < Hull | < Hit | > Found";
    assert_eq!(record.told(), [expected]);
    let result = record.provisions().nth(3).unwrap();
    assert_eq!((result.entry_type.as_str(), result.title.as_deref()), ("tool_output", Some("crm")));
}

#[test]
fn ai_sdk_results_stay_out_of_the_message_that_holds_them() {
    let result = |output| json!({"type": "tool-result", "toolName": "t", "output": output});
    let messages = json!([
        {"role": "user", "content": ["One \"a\"", "Two"]},
        {"role": "user", "content": [{"type": "image", "image": "UE5H"},
            {"type": "file", "data": "https://a.example"}]},
        {"role": "assistant", "content": [result(json!({"type": "text", "value": "Hit"})),
            {"type": "text", "text": "Found"}]},
        {"role": "tool", "content": [result(json!({"type": "content",
            "value": [{"type": "media", "data": "UERG"}]}))]},
        {"role": "assistant", "parts": [{"type": "step-start"},
            {"type": "tool-weather", "input": "Hull", "output": "Rain"}]},
    ]);
    let expected = "< One a | < Two | < PNG | gap | < Hit | > Found | < PDF | < Rain \
        | > {parts:[{input:Hull,type:tool-weather}],role:assistant}";
    assert_eq!(told(&[messages]), [expected]);
}

#[test]
fn a_lone_part_in_an_assistants_message_is_sorted_as_one_among_several() {
    let message = |part| json!({"role": "assistant", "content": part});
    let result = message(json!({"type": "tool_result", "tool_use_id": "1", "content": "r"}));
    assert_eq!(told(&[result, message(json!({"type": "text", "text": "b"}))]), ["< r | > b"]);
}
