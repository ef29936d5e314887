use ctxseal_agent_logs::Options;
use serde_json::{Value, json};

use crate::{Record, assistant, completion, jsonl, record, request, told, user, with};

/// A request whose words are the user's and the assistant's by turns.
fn history(words: &str) -> Value {
    let turns = words.split(' ').zip([user, assistant].into_iter().cycle());
    json!({"model": "m", "messages": Value::from_iter(turns.map(|(word, turn)| turn(word)))})
}

fn last(lines: &[Value]) -> String {
    told(lines).into_iter().rfind(|call| call.contains('>')).unwrap()
}

#[test]
fn two_busy_workers_never_get_each_others_replies() {
    let mut lines = vec![request("0")];
    for number in 1..300 {
        lines.extend([request(&number.to_string()), completion("To the one before")]);
    }
    assert!(told(&lines).iter().all(|call| call.starts_with("gap") || !call.contains('>')));
}

#[test]
fn a_slow_request_still_waits_while_another_conversation_goes_on() {
    let reply = completion;
    let lines = [
        request("Ann"),
        history("b"),
        reply("B"),
        history("b B c"),
        reply("C"),
        history("b B c C d"),
    ];
    assert_eq!(last(&[&lines[..], &[reply("To Ann")]].concat()), "gap | > To Ann");
    let strangers =
        [request("Hi"), reply("Yes"), request("Hi"), history("Hi Yes more"), reply("To Bo")];
    assert_eq!(last(&strangers), "gap | > To Bo");
}

#[test]
fn a_lost_request_is_named_and_stops_waiting_once_the_log_shows_it_to_be_over() {
    let lost = [history("a A b"), request("Bo"), completion("1")];
    assert!(record(&lost).warnings[0].contains("the first on line 1;"));
    let retried = [history("a A b"), completion("B")];
    assert_eq!(last(&[&lost[..], &retried].concat()), "< a | = A | < b | > B");

    let at = |second: u64| with(completion("Yes"), json!({"created": 1_772_357_400 + second}));
    let after = |pause| last(&[request("Ann"), request("Bo"), at(0), request("Cy"), at(pause)]);
    assert_eq!([after(60), after(601)], ["gap | > Yes", "< Cy | > Yes"]);
}

#[test]
fn a_failed_call_waits_for_nothing() {
    for failed in [
        json!({"request": request("Ann"), "error": "timeout"}),
        json!({"request": request("Ann"), "response": {"status_code": 429, "body": {"detail": "Slow"}}}),
        json!({"request": request("Ann"), "response": {"status": 504}}),
    ] {
        assert_eq!(told(&[failed, request("Bo"), completion("1")]), ["< Ann", "< Bo | > 1"]);
    }
}

#[test]
fn halves_that_name_their_session_find_each_other() {
    let bare = |half, _, session| with(half, json!({"session_id": session}));
    let wrapped = |half: Value, key: &str, session: &str| json!({key: half, "session_id": session});
    for line in [&bare as &dyn Fn(Value, &'static str, &'static str) -> Value, &wrapped] {
        let asked = [line(request("Ann"), "request", "a"), line(request("Bo"), "request", "b")];
        let answered =
            [line(completion("1"), "response", "a"), line(completion("2"), "response", "b")];
        assert_eq!(told(&[asked, answered].concat()), ["< Ann | > 1", "< Bo | > 2"]);
    }
}

#[test]
fn a_member_beside_a_requests_body_is_unknown() {
    let log =
        jsonl(&[json!({"request": {"url": "/v1", "body": request("Hi"), "context": "More"}})]);
    let unknown = Record::of(&[log], Options::default()).unwrap().unknown;
    assert!(matches!(&unknown[..], [only] if only.contains("\"context\"")), "{unknown:?}");
}
