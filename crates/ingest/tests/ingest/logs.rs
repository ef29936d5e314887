//! Logs as they come: folders, empty files, unknown items.

use std::fs;

use ctxseal_ingest::{Options, Recording, Source, store::Posture};
use serde_json::{Value, json};

use crate::fixture::{Folder, transcript};

#[test]
fn a_folder_gives_its_logs_by_name_and_says_what_it_passed_over() {
    let folder = Folder::new();
    let logs = tempfile::tempdir().unwrap();
    assert_eq!(Source::all_at(logs.path()).unwrap_err().code(), "no_logs");
    fs::create_dir(logs.path().join("b")).unwrap();
    for (name, content) in [
        ("c.JSONL", transcript("c")),
        ("b/agent.log.1", transcript("b")),
        ("a.jsonl", transcript("a")),
        (".hidden.jsonl", transcript("hidden")),
        ("empty.jsonl", "\n".into()),
        ("index.json", r#"{"version": 1}"#.into()),
        ("notes.txt", "not JSON".into()),
    ] {
        fs::write(logs.path().join(name), content).unwrap();
    }
    let start = |options| Recording::start(Source::all_at(logs.path()).unwrap(), options, |_| {});
    let outcome = start(Options::default()).unwrap().store(&mut folder.store()).unwrap();
    assert_eq!(folder.episodes(), ["a", "c", "b"]);
    for name in ["empty.jsonl", "index.json", "notes.txt"] {
        assert!(
            outcome.warnings.iter().any(|warning| warning.contains(name)),
            "{:?}",
            outcome.warnings
        );
    }

    let mut options = Options::default();
    options.seal = Some(Posture::AllExternal);
    assert_eq!(start(options).unwrap_err().code(), "unknown_items");
}

#[test]
fn an_empty_log_is_passed_over_among_others_and_an_error_alone() {
    let folder = Folder::new();
    assert_eq!(folder.try_record(&["", &transcript("a")], |_| {}).unwrap().warnings.len(), 1);
    assert!(!folder.try_record(&["", " "], |_| {}).unwrap_err().is_refusal());
    assert_eq!(folder.episodes(), ["a"]);
}

#[test]
fn a_log_of_root_spans_labels_the_calls_of_an_earlier_one_and_is_empty_otherwise() {
    let export =
        |span: Value| json!({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}).to_string();
    let attribute = |key: &str, text: &str| json!({"key": key, "value": {"stringValue": text}});
    let said =
        |role| json!([{"role": role, "parts": [{"type": "text", "content": "hi"}]}]).to_string();
    let [trace, root_id] = ["1".repeat(32), "2".repeat(16)];
    let root = export(
        json!({"traceId": trace, "spanId": root_id, "attributes": [attribute("user.id", "u-17")]}),
    );
    let attributes = [
        attribute("gen_ai.operation.name", "chat"),
        attribute("gen_ai.input.messages", &said("user")),
        attribute("gen_ai.output.messages", &said("assistant")),
    ];
    let id = "3".repeat(16);
    let call =
        json!({"traceId": trace, "spanId": id, "parentSpanId": root_id, "attributes": attributes});

    let folder = Folder::new();
    assert_eq!(folder.try_record(&[&root], |_| {}).unwrap_err().code(), "log_empty");
    folder.try_record(&[&export(call)], |_| {}).unwrap();
    let episode = folder.try_record(&[&root], |_| {}).unwrap().episodes[0].episode_id;
    assert_eq!(folder.store().labels(episode).unwrap()["subject"], "u-17");
}

#[test]
fn an_unknown_item_rules_out_all_external_for_later_runs_too() {
    let folder = Folder::new();
    let first =
        folder.record("{\"role\": \"user\", \"content\": \"a\"}\n{\"type\": \"hologram\"}", |_| {});
    let episode_id = first.episodes[0].episode_id;
    let refused = folder.store().seal(episode_id, Posture::AllExternal).unwrap_err();
    assert!(refused.is_refusal() && refused.code() == "unknown_items");
    let tail = folder.try_record(&[&transcript("B")], |options| {
        options.labels = vec!["session=s".parse().unwrap()];
        options.seal = Some(Posture::AllExternal);
    });
    assert_eq!(tail.unwrap_err().code(), "unknown_items");
    assert_eq!(folder.episodes(), ["a"]);
    folder.store().seal(episode_id, Posture::DeclaredOnly).unwrap();
}
