//! Joining live calls into conversations.

use std::time::{Duration, Instant};

use ctxseal_ingest::{
    Delivery, Live, LiveOptions,
    logs::{Action, Step},
    store::{Posture, astp_links::LinkType},
};

use crate::fixture::{Call, Folder, call, send, session};

const THREE: [&str; 3] = ["SYS TOOLS a > B", "SYS TOOLS a B c > D", "SYS TOOLS a B c D e > F"];

#[track_caller]
fn gives(calls: &[Call], episodes: &[&str]) {
    let folder = Folder::new();
    send(&mut folder.live(), calls);
    assert_eq!(folder.episodes(), episodes);
}

#[test]
fn only_what_is_new_is_recorded() {
    for (calls, episode) in [
        (&THREE[..], "SYS TOOLS a B c D e F"),
        // The same words, said again.
        (&["yes > Ok", "yes Ok yes > Ok", "yes Ok yes Ok yes > Ok"], "yes Ok yes Ok yes Ok"),
        // A window that slides, past an earlier "yes" and with replies that never vary.
        (&["SYS yes > Ok", "SYS yes Ok b > Ok", "SYS b Ok yes > Ok"], "SYS yes Ok b Ok yes Ok"),
        // A window that is the same as an earlier one.
        (&["a > B", "a B c > D", "c D a > B", "a B c > D"], "a B c D a B c D"),
        // A summary in place of the start.
        (&["a > B", "a B c > D", "sum c D e > F", "sum c D e F g > H"], "a B c D sum e F g H"),
        // An edit, and a changed system prompt.
        (&["SYS a > B", "SYS2 x B c > D", "SYS2 x B c D e > F"], "SYS a B SYS2 x c D e F"),
        // An answer made anew.
        (&["a > B", "a > C", "a C d > E"], "a B C d E"),
        // No history at all.
        (&["SYS yes > A", "SYS no > B", "SYS yes > C"], "SYS yes A no B yes C"),
        (&["SYS yes > A", "SYS no > B", "SYS yes > A"], "SYS yes A no B yes A"),
        // One call, told by two instrumentations.
        (&["SYS a > B", "SYS a > B"], "SYS a B"),
        // Tools that change, and change back.
        (
            &["TOOLS a > B", "TOOLS2 a B c > D", "TOOLS a B c D e > F"],
            "TOOLS a B TOOLS2 c D TOOLS e F",
        ),
        // Content capture is off.
        (&["? > ?", "? > ?"], "? ? ? ?"),
        // A call that failed.
        (&["a > B", "a B c >", "a B c > D"], "a B c D"),
    ] {
        gives(&session(calls), &[episode]);
    }
}

#[test]
fn any_order_any_number_of_times_and_across_restarts_gives_the_same() {
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        for (has_session, restarts) in [(true, true), (false, true), (false, false)] {
            let (folder, mut calls) = (Folder::new(), session(&THREE));
            let mut live = folder.live();
            for index in order.into_iter().chain(order) {
                calls[index].conversation.session.take_if(|_| !has_session);
                send(&mut live, &calls[index..=index]);
                if restarts {
                    live = folder.live();
                }
            }
            assert_eq!(
                folder.episodes(),
                ["SYS TOOLS a B c D e F"],
                "{order:?} {has_session} {restarts}"
            );
        }
    }
}

#[test]
fn a_strict_store_takes_a_late_call_and_dates_its_input_by_the_recording() {
    let folder = Folder::new();
    let receipts =
        send(&mut folder.live(), &[call(9, "c > D").session("s"), call(1, "a > B").session("s")]);
    assert_eq!((receipts[1].entries, receipts[1].messages), (1, 1));
    let turns = folder.store().conversation(receipts[1].episode_id.unwrap()).unwrap();
    assert_eq!(
        Vec::from_iter(turns.iter().map(|turn| turn.time_is_recorded)),
        [false, false, true, false]
    );
}

#[test]
fn strangers_who_open_alike_never_share_an_episode() {
    let calls =
        [call(1, "hi > Hi"), call(2, "hi > Hi"), call(3, "hi Hi a > B"), call(4, "hi Hi c > D")];
    let folder = Folder::new();
    send(&mut folder.live(), &calls);
    let mut episodes = folder.episodes();
    episodes.sort();
    assert_eq!(episodes, ["hi Hi a B", "hi Hi c D"]);

    gives(
        &[call(1, "hi > Hi").subject("ann"), call(2, "hi Hi a > B").subject("bo")],
        &["hi Hi", "hi Hi a B"],
    );
    gives(
        &[call(1, "hi > Hi").session("1"), call(2, "hi Hi a > B").session("2")],
        &["hi Hi", "hi Hi a B"],
    );
    gives(&[call(1, "SYS hi > Hi"), call(2, "SYS2 hi Hi a > B")], &["SYS hi Hi", "SYS2 hi Hi a B"]);
    gives(&[call(1, "? > ?"), call(2, "? > ?")], &["? ?", "? ?"]);
    gives(&[call(1, "a > B").session(" "), call(2, "c > D").session(" ")], &["a B", "c D"]);
}

#[test]
fn labels_that_come_with_a_later_call_join_and_label_the_episode() {
    let folder = Folder::new();
    let second = call(2, "a B c > D").session("s").subject("ann");
    send(
        &mut folder.live(),
        &[call(1, "a > B"), second, call(3, "a B c D e > F"), call(4, "g > H").session("s")],
    );
    assert_eq!(folder.episodes(), ["a B c D e F g H"]);
    let labels = &folder.store().episodes().unwrap()[0].labels;
    assert_eq!(serde_json::json!(labels), serde_json::json!({"session": "s", "subject": "ann"}));
}

#[test]
fn a_call_with_no_content_does_not_shut_out_its_copy_that_has_some() {
    let (bare, whole) = (call(1, "? > ?").session("s"), call(1, "a > B").session("s"));
    gives(&[bare.clone(), bare.clone(), whole.clone()], &["? ? a B"]);
    gives(&[whole, bare], &["a B"]);
}

#[test]
fn an_idle_conversation_is_sealed_and_goes_on_in_a_linked_episode() {
    let (folder, calls) = (Folder::new(), session(&THREE));
    let by_hand = folder.store().begin("person").unwrap();
    send(&mut folder.live(), &calls[..1]);
    let mut live = folder.live();
    assert_eq!(live.seal_idle(Instant::now()).unwrap(), 0);
    assert_eq!(live.seal_idle(Instant::now() + Duration::from_secs(1800)).unwrap(), 1);
    assert_eq!(live.open_conversations(), 0);
    let second = send(&mut live, &calls[1..2])[0].episode_id.unwrap();
    folder.store().seal(second, Posture::None).unwrap();
    send(&mut folder.live(), &calls);

    assert_eq!(folder.episodes(), ["", "SYS TOOLS a B", "c D", "e F"]);
    let store = folder.store();
    let episodes = store.episodes().unwrap();
    assert!(store.episode(by_hand).unwrap().seal.is_none());
    for pair in episodes[1..].windows(2) {
        let link = &store.links(Some(pair[1].episode_id)).unwrap()[0].link;
        assert_eq!(
            (link.link_type, link.target_episode),
            (LinkType::ContinuesFrom, pair[0].episode_id)
        );
        assert_eq!(pair[1].labels["session"], "s");
    }
}

#[test]
fn past_the_limit_the_longest_idle_is_sealed_and_still_records_nothing_twice() {
    let (folder, mut options) = (Folder::new(), LiveOptions::default());
    options.max_conversations = 2;
    let mut live = Live::open(folder.store(), options).unwrap();
    for (second, name) in (1..).zip(["1", "2", "3"]) {
        send(&mut live, &[call(second, "a > B").session(name)]);
    }
    send(&mut live, &[call(4, "a B c > D").session("1")]);
    assert_eq!(live.open_conversations(), 2);
    assert_eq!(folder.episodes(), ["a B", "a B", "a B", "c D"]);
    let sealed = folder.store().episodes().unwrap().into_iter().map(|own| own.seal.is_some());
    assert_eq!(Vec::from_iter(sealed), [true, true, false, false]);
}

#[test]
fn a_delivery_that_fails_is_forgotten_and_spoils_no_neighbour() {
    let (folder, calls) = (Folder::new(), session(&THREE));
    let mut nameless = call(9, "x > Y");
    nameless.conversation.author = "".into();
    let deliveries =
        [calls[0].steps(), [calls[1].steps(), nameless.steps()].concat(), call(8, "z > Z").steps()];
    let mut live = folder.live();
    let receipts = live.commit(deliveries.map(Delivery::calls).into()).unwrap();
    assert!(
        receipts[0].is_ok() && receipts[1].as_ref().unwrap_err().is_input() && receipts[2].is_ok()
    );
    assert_eq!(folder.episodes(), ["SYS TOOLS a B", "z Z"]);
    assert_eq!(send(&mut live, &calls[1..2])[0].entries, 1);
    assert_eq!(folder.episodes()[0], "SYS TOOLS a B c D");
}

#[test]
fn an_unknown_item_keeps_its_episode_from_being_sealed_as_all_external() {
    let (folder, mut options) = (Folder::new(), LiveOptions::default());
    (options.posture, options.idle) = (Posture::AllExternal, Duration::ZERO);
    let mut steps = call(1, "a > B").steps();
    steps.push(Step::new(0, 1, Action::Unknown("a hologram".into())));
    let mut live = Live::open(folder.store(), options).unwrap();
    let receipt = live.commit(vec![Delivery::calls(steps)]).unwrap().remove(0).unwrap();
    assert_eq!(receipt.warnings, ["a hologram"]);
    send(&mut live, &[call(2, "c > D")]);
    live.seal_idle(Instant::now()).unwrap();
    let postures =
        folder.store().episodes().unwrap().into_iter().map(|own| own.seal.unwrap().capture_posture);
    assert_eq!(Vec::from_iter(postures), [Posture::DeclaredOnly, Posture::AllExternal]);
}

#[test]
fn a_conversation_that_goes_on_keeps_its_subject_unless_that_was_erased() {
    let folder = Folder::new();
    let mut live = folder.live();
    let mut subject_after = |call: Call, erases: bool| {
        let episode_id = send(&mut live, &[call.session("s")])[0].episode_id.unwrap();
        let (mut store, erased) = (folder.store(), Vec::from_iter(erases.then_some("subject")));
        let subject = store.labels(episode_id).unwrap().remove("subject");
        store.label(episode_id, &[], &erased).unwrap();
        store.seal(episode_id, Posture::None).unwrap();
        subject
    };
    subject_after(call(1, "a > B").subject("ann"), false);
    assert_eq!(subject_after(call(2, "c > D"), true).as_deref(), Some("ann"));
    assert_eq!(subject_after(call(3, "e > F"), false), None);
}
