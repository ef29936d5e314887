//! Each dialect, when nothing is lost.

use astp_context::Outcome;
use serde_json::{Value, json};

use super::{
    asked, event, gen_ai, gives, logs, one_gives, openinference, pairs, parts, read, span, traces,
};
use crate::with;

const DETAILS: &str = "gen_ai.client.inference.operation.details";

#[test]
fn gen_ai_messages_are_read_as_text_or_structured_and_once_if_sent_twice() {
    let setup = json!({
        "gen_ai.system_instructions": [{"type": "text", "content": "system"}],
        "gen_ai.tool.definitions": r#"[{"name":"f"}]"#,
        "gen_ai.request.max_tokens": 9,
    });
    let on_span = traces(&[span(1, asked(setup.clone()))]);
    let mut details = event(DETAILS, Value::Null);
    details["attributes"] = pairs(&with(gen_ai(parts("user", "ask")), setup));
    let on_log = logs(&[details]);
    let bare = traces(&[span(1, json!({"gen_ai.operation.name": "chat"}))]);
    for files in
        [vec![on_span.clone()], vec![bare, on_log.clone()], vec![on_log, on_span.clone(), on_span]]
    {
        gives(&files, &["< system | < [{name:f}] | < {max_tokens:9} | < ask | > reply"], "");
    }
}

#[test]
fn a_system_prompt_in_two_attributes_is_one_part() {
    let input = json!([parts("system", "One.\nTwo.")[0], parts("user", "ask")[0]]);
    let text = |text| json!({"type": "text", "content": text});
    for (instructions, before) in [
        (json!("One.\nTwo."), ""),
        (json!([text("One."), text("Two.")]), ""),
        (json!("Other"), "< Other | "),
    ] {
        let call = with(gen_ai(input.clone()), json!({"gen_ai.system_instructions": instructions}));
        one_gives(call, &format!("{before}< One.\nTwo. | < ask | > reply"), "");
    }
}

#[test]
fn a_spans_input_and_output_may_be_on_its_events() {
    let details = |attributes| json!({"name": DETAILS, "attributes": pairs(&attributes)});
    let mut call = span(1, json!({"gen_ai.operation.name": "chat"}));
    call["events"] = json!([
        details(json!({"gen_ai.input.messages": parts("user", "one")})),
        details(json!({"gen_ai.input.messages": parts("user", "two").to_string()})),
        details(json!({"gen_ai.output.messages": parts("assistant", "reply")})),
    ]);
    gives(&[traces(&[call])], &["< one | < two | > reply"], "");
}

#[test]
fn log_events_are_joined_across_files_or_read_from_a_span() {
    let inputs = [("system", "system"), ("user", "ask"), ("user", "ask")]
        .map(|(role, text)| event(&format!("gen_ai.{role}.message"), json!({"content": text})));
    let choice =
        event("gen_ai.choice", json!({"message": {"content": "reply"}}).to_string().into());
    let mut bare = span(1, json!({"gen_ai.operation.name": "chat"}));
    let files = [logs(&inputs), traces(&[bare.clone()]), logs(&[choice]), logs(&inputs)];
    gives(&files, &["< system | < ask | < ask | > reply"], "");

    bare["events"] = json!([
        {"name": "gen_ai.user.message", "attributes": pairs(&json!({"content": r#"[{"text": "ask"}]"#}))},
        {"name": "gen_ai.choice", "attributes": pairs(&json!({"message": "reply"}))},
    ]);
    gives(&[traces(&[bare])], &["< ask | > reply"], "");
}

#[test]
fn a_result_that_bedrocks_events_have_twice_is_given_once() {
    let result = json!({"toolUseId": "1", "content": [{"text": "found"}]});
    let events = [
        event("gen_ai.user.message", json!({"content": [{"text": "ask"}]})),
        event("gen_ai.tool.message", json!({"id": "1", "content": result["content"]})),
        event("gen_ai.user.message", json!({"content": [{"toolResult": result}]})),
        event("gen_ai.choice", json!({"message": {"content": [{"text": "reply"}]}})),
    ];
    gives(&[logs(&events)], &["< ask | < found | > reply"], "");
}

fn flat_reply() -> Value {
    json!({"llm.output_messages.0.message.role": "assistant", "llm.output_messages.0.message.content": "reply"})
}

#[test]
fn openinference_is_read_flattened_or_from_the_whole_request() {
    let image = json!({
        "llm.input_messages.1.message.role": "user",
        "llm.input_messages.1.message.contents.0.message_content.image.image.url": "data:image/png,pixels",
        "llm.tools.0.tool.json_schema": r#"{"name":"f"}"#,
    });
    one_gives(
        openinference(with(flat_reply(), image)),
        "< [{name:f}] | < ask | < pixels | > reply",
        "",
    );

    let langchain = |class: &str, text: &str| json!({"id": [class], "kwargs": {"content": text}});
    for request in [
        json!({"messages": [{"role": "system", "content": "system"}, {"role": "user", "content": "ask"}]}),
        json!([{"role": "system", "content": "system"}, {"role": "user", "content": "ask"}]),
        json!({"system": "system", "messages": [{"role": "user", "content": "ask"}]}),
        json!({"model": "m", "instructions": "system", "input": "ask"}),
        json!({"model": "m", "contents": "ask", "config": {"system_instruction": "system"}}),
        json!({"messages": [[langchain("SystemMessage", "system"), langchain("HumanMessage", "ask")]]}),
    ] {
        let mut whole =
            span(1, openinference(with(flat_reply(), json!({"input.value": request.to_string()}))));
        whole["droppedAttributesCount"] = 4.into();
        gives(&[traces(&[whole])], &["< system | < ask | > reply"], "");
    }
    let earlier = json!({"llm.invocation_parameters": r#"{"previous_response_id": "r", "id": "x", "top_p": 1}"#});
    one_gives(
        openinference(with(flat_reply(), earlier)),
        "< {top_p:1} | held r | < ask | > reply",
        "",
    );

    let content =
        json!([{"type": "mcp_tool_result", "content": "found"}, {"type": "text", "text": "reply"}]);
    let reply = json!({"type": "message", "role": "assistant", "content": content});
    one_gives(
        openinference(json!({"output.value": reply.to_string()})),
        "< ask | < found | > reply",
        "",
    );
}

#[test]
fn the_vercel_sdk_is_read_from_its_inner_spans_only() {
    let call = json!({
        "ai.operationId": "ai.streamText.doStream",
        "ai.model.id": "m",
        "ai.prompt.messages": r#"[{"role":"user","content":[{"type":"text","text":"ask"}]}]"#,
        "ai.prompt.tools": [r#"{"name":"f"}"#],
        "ai.response.text": "reply",
    });
    let outer = with(call.clone(), json!({"ai.operationId": "ai.streamText"}));
    gives(
        &[traces(&[span(1, call.clone()), span(2, outer)])],
        &["< [{name:f}] | < ask | > reply"],
        "",
    );
    one_gives(
        with(call.clone(), json!({"ai.prompt.messages": null})),
        "< [{name:f}] | gap | > reply",
        "recordInputs",
    );
    one_gives(
        with(call, json!({"ai.response.text": null})),
        "< [{name:f}] | < ask",
        "recordOutputs",
    );
}

#[test]
fn langfuses_attributes_and_the_old_ones_are_read() {
    let messages = r#"[{"role": "user", "content": "ask"}]"#;
    for call in [
        json!({"langfuse.observation.type": "generation", "langfuse.observation.input": messages,
            "langfuse.observation.output": "reply"}),
        json!({"gen_ai.request.model": "m", "gen_ai.prompt.0.role": "user", "gen_ai.prompt.0.content": "ask",
            "gen_ai.completion.0.role": "assistant", "gen_ai.completion.0.content": "reply"}),
    ] {
        one_gives(call, "< ask | > reply", "");
    }
}

#[test]
fn an_operation_may_have_a_name_of_its_own_but_an_agents_is_no_call() {
    let named = |operation: Value| {
        asked(json!({"gen_ai.operation.name": operation, "gen_ai.request.model": "m"}))
    };
    for operation in ["acompletion", "responses", "GenerateContent"] {
        one_gives(named(operation.into()), "< ask | > reply", "");
    }
    let others =
        ["invoke_agent", "execute_task", "aembedding"].map(|operation| named(operation.into()));
    let chain = with(named(Value::Null), json!({"openinference.span.kind": "CHAIN"}));
    for other in others.into_iter().chain([chain, json!({"device.model.name": "Phone"})]) {
        gives(&[traces(&[span(1, other)]), json!({"resourceMetrics": []})], &[], "");
    }
}

#[test]
fn a_call_keeps_its_model_its_response_id_and_its_failure() {
    let names = json!({"gen_ai.request.model": "m", "gen_ai.response.model": "m-1", "gen_ai.response.id": "r"});
    let mut failed =
        span(2, asked(json!({"gen_ai.request.model": "m", "gen_ai.output.messages": null})));
    failed["status"] = json!({"code": 2});
    let record = read(&[traces(&[span(1, asked(names)), failed])]);
    let facts = record
        .calls()
        .into_iter()
        .map(|call| (call.model.as_deref(), call.response_id.as_deref(), call.outcome));
    assert!(
        facts.eq([(Some("m-1"), Some("r"), Outcome::Complete), (Some("m"), None, Outcome::Failed)])
    );
    assert_eq!(record.warnings, [""; 0]);
}

#[test]
fn text_that_opens_with_a_bracket_is_not_taken_for_json_that_was_cut() {
    let system = json!({"gen_ai.system_instructions": "[RULES] Be brief."});
    one_gives(asked(system), "< [RULES] Be brief. | < ask | > reply", "");
}
