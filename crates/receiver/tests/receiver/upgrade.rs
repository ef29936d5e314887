//! The folder of a 0.1.0 `serve` that was stopped with one call in the session `old`, one event in the
//! session `events`, and a call's input in `waiting.jsonl`.

use std::{fs, io, sync::Arc, time::Duration};

use flate2::bufread::GzDecoder;
use serde_json::json;
use tempfile::TempDir;

use crate::{Service, call, eventually, parts, traces};

fn old_folder() -> Arc<TempDir> {
    let folder = TempDir::new().unwrap();
    let mut database = GzDecoder::new(&include_bytes!("../fixtures/served-by-0.1.0.db.gz")[..]);
    io::copy(&mut database, &mut fs::File::create(folder.path().join("ctxseal.db")).unwrap())
        .unwrap();
    let torn = [include_str!("../fixtures/waiting.jsonl"), "[[{\"is_sp"].concat();
    fs::write(folder.path().join("waiting.jsonl"), torn).unwrap();
    folder.into()
}

#[test]
fn retries_of_what_it_recorded_are_known() {
    let service = Service::in_folder(old_folder(), |_| {});
    service.export(&traces(&[call(7, "old", &["a", "b"])]));
    let event = r#"{"kind": "segment", "author": "agent", "text": "event"}"#;
    let answer =
        service.send("POST", "/v1/events?session=events", &[("Idempotency-Key", "k")], event);
    assert_eq!(answer.json()["ids"], json!(["e62a56a1-7ddb-4a8a-a864-753d637fe412"]));
    assert_eq!(service.conversations(), ["a b", "event"]);
}

#[test]
fn its_waiting_call_is_taken_over() {
    let service = Service::in_folder(old_folder(), |_| {});
    assert!(!service.folder.path().join("waiting.jsonl").exists());
    service.export(&parts::reply());
    assert_eq!(service.conversations()[2..], ["question answer"]);
}

#[test]
fn a_conversation_that_it_left_open_is_sealed_and_goes_on_in_a_linked_episode() {
    let service = Service::in_folder(old_folder(), |config| config.writer.idle = Duration::MAX);
    service.export(&traces(&[call(8, "old", &["a", "b", "c", "d"])]));
    assert_eq!(service.conversations(), ["a b", "event", "a b c d"]);
    let episodes = service.episodes();
    let links = service.store().links(Some(episodes[2].episode_id)).unwrap();
    assert_eq!(links[0].link.target_episode, episodes[0].episode_id);

    let service = Service::in_folder(service.folder.clone(), |config| {
        config.writer.idle = Duration::from_millis(1)
    });
    eventually(|| service.episodes().iter().all(|episode| episode.seal.is_some()));
    assert!(service.store().check().unwrap().failures.is_empty());
}
