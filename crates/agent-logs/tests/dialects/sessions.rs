//! Conversations that share a log never share an episode, however their id is spelled.

use serde_json::{Value, json};

use crate::{assistant, record, told, user, with};

#[test]
fn interleaved_messages_are_parted_on_lines_in_wrappers_and_in_an_array() {
    let spellings: [fn(u8) -> Value; 6] = [
        |id| json!({"chat_id": id}),
        |id| json!({"session": id}),
        |id| json!({"thread_id": id}),
        |id| json!({"conversationId": id.to_string()}),
        |id| json!({"conversation_id": id.to_string()}),
        |id| json!({"metadata": {"session_id": id}}),
    ];
    let turns = [(1, user("a")), (2, user("x")), (1, assistant("b")), (2, assistant("y"))];
    for spelling in spellings {
        let lines = turns.clone().map(|(id, message)| with(message, spelling(id)));
        assert_eq!(told(&lines), ["< a | > b", "< x | > y"]);
        assert_eq!(told(&[json!(lines)]), ["< a | > b", "< x | > y"]);
    }
    let wrapped = turns.map(|(id, message)| json!({"conversation_id": id, "message": message}));
    assert_eq!(told(&wrapped), ["< a | > b", "< x | > y"]);
}

#[test]
fn mcp_sessions_number_their_requests_apart() {
    let call =
        |tool| json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool}});
    let result =
        json!({"jsonrpc": "2.0", "id": 1, "result": {"content": [{"type": "text", "text": "r"}]}});
    let handshake = json!({"jsonrpc": "2.0", "id": 0, "result": {"instructions": "i"}});
    let line = |id: Value, message| json!({"session_id": id, "message": message});
    let lines = [
        line(Value::Null, handshake),
        line("1".into(), call("f")),
        line("2".into(), call("g")),
        line("2".into(), result),
    ];
    assert_eq!(
        told(&lines),
        ["< i | > {arguments:null,name:f} | gap", "> {arguments:null,name:g} | < r"]
    );
}

#[test]
fn the_user_on_a_sessions_messages_is_its_subject() {
    let lines = [user("a"), assistant("b")]
        .map(|message| with(message, json!({"chat_id": 1, "user_id": "007"})));
    let record = record(&lines);
    assert_eq!(record.told(), ["< a | > b"]);
    assert_eq!(record.transcripts()[0].labels.subject.as_deref(), Some("007"));

    let of = |subject, message| with(message, json!({"chat_id": 1, "user_id": subject}));
    assert_eq!(
        told(&[of(1, user("a")), of(2, user("x")), of(1, assistant("b"))]),
        ["< a | > b", "< x"]
    );
}

#[test]
fn coding_agents_name_their_session_and_subject_inside_a_request() {
    let packed =
        |account| json!({"session_id": "s", "account_uuid": account, "device_id": "d"}).to_string();
    for (more, session, subject) in [
        (json!({"metadata": {"user_id": packed("a")}}), Some("s"), Some("a")),
        (json!({"metadata": {"user_id": packed("")}}), Some("s"), Some("d")),
        (json!({"metadata": {"user_id": "user_d_account_a_session_s"}}), Some("s"), Some("a")),
        (json!({"metadata": {"user_id": "user_17"}}), None, Some("user_17")),
        (json!({"client_metadata": {"thread_id": "t", "session_id": "s"}}), Some("t"), None),
    ] {
        let record = record(&[with(crate::request("Hi"), more)]);
        let labels = &record.calls()[0].labels;
        assert_eq!((labels.session.as_deref(), labels.subject.as_deref()), (session, subject));
    }
}
