//! A reply's parts equal their echo's in any shape that clients give it, and in no other.

use astp_context::{Part, ReplyPart};
use serde_json::{Value, json};

use crate::{record, request, with};

fn reply(response: Value) -> Vec<ReplyPart> {
    record(&[json!({"request": request("Hi"), "response": response})]).calls()[0].replies[0]
        .parts
        .clone()
}

fn echo(key: &str, history: Value) -> Vec<ReplyPart> {
    let record = record(&[json!({"model": "m", key: history})]);
    let parts =
        |part: &Part| if let Part::Echo(echo) = part { echo.parts.clone() } else { Vec::new() };
    record.calls()[0].history.iter().flat_map(parts).collect()
}

fn assistant(content: Value) -> Value {
    json!([{"role": "assistant", "content": content}])
}

#[test]
fn a_tool_call_is_one_part_in_every_api() {
    let input = json!({"b": null, "a": [], "index": 1});
    let function = json!({"name": "f", "arguments": r#"{"index": 1, "b": null, "a": []}"#,
        "parsed_arguments": input});
    let written = reply(
        json!({"choices": [{"message": {"role": "assistant", "content": null, "refusal": null,
        "annotations": [], "tool_calls": [{"id": "1", "type": "function", "function": function}]}}]}),
    );
    let tool_use = json!({"type": "tool_use", "id": "1", "name": "f", "input": input});
    for same in [
        json!([{"role": "assistant", "content": "",
            "tool_calls": [{"index": 0, "id": "1", "function": function}]}]),
        assistant(json!([with(
            tool_use.clone(),
            json!({"cache_control": {"type": "ephemeral"}, "caller": null})
        )])),
        assistant(json!([{"toolUse": {"toolUseId": "1", "name": "f", "input": input}}])),
        assistant(
            json!([{"type": "tool-call", "toolCallId": "1", "toolName": "f", "input": input}]),
        ),
        json!([{"type": "function_call", "id": "fc", "status": "completed", "call_id": "1", "name": "f",
            "arguments": function["arguments"]}]),
        json!([{"role": "assistant", "content": [tool_use],
            "tool_calls": [{"id": "1", "name": "f", "args": input}]}]),
    ] {
        assert_eq!(echo("messages", same.clone()), written, "{same}");
    }
    for change in [
        json!({"input": {"a": [], "index": 1}}),
        json!({"input": {"b": null, "index": 1}}),
        json!({"input": {"b": null, "a": []}}),
        json!({"name": "g"}),
        json!({"id": "2"}),
    ] {
        assert_ne!(echo("messages", assistant(json!([with(tool_use.clone(), change)]))), written);
    }
}

#[test]
fn words_are_a_part_apart_from_the_reasoning_and_citations_that_an_echo_may_drop() {
    let reasoning =
        json!({"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": "x"});
    let text = json!({"type": "output_text", "text": "Yes", "logprobs": [], "annotations": [{"url": "u"}]});
    let message = json!({"type": "message", "id": "m", "status": "completed", "role": "assistant",
        "content": [text]});
    let written = reply(json!({"object": "response", "output": [reasoning, message]}));
    assert!(matches!(&written[..], [ReplyPart::Aside(_), ReplyPart::Text(_), ReplyPart::Aside(_)]));

    let resent = json!({"type": "reasoning", "content": null, "encrypted_content": "x",
        "internal_chat_message_metadata_passthrough": {"turn_id": "t"}});
    assert_eq!(echo("input", json!([resent, message])), written);
    assert_eq!(echo("input", assistant("Yes".into())), written[1..2]);
    assert_ne!(echo("input", assistant("Yes ".into())), written[1..2]);
}

#[test]
fn a_gemini_stream_equals_its_echo_by_chunk_or_joined() {
    let call = json!({"name": "f", "args": {}});
    let parts = [
        json!({"text": "Hm", "thought": true}),
        json!({"text": "Ye"}),
        json!({"text": "s"}),
        json!({"functionCall": call, "thoughtSignature": "Pz8/"}),
        json!({"text": ""}),
    ];
    let turns = parts.clone().map(|part| json!({"role": "model", "parts": [part]}));
    let written =
        reply(turns.iter().map(|turn| json!({"candidates": [{"content": turn}]})).collect());
    assert_eq!(
        reply(json!({"candidates": [{"content": {"role": "model", "parts": parts}}]})),
        written
    );
    assert_eq!(echo("contents", json!(turns)), written);

    let with_an_id =
        json!({"function_call": with(call, json!({"id": "made-up"})), "thought_signature": "Pz8_"});
    assert_eq!(
        echo("contents", json!([{"role": "model", "parts": [{"text": "Yes"}, with_an_id]}])),
        written[1..]
    );
}

#[test]
fn what_the_provider_fetched_is_the_same_entry_when_it_is_sent_back() {
    let hit = json!({"type": "web_search_result", "url": "u", "title": "T"});
    let content =
        |hit| json!([{"type": "web_search_tool_result", "tool_use_id": "1", "content": [hit]}]);
    let response = json!({"type": "message", "role": "assistant", "content": content(hit.clone()), "usage": {}});
    let later =
        json!({"model": "m", "messages": assistant(content(with(hit, json!({"page_age": null}))))});
    let record = record(&[json!({"request": request("Hi"), "response": response}), later]);
    assert_eq!(record.calls()[1].history, [Part::Given(record.calls()[0].fetched[0].clone())]);
}
