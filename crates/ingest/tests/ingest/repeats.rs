//! Logs that repeat themselves, or what the store has.

use std::io::Cursor;

use ctxseal_ingest::{Options, Recording, Source, store::Posture};

use crate::fixture::{Folder, calls, transcript};

#[test]
fn calls_with_no_session_join_the_conversation_that_they_extend() {
    let log = calls(&["SYS a B", "SYS x Y", "SYS a B c D", "SYS x Y z Z"]);
    let folder = Folder::new();
    let outcome = folder.try_record(&[&log], |_| {}).unwrap();
    assert_eq!(folder.episodes(), ["SYS a B c D", "SYS x Y z Z"]);
    assert_eq!((outcome.repeated, outcome.summary.recorded["external"]), (6, 4));
}

#[test]
fn a_log_of_many_chunks_is_one_conversation() {
    let words = Vec::from_iter((0..40).map(|n| format!("q{n}{} A{n}", "-".repeat(4000))));
    let history = Vec::from_iter((1..=words.len()).map(|length| words[..length].join(" ")));
    let log = calls(&Vec::from_iter(history.iter().map(String::as_str)));
    assert!(log.len() > 3 << 20);
    let folder = Folder::new();
    folder.try_record(&[&log], |_| {}).unwrap();
    assert_eq!(folder.episodes(), [words.join(" ")]);
}

#[test]
fn a_growing_log_adds_its_tail_whatever_the_store_keeps() {
    let windows = ["yes Ok", "yes Ok b Ok2", "b Ok2 yes Ok3"];
    for logs in [
        [transcript("yes Ok"), transcript("yes Ok b Ok"), transcript("yes Ok b Ok yes Ok")],
        [calls(&windows[..1]), calls(&windows[..2]), calls(&windows)],
    ] {
        for no_retain in [false, true] {
            let folder = Folder::new();
            let record = |log| folder.record(log, |options| options.no_retain = no_retain);
            for log in &logs {
                record(log);
            }
            let again = record(&logs[2]);
            assert!(again.summary.recorded.is_empty() && folder.episodes().len() == 1);
            assert_eq!(
                (again.episodes[0].entries, again.episodes[0].segments),
                (3, 3),
                "{}",
                logs[2]
            );
        }
    }
}

#[test]
fn a_rotated_log_is_added_whole_even_where_it_says_the_same() {
    let folder = Folder::new();
    for words in ["a B yes Ok", "c D yes Ok", "c D yes Ok"] {
        folder.record(&transcript(words), |_| {});
    }
    assert_eq!(folder.episodes(), ["a B yes Ok c D yes Ok"]);
}

#[test]
fn the_tail_of_a_sealed_transcript_goes_into_a_linked_episode() {
    let folder = Folder::new();
    let record = |words| {
        folder.record(&transcript(words), |options| options.seal = Some(Posture::DeclaredOnly))
    };
    let first = record("a B").episodes;
    assert_eq!(record("a B").episodes, first);
    let second = record("a B c").episodes.pop().unwrap();
    assert_eq!(folder.episodes(), ["a B", "c"]);
    assert_eq!(record("a B c").episodes.last(), Some(&second));
    let links = folder.store().links(Some(second.episode_id)).unwrap();
    assert_eq!(links[0].link.target_episode, first[0].episode_id);
}

#[test]
fn a_grown_log_adds_its_tail_and_nothing_that_was_erased() {
    let history = ["zoe Bzoe", "zoe Bzoe c D", "zoe Bzoe c D e F"];
    for (before, after) in
        [(transcript(history[1]), transcript(history[2])), (calls(&history[..2]), calls(&history))]
    {
        let folder = Folder::new();
        folder.record(&before, |_| {});
        folder.erase("zoe");
        folder.record(&after, |_| {});
        assert_eq!(folder.episodes().concat().replace("? ", ""), "- - c D e F", "{after}");
    }
}

#[test]
fn a_named_episode_takes_one_conversation() {
    let folder = Folder::new();
    let episode_id = folder.store().begin("bot").unwrap();
    let record = |lines: &[&str]| {
        let source = Source::stream("log", Cursor::new(calls(lines)));
        Recording::start(vec![source], Options::default(), |_| {})?
            .store_in(&mut folder.store(), episode_id)
    };
    record(&["a B", "a B c D"]).unwrap();
    assert_eq!(record(&["a B c D e F", "x Y"]).unwrap_err().code(), "second_conversation");
    let of = |session| {
        format!(
            r#"{{"session_id": "{session}", "messages": [{{"role": "user", "content": "x"}}]}}"#
        )
    };
    for logs in [[transcript("x Y"), transcript("z")], [of("one"), of("two")]] {
        let sources = logs.map(|log| Source::stream("log", Cursor::new(log)));
        let recording = Recording::start(sources.into(), Options::default(), |_| {}).unwrap();
        assert_eq!(
            recording.store_in(&mut folder.store(), episode_id).unwrap_err().code(),
            "second_conversation"
        );
    }
    assert_eq!(folder.episodes(), ["a B c D"]);
}
