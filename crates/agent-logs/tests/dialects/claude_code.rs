use serde_json::{Value, json};

use crate::{Record, assistant, jsonl, record, told, user, with};

fn line(message: Value) -> Value {
    json!({"type": message["role"], "sessionId": "s", "message": message})
}

fn queue(operation: &str, content: Option<&str>) -> Value {
    json!({"type": "queue-operation", "operation": operation, "sessionId": "s", "content": content})
}

fn attachment(attachment: Value) -> Value {
    json!({"type": "attachment", "sessionId": "s", "attachment": attachment})
}

#[test]
fn a_queued_prompt_is_recorded_once_if_it_was_delivered() {
    let (enqueue, remove, dequeue) =
        (queue("enqueue", Some("Also")), queue("remove", None), queue("dequeue", None));
    let carried = attachment(json!({"type": "queued_command", "prompt": "Also"}));
    let (other, typed) = (queue("enqueue", Some("Other")), line(user("Also")));
    let cases = [
        (vec![&enqueue, &remove], "< Also | > Done"),
        (vec![&enqueue, &remove, &carried], "< Also | > Done"),
        (vec![&enqueue, &carried, &remove], "< Also | > Done"),
        (vec![&carried], "< Also | > Done"),
        (vec![&enqueue, &dequeue, &typed], "< Also | > Done"),
        (vec![&other, &enqueue, &dequeue, &typed, &remove], "< Also | < Other | > Done"),
        (vec![&enqueue], "> Done"),
    ];
    for (lines, expected) in cases {
        let lines = Vec::from_iter(lines.into_iter().cloned().chain([line(assistant("Done"))]));
        assert_eq!(told(&lines), [expected], "{lines:?}");
    }
    assert_eq!(told(&[other, queue("popAll", Some("Other")), enqueue, remove.clone()]), ["< Also"]);
    assert_eq!(told(&[queue("enqueue", None), remove]), ["gap"]);
    assert_eq!(told(&[attachment(json!({"type": "queued_command"}))]), ["gap"]);
}

#[test]
fn attachments_are_given_unless_no_model_sees_them() {
    let lines = [
        attachment(
            json!({"type": "file", "filename": "a", "content": {"file": {"content": "Say \"a\"\n"}}}),
        ),
        attachment(
            json!({"type": "file", "content": {"file": {"base64": "UE5H", "type": "image/png"}}}),
        ),
        attachment(json!({"type": "nested_memory", "content": {"content": "Be brief"}})),
        attachment(json!({"type": "date_change", "newDate": "today"})),
        attachment(json!({"type": "command_permissions", "allowedTools": ["Read"]})),
        with(
            attachment(json!({"type": "plan_mode"})),
            json!({"rendered": [{"content": "Plan first"}]}),
        ),
        json!({"type": "system", "subtype": "local_command", "content": "/cost"}),
        json!({"type": "system", "subtype": "turn_duration", "content": "9 s"}),
    ];
    let expected = "< Say a\n | < PNG | < Be brief | < {newDate:today,type:date_change} \
        | < Plan first | < /cost";
    assert_eq!(told(&lines), [expected]);
}

#[test]
fn a_subagent_has_its_own_turns_once_from_whichever_file() {
    let session = json!({"sessionId": "0b9c5d4e-6f3a-4c2b-9d1e-7a8b9c0d1e2f"});
    let inner = [
        json!({"uuid": "1", "message": user("Audit")}),
        json!({"uuid": "2", "message": assistant("Clean")}),
    ];
    let progress = inner.clone().map(|inner| {
        let data =
            json!({"type": "agent_progress", "agentId": "7", "prompt": "Audit", "message": inner});
        with(json!({"type": "progress", "data": data}), session.clone())
    });
    let sidechain = inner.map(|inner| {
        with(with(inner, json!({"isSidechain": true, "agentId": "7"})), session.clone())
    });
    let (parent, child) = (jsonl(&progress), jsonl(&sidechain));
    for logs in [&[&parent][..], &[&child], &[&parent, &child], &[&child, &parent]] {
        assert_eq!(Record::of(logs, Default::default()).unwrap().told(), ["7 < Audit | 7 > Clean"]);
    }
}

#[test]
fn the_agent_sdk_names_subagents_by_their_call_and_omits_the_prompt() {
    let sdk = |message, parent: Option<&str>| {
        json!({"message": message, "session_id": "s",
        "parent_tool_use_id": parent})
    };
    let lines = [
        json!({"type": "system", "subtype": "init", "session_id": "s"}),
        sdk(assistant("Asking"), None),
        sdk(user("Audit"), Some("task")),
        json!({"type": "result", "result": "Asking"}),
    ];
    assert_eq!(told(&lines), ["gap | > Asking | task < Audit"]);
}

#[test]
fn interleaved_sessions_stay_apart_in_any_spelling() {
    let turns =
        [("a", user("Ann")), ("b", user("Bo")), ("a", assistant("1")), ("b", assistant("2"))];
    type Layout = fn((&str, Value)) -> Value;
    let layouts: [Layout; 3] = [
        |(session, message)| json!({"sessionId": session, "message": message}),
        |(session, message)| json!({"session_id": session, "message": message}),
        |(session, message)| with(message, json!({"conversation_id": session})),
    ];
    for layout in layouts {
        let lines = turns.clone().map(layout);
        let record = record(&lines);
        assert_eq!(record.told(), ["< Ann | > 1", "< Bo | > 2"]);
        assert_eq!(record.transcripts()[1].labels.session.as_deref(), Some("b"));
    }
}

#[test]
fn a_repeated_line_counts_once_but_a_repeated_prompt_twice() {
    let typed = |uuid, text| with(line(user(text)), json!({"uuid": uuid}));
    let lines = [typed("1", "Yes"), typed("1", "Yes"), typed("2", "Yes"), typed("2", "Edited")];
    assert_eq!(told(&lines), ["< Yes | < Yes | < Edited"]);
}

#[test]
fn no_model_wrote_a_synthetic_message() {
    let synthetic = |text| line(with(assistant(text), json!({"model": "<synthetic>"})));
    let error = with(synthetic("API Error"), json!({"isApiErrorMessage": true}));
    assert_eq!(told(&[error, synthetic("No response requested.")]), ["< No response requested."]);
}

#[test]
fn a_queued_prompt_whose_attachment_comes_after_a_reply_is_recorded_there_alone() {
    let carried = attachment(json!({"type": "queued_command", "prompt": "Also"}));
    let taken = [queue("enqueue", Some("Also")), queue("remove", None), line(assistant("Working"))];
    let done = line(assistant("Done"));
    assert_eq!(
        told(&[&taken[..], &[carried.clone(), done.clone()]].concat()),
        ["> Working | < Also | > Done"]
    );
    assert_eq!(told(&[&taken[..], &[done]].concat()), ["< Also | > Working | > Done"]);
    let once = [&taken[..], &[carried]].concat();
    assert_eq!(told(&[once.clone(), once].concat()), ["> Working | < Also | > Working | < Also"]);
}

fn chained(number: u8, parent: Option<u8>, session: &str, message: Value) -> Value {
    let id = |number| format!("00000000-0000-4000-8000-{number:012}");
    with(
        line(message),
        json!({"uuid": id(number), "parentUuid": parent.map(id), "sessionId": session}),
    )
}

#[test]
fn a_chain_of_parents_keeps_its_first_session_and_a_broken_one_has_a_gap() {
    let lines = [
        chained(1, None, "a", user("Ann")),
        chained(2, None, "x", user("Bo")),
        chained(3, Some(1), "b", assistant("1")),
        with(queue("remove", Some("Also")), json!({"sessionId": "b"})),
    ];
    assert_eq!(told(&lines), ["< Ann | > 1 | < Also", "< Bo"]);
    assert_eq!(told(&lines[2..3]), ["> 1 | gap"]);
    assert_eq!(
        told(&[chained(2, Some(1), "a", assistant("1")), lines[0].clone()]),
        ["> 1 | < Ann"]
    );
}

#[test]
fn a_subagent_that_left_no_turns_is_a_gap() {
    let call =
        json!({"role": "assistant", "content": [{"type": "tool_use", "id": "t", "name": "Agent"}]});
    let result = json!({"role": "user",
        "content": [{"type": "tool_result", "tool_use_id": "t", "content": "Found"}]});
    let session = "0b9c5d4e-6f3a-4c2b-9d1e-7a8b9c0d1e2f";
    let named =
        with(chained(2, Some(1), session, result), json!({"toolUseResult": {"agentId": "7"}}));
    let parent = jsonl(&[chained(1, None, session, call), named]);
    let child = |id| {
        jsonl(&[with(
            chained(3, None, session, user("Look")),
            json!({"isSidechain": true, "agentId": id}),
        )])
    };
    let last = |logs: &[&String]| {
        let record = Record::of(logs, Default::default()).unwrap();
        crate::tell(record.turns().last().unwrap())
    };
    assert_eq!(last(&[&parent]), "7 gap");
    assert_eq!(last(&[&parent, &child("8")]), "7 gap");
    assert_eq!(last(&[&parent, &child("7")]), "7 < Look");
}

#[test]
fn a_subagents_turns_that_are_only_in_its_list_are_recorded_once() {
    let said = |uuid: Option<&str>, text| json!({"type": "assistant", "uuid": uuid, "message": assistant(text)});
    for ids in [[Some("1"), Some("2"), Some("3")], [None; 3]] {
        let all = [said(ids[0], "One"), said(ids[1], "Two"), said(ids[2], "Three")];
        let progress = |count: usize| {
            json!({"type": "progress", "sessionId": "s", "data": {"type": "agent_progress", "agentId": "7",
                "prompt": "Go", "message": all[count - 1], "normalizedMessages": all[..count]}})
        };
        assert_eq!(told(&[progress(2), progress(3)]), ["7 < Go | 7 > One | 7 > Two | 7 > Three"]);
    }
}
