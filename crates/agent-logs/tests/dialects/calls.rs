use ctxseal_agent_logs::{Options, Place, likeness};
use serde_json::{Value, json};

use crate::{Record, assistant, completion, jsonl, record, request, told, user, with};

fn response(id: &str, text: &str) -> Value {
    json!({"id": id, "object": "response", "output": [assistant(text)]})
}

#[test]
fn a_request_and_its_answer_read_alike_in_every_layout() {
    let (asked, answer) = (request("Tea?"), completion("Oolong."));
    let message = json!({"type": "message", "role": "assistant", "content": "Oolong.",
        "stop_reason": "end_turn"});
    let over_http = |body: &Value| json!({"status_code": 200, "body": body.to_string()});
    let layouts = [
        (vec![asked.clone(), answer.clone()], false),
        (vec![asked.clone(), message.clone()], false),
        (vec![with(asked.clone(), json!({"response": answer}))], false),
        (vec![with(asked.clone(), json!({"call_type": "acompletion", "response": answer}))], false),
        (vec![json!({"request": asked, "response": answer})], true),
        (vec![json!([{"request": over_http(&asked), "response": over_http(&message)}])], true),
        (vec![json!({"request": asked}), json!({"response": answer})], true),
        (
            vec![
                json!({"custom_id": "1", "body": asked}),
                json!({"custom_id": "1", "response": {"body": answer}}),
            ],
            true,
        ),
        (
            vec![
                json!({"custom_id": "1", "params": asked}),
                json!({"custom_id": "1", "result": {"type": "succeeded", "message": message}}),
            ],
            true,
        ),
    ];
    for (lines, merges_by_default) in layouts {
        let record = record(&lines);
        assert_eq!(record.told(), ["< Tea? | > Oolong."], "{lines:?}");
        let (conversation, turns) = &record.conversations[0];
        assert_eq!(
            (conversation.is_request, conversation.merges_by_default),
            (true, merges_by_default)
        );
        assert_eq!([turns[0].place, turns[1].place], [Place::History, Place::New]);
    }
}

#[test]
fn a_response_that_could_answer_two_requests_joins_neither() {
    let lines = [
        request("Ann"),
        request("Bo"),
        completion("1"),
        completion("2"),
        request("Cy"),
        completion("3"),
    ];
    assert_eq!(told(&lines), ["< Ann", "< Bo", "gap | > 1", "gap | > 2", "< Cy | > 3"]);

    let failure = json!({"error": {"message": "overloaded"}});
    let lines = [request("Ann"), failure, request("Bo"), request("Bo"), completion("2")];
    assert_eq!(told(&lines), ["< Ann", "< Bo", "< Bo | > 2"]);
}

#[test]
fn interleaved_responses_are_placed_by_what_they_echo() {
    let asked = |rules, text| json!({"instructions": rules, "input": text});
    let answer = |rules, text| with(response(text, text), json!({"instructions": rules}));
    let lines = [asked("A", "Ann"), asked("B", "Bo"), answer("A", "To Ann"), answer("B", "To Bo")];
    assert_eq!(told(&lines), ["< A | < Ann | > To Ann", "< B | < Bo | > To Bo"]);
}

#[test]
fn batch_files_join_in_either_order_unless_an_id_is_in_two() {
    let asked =
        |id, text| json!({"custom_id": id, "method": "POST", "url": "/v1", "body": request(text)});
    let answer =
        |id, text| json!({"custom_id": id, "response": {"body": completion(text)}, "error": null});
    let told = |logs: &[&String]| Record::of(logs, Options::default()).unwrap().told();
    let (input, output) = (
        jsonl(&[asked("1", "Ann"), asked("2", "Bo")]),
        jsonl(&[answer("2", "b"), answer("1", "a")]),
    );
    assert_eq!(told(&[&input, &output]), ["< Ann | > a", "< Bo | > b"]);
    assert_eq!(told(&[&output, &input]), ["< Ann | > a", "< Bo | > b"]);
    let other = jsonl(&[asked("1", "Cy")]);
    assert_eq!(told(&[&input, &other, &output]), ["< Ann", "< Bo | > b", "< Cy", "gap | > a"]);
}

#[test]
fn history_that_the_provider_holds_is_continued_or_declared() {
    let asked = |text, more| with(json!({"model": "m", "input": text}), more);
    let after = |id| json!({"previous_response_id": id});
    let lines = [
        asked("Ann", json!({})),
        response("a", "1"),
        asked("Bo", after("elsewhere")),
        response("b", "2"),
        asked("More", after("a")),
        asked("Branch", after("a")),
    ];
    assert_eq!(told(&lines), ["< Ann | > 1 | < More", "gap | < Bo | > 2", "gap | < Branch"]);

    let stored = json!({"conversation": {"id": "c"}});
    assert_eq!(
        told(&[asked("One", stored.clone()), asked("Two", stored)]),
        ["gap | < One | < Two"]
    );
    let thread = json!({"thread": {"type": "continue", "previous_message_id": "m"}});
    assert_eq!(told(&[with(request("Hi"), thread)]), ["gap | < Hi"]);
}

#[test]
fn tool_definitions_are_recorded_when_they_change_and_without_secrets() {
    let asked = |after: Option<&str>, label| {
        let tools = json!([{"type": "mcp", "server_label": label, "authorization": "secret"}]);
        json!({"model": "m", "input": "Go", "tools": tools, "previous_response_id": after})
    };
    let lines = [
        asked(None, "x"),
        response("a", "1"),
        asked(Some("a"), "x"),
        response("b", "2"),
        asked(Some("b"), "y"),
    ];
    let record = record(&lines);
    let expected = "< [{server_label:x,type:mcp}] | < Go | > 1 | < Go | > 2 \
        | < [{server_label:y,type:mcp}] | < Go";
    assert_eq!(record.told(), [expected]);
    assert_eq!(record.turns().next().unwrap().place, Place::Setting);
}

#[test]
fn a_stored_prompt_is_a_gap_beside_its_variables_and_its_text() {
    let asked = json!({"prompt": {"id": "p", "variables": {"city": "Hull"}}, "input": "Go"});
    let answer = with(
        response("r", "Done"),
        json!({"instructions": [{"role": "developer", "content": "Rules"}]}),
    );
    assert_eq!(told(&[asked, answer]), ["gap | < Hull | < Go | < Rules | > Done"]);
}

#[test]
fn what_the_provider_put_in_a_turn_stays_out_of_its_segment() {
    let input = json!([
        {"type": "web_search_call", "action": {"query": "q", "sources": ["s"]}, "results": [{"url": "u"}]},
        {"type": "mcp_call", "output": "", "error": "Denied"},
        {"type": "shell_call", "environment": {"skills": ["k"]}},
        {"type": "agent_message", "author": "scout", "content": [{"type": "input_text", "text": "Found"}]},
        {"role": "assistant", "content": [{"type": "compaction", "content": "So far"}]},
        {"role": "user", "content": [
            {"type": "input_audio", "audio_url": "data:audio/wav;base64,V0FW"},
            {"type": "input_audio", "file_id": "f"},
        ]},
    ]);
    let expected = "> {action:{query:q},type:web_search_call} | < [s] | < {url:u} \
        | > {type:mcp_call} | < Denied | > {environment:{},type:shell_call} | < [k] \
        | < Found | < So far | < WAV | gap";
    assert_eq!(told(&[json!({"input": input})]), [expected]);
}

#[test]
fn litellm_gives_labels_times_tools_and_a_gap_when_it_redacts() {
    let payload = json!({
        "call_type": "acompletion", "startTime": 1772357400.123, "endTime": 1772357402.5, "end_user": "ann",
        "session_id": "s", "messages": [user("Hi")], "model_parameters": {"tools": ["t"]},
        "response": completion("Yes"),
    });
    let hidden = with(payload.clone(), json!({"messages": [user("redacted-by-litellm")]}));
    let record = record(&[payload, hidden]);
    assert_eq!(record.told(), ["< [t] | < Hi | > Yes", "gap"]);
    let (labels, turns) = &record.conversations[0];
    assert_eq!((labels.session.as_deref(), labels.subject.as_deref()), (Some("s"), Some("ann")));
    let times = [1, 2].map(|index| turns[index].time.unwrap().to_string());
    assert_eq!(times, ["2026-03-01T09:30:00.123Z", "2026-03-01T09:30:02.500Z"]);
}

#[test]
fn a_result_is_titled_by_its_tool() {
    let call =
        json!({"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "hours"}}]});
    let record =
        record(&[json!([call, {"role": "tool", "tool_call_id": "1", "content": "9 to 5"}])]);
    assert_eq!(record.provisions().next().unwrap().title.as_deref(), Some("hours"));
}

#[test]
fn an_echo_is_like_its_reply_and_unlike_any_other() {
    let like = |message: Value| likeness(&message.to_string()).map(String::from);
    let blocks = |blocks| json!({"role": "assistant", "content": blocks});
    let (thinking, text) =
        (json!({"type": "thinking", "thinking": "Hm"}), json!({"type": "text", "text": "Yes"}));
    assert_eq!(like(blocks(json!([thinking, text]))).as_deref(), likeness("Yes").as_deref());
    assert_eq!(like(blocks(json!([thinking]))), None);
    let call =
        |order| like(blocks(json!([{"type": "tool_use", "name": "f", "input": {"order": order}}])));
    assert_eq!(
        call(1),
        like(json!({"type": "function_call", "name": "f", "arguments": "{\"order\": 1}"}))
    );
    assert_ne!(call(1), call(2));
}

#[test]
fn a_proxys_calls_for_embeddings_are_passed_over() {
    let asked = json!({"model": "e", "input": "x"});
    let lines = [
        json!({"request": asked, "response": {"object": "list", "data": [{"embedding": [1]}]}}),
        json!({"url": "/openai/embeddings?api-version=1", "request": asked, "error": "timeout"}),
        json!({"request": request("a"), "response": completion("b")}),
    ];
    assert_eq!(told(&lines), ["< a | > b"]);
}
