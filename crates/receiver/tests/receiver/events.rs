use std::thread;

use serde_json::json;

use crate::{Service, call, traces};

const GIVEN: &str =
    r#"{"kind": "context", "entry_type": "external", "provided_to": "agent", "text": "a"}"#;
const SAID: &str = r#"{"kind": "segment", "author": "agent", "text": "b"}"#;

#[test]
fn events_return_their_ids_and_a_retry_returns_the_same() {
    let service = Service::new(|_| {});
    let body = format!("{GIVEN}\n{SAID}\n");
    let post = |service: &Service, body: &str| {
        service.send(
            "POST",
            "/v1/events?session=TICKET%201&subject=c-17",
            &[("Idempotency-Key", "k")],
            body,
        )
    };
    let receipt = post(&service, &body).json();
    let [episode] = &service.episodes()[..] else { panic!("{receipt}") };
    let ids = Vec::from_iter(
        service.store().conversation(episode.episode_id).unwrap().iter().map(|turn| turn.id),
    );
    assert_eq!(
        (&receipt["episode_id"], &receipt["ids"]),
        (&json!(episode.episode_id), &json!(ids))
    );
    assert_eq!(json!(episode.labels), json!({"session": "TICKET 1", "subject": "c-17"}));

    let service = service.restart();
    assert_eq!(post(&service, &body).json(), receipt);
    assert_eq!(post(&service, SAID).status, 409);
    assert_eq!(service.conversations(), ["a b"]);
}

#[test]
fn events_can_seal_with_or_without_a_body() {
    let service = Service::new(|_| {});
    let post =
        |query: &str, body| service.send("POST", &format!("/v1/events?{query}"), &[], body).json();
    assert_eq!(post("session=one&subject=c-17", GIVEN)["episode_root_hash"], json!(null));
    assert_eq!(service.send("POST", "/v1/events?session=none&seal", &[], "").status, 404);
    let receipts = [post("session=one&seal=all_external", ""), post("session=two&seal", GIVEN)];
    for ((episode, receipt), posture) in
        service.episodes().iter().zip(receipts).zip(["all_external", "declared_only"])
    {
        let seal = episode.seal.as_ref().unwrap();
        assert_eq!(receipt["episode_root_hash"], json!(seal.episode_root_hash));
        assert!(json!(seal).to_string().contains(posture));
    }
}

#[test]
fn a_bad_request_stores_nothing_and_spoils_no_neighbour() {
    let service = Service::new(|_| {});
    std::fs::write(service.folder.path().join("secret"), "secret").unwrap();
    let with_id =
        GIVEN.replace("\"text\"", r#""entry_id": "7c9e6679-7425-40de-944b-e07fc1f90ae7", "text""#);
    let bad = [
        (
            "session=bad",
            format!("{SAID}\n{}", GIVEN.replace(r#""text": "a""#, r#""path": "secret""#)),
        ),
        ("session=bad", format!("{with_id}\n{with_id}")),
        ("session=bad", format!("{SAID}\n{{")),
        ("session=bad", r#"{"role": "user", "content": "a"}"#.into()),
        ("session=bad", String::new()),
        ("session=bad&seal=surely", SAID.into()),
        ("sesion=bad", SAID.into()),
        ("", SAID.into()),
        ("session=%20", SAID.into()),
        ("session=M%FCller", SAID.into()),
    ];
    thread::scope(|scope| {
        for (index, (query, body)) in bad.iter().enumerate() {
            let post = |query: &str, body| {
                service.send("POST", &format!("/v1/events?{query}"), &[], body).status
            };
            scope.spawn(move || {
                assert!(matches!(post(query, &**body), 400 | 409), "{query} {body}")
            });
            scope.spawn(move || assert_eq!(post(&format!("session={index}"), GIVEN), 200));
        }
    });
    assert_eq!(service.conversations(), ["a"; 10]);
}

#[test]
fn events_and_calls_with_the_same_labels_share_an_episode() {
    let service = Service::new(|_| {});
    let post = |query: &str, body| {
        service.send("POST", &format!("/v1/events?session=s&{query}"), &[], body).status
    };
    assert_eq!(post("subject=customer-17&service=support", SAID), 200);
    service.export(&traces(&[call(1, "s", &["c", "d"])]));
    assert_eq!(post("subject=another&service=support", GIVEN), 200);
    assert_eq!(service.conversations(), ["b c d", "a"]);
    assert_eq!(post("seal", ""), 404, "the session alone names two conversations");
}
