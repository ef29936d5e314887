//! Signs of loss in logs and in coding agents' files.

use serde_json::{Value, json};

use crate::{assistant, completion, record, request, told, user, with};

fn line(message: Value) -> Value {
    json!({"type": message["role"], "sessionId": "s", "message": message})
}

#[test]
fn a_placeholder_is_a_gap_and_ordinary_words_are_not() {
    for placeholder in [
        "[REDACTED]",
        "<redacted>",
        " [Scrubbed due to 'password']",
        "***MASKED***",
        "__REDACTED__",
        "[HIDDEN]",
        "<removed>",
        "[User input redacted.]",
    ] {
        let record = record(&[user(placeholder), assistant(placeholder)]);
        assert_eq!(
            (record.told().concat().as_str(), record.warnings.len()),
            ("gap | gap", 2),
            "{placeholder}"
        );
        assert_eq!(told(&[request(placeholder), completion(placeholder)]), ["gap | gap"]);
    }
    for words in [
        "redacted",
        "It says [REDACTED]",
        "[why was my long message redacted]",
        "[1]",
        "**",
        "2 *** 3",
        "The file is hidden",
        "a [truncated]",
    ] {
        assert_eq!(told(&[user(words)]), [format!("< {words}")]);
    }
}

#[test]
fn an_emptied_turn_is_a_gap_where_it_was_not_logged_as_it_was_sent() {
    let emptied = json!({"role": "user", "content": []});
    assert_eq!(told(&[line(emptied.clone())]), ["gap"]);
    assert_eq!(told(&[json!({"type": "response_item", "payload": emptied})]), ["gap"]);
    assert_eq!(told(&[line(json!({"role": "user", "content": ["", "Hi"]}))]), ["<  | < Hi"]);
    assert_eq!(told(&[request("")]), ["< "]);
}

#[test]
fn a_tool_call_with_no_result_is_a_gap_once_the_conversation_goes_on() {
    let call = |reply, id| {
        line(json!({"role": "assistant", "id": reply, "content": [{"type": "tool_use", "id": id}]}))
    };
    let result = |id| {
        line(
            json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": id}]}),
        )
    };
    let done = |reply| line(with(assistant("Done"), json!({"id": reply})));
    let gaps = |lines: &[Value]| told(lines).concat().matches("gap").count();
    assert_eq!(gaps(&[call("m1", "a")]), 0);
    assert_eq!(
        gaps(&[
            call("m1", "a"),
            call("m1", "b"),
            result("a"),
            call("m1", "c"),
            result("c"),
            result("b"),
            done("m2")
        ]),
        0
    );
    assert!(
        told(&[call("m1", "a"), call("m1", "b"), result("b"), done("m2")])[0]
            .ends_with("< b | gap | > Done")
    );

    let item = |id| json!({"type": "function_call", "call_id": id});
    let output = |id| json!({"type": "function_call_output", "call_id": id, "output": "x"});
    assert_eq!(gaps(&[item("a"), item("b"), output("b"), output("a"), assistant("Done")]), 0);
    assert_eq!(gaps(&[item("a"), item("b"), output("b"), item("c"), assistant("Done")]), 2);
}

#[test]
fn a_text_that_litellm_cut_is_kept_before_a_gap() {
    let cut = "My lease... (litellm_truncated skipped 9 chars) ...yours";
    let record = record(&[
        json!({"call_type": "acompletion", "messages": {}, "proxy_server_request": request(cut),
        "response": completion(cut)}),
    ]);
    assert_eq!(record.told(), [format!("< {cut} | gap | gap | > {cut}")]);
    assert!(
        record.warnings.iter().all(|warning| warning.contains("MAX_STRING_LENGTH_PROMPT_IN_DB"))
    );
    let title = record.calls()[0].fetched[0].provision.title.clone().unwrap();
    assert!(ctxseal_agent_logs::remedy(&title).unwrap().contains("limit on length"));
}

#[test]
fn a_text_that_is_flagged_as_cut_is_kept_before_a_gap() {
    let cut = |value| with(value, json!({"truncated": true}));
    assert_eq!(told(&[cut(user("My")), cut(assistant("Ye"))]), ["< My | gap | > Ye | gap"]);
    assert_eq!(told(&[with(user("My"), json!({"truncated": false}))]), ["< My"]);

    let parts =
        json!({"role": "user", "content": [{"type": "text", "text": "My", "isTruncated": true}]});
    for call in [
        json!({"request": {"model": "m", "messages": [parts]}, "response": completion("Yes")}),
        cut(json!({"request": request("My"), "response": completion("Yes")})),
    ] {
        assert_eq!(told(&[call]), ["< My | gap | > Yes"]);
    }
}

#[test]
fn a_mask_that_a_person_could_have_typed_is_kept_before_a_gap() {
    for mask in
        ["****", "*** ***", "XXXXXX", "████", "(redacted)", "<div hidden>", "CONTENT HIDDEN"]
    {
        assert_eq!(
            told(&[user(mask), assistant(mask)]),
            [format!("< {mask} | gap | > {mask} | gap")]
        );
    }
}

#[test]
fn null_content_with_nothing_beside_it_is_a_gap() {
    for role in ["system", "user", "assistant", "tool"] {
        let message = json!({"role": role, "content": null});
        assert_eq!(told(&[json!({"model": "m", "messages": [message]})]), ["gap"], "{role}");
        assert_eq!(told(&[message]), ["gap"], "{role}");
    }
    let answer = |message| told(&[request("Hi"), json!({"choices": [{"message": message}]})]);
    assert_eq!(answer(json!({"content": null})), ["< Hi | gap"]);
    assert!(!answer(json!({"content": null, "tool_calls": [{"id": "1"}]}))[0].contains("gap"));
}
