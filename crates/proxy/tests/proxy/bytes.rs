//! What passes is unchanged, and its copy is read.

use std::io::Write;

use astp_context::Outcome;
use flate2::{
    Compression,
    write::{GzEncoder, ZlibEncoder},
};

use crate::{
    rig::Rig,
    samples::{ALL, ANTHROPIC, CHAT, REPLY, event},
};

#[test]
fn each_protocol_passes_unchanged_and_is_recorded() {
    for sample in ALL {
        let rig = Rig::new();
        let ours = "ctxseal-subject: ann\nCtxseal-Token: t\nconnection: x-hop\nx-hop: 1\n";
        let mut client = rig.post(
            sample.path,
            &format!("x-api-key: k\nx-novel: a\nx-novel: b\n{ours}"),
            sample.request,
        );
        let mut upstream = rig.accept();
        let (head, body) = upstream.message();
        assert_eq!(body, sample.request.as_bytes());
        let (path, length, host) = (sample.path, body.len(), rig.upstream.local_addr().unwrap());
        let headers = format!(
            "x-api-key: k\nx-novel: a\nx-novel: b\ncontent-length: {length}\nhost: {host}\n"
        );
        assert_eq!(head.0.replace('\r', ""), format!("POST {path} HTTP/1.1\n{headers}\n"));

        upstream.write_message("HTTP/1.1 200 OK", "request-id: r1\n", sample.response);
        let (head, body) = client.message();
        assert_eq!(head.get("request-id"), Some("r1"));
        assert_eq!(body, sample.response.as_bytes());
        assert!(rig.has_turn("Hi") && rig.has_turn(REPLY), "{path}");
        assert_eq!(rig.outcomes(), [Outcome::Complete]);
    }
}

#[test]
fn each_byte_of_a_stream_goes_on_before_the_next_arrives() {
    for sample in ALL {
        let rig = Rig::new();
        let (mut client, mut upstream) = rig.begin(sample.stream_path, "", sample.stream_request());
        upstream.begin_stream();
        assert_eq!(client.head().get("x-accel-buffering"), Some("no"));
        let unknown = ": still there\n\nevent: ping\ndata: {\"type\": \"ping\"}\n\n";
        for byte in [unknown, &sample.opening_events(), &event(sample.closing)].concat().bytes() {
            upstream.write_chunk([byte]);
            assert_eq!(client.chunk().unwrap(), [byte]);
        }
        upstream.write_chunk("");
        assert_eq!(client.rest_of_chunks().unwrap(), b"");
        assert!(rig.has_turn(REPLY), "{}", sample.path);
        assert_eq!(rig.outcomes(), [Outcome::Complete]);
    }
}

#[test]
fn a_model_that_writes_the_closing_words_does_not_end_its_reply() {
    for words in
        ["message_stop", "response.completed", r"\ndata: [DONE]\n", r#"\"type\":\"message_stop\""#]
    {
        let rig = Rig::new();
        let (mut client, mut upstream) = rig.begin(CHAT.path, "", CHAT.stream_request());
        upstream.begin_stream();
        client.head();
        upstream.write_chunk(event(&CHAT.opening[0].replace(REPLY, words)));
        client.chunk();
        upstream.write_chunk(CHAT.opening_events() + &event(CHAT.closing));
        client.chunk();
        assert!(rig.turns().iter().any(|(_, text)| text.ends_with(REPLY)), "{words}");
    }
}

fn compress(coding: &str, text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer: Box<dyn Write> = match coding {
        "gzip" => Box::new(GzEncoder::new(&mut bytes, Compression::fast())),
        "deflate" => Box::new(ZlibEncoder::new(&mut bytes, Compression::fast())),
        "zstd" => return zstd::encode_all(text.as_bytes(), 1).unwrap(),
        // One uncompressed meta-block, and an empty last one (RFC 7932 §9.2).
        _ => {
            let header = ((text.len() as u32 - 1) << 4 | 1 << 20).to_le_bytes();
            return [&header[..3], text.as_bytes(), &[3]].concat();
        }
    };
    writer.write_all(text.as_bytes()).unwrap();
    drop(writer);
    bytes
}

#[test]
fn compressed_bodies_pass_as_they_are_and_are_read() {
    let stream = ANTHROPIC.opening_events() + &event(ANTHROPIC.closing);
    for coding in ["gzip", "deflate", "br", "zstd"] {
        for (request, response) in
            [(ANTHROPIC.request, ANTHROPIC.response), (&ANTHROPIC.stream_request(), &stream)]
        {
            let rig = Rig::new();
            let header = format!("content-encoding: {coding}\n");
            let mut client = rig.post(ANTHROPIC.path, &header, compress(coding, request));
            let mut upstream = rig.accept();
            assert_eq!(upstream.message().1, compress(coding, request));
            upstream.begin_chunks(&header);
            for piece in compress(coding, response).chunks(7).chain([&b""[..]]) {
                upstream.write_chunk(piece);
            }
            let (head, body) = client.message();
            assert_eq!(head.get("content-encoding"), Some(coding));
            assert_eq!(body, compress(coding, response));
            assert!(rig.has_turn("Hi") && rig.has_turn(REPLY), "{coding}");
            assert_eq!(rig.outcomes(), [Outcome::Complete]);
        }
    }
}

#[test]
fn an_error_and_a_redirect_go_back_as_they_came() {
    let body = compress("gzip", r#"{"error":{"message":"Slow down."}}"#);
    for (status, header, value) in [(429, "retry-after", "17"), (307, "location", "/elsewhere")] {
        let rig = Rig::new();
        let (mut client, mut upstream) = rig.begin(CHAT.path, "", CHAT.stream_request());
        let headers = format!("content-encoding: gzip\n{header}: {value}\n");
        upstream.write_message(&format!("HTTP/1.1 {status} No"), &headers, &body);
        let (head, received) = client.message();
        assert_eq!((head.status(), head.get(header)), (status, Some(value)));
        assert_eq!(head.get("content-length"), Some(&*body.len().to_string()));
        assert_eq!(received, body);
        rig.assert_upstream_was_not_called();
        assert_eq!(rig.outcomes(), [Outcome::Failed]);
    }
}

#[test]
fn any_spelling_of_a_path_is_recorded() {
    for path in [
        "/openai/deployments/gpt/chat/completions?api-version=2024-10-21",
        "/chat/completions",
        "/v1//chat/completions/",
        "/v1/Chat/%63ompletions",
    ] {
        let rig = Rig::new();
        rig.complete(rig.post(path, "", CHAT.request), CHAT.response);
        assert!(rig.has_turn("Hi") && rig.has_turn(REPLY), "{path}");
    }
}

#[test]
fn a_model_call_that_cannot_be_read_goes_through_and_is_kept() {
    for (path, headers, body) in [
        (CHAT.path, "", r#"{"model": "m", "messages": ["#),
        (CHAT.path, "content-encoding: gzip\n", "this is no gzip at all"),
        ("/v1/completions", "", r#"{"model": "m", "prompt": "Once"}"#),
        ("/v1/completions", "", r#"{"prompt": "Once"}"#),
        ("/generate", "", r#"{"inputs": "Once"}"#),
        ("/invocations", "", r#"{"messages": []}"#),
        ("/api/chat", "", CHAT.request),
        ("/model/m/converse", "", r#"{"messages": []}"#),
    ] {
        let rig = Rig::new();
        rig.complete(rig.post(path, headers, body), r#"{"text": "upon a time"}"#);
        assert!(rig.has_turn(body), "{path}");
        assert!(rig.all_that_is_kept().contains("upon a time"), "{path}");
        assert!(!rig.warnings().is_empty());
    }
}

#[test]
fn what_is_no_inference_is_only_forwarded() {
    let rig = Rig::new();
    for path in ["/v1/messages/count_tokens", "/v1/embeddings", "/v1beta/models/m:countTokens"] {
        rig.complete(rig.post(path, "", CHAT.request), "{}");
    }
    for path in ["/v1/realtime/client_secrets", "/v1/realtime/sessions", "/v1alpha/auth_tokens"] {
        rig.complete(rig.post(path, "", r#"{"model": "m"}"#), r#"{"value": "a new key"}"#);
    }
    rig.complete(rig.post("/oauth/token", "", r#"{"refresh_token": "r"}"#), "{}");
    rig.complete(rig.send("GET /proxy/mock/v1/models", "", ""), "{}");
    rig.complete(rig.send("DELETE /proxy/mock/v1/responses/resp_1", "", ""), "{}");
    assert!(rig.episodes().is_empty());
    assert_eq!(rig.warnings(), "");
}
