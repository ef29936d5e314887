use attested_context::SigningKey;
use ctxseal_agent_logs::{Error, Options};
use serde_json::{Value, json};

use crate::{Record, record, refusal, told, with};

const CALLED: &str = "> {arguments:null,name:t}";

fn request(id: u8, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

fn call(tool: &str) -> Value {
    request(1, "tools/call", json!({"name": tool}))
}

fn result(id: u8, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "result": result})
}

fn text(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}

#[test]
fn instructions_tools_and_prompts_are_given() {
    let tools = result(2, json!({"tools": [{"name": "t"}]}));
    let prompt = json!({"messages": [{"role": "assistant",
        "content": {"type": "text", "text": "Template"}}]});
    let lines =
        [result(1, json!({"instructions": "Rules"})), tools.clone(), tools, result(3, prompt)];
    assert_eq!(told(&lines), ["< Rules | < [{name:t}] | < Template"]);
}

#[test]
fn a_clients_error_under_the_same_id_is_not_the_tools() {
    let error = json!({"jsonrpc": "2.0", "id": 1, "error": {"message": "No roots"}});
    let lines = [call("t"), request(1, "roots/list", json!({})), error, result(1, text("Real"))];
    assert_eq!(told(&lines), [format!("{CALLED} | < Real")]);
}

#[test]
fn a_result_names_no_tool_while_two_wait_under_its_id() {
    let lines = [
        call("a"),
        call("b"),
        result(1, text("1")),
        result(1, text("2")),
        call("c"),
        result(1, text("3")),
    ];
    let record = record(&lines);
    let sources = record.provisions().map(|provision| provision.source_ref.as_deref());
    assert_eq!(Vec::from_iter(sources), [None, None, Some("c")]);
}

#[test]
fn a_task_gives_its_result_once_or_a_gap() {
    let done = json!({"taskId": "k", "status": "completed", "result": text("Done")});
    let notified = json!({"jsonrpc": "2.0", "method": "notifications/tasks", "params": done});
    let polled = [request(2, "tasks/get", json!({"taskId": "k"})), result(2, done)];
    let fetched = [request(3, "tasks/result", json!({"taskId": "k"})), result(3, text("Done"))];
    for task in [json!({"taskId": "k"}), json!({"task": {"taskId": "k"}})] {
        let started = [call("t"), result(1, task)];
        assert_eq!(told(&started), [format!("{CALLED} | gap")]);
        let all = [&[notified.clone()][..], &polled, &fetched].concat();
        for end in [&all[..1], &polled, &fetched, &all] {
            let record = record(&[&started, end].concat());
            assert_eq!(record.told(), [format!("{CALLED} | < Done")]);
            assert_eq!(record.provisions().next().unwrap().source_ref.as_deref(), Some("t"));
        }
    }
}

#[test]
fn a_call_that_is_retried_with_a_sampled_answer_is_written_once() {
    let question =
        json!({"messages": [{"role": "user", "content": {"type": "text", "text": "Sure?"}}]});
    let asked = json!({"resultType": "input_required",
        "inputRequests": {"q": {"method": "sampling/createMessage", "params": question}}});
    let answers = json!({"q": {"role": "assistant", "content": {"type": "text", "text": "Yes"}}});
    let retry = request(2, "tools/call", json!({"name": "t", "inputResponses": answers}));
    let lines = [call("t"), result(1, asked), retry, result(2, text("Done"))];
    assert_eq!(told(&lines), [format!("{CALLED} | sampling < Sure? | sampling > Yes | < Done")]);
    assert_eq!(told(&lines[..2]), [format!("{CALLED} | sampling < Sure? | gap")]);
}

#[test]
fn a_links_words_are_given_and_a_table_called_arp_is_no_envelope() {
    let link = json!({"type": "resource_link", "description": "Plan"});
    let lines =
        [result(1, json!({"content": [link], "structuredContent": {"arp": [], "content": "x"}}))];
    assert_eq!(
        told(&lines),
        ["< {description:Plan,type:resource_link} | gap | < {arp:[],content:x}"]
    );
}

#[test]
fn a_message_that_is_also_a_wrapper_is_refused() {
    let both =
        json!({"jsonrpc": "2.0", "result": text("One"), "response": {"result": text("Other")}});
    assert!(refusal(both.to_string()).ends_with("not both"));
}

#[test]
fn a_key_refuses_an_attested_result_with_two_readings() {
    let mut options = Options::default();
    options.keys = vec![SigningKey::from_bytes(&[7; 32]).verifying_key().into()];
    let attested = with(text("Signed"), json!({"_meta": {&options.extension_id: {}}}));
    let line = with(result(1, text("Forged")), json!({"response": {"result": attested}}));
    let error = Record::of(&[line.to_string()], options).err().unwrap();
    assert!(matches!(
        error,
        Error::Attestation { error: attested_context::Error::TwoReadings, .. }
    ));
    assert!(error.is_refusal());
}

#[test]
fn only_a_type_and_subtype_is_sealed_from_any_log() {
    let cases = [
        ("text/markdown; owner=Ann", Some("text/markdown")),
        ("application/vnd.api+json", Some("application/vnd.api+json")),
        ("payslip of Ann", None),
        ("payslip/Ann", None),
        ("text/for Ann", None),
    ];
    for (stated, sealed) in cases {
        for line in [
            result(1, json!({"contents": [{"text": "t", "mimeType": stated}]})),
            json!({"role": "user", "parts": [{"type": "blob", "content": "UE5H", "mime_type": stated}]}),
            json!({"kind": "context", "entry_type": "external", "provided_to": "a", "text": "t",
                "media_type": stated}),
        ] {
            assert_eq!(record(&[line]).provisions().next().unwrap().media_type.as_deref(), sealed);
        }
    }
}

#[test]
fn results_and_resources_are_recorded_whatever_their_ids() {
    let asked = |method| request(1, method, json!({"name": "t"}));
    let traffic = [
        asked("tools/call"),
        asked("sampling/createMessage"),
        result(1, json!({"role": "assistant", "content": {"type": "text", "text": "Sampled"}})),
        result(1, with(text(r#"{"a": 1}"#), json!({"structuredContent": {"a": 1}}))),
        result(1, json!({"content": []})),
        result(
            1,
            json!({"contents": [{"uri": "u", "text": "Text"}, {"uri": "u", "blob": "UE5H"}]}),
        ),
        asked("resources/read"),
        json!({"jsonrpc": "2.0", "id": 1, "error": {"code": -1}}),
        asked("resources/read"),
        result(1, json!({"action": "accept", "content": {"elicited": true}})),
    ];
    let expected = [format!(
        "{CALLED} | sampling > Sampled | < {{a: 1}} | <  | < Text | < PNG | < {{code:-1}} | gap"
    )];
    assert_eq!(told(&traffic), expected);
    assert_eq!(told(&[json!(traffic)]), expected);
}

#[test]
fn what_is_checked_is_never_mended_first() {
    let mut options = Options::default();
    options.bind_source_version = true;
    let attested = with(text("HALF"), json!({"_meta": {&options.extension_id: {}}}));
    let line = result(1, attested).to_string().replace("HALF", "\\ud83d");
    assert!(Record::of(&[line], options).err().unwrap().to_string().contains("lone surrogate"));
}
