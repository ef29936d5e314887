use astp_context::{Outcome, Part, Role, SeenBy};
use ctxseal_agent_logs::Options;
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
        vec![asked.clone(), answer.clone()],
        vec![asked.clone(), message.clone()],
        vec![with(asked.clone(), json!({"response": answer}))],
        vec![with(asked.clone(), json!({"call_type": "acompletion", "response": answer}))],
        vec![json!({"request": asked, "response": answer})],
        vec![json!([{"request": over_http(&asked), "response": over_http(&message)}])],
        vec![json!({"request": asked}), json!({"response": answer})],
        vec![
            json!({"custom_id": "1", "body": asked}),
            json!({"custom_id": "1", "response": {"body": answer}}),
        ],
        vec![
            json!({"custom_id": "1", "params": asked}),
            json!({"custom_id": "1", "result": {"type": "succeeded", "message": message}}),
        ],
    ];
    for lines in layouts {
        let record = record(&lines);
        assert_eq!(record.told(), ["< Tea? | > Oolong."], "{lines:?}");
        let call = record.calls()[0];
        assert_eq!(
            (call.model.as_deref(), call.outcome, call.seen_by),
            (Some("m"), Outcome::Complete, SeenBy::Log)
        );
    }
}

#[test]
fn a_body_is_a_transcript_unless_it_has_a_model_or_a_response() {
    let turns = json!([user("a"), assistant("b"), user("c")]);
    let body = json!({"messages": turns});
    for transcript in [&turns, &body] {
        assert_eq!(told(&[transcript.clone(), transcript.clone()]), ["< a | > b | < c"; 2]);
        assert_eq!(told(&[transcript.clone(), completion("d")]), ["< a | = b | < c | > d"]);
    }
    let record = record(&[with(body, json!({"model": "m"}))]);
    assert_eq!(record.told(), ["< a | = b | < c"]);
    assert_eq!((record.calls()[0].outcome, record.warnings.len()), (Outcome::Unanswered, 0));
}

#[test]
fn a_call_keeps_how_it_ended() {
    let ending =
        |reason| json!({"choices": [{"message": assistant("Ye"), "finish_reason": reason}]});
    for (response, outcome, replies) in [
        (ending("stop"), Outcome::Complete, 1),
        (ending("length"), Outcome::CutOff, 1),
        (ending("PROHIBITED_CONTENT"), Outcome::CutOff, 1),
        (ending("guardrail_intervened"), Outcome::CutOff, 0),
        (json!({"error": {"message": "busy"}}), Outcome::Failed, 0),
        (json!({"object": "response", "status": "failed", "output": []}), Outcome::Failed, 0),
        (json!({"promptFeedback": {"blockReason": "SAFETY"}}), Outcome::Failed, 0),
    ] {
        let record = record(&[json!({"request": request("Hi"), "response": response})]);
        assert_eq!(
            (record.calls()[0].outcome, record.calls()[0].replies.len()),
            (outcome, replies),
            "{response}"
        );
    }
}

#[test]
fn the_setup_has_its_roles_and_no_bookkeeping() {
    let more = json!({"system": "Rules", "tools": [{"name": "f", "cache_control": {"type": "ephemeral"}}],
        "temperature": 0, "response_format": {"type": "json_object"}, "stream": true, "stop": null,
        "metadata": {"trace": "t"}, "latency_ms": 12});
    let record = record(&[with(request("Hi"), more)]);
    assert_eq!(
        record.told(),
        ["< Rules | < [{name:f}] | < {response_format:{type:json_object},temperature:0} | < Hi"]
    );
    let roles = record.calls()[0].setup.iter().map(|given| given.provision.role.unwrap());
    assert_eq!(Vec::from_iter(roles), [Role::System, Role::Tools, Role::Settings]);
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
    assert_eq!(told(&lines), ["gap | > 1", "< Ann", "< Bo", "gap | > 2", "< Cy | > 3"]);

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
    assert_eq!(told(&[&input, &output]), ["< Bo | > b", "< Ann | > a"]);
    assert_eq!(told(&[&output, &input]), ["< Ann | > a", "< Bo | > b"]);
    let other = jsonl(&[asked("1", "Cy")]);
    assert_eq!(told(&[&input, &other, &output]), ["< Bo | > b", "< Ann", "< Cy", "gap | > a"]);
}

#[test]
fn history_that_the_provider_holds_is_named_or_a_gap() {
    let first = |more| {
        record(&[with(json!({"model": "m", "input": "Hi"}), more)]).calls()[0].history[0].clone()
    };
    let held = |with_setup| Part::Held { response_id: "r".into(), with_setup };
    assert_eq!(first(json!({"previous_response_id": "r"})), held(false));
    assert_eq!(
        first(json!({"thread": {"type": "continue", "previous_message_id": "r"}})),
        held(true)
    );
    for stored in [json!({"conversation": {"id": "c"}}), json!({"cachedContent": "c"})] {
        assert!(
            matches!(first(stored), Part::Given(gap) if gap.provision.role == Some(Role::HeldHistory))
        );
    }
}

#[test]
fn what_the_provider_says_that_it_removed_is_a_gap() {
    let answer = |more| {
        let message = json!({"type": "message", "role": "assistant", "content": "Yes", "stop_reason": "end_turn"});
        told(&[request("Hi"), with(message, more)])
    };
    let cleared = json!({"context_management": {"applied_edits": [{"type": "clear_tool_uses"}]}});
    assert_eq!(answer(cleared), ["< Hi | gap | > Yes"]);
    assert_eq!(
        answer(json!({"input_transformations": [{"type": "thinking_dropped"}]})),
        ["< Hi | gap | > Yes"]
    );
    assert_eq!(
        answer(json!({"input_transformations": [{"type": "thinking_mismatch_allowed"}]})),
        ["< Hi | > Yes"]
    );
}

#[test]
fn a_stored_prompt_is_a_gap_beside_its_variables_and_its_text() {
    let asked = json!({"prompt": {"id": "p", "variables": {"city": "Hull"}}, "input": "Go"});
    let answer = with(
        response("r", "Done"),
        json!({"instructions": [{"role": "developer", "content": "Rules"}]}),
    );
    assert_eq!(told(&[asked, answer]), ["gap | < Hull | < Rules | < Go | > Done"]);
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
    assert_eq!(record.told(), ["< [t] | < Hi | > Yes", "< [t] | gap | > Yes"]);
    let call = record.calls()[0];
    assert_eq!(
        (call.labels.session.as_deref(), call.labels.subject.as_deref()),
        (Some("s"), Some("ann"))
    );
    let times = [call.started_at, call.ended_at].map(|time| time.unwrap().to_string());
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
fn a_proxys_calls_for_embeddings_are_passed_over() {
    let asked = json!({"model": "e", "input": "x"});
    let lines = [
        json!({"request": asked, "response": {"object": "list", "data": [{"embedding": [1]}]}}),
        json!({"url": "/openai/embeddings?api-version=1", "request": asked, "error": "timeout"}),
        json!({"request": request("a"), "response": completion("b")}),
    ];
    assert_eq!(told(&lines), ["< a | > b"]);
}

#[test]
fn a_guardrails_text_is_not_the_models() {
    let blocked = assistant("Blocked");
    let invoked = json!({"type": "message", "stop_reason": "end_turn",
        "amazon-bedrock-guardrailAction": "INTERVENED"});
    for response in [
        json!({"output": {"message": blocked}, "stopReason": "guardrail_intervened"}),
        with(blocked.clone(), invoked),
        with(blocked, json!({"finish_reason": "guardrail_intervened"})),
    ] {
        for asked in [request("Hi"), user("Hi")] {
            assert_eq!(told(&[asked, response.clone()]), ["< Hi | < Blocked | gap"], "{response}");
        }
    }
}
