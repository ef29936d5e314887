//! Pages of episodes and of turns, searches in steps, health, and the audit of who read what.

use std::time::Duration;

use ctxseal_store::{astp_context::Timestamp, *};
use rusqlite::Connection;

use crate::fixture::{Folder, open, open_sqlite};

fn noon(day: u32) -> Timestamp {
    format!("2026-03-{day:02}T12:00:00Z").parse().unwrap()
}

/// An episode whose one turn is `text`, on that day of March.
fn dated(store: &mut Store, day: u32, text: &str, labels: &[&str]) -> Uuid {
    let episode = store.begin("agent").unwrap();
    let mut provision = Provision::new(EntryType::External, "agent");
    provision.provided_at = Some(noon(day));
    store.provide(episode, provision, text).unwrap();
    let labels = Vec::from_iter(labels.iter().map(|label| label.parse().unwrap()));
    store.label(episode, &labels, &[]).unwrap();
    episode
}

#[test]
fn pages_of_episodes_are_what_the_selector_chooses_newest_first() {
    let folder = Folder::for_a_store();
    let mut store = Store::open(folder.location()).unwrap();
    for (number, day) in [5, 3, 5, 9, 1, 5, 5, 7, 3].into_iter().enumerate() {
        let episode =
            dated(&mut store, day, " Hello,\n there ", &[&format!("parity={}", number % 2)]);
        if number % 3 == 0 {
            store.seal(episode, Posture::None).unwrap();
        }
    }
    for json in [
        "{}",
        r#"{"labels": ["parity=0"]}"#,
        r#"{"labels": ["parity=2"]}"#,
        r#"{"since": "2026-03-03", "until": "2026-03-05", "open": true}"#,
        r#"{"until": "2026-03-05T12:00:00Z", "agent": "agent"}"#,
    ] {
        let selector: Selector = serde_json::from_str(json).unwrap();
        let mut expected = Vec::from_iter(store.select(&selector).map(Result::unwrap));
        expected.sort_by_key(|episode| episode.time);
        expected.reverse();
        let mut paged = Vec::<EpisodeSummary>::new();
        loop {
            let page =
                store.latest(&selector, paged.last().map(|last| last.episode_id), 2).unwrap();
            assert!(
                page.iter()
                    .all(|overview| overview.opening_words.as_deref() == Some("Hello, there"))
            );
            if page.is_empty() {
                break;
            }
            paged.extend(page.into_iter().map(|overview| overview.episode));
        }
        assert_eq!(paged, expected, "{json}");
    }
}

/// Every piece of three turns, from every side, against the whole conversation.
fn assert_pieces_match(store: &Store, episode: Uuid) {
    let all = Vec::from_iter(store.conversation(episode).unwrap().iter().map(|turn| turn.id));
    let mut cases = vec![(At::Start, 0..3), (At::End, all.len().saturating_sub(3)..all.len())];
    for (index, &id) in all.iter().enumerate() {
        cases.push((At::From(id), index..index + 3));
        cases.push((At::After(id), index + 1..index + 4));
        cases.push((At::Before(id), index.saturating_sub(3)..index));
    }
    for (at, range) in cases {
        let piece = store.piece(episode, at, 3).unwrap();
        let ids = Vec::from_iter(piece.turns.iter().map(|turn| turn.id));
        assert_eq!(ids, all[range.start..range.end.min(all.len())], "{at:?}");
        assert_eq!((piece.before, piece.has_more), (range.start, range.end < all.len()), "{at:?}");
    }
}

#[test]
fn pieces_follow_the_order_of_the_conversation() {
    let (_folder, mut store, episode) = open();
    let written = store.batch(|batch| {
        let mut recorder = batch.recorder(episode)?;
        for kind in "seemsseeeeeeemmmmmmesemmsssssme".chars() {
            let mut message = NewMessage::new("agent", "text");
            match kind {
                'e' => {
                    _ = recorder.provide(&Prepared::captured(
                        Provision::new(EntryType::External, "agent"),
                        "in",
                    )?)?
                }
                'm' => _ = recorder.message(&message)?,
                _ => {
                    message.kind = MessageKind::Signal;
                    recorder.message(&message)?;
                }
            }
        }
        Ok::<_, Error>(())
    });
    written.unwrap();
    store.seal(episode, Posture::None).unwrap();
    assert_pieces_match(&store, episode);

    let other = dated(&mut store, 1, "elsewhere", &[]);
    let stranger = store.conversation(other).unwrap()[0].id;
    assert_eq!(store.piece(episode, At::From(stranger), 3).unwrap_err().code(), "not_found");

    let folder = Folder::of_schema_1();
    let old = Store::open(folder.location()).unwrap();
    for episode in old.episodes().unwrap() {
        assert_pieces_match(&old, episode.episode_id);
    }
}

#[test]
fn a_search_in_steps_finds_each_episode_once() {
    let (_folder, mut store, _empty) = open();
    let older = dated(&mut store, 2, "a needle", &[]);
    dated(&mut store, 3, "hay", &[]);
    let newer = dated(&mut store, 4, "hay", &["note=needle"]);
    let mut progress = store.begin_search(&Query::new("needle"), &Selector::default()).unwrap();
    for searched in [1, 2, 3, 4, 4] {
        assert!(!progress.is_done);
        store.continue_search(&Query::new("needle"), &mut progress, Duration::ZERO).unwrap();
        assert_eq!((progress.searched, progress.total), (searched, 4));
    }
    assert!(progress.is_done);
    assert_eq!(progress.found, [newer, older]);
}

#[test]
fn health_counts_days_gaps_missing_labels_and_erasures() {
    let folder = Folder::for_a_store();
    let mut store = Store::open(folder.location()).unwrap();
    dated(&mut store, 1, "too old for the chart", &["session=1", "subject=a"]);
    let gappy = dated(&mut store, 2, "hello", &["session=2"]);
    let mut erased = Selector::default();
    erased.episodes.push(dated(&mut store, 31, "hello", &["session=3", "subject=b"]));
    dated(&mut store, 31, "hello", &[]);
    for title in ["rare", "common", "common"] {
        let mut provision = Provision::new(EntryType::External, "agent");
        provision.title = Some(title.into());
        store
            .batch(|batch| batch.recorder(gappy)?.provide(&Prepared::incomplete(provision)?))
            .unwrap();
    }
    store
        .erase_episodes(&erased, &Erasure::under("GDPR-Art17").request("dsr-7").by("desk"))
        .unwrap();

    let health = store.health(noon(31)).unwrap();
    let counts = Vec::from_iter(health.days.iter().map(|day| day.1));
    assert_eq!(counts, [vec![1], vec![0; 28], vec![2]].concat());
    assert_eq!((health.examined, health.without_session, health.without_subject), (4, 1, 2));
    let gaps =
        Vec::from_iter(health.gaps.iter().map(|gap| (gap.title.as_deref().unwrap(), gap.count)));
    assert_eq!(gaps, [("common", 2), ("rare", 1)]);

    let request = store.erasure_requests(Some("dsr-7")).unwrap().remove(0);
    assert_eq!(
        (request.turns, request.episodes, request.pending),
        (1, 1, u64::from(store.is_shared()))
    );
    assert_eq!(store.erasure_requests(Some("dsr-8")).unwrap(), []);
}

#[test]
fn who_read_what_is_listed_by_reader_and_by_episode() {
    let (_folder, mut store, first) = open();
    let second = dated(&mut store, 1, "hello", &["ticket=7"]);
    store.note_access("support", Access::Opened, &[first]).unwrap();
    store.note_access("legal", Access::Exported, &[first, second]).unwrap();
    assert_eq!(store.note_access(" ", Access::Opened, &[first]).unwrap_err().code(), "bad_name");

    let listed = |selector: &str, by| {
        let accesses = store.accesses(&serde_json::from_str(selector).unwrap(), by).unwrap();
        Vec::from_iter(
            accesses.into_iter().map(|access| (access.by, access.action, access.episode_id)),
        )
    };
    assert_eq!(listed("{}", None).len(), 3);
    assert_eq!(listed("{}", Some("support")), [("support".into(), Access::Opened, first)]);
    assert_eq!(
        listed(r#"{"labels": ["ticket=7"]}"#, None),
        [("legal".into(), Access::Exported, second)]
    );
    assert_eq!(store.check().unwrap().failures, []);
}

#[test]
fn check_misses_no_removal_from_the_audit_of_readers() {
    for removed in ["sequence = 1", "sequence = 2", "sequence = 3", "true"] {
        let (folder, mut store, episode) = open_sqlite();
        for by in ["first", "second", "third"] {
            store.note_access(by, Access::Opened, &[episode]).unwrap();
        }
        let sql = format!("DELETE FROM audit WHERE delta_type = 'EPISODES_READ' AND {removed}");
        assert!(Connection::open(folder.database()).unwrap().execute(&sql, []).unwrap() > 0);
        assert!(!store.check().unwrap().failures.is_empty(), "{removed}");
    }
}
