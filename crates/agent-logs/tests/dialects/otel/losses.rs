//! Whatever looks like a call is one, each sign of loss is a gap that names its setting, and what did
//! arrive is kept.

use serde_json::{Value, json};

use super::{
    asked, event, gen_ai, gives, logs, one_gives, openinference, pairs, parts, read, span, traces,
};
use crate::with;

#[test]
fn capture_that_is_off_names_the_setting_of_its_instrumentation() {
    let chat = json!({"gen_ai.operation.name": "chat"});
    one_gives(chat.clone(), "gap", "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT");
    one_gives(
        with(chat.clone(), json!({"gen_ai.is_streaming": "false"})),
        "gap",
        "TRACELOOP_TRACE_CONTENT",
    );
    one_gives(gen_ai(r#"[{"role":"user","parts":[{"type":"text"}]}]"#), "gap", "capture is off");
    let mut export = traces(&[span(1, chat)]);
    export["resourceSpans"][0]["scopeSpans"][0]["scope"] = json!({"name": "litellm"});
    gives(&[export], &["gap"], "turn_off_message_logging");
    let hollow =
        [event("gen_ai.user.message", Value::Null), event("gen_ai.choice", json!({"message": {}}))];
    gives(&[logs(&hollow)], &["gap"], "CAPTURE_MESSAGE_CONTENT");
}

#[test]
fn each_sign_of_loss_is_a_gap_beside_what_arrived() {
    let input = |input: Value| json!({"gen_ai.input.messages": input});
    let call = json!({"role": "assistant", "parts": [{"type": "tool_call", "id": "1"}]});
    for (more, expected, warning) in [
        (input(Value::Null), "gap | > reply", "has the reply and no"),
        (input(json!([])), "gap | > reply", "is empty"),
        (input(json!([{"role": "user", "parts": []}])), "gap | > reply", "no content"),
        (input(json!([{"role": "assistant", "parts": []}])), "gap | > reply", "no content"),
        (input("[REDACTED]".into()), "gap | > reply", "placeholder"),
        (
            input(parts("user", "as...[truncated]")),
            "< as...[truncated] | gap | > reply",
            "mark that it was cut",
        ),
        (
            input(json!([call, parts("assistant", "a")[0]])),
            "= {id:1,type:tool_call} | gap | = a | > reply",
            "no result",
        ),
        (
            json!({"gen_ai.output.messages": parts("assistant", "<masked>")}),
            "< ask | gap",
            "placeholder",
        ),
        (json!({"gen_ai.output.messages": null}), "< ask", "no gen_ai.output.messages"),
        (json!({"vendor.input.truncated": true}), "< ask | gap | > reply", "says that it cut"),
        (
            json!({"gen_ai.tool.definitions_ref": "file:///a"}),
            "gap | < ask | > reply",
            "COMPLETION_HOOK",
        ),
        (
            with(input(Value::Null), json!({"gen_ai.input.messages_ref": "s3://a"})),
            "gap | > reply",
            "COMPLETION_HOOK",
        ),
        (
            json!({"gen_ai.input.messages_ref": "s3://a", "vendor.truncated": false}),
            "< ask | > reply",
            "",
        ),
    ] {
        one_gives(asked(more), expected, warning);
    }
    for (count, setting) in
        [("droppedAttributesCount", "ATTRIBUTE_COUNT"), ("droppedEventsCount", "EVENT_COUNT")]
    {
        let dropped = with(span(1, asked(json!({}))), json!({count: 1}));
        gives(&[traces(&[dropped])], &["gap | < ask | > reply"], setting);
    }
}

#[test]
fn messages_that_are_cut_at_any_length_keep_their_words_so_far() {
    let whole = r#"[{"role":"system","parts":[{"type":"text","content":"Rules"}]},
        {"role":"user","parts":[{"content":"a\n\u00e9 b","type":"text"}]}]"#;
    let mut seen = Vec::new();
    for length in 2..whole.len() {
        let record = read(&[traces(&[span(1, gen_ai(&whole[..length]))])]);
        assert!(
            matches!(&record.warnings[..], [only] if only.contains("LENGTH_LIMIT")),
            "{length}"
        );
        let kept = record.told()[0]
            .strip_suffix("gap | > reply")
            .unwrap()
            .trim_end_matches(" | ")
            .to_owned();
        assert!("< Rules | < a\né b".starts_with(&kept), "{length}: {kept}");
        seen.push(kept);
    }
    assert!(seen.contains(&"< Rul".into()) && seen.contains(&"< Rules | < a\né b".into()));

    let cut = r#"[{"role":"assistant","parts":[{"type":"text","content":"rep"#;
    let cut_reply = json!({"gen_ai.output.messages": cut});
    one_gives(asked(cut_reply), "< ask | gap | > rep", "reply is not recorded whole");
}

#[test]
fn openinference_says_what_was_hidden_cut_or_skipped() {
    let reply = json!({"output.value": r#"{"choices": [{"message": {"content": "reply"}}]}"#});
    let second = |part: &str, value: &str| {
        let part = format!("llm.input_messages.1.message.contents.{part}");
        openinference(with(
            reply.clone(),
            json!({"llm.input_messages.1.message.role": "user", part: value}),
        ))
    };
    one_gives(
        second("0.message_content.image.image.url", "__REDACTED__"),
        "< ask | gap | > reply",
        "OPENINFERENCE_",
    );
    one_gives(second("2.message_content.text", "more"), "gap | < ask | < more | > reply", "skips");
    let cut = with(second("0.message_content.text", "four"), json!({"input.value": "{\"me"}));
    one_gives(cut, "< ask | < four | gap | > reply", "LENGTH_LIMIT");
    one_gives(
        openinference(json!({"output.value": "__REDACTED__"})),
        "< ask",
        "OPENINFERENCE_HIDE",
    );
    one_gives(
        json!({"openinference.span.kind": "LLM", "input.value": "ask"}),
        "< ask | gap",
        "llm.input_messages",
    );
}

#[test]
fn a_call_in_attributes_that_we_do_not_know_is_a_gap() {
    let messages = r#"[{"role": "user", "content": "ask"}]"#;
    let reply = r#"{"role": "assistant", "content": "reply"}"#;
    for (attributes, expected) in [
        (json!({"vendor.usage.prompt_tokens": 9}), "gap"),
        (json!({"llm.model_name": "m", "vendor.prompt": "ask"}), "< ask | gap"),
        (
            json!({"mlflow.spanType": "\"CHAT_MODEL\"", "mlflow.spanInputs": messages,
                "mlflow.spanOutputs": reply}),
            "< ask | gap | > reply",
        ),
    ] {
        one_gives(attributes, expected, "looks like a call");
    }
    let record =
        json!({"eventName": "vendor.api_request", "attributes": pairs(&json!({"model": "m"}))});
    gives(&[logs(&[record])], &["gap"], "looks like a call");
}

#[test]
fn a_guardrails_text_is_not_the_models() {
    let stopped = json!({"gen_ai.response.finish_reasons": ["guardrail_intervened"]});
    one_gives(asked(stopped), "< ask | < reply | gap", "guardrail");
}
