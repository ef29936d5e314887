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
    let lines =
        [user("a"), assistant("b")].map(|own| with(own, json!({"chat_id": 1, "user_id": "007"})));
    let record = record(&lines);
    assert_eq!(record.told(), ["< a | > b"]);
    assert_eq!(record.conversations[0].0.subject.as_deref(), Some("007"));
}
