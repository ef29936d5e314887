//! A call that does not end well is recorded as what it was, with what had arrived.

use std::{thread, time::Duration};

use astp_context::Outcome;

use crate::{
    rig::Rig,
    samples::{ANTHROPIC, CHAT, GEMINI, REPLY, event},
};

#[test]
fn a_client_that_leaves_before_any_answer_closes_the_upstream() {
    for (request, has_head) in [(CHAT.request, false), (&CHAT.stream_request(), true)] {
        let rig = Rig::new();
        let (mut client, mut upstream) = rig.begin(CHAT.path, "", request);
        if has_head {
            upstream.begin_stream();
            client.head();
        }
        drop(client);
        upstream.assert_closed();
        rig.wait_for_calls_to_end();
        assert_eq!(rig.outcomes(), [Outcome::Abandoned]);
    }
}

#[test]
fn a_client_that_leaves_a_stream_closes_the_upstream() {
    let rig = Rig::new();
    let (client, mut upstream) = rig.begin_stream(&GEMINI);
    drop(client);
    upstream.assert_closed();
    rig.wait_for_calls_to_end();
    assert_eq!(rig.outcomes(), [Outcome::Abandoned]);
    assert!(rig.has_turn("Voi"));
}

#[test]
fn a_stream_that_breaks_reaches_the_client_broken_and_the_conversation_goes_on() {
    let rig = Rig::new();
    let session = "ctxseal-session: s\n";
    let (mut client, mut upstream) = rig.begin(ANTHROPIC.path, session, ANTHROPIC.stream_request());
    let first_block: String = ANTHROPIC.opening[..4].iter().map(|data| event(data)).collect();
    upstream.begin_stream();
    upstream.write_chunk(&first_block);
    drop(upstream);
    client.head();
    assert_eq!(client.chunk().unwrap(), first_block.as_bytes());
    assert_eq!(client.chunk(), None);

    let kept = r#"},{"role":"assistant","content":"Voilà"},{"role":"user","content":"Go on"}]"#;
    let next = ANTHROPIC.request.replace("}]", kept);
    rig.complete(
        rig.post(ANTHROPIC.path, session, next),
        &ANTHROPIC.response.replace(REPLY, "Done"),
    );
    assert_eq!(rig.outcomes(), [Outcome::CutOff, Outcome::Complete]);
    assert_eq!(rig.turns().iter().filter(|(_, text)| text == REPLY).count(), 1);
}

#[test]
fn a_failed_call_and_its_retry_are_one_conversation() {
    let rig = Rig::new();
    let (mut client, upstream) = rig.begin(CHAT.path, "", CHAT.request);
    drop(upstream);
    assert_eq!(client.head().status(), 502);
    let (mut client, mut upstream) = rig.begin(CHAT.path, "", CHAT.request);
    upstream.write_message("HTTP/1.1 529 Overloaded", "connection: close\n", r#"{"error":{}}"#);
    assert_eq!(client.head().status(), 529);
    rig.complete(rig.post(CHAT.path, "", CHAT.request), CHAT.response);
    assert_eq!(rig.outcomes(), [Outcome::Failed, Outcome::Failed, Outcome::Complete]);
    assert_eq!(rig.episodes().len(), 1);
    assert_eq!(rig.turns().iter().filter(|(_, text)| text == "Hi").count(), 1);
    assert!(rig.warnings().contains("the upstream mock failed"));
    assert!(rig.metrics().contains(r#"proxy_calls_total{upstream="mock",outcome="failed"} 2"#));
    assert!(rig.metrics().contains("proxy_request_delay_seconds_count 3"));
}

#[test]
fn silence_is_timed_and_length_is_not() {
    let silence = Duration::from_secs(2);
    let rig = Rig::with(|config| config.silence = silence);
    let (mut unanswered, _upstream) = rig.begin(CHAT.path, "", CHAT.request);
    let (mut client, mut upstream) = rig.begin_stream(&GEMINI);
    for _ in 0..12 {
        thread::sleep(silence / 10);
        upstream.write_chunk(": ping\n\n");
        assert!(client.chunk().is_some());
    }
    assert_eq!(unanswered.head().status(), 504);
    assert_eq!(client.chunk(), None);
    upstream.assert_closed();
    assert_eq!(rig.outcomes(), [Outcome::Failed, Outcome::CutOff]);
}

#[test]
fn a_reply_too_long_to_record_is_cut_off_for_the_client_too() {
    let rig = Rig::with(|config| config.max_body_bytes = 1000);
    let (mut client, mut upstream) = rig.begin_stream(&GEMINI);
    upstream.write_chunk(GEMINI.opening_events().repeat(100));
    assert_eq!(client.chunk(), None);
    assert_eq!(rig.outcomes(), [Outcome::CutOff]);
    assert!(rig.warnings().contains("--max-body"));
}
