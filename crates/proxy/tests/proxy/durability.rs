//! Nothing gets through before it is on record.

use std::{thread, time::Duration};

use astp_context::Outcome;
use serde_json::Value;

use crate::{
    rig::Rig,
    samples::{ALL, ANTHROPIC, CHAT, GEMINI, REPLY, event},
};

const MOMENT: Duration = Duration::from_millis(300);

#[test]
fn a_request_waits_for_the_store() {
    let rig = Rig::new();
    let lock = rig.lock_store();
    let mut client = rig.post(CHAT.path, "", CHAT.request);
    client.assert_silent_for(MOMENT);
    rig.assert_upstream_was_not_called();
    drop(lock);
    let _upstream = rig.accept();
    assert!(rig.has_turn("Hi"));
    assert_eq!(rig.outcomes(), [Outcome::Pending]);
}

#[test]
fn the_closing_event_of_a_stream_waits_for_the_store() {
    for sample in ALL {
        let rig = Rig::new();
        let (mut client, mut upstream) = rig.begin_stream(&sample);
        let lock = rig.lock_store();
        let closing = event(sample.closing);
        // Only Gemini's clients read on to the end of the response.
        let end = if sample.path == GEMINI.path { "0\r\n\r\n" } else { "" };
        upstream.write(format!("{:x}\r\n{closing}\r\n{end}", closing.len()));
        client.assert_silent_for(MOMENT);
        drop(lock);
        assert_eq!(client.chunk().unwrap(), closing.as_bytes());
        assert!(rig.has_turn(REPLY));
        drop(client);
        rig.wait_for_calls_to_end();
        assert_eq!(rig.outcomes(), [Outcome::Complete]);
    }
}

#[test]
fn a_document_waits_for_the_store_but_white_space_before_it_does_not() {
    let rig = Rig::new();
    let (mut client, mut upstream) = rig.begin(CHAT.path, "", CHAT.request);
    let lock = rig.lock_store();
    upstream.begin_chunks("content-type: application/json\n");
    upstream.write_chunk("\n");
    client.head();
    assert_eq!(client.chunk().unwrap(), b"\n");
    upstream.write_chunk(CHAT.response);
    upstream.write_chunk("");
    client.assert_silent_for(MOMENT);
    drop(lock);
    assert_eq!(client.rest_of_chunks().unwrap(), CHAT.response.as_bytes());
    assert!(rig.has_turn(REPLY));
}

#[test]
fn a_store_that_cannot_be_written_lets_nothing_through() {
    let refuses = |sample: &crate::samples::Sample, pointer: &str, expected: &str| {
        let rig = Rig::new();
        let _lock = rig.lock_store();
        let (head, body) = rig.post(sample.path, "", sample.request).message();
        assert_eq!((head.status(), head.get("retry-after")), (503, Some("1")));
        let body: Value = serde_json::from_slice(&body).unwrap();
        assert_eq!(body.pointer(pointer).unwrap(), expected);
        assert!(body["error"]["message"].as_str().unwrap().contains("store cannot be written"));
        rig.assert_upstream_was_not_called();
    };
    // Each waits until the writer gives up, so they wait together.
    thread::scope(|scope| {
        scope.spawn(|| refuses(&CHAT, "/error/type", "api_error"));
        scope.spawn(|| refuses(&ANTHROPIC, "/type", "error"));
        scope.spawn(|| refuses(&GEMINI, "/error/status", "UNAVAILABLE"));
        scope.spawn(|| {
            let rig = Rig::new();
            let (mut document, mut first) = rig.begin(CHAT.path, "", CHAT.request);
            let (mut stream, mut second) = rig.begin_stream(&CHAT);
            let _lock = rig.lock_store();
            first.answer(CHAT.response);
            second.write_chunk(event(CHAT.closing));
            assert_eq!(document.head().status(), 503);
            assert_eq!(stream.chunk(), None);
        });
    });
}
