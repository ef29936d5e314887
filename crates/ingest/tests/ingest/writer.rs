//! The writer, as a proxy uses it. The receiver's tests cover what it does for a service.

use ctxseal_ingest::{
    Error, Events, Writer, WriterOptions,
    store::{
        self, Posture,
        astp_context::{Call, CallLabels, Given, Part, Reply, Report, Role},
    },
};

use crate::fixture::{Folder, is_reply, transcript};

fn start(folder: &Folder, labels: &[&str]) -> Writer {
    let mut options = WriterOptions::default();
    options.labels = labels.iter().map(|label| label.parse().unwrap()).collect();
    Writer::start(folder.0.path(), options, |_| {}).unwrap()
}

fn labels(session: &str) -> CallLabels {
    CallLabels { session: Some(session.into()), ..CallLabels::default() }
}

/// A call whose last word is its reply.
fn call(agent: &str, session: &str, words: &str) -> Report {
    let (history, reply) = words.rsplit_once(' ').unwrap();
    let mut call = Call::new(agent);
    call.labels = labels(session);
    for word in history.split(' ') {
        let part = if is_reply(word) {
            Part::Echo(Reply::text(word))
        } else {
            Part::Given(Given::text(Role::User, word))
        };
        call.history.push(part);
    }
    call.replies.push(Reply::text(reply));
    Report::Call(call.into())
}

#[tokio::test]
async fn writers_share_a_folder_and_each_seals_only_what_has_its_labels() {
    let folder = Folder::new();
    let service = start(&folder, &[]);
    let run = start(&folder, &["run=1"]);
    service.handle().record(vec![call("bot", "theirs", "a B")]).await.unwrap();
    drop(run.handle().record(vec![call("bot", "ours", "c D")]));
    drop(run.handle().record(vec![call("bot", "ours", "c D e F")]));
    let sealed = run.seal_and_stop().unwrap();
    assert_eq!(service.seal_and_stop().unwrap(), []);

    assert_eq!(folder.episodes(), ["a B", "c D e F"]);
    let episodes = folder.store().episodes().unwrap();
    assert!(episodes[0].seal.is_none() && episodes[1].seal.is_some());
    assert_eq!(sealed, episodes[1..]);
}

#[tokio::test]
async fn a_call_that_is_refused_spoils_no_neighbour() {
    let folder = Folder::new();
    let writer = start(&folder, &[]);
    let handle = writer.handle();
    // While the store is held, they all queue up for one commit.
    let queued = folder.store().batch(|_| {
        let calls = [("bot", "a B"), ("bot", "c D"), ("", "x Y"), ("bot", "e F")];
        Ok::<_, store::Error>(
            calls.map(|(agent, words)| handle.record(vec![call(agent, words, words)])),
        )
    });
    let mut refused = Vec::new();
    for recorded in queued.unwrap() {
        refused.push(recorded.await.err().map(|error| error.is_input()));
    }
    assert_eq!(refused, [None, None, Some(true), None]);
    assert_eq!(folder.episodes(), ["a B", "c D", "e F"]);
}

#[tokio::test]
async fn a_writer_that_has_stopped_is_unavailable() {
    let folder = Folder::new();
    let writer = start(&folder, &[]);
    let handle = writer.handle();
    assert!(handle.is_healthy().await);
    writer.stop().unwrap();
    handle.stopped().await;
    assert!(!handle.is_healthy().await);
    assert!(matches!(handle.record(vec![call("bot", "s", "a B")]).await, Err(Error::Unavailable)));
}

fn events(words: &str, session: &str, key: &str, seal: Option<Posture>) -> Events {
    let mut events = Events::read(&transcript(words), labels(session)).unwrap();
    events.idempotency_key = Some(key.into());
    events.seal = seal;
    events
}

#[tokio::test]
async fn a_retry_of_events_gets_the_same_answer_after_their_episode_is_sealed() {
    let folder = Folder::new();
    let writer = start(&folder, &[]);
    let handle = writer.handle();
    let sealing = || events("a B", "s", "2", Some(Posture::AllExternal));
    handle.append(events("a B", "s", "1", None)).await.unwrap();
    let first = handle.append(sealing()).await.unwrap();
    assert!(first.ids.len() == 2 && first.episode_root_hash.is_some());
    handle.append(events("c", "s", "3", None)).await.unwrap();

    let again = handle.append(sealing()).await.unwrap();
    assert_eq!((again.ids, again.episode_root_hash), (first.ids, first.episode_root_hash));
    let weaker = handle.append(events("a B", "s", "2", Some(Posture::DeclaredOnly))).await.unwrap();
    assert_eq!(
        weaker.warnings,
        ["the episode is sealed as all_external, and not as declared_only"]
    );
    for other in ["a C", "a"] {
        assert_eq!(
            handle.append(events(other, "s", "1", None)).await.unwrap_err().code(),
            "key_reused"
        );
    }
    handle.append(events("a B", "other", "1", None)).await.unwrap();
    assert_eq!(folder.episodes(), ["a B a B", "c", "a B"]);
}
