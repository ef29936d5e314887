//! Each OpenTelemetry dialect, whole and with its content off or cut.

use ctxseal_agent_logs::{
    Action, Body, Content, Conversation, Error, Log, Options, Reader, Step,
    otel::{Call, Export, Signal},
};
use serde_json::{Value, json};

/// Plain JSON as an `AnyValue`.
fn any(value: &Value) -> Value {
    match value {
        Value::Null => json!({}),
        Value::Array(items) if items.is_empty() => json!({"arrayValue": {}}),
        Value::Array(items) => {
            json!({"arrayValue": {"values": Value::from_iter(items.iter().map(any))}})
        }
        Value::Object(_) => json!({"kvlistValue": {"values": pairs(value)}}),
        Value::Number(number) => json!({"intValue": number.to_string()}),
        _ => json!({"stringValue": value}),
    }
}

fn pairs(object: &Value) -> Value {
    object
        .as_object()
        .unwrap()
        .iter()
        .map(|(key, value)| json!({"key": key, "value": any(value)}))
        .collect()
}

fn span(id: u64, attributes: Value) -> Value {
    let (trace, span) = ("0A".repeat(16), format!("{id:016x}"));
    let times = [0, 1].map(|end| (1_780_000_000 + 2 * id + end) * 1_000_000_000);
    json!({"traceId": trace, "spanId": span, "attributes": pairs(&attributes), "events": null,
        "startTimeUnixNano": times[0], "endTimeUnixNano": times[1].to_string()})
}

fn event(name: &str, body: Value) -> Value {
    let (trace, span) = ("0a".repeat(16), format!("{:016x}", 1));
    json!({"traceId": trace, "spanId": span, "eventName": name, "body": any(&body)})
}

fn traces(spans: &[Value]) -> Value {
    let resource = json!({"attributes": pairs(&json!({"service.name": "support"}))});
    json!({"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans}]}]})
}

fn logs(records: &[Value]) -> Value {
    json!({"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]})
}

fn steps(files: &[Value]) -> Result<Vec<Step>, Error> {
    let (mut reader, mut steps) = (Reader::new(Options::default()), Vec::new());
    for file in files {
        steps
            .extend(reader.read(file.to_string().as_bytes(), None).collect::<Result<Vec<_>, _>>()?);
    }
    steps.extend(reader.finish());
    Ok(steps)
}

/// Each turn: `<` for given, `>` for written, and `?` for a gap. Warnings come apart.
fn read(files: &[Value]) -> (Vec<String>, String) {
    let (mut turns, mut warnings) = (Vec::new(), String::new());
    for step in steps(files).unwrap() {
        match step.action {
            Action::Warning(text) | Action::Unknown(text) => warnings += &text,
            Action::Turn(turn) => turns.push(match turn.body {
                Body::Given { content: Content::Bytes(bytes), .. } => {
                    format!("<{}", String::from_utf8_lossy(&bytes))
                }
                Body::Written { content, .. } => format!(">{content}"),
                _ => "?".into(),
            }),
            _ => {}
        }
    }
    (turns, warnings)
}

/// Requires these turns, in any order of gaps and settings, and a warning only if one is named.
#[track_caller]
fn gives(files: &[Value], expected: &[&str], warning: &str) {
    let ((mut turns, warnings), mut expected) = (read(files), expected.to_vec());
    turns.sort_by_key(|turn| (turn.starts_with("<["), turn == "?"));
    expected.sort_by_key(|turn| (turn.starts_with("<["), *turn == "?"));
    assert_eq!(turns, expected, "{warnings}");
    assert!(warnings.contains(warning) && warnings.is_empty() == warning.is_empty(), "{warnings}");
}

#[track_caller]
fn one_gives(attributes: Value, expected: &[&str], warning: &str) {
    gives(&[traces(&[span(1, attributes)])], expected, warning);
}

fn parts(role: &str, text: &str) -> Value {
    json!([{"role": role, "parts": [{"type": "text", "content": text}]}])
}

fn gen_ai(input: impl Into<Value>) -> Value {
    let output = parts("assistant", "reply").to_string();
    json!({"gen_ai.operation.name": "chat",
        "gen_ai.input.messages": input.into(), "gen_ai.output.messages": output})
}

fn with(mut attributes: Value, more: Value) -> Value {
    attributes.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    attributes
}

const TOOLS: &str = r#"<[{"name":"f"}]"#;

#[test]
fn gen_ai_messages_are_read_as_text_or_structured_and_once_if_sent_twice() {
    let settings = json!({
        "gen_ai.system_instructions": [{"type": "text", "content": "system"}],
        "gen_ai.tool.definitions": r#"[{"name":"f"}]"#,
    });
    let on_span =
        traces(&[span(1, with(gen_ai(parts("user", "ask").to_string()), settings.clone()))]);
    let mut details = event("gen_ai.client.inference.operation.details", Value::Null);
    details["attributes"] = pairs(&with(gen_ai(parts("user", "ask")), settings));
    let (on_log, bare) =
        (logs(&[details]), traces(&[span(1, json!({"gen_ai.operation.name": "chat"}))]));
    for files in
        [vec![on_span.clone()], vec![bare, on_log.clone()], vec![on_log, on_span.clone(), on_span]]
    {
        gives(&files, &["<system", "<ask", ">reply", TOOLS], "");
    }
}

#[test]
fn gen_ai_content_that_is_off_or_cut_is_a_gap_that_names_the_setting() {
    let chat = || json!({"gen_ai.operation.name": "chat"});
    one_gives(chat(), &["?"], "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT");
    one_gives(
        with(chat(), json!({"gen_ai.is_streaming": "false"})),
        &["?"],
        "TRACELOOP_TRACE_CONTENT",
    );
    one_gives(
        json!({"llm.request.type": "chat", "gen_ai.prompt.0.content": "ask"}),
        &["?"],
        "upgrade",
    );
    one_gives(gen_ai(r#"[{"role":"user","parts":[{"type":"text"}]}]"#), &["?"], "capture is off");
    one_gives(gen_ai(r#"[{"role":"user","parts":[{"ty"#), &["?", ">reply"], "LENGTH_LIMIT");
    let cut_reply = with(gen_ai(parts("user", "ask")), json!({"gen_ai.output.messages": "[{\"ro"}));
    one_gives(cut_reply, &["<ask"], "reply is not recorded");
    let mut dropped = span(1, gen_ai(parts("user", "ask")));
    dropped["droppedAttributesCount"] = 1.into();
    gives(&[traces(&[dropped])], &["<ask", "?", ">reply"], "COUNT_LIMIT");
}

#[test]
fn log_events_are_joined_across_files_or_read_from_a_span() {
    let inputs = [("system", "system"), ("user", "ask"), ("user", "ask")]
        .map(|(role, text)| event(&format!("gen_ai.{role}.message"), json!({"content": text})));
    let choice = event("gen_ai.choice", json!({"index": 0, "message": {"content": "reply"}}));
    let mut bare = span(1, json!({"gen_ai.operation.name": "chat"}));
    let files = [logs(&inputs), traces(&[bare.clone()]), logs(&[choice]), logs(&inputs)];
    gives(&files, &["<system", "<ask", "<ask", ">reply"], "");

    bare["events"] = json!([
        {"name": "gen_ai.user.message", "attributes": pairs(&json!({"content": "ask"}))},
        {"name": "gen_ai.choice", "attributes": pairs(&json!({"message": "reply"}))},
    ]);
    gives(&[traces(&[bare])], &["<ask", ">reply"], "");
    let off =
        [event("gen_ai.user.message", Value::Null), event("gen_ai.choice", json!({"message": {}}))];
    gives(&[logs(&off)], &["?"], "CAPTURE_MESSAGE_CONTENT");
}

#[test]
fn openinference_is_read_flattened_or_from_the_whole_request() {
    let image = "llm.input_messages.10.message.contents.0.message_content.image.image.url";
    let reply = json!({
        "openinference.span.kind": "LLM",
        "llm.output_messages.0.message.role": "assistant",
        "llm.output_messages.0.message.content": "reply",
    });
    let flat = with(
        reply.clone(),
        json!({
            "llm.input_messages.2.message.role": "user",
            "llm.input_messages.2.message.content": "first",
            "llm.input_messages.2.message.contents.0.message_content.text": "first",
            "llm.input_messages.10.message.role": "user",
            image: "data:image/png,pixels",
            "llm.tools.0.tool.json_schema": r#"{"name":"f"}"#,
        }),
    );
    one_gives(flat.clone(), &["<first", "<pixels", ">reply", TOOLS], "");
    let hidden = json!({image: "__REDACTED__"});
    one_gives(with(flat.clone(), hidden), &["<first", "?", ">reply", TOOLS], "OPENINFERENCE_");
    let (cut_json, cut_text) = (format!("{:<30}", "{"), "x".repeat(30));
    let limit = json!({"input.value": cut_json, "llm.input_messages.2.message.content": cut_text});
    one_gives(with(flat, limit), &["<pixels", "?", ">reply", TOOLS], "LENGTH_LIMIT");
    one_gives(
        with(reply.clone(), json!({"input.value": "__REDACTED__"})),
        &["?", ">reply"],
        "OPENINFERENCE_HIDE",
    );

    let langchain = |class: &str, text: &str| json!({"id": [class], "kwargs": {"content": text}});
    for request in [
        json!({"messages": [{"role": "system", "content": "system"}, {"role": "user", "content": "ask"}]}),
        json!({"system": "system", "messages": [{"role": "user", "content": "ask"}]}),
        json!({"model": "m", "instructions": "system", "input": "ask"}),
        json!({"messages": [[langchain("SystemMessage", "system"), langchain("HumanMessage", "ask")]]}),
    ] {
        let mut whole = span(1, with(reply.clone(), json!({"input.value": request.to_string()})));
        whole["droppedAttributesCount"] = 4.into();
        gives(&[traces(&[whole])], &["<system", "<ask", ">reply"], "");
    }
    let held = json!({"model": "m", "input": "ask", "previous_response_id": "resp_1"});
    one_gives(
        with(reply, json!({"input.value": held.to_string()})),
        &["<ask", "?", ">reply"],
        "provider holds",
    );
}

#[test]
fn the_vercel_sdk_is_read_from_its_inner_spans_only() {
    let call = json!({
        "ai.operationId": "ai.streamText.doStream",
        "ai.prompt.messages": r#"[{"role":"user","content":[{"type":"text","text":"ask"}]}]"#,
        "ai.prompt.tools": [r#"{"name":"f"}"#],
        "ai.response.finishReason": "stop",
        "ai.response.text": "reply",
    });
    let outer = with(call.clone(), json!({"ai.operationId": "ai.streamText"}));
    gives(&[traces(&[span(1, call.clone()), span(2, outer)])], &["<ask", ">reply", TOOLS], "");
    one_gives(
        with(call.clone(), json!({"ai.prompt.messages": null})),
        &["?", ">reply", TOOLS],
        "recordInputs",
    );
    one_gives(
        with(call.clone(), json!({"ai.response.text": null})),
        &["<ask", TOOLS],
        "recordOutputs",
    );
    one_gives(
        with(call, json!({"ai.prompt.messages": "[{\"ro"})),
        &["?", TOOLS],
        "reply is not recorded",
    );
}

#[test]
fn calls_come_in_the_order_of_their_start_with_their_ancestors_labels() {
    let mut child =
        span(2, with(gen_ai(parts("user", "second")), json!({"gen_ai.agent.name": "clerk"})));
    let mut parent =
        span(3, json!({"gen_ai.operation.name": "invoke_agent", "session.id": "s", "user.id": 17}));
    (child["parentSpanId"], parent["parentSpanId"]) =
        (parent["spanId"].clone(), child["spanId"].clone());
    let files = [traces(&[child, parent]), traces(&[span(1, gen_ai(parts("user", "first")))])];
    gives(&files, &["<first", ">reply", "<second", ">reply"], "");

    let steps = steps(&files).unwrap();
    let described = |Conversation { author, session, subject, service, .. }: &Conversation| {
        json!([author.as_str(), session, subject, service])
    };
    let facts = steps.iter().map(|step| match &step.action {
        Action::Begin(conversation) => described(conversation),
        Action::Turn(turn) => json!(turn.time.unwrap().millis() % 10_000),
        other => panic!("{other:?}"),
    });
    let expected = json!([
        ["assistant", null, null, "support"],
        2000,
        3000,
        ["clerk", "s", "17", "support"],
        4000,
        5000
    ]);
    assert_eq!(Value::from_iter(facts), expected);
}

#[test]
fn a_file_with_a_bad_record_or_no_call_is_refused_by_cause() {
    let error = |file| steps(&[file]).unwrap_err().to_string();
    let mut bad = span(1, json!({}));
    bad["attributes"] = json!([{"key": "secret", "value": {"intValue": "secret"}}]);
    let message = error(traces(&[bad]));
    assert!(
        message.contains("/spans/0/attributes/0/value/intValue") && !message.contains("secret"),
        "{message}"
    );
    assert!(error(logs(&[json!({"eventName": "gen_ai.choice"})])).contains("tracer provider"));
    let no_call = traces(&[span(1, json!({"http.route": "/"}))]).to_string();
    assert_eq!(
        Vec::from_iter(Log::new(no_call.as_bytes(), Options::default())),
        [Err(Error::Empty)]
    );
}

#[test]
fn a_call_that_waits_is_kept_as_a_line() {
    let request = logs(&[event("gen_ai.user.message", json!({"content": "a\nb"}))]).to_string();
    let call = Export::from_json(&request, Signal::Logs).unwrap().calls.remove(0);
    assert!(call.awaits().is_some() && call.to_line().lines().count() == 1);
    assert_eq!(Call::from_line(&call.to_line()), Ok(call));
}

fn openinference(more: Value) -> Value {
    let flat = json!({"openinference.span.kind": "LLM",
        "llm.input_messages.0.message.role": "user", "llm.input_messages.0.message.content": "ask"});
    with(flat, more)
}

#[test]
fn text_that_opens_with_a_bracket_is_not_taken_for_json_that_was_cut() {
    let system = json!({"gen_ai.system_instructions": "[RULES] Be brief."});
    let call = with(gen_ai(parts("user", "ask")), system);
    one_gives(call, &["<[RULES] Be brief.", "<ask", ">reply"], "");
    let reply = json!({"output.value": "[1] says so", "llm.output_messages.0.message.role": "assistant",
        "llm.output_messages.0.message.content": "[1] says so"});
    one_gives(openinference(reply), &["<ask", ">[1] says so"], "");
}

#[test]
fn openinference_says_what_the_provider_holds_or_a_setting_hid() {
    let earlier = json!({"llm.invocation_parameters": r#"{"previous_response_id": "resp_1"}"#});
    one_gives(openinference(earlier), &["<ask", "?"], "provider holds");
    let stored =
        json!({"model": "m", "input": "ask", "prompt": {"id": "p", "variables": {"to": "Ann"}}});
    let stored = openinference(json!({"input.value": stored.to_string()}));
    one_gives(stored, &["?", "<Ann", "<ask"], "only points to");
    one_gives(
        openinference(json!({"output.value": "__REDACTED__"})),
        &["<ask"],
        "OPENINFERENCE_HIDE",
    );
}

#[test]
fn an_operation_may_have_a_name_of_its_own_but_an_agents_is_no_call() {
    let named = |operation: Value| {
        let more = json!({"gen_ai.operation.name": operation, "gen_ai.request.model": "m"});
        with(gen_ai(parts("user", "ask")), more)
    };
    for operation in ["acompletion", "responses", "GenerateContent"] {
        one_gives(named(operation.into()), &["<ask", ">reply"], "");
    }
    for operation in ["invoke_agent", "execute_task", "aembedding"] {
        one_gives(named(operation.into()), &[], "");
    }
    one_gives(with(named(Value::Null), json!({"openinference.span.kind": "CHAIN"})), &[], "");
    let old = json!({"gen_ai.request.model": "m", "gen_ai.prompt.0.content": "ask"});
    one_gives(old, &["?"], "old form");
}

#[test]
fn a_spans_input_and_output_may_be_on_two_events() {
    let name = "gen_ai.client.inference.operation.details";
    let details = |attributes| json!({"name": name, "attributes": pairs(&attributes)});
    let mut call = span(1, json!({"gen_ai.operation.name": "chat"}));
    call["events"] = json!([
        details(json!({"gen_ai.input.messages": parts("user", "ask")})),
        details(json!({"gen_ai.output.messages": parts("assistant", "reply")})),
    ]);
    gives(&[traces(&[call])], &["<ask", ">reply"], "");
}

#[test]
fn what_a_call_lacks_is_never_left_out_in_silence() {
    let call = |more| with(gen_ai(parts("user", "ask")), more);
    let earlier = json!({"gen_ai.request.previous_response.id": "resp_1"});
    one_gives(call(earlier), &["<ask", ">reply", "?"], "provider holds");
    let ended = json!({"gen_ai.output.messages": null, "gen_ai.response.finish_reasons": ["stop"]});
    one_gives(call(ended), &["<ask"], "reply is not recorded");
    one_gives(openinference(json!({"output.value": "reply"})), &["<ask"], "llm.output_messages");
    let by_hand = json!({"openinference.span.kind": "LLM", "input.value": "ask"});
    one_gives(by_hand, &["?"], "llm.input_messages");
}

#[test]
fn what_anthropic_put_inside_a_reply_is_given() {
    let found = json!({"type": "mcp_tool_result", "tool_use_id": "1", "content": "found"});
    let content = json!([found, {"type": "text", "text": "reply"}]);
    let reply = json!({"type": "message", "role": "assistant", "content": content});
    let call = openinference(json!({"output.value": reply.to_string()}));
    one_gives(call, &["<ask", "<found", ">reply"], "");
}

#[test]
fn a_collectors_metrics_are_passed_over() {
    let metrics = json!({"resourceMetrics": [{"scopeMetrics": []}]});
    gives(&[metrics, traces(&[span(1, gen_ai(parts("user", "ask")))])], &["<ask", ">reply"], "");
}
