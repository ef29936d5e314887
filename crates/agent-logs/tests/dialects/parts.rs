use serde_json::json;

use crate::{Record, record, told};

/// The role and type of each entry.
fn sorts(record: &Record) -> Vec<String> {
    record
        .provisions()
        .map(|provision| format!("{} {}", provision.role.unwrap(), provision.entry_type))
        .collect()
}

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
    let expected = "< Find it | < PNG | gap | > {id:1,name:crm,type:tool_call} \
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
        | > {input:Hull,type:tool-weather}";
    assert_eq!(told(&[messages]), [expected]);
}

#[test]
fn a_lone_part_in_an_assistants_message_is_sorted_as_one_among_several() {
    let message = |part| json!({"role": "assistant", "content": part});
    let result = message(json!({"type": "tool_result", "tool_use_id": "1", "content": "r"}));
    assert_eq!(told(&[result, message(json!({"type": "text", "text": "b"}))]), ["< r | > b"]);
}

#[test]
fn anthropics_blocks_become_entries_of_their_kind() {
    let text = |text| json!([{"type": "text", "text": text}]);
    let record = record(&[json!({"system": text("Rules"), "messages": [
        {"role": "user", "content": [
            {"type": "document", "context": "Old", "source": {"type": "text", "data": "Policy"}},
            {"type": "document", "source": {"type": "file", "file_id": "file_1"}},
            {"type": "tool_result", "tool_use_id": "1"},
            {"type": "tool_result", "tool_use_id": "1", "content": [
                {"type": "search_result", "source": "kb:1", "title": "T", "content": text("Hit")},
            ]},
        ]},
        {"role": "assistant", "content": [
            {"type": "web_fetch_tool_result",
                "content": {"url": "u", "content": {"source": {"type": "text", "data": "Page"}}}},
            {"type": "text", "text": "Done", "citations": [{"cited_text": "Hit", "page": 1}]},
        ]},
    ]})]);
    let expected = "< Rules | < Policy | < Old | gap | <  | < T | < Hit | < Page \
        | > {text:Done,type:text},{citations:[{page:1}],type:citations}";
    assert_eq!(record.told(), [expected]);
    let expected = "system attachment, user attachment, user attachment, user attachment, tool tool_output, \
        tool retrieval, tool retrieval, provider external";
    assert_eq!(sorts(&record).join(", "), expected);
}

#[test]
fn openais_files_are_decoded_or_gaps_and_leave_no_content_in_a_source() {
    let image = |url| json!({"type": "image_url", "image_url": {"url": url}});
    let record = record(&[json!([{"role": "user", "content": [
        image("data:image/png;name=secret;base64,UE5H"),
        image("https://pictures.example/1.png"),
        image("secret"),
        image("data:text/plain,cut #short"),
        {"type": "file", "file": {"file_data": "UERG"}},
        {"type": "input_audio", "input_audio": {"data": "!", "format": "wav"}},
    ]}, {"role": "tool"}])]);
    assert_eq!(record.told(), ["< PNG | gap | gap | gap | < PDF | gap | gap"]);
    assert!(!format!("{:?}", record.reports).contains("secret"));
}

#[test]
fn the_results_in_responses_items_stay_out_of_their_calls() {
    let record = record(&[json!([
        {"type": "file_search_call", "queries": ["q"], "results": [{"file_id": "f", "text": "Hit"}]},
        {"type": "web_search_call"},
        {"type": "function_call", "call_id": "1"},
        {"type": "function_call_output", "call_id": "1", "output": [{"type": "input_file", "file_data": "UERG"}]},
    ])]);
    let expected = "> {queries:[q],type:file_search_call} | < Hit | > {type:web_search_call} | gap \
        | > {id:1,type:tool_call} | < PDF";
    assert_eq!(record.told(), [expected]);
    assert_eq!(sorts(&record), ["provider retrieval", "provider retrieval", "tool tool_output"]);
}

#[test]
fn geminis_parts_are_read_in_either_spelling() {
    let camel = json!({"systemInstruction": {"parts": [{"text": "Rules"}]}, "contents": [
        {"parts": [{"text": "Hi"}, {"inlineData": {"mimeType": "image/png", "data": "Pz8/"}},
            {"fileData": {"fileUri": "gs://b/1"}}]},
        {"role": "model", "parts": [{"functionCall": {"name": "f", "args": {"a_b": 1}}}]},
        {"role": "user", "parts": [{"functionResponse": {"name": "f", "response": {"c_d": null}}}]},
    ]});
    let mut snake = camel.to_string().replace("Pz8/", "Pz8_");
    for word in ["Instruction", "Data", "Type", "Uri", "Call", "Response"] {
        snake = snake.replace(word, &format!("_{}", word.to_lowercase()));
    }
    for request in [camel, serde_json::from_str(&snake).unwrap()] {
        let expected = "< Rules | < Hi | < ??? | gap | > {arguments:{a_b:1},name:f,type:tool_call} | < {c_d:null}";
        assert_eq!(told(&[request]), [expected]);
    }
}

#[test]
fn bedrocks_blocks_are_read_and_a_tools_own_list_stays_whole() {
    let result = json!({"toolUseId": "1", "content": [{"json": {"a": 1}}, {"text": "More"}], "status": "success"});
    let request = json!({"modelId": "m", "system": [{"text": "Rules"}, {"cachePoint": {"type": "default"}}],
        "toolConfig": {"tools": [{"toolSpec": {"name": "f"}}]}, "inferenceConfig": {"maxTokens": 9}, "messages": [
        {"role": "user", "content": [{"guardContent": {"text": {"text": "Hi"}}},
            {"document": {"name": "Lease", "format": "pdf", "source": {"bytes": "UERG"}}},
            {"video": {"format": "mp4", "source": {"s3Location": {"uri": "s3://b/1"}}}}]},
        {"role": "user", "content": [{"toolResult": result}]},
        {"role": "tool", "content": [{"text": "Row", "score": 1}]},
    ]});
    let response = json!({"stopReason": "end_turn",
        "output": {"message": {"role": "assistant", "content": [{"text": "Yes"}]}}});
    let expected = "< Rules | < [{toolSpec:{name:f}}] | < {inferenceConfig:{maxTokens:9}} | < Hi | < Lease \
        | < PDF | gap | < {a:1} | < More | < [{score:1,text:Row}] | > Yes";
    assert_eq!(told(&[request, response]), [expected]);
}
