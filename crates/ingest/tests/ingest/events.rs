//! Events that an agent sends as it runs.

use ctxseal_ingest::{
    Delivery, Error, Live, Receipt,
    logs::{Action, Body, Content, Options, Reader, Step, Turn},
    store::{EntryType, Posture, Provision},
};

use crate::fixture::{Folder, call, send, transcript};

fn post(
    live: &mut Live,
    words: &str,
    session: &str,
    key: &str,
    seal: Option<Posture>,
) -> Result<Receipt, Error> {
    let log = transcript(words);
    let steps =
        Reader::new(Options::default()).read(log.as_bytes(), None).collect::<Result<_, _>>()?;
    let mut delivery = Delivery::events(steps, session);
    (delivery.idempotency_key, delivery.seal) = (Some(key.into()), seal);
    live.commit(vec![delivery])?.remove(0)
}

#[test]
fn a_retry_gets_the_same_answer_after_a_restart_too() {
    let folder = Folder::new();
    let first = post(&mut folder.live(), "a B", "s", "1", None).unwrap();
    let second = post(&mut folder.live(), "a B", "s", "2", Some(Posture::AllExternal)).unwrap();
    assert!(first.ids.len() == 2 && second.episode_root_hash.is_some());
    post(&mut folder.live(), "c", "s", "3", None).unwrap();

    let again = post(&mut folder.live(), "a B", "s", "2", Some(Posture::AllExternal)).unwrap();
    assert_eq!(
        (again.ids, again.episode_root_hash, again.repeated),
        (second.ids, second.episode_root_hash, 1)
    );
    post(&mut folder.live(), "a B", "other", "1", None).unwrap();
    assert_eq!(folder.episodes(), ["a B a B", "c", "a B"]);
}

#[test]
fn a_seal_that_claims_other_than_was_asked_says_so() {
    let folder = Folder::new();
    let seal = |posture| post(&mut folder.live(), "a", "s", "1", Some(posture)).unwrap().warnings;
    assert_eq!(seal(Posture::DeclaredOnly), [""; 0]);
    assert_eq!(
        seal(Posture::AllExternal),
        ["the episode is sealed as declared_only, and not as all_external"]
    );
}

#[test]
fn a_key_is_refused_for_other_events() {
    let folder = Folder::new();
    let mut live = folder.live();
    post(&mut live, "a B", "s", "1", None).unwrap();
    for other in ["a C", "a"] {
        assert_eq!(post(&mut live, other, "s", "1", None).unwrap_err().code(), "key_reused");
    }
}

#[test]
fn an_input_that_was_put_on_record_first_is_not_recorded_again_with_its_call() {
    let folder = Folder::new();
    let mut live = folder.live();
    post(&mut live, "a", "s", "1", None).unwrap();
    send(&mut live, &[call(1, "a > B").session("s")]);
    assert_eq!(folder.episodes(), ["a B"]);
}

#[test]
fn a_sender_cannot_name_a_file() {
    let folder = Folder::new();
    let provision = Provision::new(EntryType::Attachment, "bot");
    let turn = Turn::new(Body::Given { provision, content: Content::File("Cargo.toml".into()) });
    let steps = vec![call(1, ">").steps().remove(0), Step::new(0, 1, Action::Turn(turn))];
    let refused = folder.live().commit(vec![Delivery::events(steps, "s")]).unwrap().remove(0);
    assert_eq!(refused.unwrap_err().code(), "names_file");
    assert!(folder.episodes().is_empty());
}
