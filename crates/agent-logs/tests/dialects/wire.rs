//! Requests and answers as a proxy has them.

use astp_context::Outcome;
use ctxseal_agent_logs::{
    Reading,
    wire::{Answer, Protocol, Request},
};
use serde_json::{Value, json};

use crate::{completion, request, tell_call, with};

fn read(body: Value) -> Request {
    Request::read(Some(Protocol::OpenAiChat), body.to_string().as_bytes())
}

fn answered(status: u16, body: &[u8], is_whole: bool) -> Reading {
    read(request("Hi")).answer(Answer { status, body, is_whole })
}

#[test]
fn a_request_is_kept_as_it_was_sent_but_for_its_secrets() {
    let more = json!({"novel": {"a": "b"}, "novel_rate": 2, "vendor_api_key": "secret", "api_key": "secret",
        "tools": [{"type": "mcp", "authorization": "secret", "headers": {"a": "secret"}}],
        "mcp_servers": [{"name": "s", "authorization_token": "secret"}]});
    let request = read(with(request("[REDACTED]"), more));
    assert_eq!(
        tell_call(&request.sent.call),
        "< [{type:mcp}] | gap | < {novel:{a:b},novel_rate:2} | < [REDACTED]"
    );
    assert!(!request.sent.call.has_unread_input && !format!("{request:?}").contains("secret"));
}

#[test]
fn a_key_inside_a_vendors_setting_is_left_out() {
    let source = json!({"parameters": {"index_name": "faq", "authentication": {"key": "secret"}}});
    let request = read(with(request("Hi"), json!({"data_sources": [source]})));
    assert!(
        tell_call(&request.sent.call).contains("{data_sources:[{parameters:{index_name:faq}}]}")
    );
}

#[test]
fn a_body_that_cannot_be_read_is_one_entry() {
    for body in [&b"{\"a\": 1, \"a\": 2}"[..], b"\xff", b"{}", b"[]", b"what"] {
        let sent = Request::read(Some(Protocol::Anthropic), body).sent;
        assert_eq!(
            tell_call(&sent.call),
            format!("< {}", String::from_utf8_lossy(body).replace('"', ""))
        );
        assert!(sent.call.has_unread_input && sent.warnings.len() == 1);
    }
    let answer = answered(200, b"<html>", true);
    assert!(tell_call(&answer.call) == "< Hi | < <html>" && !answer.warnings.is_empty());
}

#[test]
fn an_error_is_a_failed_call_whatever_its_body() {
    for (status, body) in
        [(429, completion("Yes").to_string()), (200, r#"data: {"error": {"code": 1}}"#.into())]
    {
        let call = answered(status, body.as_bytes(), true).call;
        assert_eq!((tell_call(&call).as_str(), call.outcome), ("< Hi", Outcome::Failed));
    }
}

#[test]
fn a_stream_that_is_cut_at_any_byte_gives_the_start_of_its_words() {
    let chunk = |text: &str| {
        format!(
            "data: {{\"id\": \"c\", \"choices\": [{{\"delta\": {{\"content\": \"{text}\"}}}}]}}\n\n"
        )
    };
    let stream = [
        ": ping\n\n".into(),
        chunk("Zoë "),
        chunk("\\ud83d"),
        chunk("\\ude00!"),
        "data: [DONE]".into(),
    ]
    .concat();
    for length in 0..stream.len() {
        let call = answered(200, &stream.as_bytes()[..length], false).call;
        let words =
            call.replies.first().map(|reply| reply.message_text().into_owned()).unwrap_or_default();
        assert!("Zoë 😀!".starts_with(words.trim_end_matches('\u{fffd}')), "{length}: {words}");
        assert_eq!(call.outcome, Outcome::CutOff, "{length}");
    }
    let whole = answered(200, stream.as_bytes(), true);
    assert_eq!(
        (tell_call(&whole.call).as_str(), whole.call.outcome),
        ("< Hi | > Zoë 😀!", Outcome::Complete)
    );
    assert_eq!((whole.call.response_id.as_deref(), whole.warnings.len()), (Some("c"), 0));
}

#[test]
fn geminis_array_of_chunks_may_be_cut_too() {
    let chunk =
        json!({"candidates": [{"content": {"parts": [{"text": "Ye"}]}}], "modelVersion": "g"});
    let call = answered(200, format!("[{chunk},\n{{\"cand").as_bytes(), false).call;
    assert_eq!((tell_call(&call).as_str(), call.outcome), ("< Hi | > Ye", Outcome::CutOff));
    assert_eq!(call.model.as_deref(), Some("g"));
}

#[test]
fn a_tool_loses_its_credentials_and_keeps_its_arguments() {
    let tools = json!([
        {"type": "remote", "server_url": "https://ann:secret@tools.example/a?k=secret", "extra_headers": "secret"},
        {"search": {"apiKey": "secret", "author": "Ann"}},
        {"parameters": {"properties": {"key": {"type": "string"}}, "key": "secret"}},
        {"name": "f", "parameters": {"default": {"header": "x"}}, "input_schema": {"key": "y"}},
    ]);
    assert_eq!(
        tell_call(&read(with(request("****"), json!({"tools": tools}))).sent.call),
        "< [{server_url:https://tools.example/a,type:remote},{search:{author:Ann}},\
         {parameters:{properties:{key:{type:string}}}},\
         {input_schema:{key:y},name:f,parameters:{default:{header:x}}}] | < ****"
    );
}

#[test]
fn a_body_that_cannot_be_read_keeps_no_credential() {
    for (body, kept) in [
        (r#"{"prompt": "Hi", "max_tokens": 9}"#, "< {prompt: Hi, max_tokens: 9}"),
        (
            r#"{"prompt": "Hi", "api_key": "k", "tools": [{"headers": {"a": "k"}}]}"#,
            "< {prompt:Hi,tools:[{}]}",
        ),
        (r#"{"prompt": "Hi", "Authorization": "k"#, "gap"),
        ("prompt=Hi&api_key=k", "gap"),
        ("Content-Disposition: form-data; name=\"access_token\"\r\n\r\nk", "gap"),
        ("Where is my key", "< Where is my key"),
    ] {
        assert_eq!(tell_call(&Request::read(None, body.as_bytes()).sent.call), kept);
    }
}
