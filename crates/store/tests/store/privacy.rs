//! Erasing whole episodes, holds and retention.

use std::time::{Duration, Instant};

use ctxseal_store::*;

use crate::fixture::*;

pub(crate) fn labelled(label: &str) -> Selector {
    let mut selector = Selector::default();
    selector.labels.push(label.parse().unwrap());
    selector
}

/// An open episode in which `name` is in a content, source, title, message and label, and on a gap.
pub(crate) fn about(store: &mut Store, name: &str, at: &str) -> Uuid {
    let (episode, mut provision) = (store.begin("agent").unwrap(), given_at(at));
    (provision.source_ref, provision.title) = (Some(name.into()), Some(name.into()));
    store.provide(episode, provision.clone(), format!("I am {name}. ").repeat(5000)).unwrap();
    let gap = Prepared::incomplete(provision).unwrap();
    store.record(episode, |recorder| recorder.provide(&gap)).unwrap();
    let text = format!("Hello, {name}.");
    let mut reply = NewMessage::new("agent", &text);
    reply.at = at.parse().ok();
    store.record(episode, |recorder| recorder.message(&reply)).unwrap();
    store.label(episode, &[Label::new("subject", name).unwrap()], &[]).unwrap();
    episode
}

pub(crate) const LONG_AGO: &str = "2020-01-01T00:00:00Z";

fn store() -> (Folder, Store) {
    let folder = Folder::for_a_store();
    let store = Store::init(folder.location()).unwrap();
    (folder, store)
}

#[test]
fn a_dry_run_lists_just_what_the_erasure_then_takes() {
    let (folder, mut store) = store();
    let [sealed, open, other] =
        ["person-a", "person-a", "person-b"].map(|name| about(&mut store, name, LONG_AGO));
    store.message(sealed, "agent", "One more.").unwrap();
    let root = store.seal(sealed, Posture::DeclaredOnly).unwrap().episode_root_hash;

    let selector = labelled("subject=person-a");
    let mut preview = store.erase_episodes(&selector, &Erasure::under("").dry_run(true)).unwrap();
    assert!(folder.holds("Hello, person-a") && !preview.pending);
    preview.pending = folder.server_database().is_some();
    let erased = store.erase_episodes(&selector, &erasure()).unwrap();
    assert_eq!(preview, erased);
    assert_eq!(erased.episodes, [sealed, open]);
    assert_eq!(erased.without_session, [sealed, open]);
    let lists = [&erased.erased, &erased.messages, &erased.sources_forgotten, &erased.gaps_skipped];
    assert_eq!((lists.map(Vec::len), erased.unsalted_hashes.len()), ([2, 3, 4, 2], 0));

    assert!(!folder.holds("person-a"));
    assert_eq!(texts(&store, other)[2], "Hello, person-b.");
    assert_eq!(store.export(sealed, Profile::Full).unwrap().check().intact_root(), Some(root.0));
    assert!(store.erase_episodes(&Selector::default(), &erasure()).is_err());
    assert_sound(&store);
}

#[test]
fn an_erasure_that_asks_first_takes_only_what_it_showed() {
    let (folder, mut store) = store();
    let [first, _] = ["person-a", "person-b"].map(|name| about(&mut store, name, LONG_AGO));
    let mut hers = labelled("subject=person-a");
    assert_eq!(store.erase_episodes_if(&hers, &erasure(), |_| false).unwrap(), None);

    let mut late = None;
    let erased = store.erase_episodes_if(&hers, &erasure(), |_| {
        late.replace(about(&mut Store::open(folder.location()).unwrap(), "person-a", LONG_AGO))
            .is_none()
    });
    assert_eq!(erased.unwrap().unwrap().episodes, [first]);
    assert_eq!(texts(&store, late.unwrap())[2], "Hello, person-a.");

    // Nothing is left in the episode named, which must not widen the choice to all of the agent's.
    (hers.labels, hers.episodes, hers.agent) = (Vec::new(), vec![first], Some("agent".into()));
    let again = store.erase_episodes_if(&hers, &erasure(), |_| panic!("nothing to ask about"));
    assert!(again.unwrap().unwrap().episodes.is_empty());
    assert!(folder.holds("Hello, person-b"));
}

#[test]
fn erasing_by_id_takes_sources_and_titles_and_says_what_it_left() {
    let (_folder, mut store) = store();
    let episode = about(&mut store, "person-a", LONG_AGO);
    let ids = Vec::from_iter(store.conversation(episode).unwrap().iter().map(|turn| turn.id));
    let erased = store.erase(&ids, &erasure()).unwrap();
    assert_eq!([erased.erased, erased.gaps_skipped, erased.messages].concat(), ids);
    assert_eq!((&erased.sources_forgotten[..], erased.labels_kept), (&ids[..2], vec![episode]));
    let left = store.search(&Query::new("person-a"), &Selector::default()).unwrap();
    assert_eq!([left.sources.len(), left.titles.len(), left.labels.len()], [0, 0, 1]);
}

#[test]
fn a_hold_covers_later_episodes_and_cannot_be_slipped() {
    let (folder, mut store) = store();
    let free = about(&mut store, "person-b", LONG_AGO);
    store.place_hold("case-1", &labelled("subject=person-a"), "legal").unwrap();
    let held = about(&mut store, "person-a", LONG_AGO);
    let ids = [free, held].map(|episode| store.conversation(episode).unwrap()[0].id);

    let refusals = [
        store.erase(&ids, &erasure()).unwrap_err(),
        store.erase(&ids, &erasure().dry_run(true)).unwrap_err(),
        store.erase_episodes(&labelled("subject=person-a"), &erasure()).unwrap_err(),
        store.label(held, &[], &["subject"]).unwrap_err(),
        store.label(held, &["subject=other".parse().unwrap()], &[]).unwrap_err(),
    ];
    assert!(
        refusals.iter().all(|error| error.is_refusal() && error.to_string().contains("case-1"))
    );
    assert!(store.erasures(None).unwrap().is_empty());
    store.label(held, &["ticket=7".parse().unwrap()], &[]).unwrap();
    assert_sound(&store);

    store.release_hold("case-1", "legal").unwrap();
    assert!(folder.holds("Hello, person-a"));
    store.erase_episodes(&labelled("subject=person-a"), &erasure()).unwrap();
    assert!(!folder.holds("person-a"));
    assert_sound(&store);

    store.place_hold("case-2", &labelled("ticket=8"), "legal").unwrap();
    folder.edit("DELETE FROM holds");
    assert_eq!(failures(&store), ["audit_disagrees"]);
}

#[test]
fn retention_passes_over_the_young_and_the_held() {
    let (folder, mut store) = store();
    let old = Vec::from_iter((0..20).map(|_| about(&mut store, "person-a", LONG_AGO)));
    let held = about(&mut store, "person-b", LONG_AGO);
    let young = store.begin("agent").unwrap();
    store.message(young, "agent", "person-c").unwrap();
    store.place_hold("case-1", &labelled("subject=person-b"), "legal").unwrap();

    let (mut retention, now) = (Retention::default(), Instant::now());
    assert_eq!(retention.step(&mut store, now).unwrap(), Erased::default());
    store.configure(Setting::Retention, Some("180d"), "desk").unwrap();
    let erased = retention.step(&mut store, now).unwrap();
    assert_eq!((erased.episodes, erased.held), (old, vec![held]));
    retention.step(&mut store, now).unwrap();
    assert_eq!(
        ["person-a", "person-b", "person-c"].map(|name| folder.holds(name)),
        [false, true, true]
    );

    store.release_hold("case-1", "legal").unwrap();
    let later = now + Duration::from_secs(3600);
    assert_eq!(retention.step(&mut store, later).unwrap().episodes, [held]);
    assert_sound(&store);
}

#[test]
fn an_old_turn_takes_no_young_one_with_it_and_labels_go_with_the_last() {
    let (folder, mut store) = store();
    let episode = about(&mut store, "person-a", "1970-01-01T00:00:00Z");
    store.message(episode, "agent", "written today").unwrap();
    let young_and_empty = store.begin("agent").unwrap();
    store.label(young_and_empty, &["subject=person-b".parse().unwrap()], &[]).unwrap();
    store.configure(Setting::Retention, Some("180d"), "desk").unwrap();

    let erased = Retention::default().step(&mut store, Instant::now()).unwrap();
    assert_eq!((erased.episodes, erased.labels), (vec![episode], vec![]));
    assert_eq!(texts(&store, episode), ["-", "-", "-", "written today"]);
    assert!(folder.holds("subject=person-a"));

    let everything = erasure().older_than("0s".parse().unwrap());
    assert_eq!(store.erase_episodes(&Selector::default(), &everything).unwrap().labels.len(), 2);
    assert!(!folder.holds("person-a") && !folder.holds("written today"));
    assert_sound(&store);
}

#[test]
fn a_turn_ages_from_its_arrival_or_its_original_whatever_its_date() {
    let (_folder, mut store, episode) = open();
    let now = store.episode(episode).unwrap().opened_at;
    let misdated = Prepared::captured(given_at("1970-01-01T00:00:00Z"), "arrived today")
        .unwrap()
        .aged_from(Some(now));
    let copy = entry("a copy").aged_from(LONG_AGO.parse().ok());
    store
        .record(episode, |recorder| {
            recorder.provide(&misdated).and_then(|_| recorder.provide(&copy))
        })
        .unwrap();
    store.configure(Setting::Retention, Some("180d"), "desk").unwrap();
    Retention::default().step(&mut store, Instant::now()).unwrap();
    assert_eq!(texts(&store, episode), ["arrived today", "-"]);
    assert_sound(&store);
}

#[test]
fn a_name_that_matches_nothing_is_refused_and_an_empty_span_of_time_is_not() {
    let (_folder, mut store) = store();
    about(&mut store, "person-a", LONG_AGO);
    let mut by_agent = Selector::default();
    by_agent.agent = Some("nobody".into());
    for selector in [labelled("subject=person-b"), by_agent] {
        for erasure in [erasure(), erasure().dry_run(true)] {
            let refusal = store.erase_episodes(&selector, &erasure).unwrap_err();
            assert!(refusal.is_refusal() && refusal.code() == "no_match");
        }
        let by_age = erasure().older_than("1d".parse().unwrap());
        assert_eq!(store.erase_episodes(&selector, &by_age).unwrap(), Erased::default());
    }
    let mut by_time = Selector::default();
    by_time.until = "2019-01-01".parse().ok();
    assert_eq!(store.erase_episodes(&by_time, &erasure()).unwrap(), Erased::default());
}

#[test]
fn a_run_that_finishes_an_erasure_succeeds_though_its_label_is_gone() {
    let (folder, mut store, _) = open_sqlite();
    about(&mut store, "person-a", LONG_AGO);
    let hers = labelled("subject=person-a");
    let impatient = erasure().timeout(Duration::ZERO);
    let reader = folder.sql();
    reader.execute_batch("BEGIN; SELECT count(*) FROM episodes").unwrap();
    for _ in 0..2 {
        assert_eq!(
            store.erase_episodes(&hers, &impatient).unwrap_err().code(),
            "erasure_unfinished"
        );
    }
    drop((store, reader));

    let mut store = Store::open_existing(folder.path()).unwrap();
    assert_eq!(store.erase_episodes(&hers, &erasure()).unwrap(), Erased::default());
    assert_eq!(store.erase_episodes(&hers, &erasure()).unwrap_err().code(), "no_match");
}

#[test]
fn check_finds_an_edit_to_a_holds_selector() {
    for (from, to) in
        [("person-a", "person-b"), (r#""agent":null"#, r#""agent":"x""#), ("salt", "sale")]
    {
        let (folder, mut store, _) = open_sqlite();
        store.place_hold("case-1", &labelled("subject=person-a"), "legal").unwrap();
        assert_sound(&store);
        folder.edit(&format!(
            "UPDATE holds SET bytes = CAST(replace(CAST(bytes AS TEXT), '{from}', '{to}') AS BLOB)"
        ));
        assert_eq!(failures(&store), ["audit_disagrees"], "{from}");
    }
}

#[test]
fn retention_gives_space_back() {
    let (folder, mut store, _) = open_sqlite();
    let episode = store.begin("agent").unwrap();
    store.provide(episode, given_at(LONG_AGO), noise(1_100_000)).unwrap();
    store.configure(Setting::Retention, Some("180d"), "desk").unwrap();
    let (mut retention, now) = (Retention::default(), Instant::now());
    retention.step(&mut store, now).unwrap();
    let before = folder.database().metadata().unwrap().len();
    retention.step(&mut store, now).unwrap();
    assert!(folder.database().metadata().unwrap().len() + 1_000_000 < before);
}

#[test]
fn an_erasures_own_record_is_small() {
    const ENTRIES: u64 = 2000;
    let (folder, mut store, episode) = open_sqlite();
    let provide =
        |recorder: &mut Recorder| (0..ENTRIES).map(|_| recorder.provide(&entry("x"))).collect();
    let ids: Vec<_> = store.record(episode, provide).unwrap();
    store.seal(episode, Posture::None).unwrap();
    store.compact().unwrap();
    let before = folder.database().metadata().unwrap().len();
    store.erase(&ids, &erasure()).unwrap();
    let each = (folder.database().metadata().unwrap().len() - before) / ENTRIES;
    assert!(each < 800, "{each} bytes");
    assert_sound(&store);
}

#[test]
fn no_ciphertext_of_an_episode_outlasts_an_erasure_in_it() {
    let (folder, mut store, episode) = open();
    let Some(database) = folder.server_database() else { return };
    let [erased, _] = ["erased", "kept"].map(|text| store.provide(episode, given(), text).unwrap());
    let stored = || {
        let sql =
            "SELECT sealed FROM ctxseal.secrets UNION ALL SELECT sealed FROM ctxseal.episodes";
        database.sql(sql).unwrap()
    };
    let before = stored();
    // Two contents, two salts, and the episode's key.
    assert_eq!(before.lines().count(), 5);
    store.erase(&[erased], &erasure()).unwrap();
    let after = stored();
    assert!(after.lines().count() == 3 && !after.lines().any(|row| before.contains(row)));
    assert_eq!(texts(&store, episode), ["-", "kept"]);
}
