//! Which conversation a call belongs to.

use ctxseal_store::astp_context::{CallLabels, Outcome, ParentSpan};

use super::*;
use crate::fixture::texts;

fn labelled(mut call: Call, [service, session, subject]: [Option<&str>; 3]) -> Call {
    call.labels = CallLabels {
        service: service.map(Into::into),
        session: session.map(Into::into),
        subject: subject.map(Into::into),
    };
    call
}

#[test]
fn one_session_id_under_another_service_or_subject_is_another_conversation() {
    let mut scratch = scratch();
    let all = [
        [Some("shop"), Some("1"), Some("u-1")],
        [Some("bank"), Some("1"), Some("u-1")],
        [Some("shop"), Some("1"), Some("u-2")],
        [Some("shop"), Some("1"), None],
        [None, Some("1"), Some("u-1")],
    ];
    let first = all.map(|labels| scratch.episode(labelled(call(&["U:hi"], "Hello"), labels)));
    let again = all.map(|labels| scratch.episode(labelled(call(&["U:bye"], "Bye"), labels)));
    assert_eq!((scratch.episodes(), first), (first.to_vec(), again));
}

#[test]
fn with_no_session_a_call_continues_only_the_latest_context_and_reply() {
    let mut scratch = scratch();
    let mut record = |turns: &[&str], reply| scratch.record(without_labels(call(turns, reply)));
    let strangers = [record(&["S:shop", "U:hi"], "Hello"), record(&["S:shop", "U:hi"], "Hello")];
    let first = record(&["S:shop", "U:hi", "A:Hello", "U:I am one"], "R1");
    let second = record(&["S:shop", "U:hi", "A:Hello", "U:I am two"], "R2");
    assert_ne!(first.episode_id, second.episode_id);
    assert!(
        strangers
            .iter()
            .all(|known| [first.episode_id, second.episode_id].contains(&known.episode_id))
    );
    assert_eq!(first.warnings, []);

    let not_latest = record(&["S:shop", "U:hi", "A:Hello", "U:I am three"], "R3");
    let other_prompt = record(&["S:bank", "U:hi", "A:Hello", "U:I am one", "A:R1", "U:more"], "R4");
    assert_eq!([not_latest.warnings, other_prompt.warnings], [[IntakeWarning::NoSession]; 2]);
    assert_eq!(scratch.episodes().len(), 4);
}

#[test]
fn a_label_on_one_side_joins_an_exact_continuation_and_one_that_differs_never_does() {
    let mut scratch = scratch();
    let next = call(&["U:hi", "A:Hello", "U:more"], "Yes");
    let episode =
        scratch.episode(labelled(call(&["U:hi"], "Hello"), [None, Some("1"), Some("u-1")]));
    assert_ne!(scratch.episode(labelled(next.clone(), [None, None, Some("u-2")])), episode);
    assert_eq!(scratch.episode(labelled(next, [None, Some("1"), None])), episode);
    assert_ne!(
        scratch.episode(labelled(call(&["U:other"], "No"), [None, Some("1"), None])),
        episode
    );
}

#[test]
fn a_failed_call_and_its_retry_are_one_conversation_with_no_session() {
    let mut scratch = scratch();
    let retry = without_labels(call(&["U:hi"], "Hello"));
    let mut failed = retry.clone();
    (failed.outcome, failed.replies) = (Outcome::Failed, Vec::new());
    let episode = scratch.episode(failed);
    assert_eq!(scratch.episode(retry.clone()), episode);
    assert_eq!(texts(&scratch.store, episode), ["hi", "Hello"]);
    assert_ne!(scratch.episode(retry), episode);
}

#[test]
fn labels_on_a_later_parent_reach_the_episodes_beneath_it_and_never_overwrite() {
    let mut scratch = scratch();
    let beneath = |id, second, subject| {
        let mut call = dated(labelled(call(&["U:hi"], "Hello"), [None, None, subject]), id, second);
        call.parents.push("step".into());
        call
    };
    let earlier_run = scratch.episode(beneath("a", 0, None));
    let plain = scratch.episode(beneath("b", 10, None));
    let named = scratch.episode(beneath("c", 12, Some("u-2")));
    let started_at = dated(Call::new("agent"), "", 9).started_at;
    let labels = CallLabels { subject: Some("u-1".into()), ..CallLabels::default() };
    let step = ParentSpan {
        id: "step".into(),
        parent: Some("root".into()),
        labels: Default::default(),
        started_at,
        ended_at: None,
    };
    scratch.record_log(&[Report::Parent(step)]);
    scratch.record_log(&[Report::Parent(ParentSpan {
        id: "root".into(),
        parent: None,
        labels,
        started_at,
        ended_at: None,
    })]);
    let subject = |episode| scratch.store.labels(episode).unwrap().remove("subject");
    assert_eq!(
        [earlier_run, plain, named].map(subject),
        [None, Some("u-1".into()), Some("u-2".into())]
    );
}

#[test]
fn a_continuation_is_linked_and_stands_alone() {
    let mut scratch = scratch();
    let sealed = scratch.episode(call(&["S:shop", "U:one"], "R1"));
    scratch.seal_and_check();
    let second = scratch.record(call(&["S:shop", "U:one", "A:R1", "U:two"], "R2"));
    let third = scratch.reply(call(&["S:shop", "U:one", "A:R1", "U:two", "A:R2", "U:three"], "R3"));
    let continuation = second.episode_id.unwrap();
    assert_eq!(
        texts(&scratch.store, continuation),
        ["shop", "one", "R1", "two", "R2", "three", "R3"]
    );
    assert_eq!(scratch.context(third), ["S:shop", "U:one", "?:R1", "U:two", "A:R2", "U:three"]);
    assert_eq!(scratch.store.links(Some(continuation)).unwrap()[0].link.target_episode, sealed);
    assert_eq!(scratch.store.labels(continuation).unwrap(), scratch.store.labels(sealed).unwrap());
    scratch.seal_and_check();
}

#[test]
fn a_stranger_never_goes_on_in_the_episode_of_a_named_person_who_opened_alike() {
    let mut scratch = scratch();
    let opening = call(&["U:hi"], "Hello");
    let next = without_labels(call(&["U:hi", "A:Hello", "U:I am a stranger"], "R"));
    let strangers = scratch.episode(without_labels(opening.clone()));
    scratch.record(opening.clone());
    assert_eq!(scratch.episode(next.clone()), strangers);

    scratch.record(labelled(opening, [None, Some("s2"), Some("u-2")]));
    assert_eq!(scratch.record(next).warnings, [IntakeWarning::NoSession]);
}
