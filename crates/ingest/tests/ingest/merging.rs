//! `merge`: logs that repeat themselves, or what the store has.

use ctxseal_ingest::{Options, Recording, Source, store::Posture};

use crate::fixture::{Folder, requests, transcript};

#[test]
fn requests_with_no_session_join_the_conversation_that_they_extend() {
    let log = requests(&["SYS a", "SYS x", "SYS a B c", "SYS x Y z", "SYS a B c D e"]);
    let folder = Folder::new();
    let outcome = folder.try_record(&[&log], |options| options.merge = true).unwrap();
    assert_eq!(folder.episodes(), ["SYS a B c D e", "SYS x Y z"]);
    assert_eq!((outcome.repeated, outcome.summary.recorded["external"]), (8, 5));
    assert!(!outcome.merge_would_apply);
}

#[test]
fn without_merge_nothing_joins_and_the_outcome_says_when_it_would() {
    let would_apply = |folder: &Folder, log: &str, labels: &[&str]| {
        let labels = labels.iter().map(|label| label.parse().unwrap()).collect();
        folder.try_record(&[log], |options| options.labels = labels).unwrap().merge_would_apply
    };
    let folder = Folder::new();
    assert!(would_apply(&folder, &requests(&["a", "a B c"]), &[]));
    assert_eq!(folder.episodes(), ["a", "a B c"]);
    assert!(!would_apply(&folder, &requests(&["a B c", "a B d E f"]), &[]));
    assert!(!would_apply(&folder, &transcript("a B"), &["session=s"]));
    assert!(would_apply(&folder, &transcript("a B"), &["session=s"]));
}

#[test]
fn a_growing_log_adds_its_tail_whatever_the_store_keeps() {
    let windows = ["SYS yes", "SYS yes Ok b", "SYS b Ok yes", "SYS2 yes Ok d"];
    for logs in [
        [transcript("yes Ok"), transcript("yes Ok b Ok yes"), transcript("yes Ok b Ok yes Ok d")],
        [requests(&windows[..1]), requests(&windows[..3]), requests(&windows)],
    ] {
        for (folder, no_retain) in
            [(Folder::new(), false), (Folder::bare(), false), (Folder::new(), true)]
        {
            let merge = |log| folder.merge(log, |options| options.no_retain = no_retain);
            logs.iter().for_each(|log| _ = merge(log));
            let again = merge(&logs[2]);
            assert!(again.summary.recorded.is_empty() && folder.episodes().len() == 1);
            let prompts = if logs[2].contains("SYS") { 2 } else { 0 };
            assert_eq!(
                (again.episodes[0].entries, again.episodes[0].segments),
                (4 + prompts, 3),
                "{}",
                logs[2]
            );
        }
    }
}

#[test]
fn a_rotated_log_is_added_whole_even_where_it_says_the_same() {
    for no_retain in [false, true] {
        let folder = Folder::new();
        for words in ["a B yes Ok", "c D yes Ok", "c D yes Ok"] {
            folder.merge(&transcript(words), |options| options.no_retain = no_retain);
        }
        let episode = if no_retain { "- - - - - - - -" } else { "a B yes Ok c D yes Ok" };
        assert_eq!(folder.episodes(), [episode]);
    }
}

#[test]
fn a_sealed_episode_goes_on_in_a_new_one_which_alone_is_reported() {
    for log in [transcript, |words: &str| requests(&["a", words])] {
        let folder = Folder::new();
        let merge =
            |words| folder.merge(&log(words), |options| options.seal = Some(Posture::DeclaredOnly));
        let first = merge("a B").episodes;
        assert_eq!(merge("a B").episodes, first);
        let second = merge("a B c").episodes;
        assert_eq!(folder.episodes(), ["a B", "c"]);
        assert_eq!((second.len(), second[0].segments), (1, 0));
        assert_eq!(merge("a B c").episodes, second);
        let links = folder.store().links(Some(second[0].episode_id)).unwrap();
        assert_eq!(links[0].link.target_episode, first[0].episode_id);
    }
}

#[test]
fn a_named_episode_takes_one_conversation() {
    let folder = Folder::new();
    let episode_id = folder.store().begin("bot").unwrap();
    let record = |lines: &[&str]| {
        let mut options = Options::default();
        options.merge = true;
        let source = Source::stream("log", std::io::Cursor::new(requests(lines)));
        Recording::start(vec![source], options, |_| {})?.store_in(&mut folder.store(), episode_id)
    };
    record(&["a", "a B c"]).unwrap();
    record(&["a", "a B c", "a B c D e"]).unwrap();
    assert_eq!(record(&["a B c D e F g", "x"]).unwrap_err().code(), "second_conversation");
    assert_eq!(folder.episodes(), ["a B c D e"]);
}
