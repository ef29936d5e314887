//! Labels, and choosing episodes.

use ctxseal_store::*;

use crate::fixture::*;

fn labels<const N: usize>(texts: [&str; N]) -> [Label; N] {
    texts.map(|text| text.parse().unwrap())
}

fn chosen(store: &Store, choose: impl FnOnce(&mut Selector)) -> Vec<Uuid> {
    let mut selector = Selector::default();
    choose(&mut selector);
    store.select(&selector).map(|episode| episode.unwrap().episode_id).collect()
}

#[test]
fn a_label_that_is_replaced_or_removed_is_in_no_file() {
    let (folder, mut store, episode) = open();
    store
        .label(episode, &labels(["subject=jane@example.com", "ticket=T-4711", "url=a=b"]), &[])
        .unwrap();
    store.seal(episode, Posture::None).unwrap();
    assert!(folder.holds("jane@example.com") && folder.holds("T-4711"));
    assert!(
        !serde_json::to_string(&store.export(episode, Profile::Full).unwrap())
            .unwrap()
            .contains("jane")
    );

    store
        .batch(|batch| batch.label(episode, &labels(["ticket=T-1", "ticket=T-4712"]), &[]))
        .unwrap();
    store.label(episode, &labels(["url=a=b"]), &["subject", "absent"]).unwrap();
    assert!(!folder.holds("jane@example.com") && !folder.holds("T-4711"));
    let left = serde_json::json!(store.episode(episode).unwrap().labels);
    assert_eq!(left, serde_json::json!({"ticket": "T-4712", "url": "a=b"}));
    assert_sound(&store);
}

#[test]
fn a_label_is_the_same_however_it_was_typed() {
    assert_eq!(labels([" name = Zoe\u{308}\r\n"]), labels(["name=Zoë"]));
    for bad in ["", "ticket", "ticket=", "=4711", "a\nb=c", &format!("a={}", "x".repeat(4096))] {
        assert_eq!(bad.parse::<Label>().unwrap_err().code(), "bad_value");
    }
}

#[test]
fn selectors_must_all_hold_and_both_ends_of_a_day_count() {
    let (_folder, mut store, _) = open();
    let store = &mut store;
    let times = ["02T23:59:59.999", "03T00:00:00", "03T23:59:59.999", "04T00:00:00"];
    let [a, b, c, d] = times.map(|time| {
        let episode = store.begin("agent").unwrap();
        store.provide(episode, given_at(&format!("2026-03-{time}Z")), "x").unwrap();
        store.provide(episode, given_at("2026-04-01T00:00:00Z"), "later").unwrap();
        episode
    });
    store.label(c, &labels(["team=refunds", "tier=gold"]), &[]).unwrap();
    store.label(a, &labels(["team=refunds"]), &[]).unwrap();
    store.provide(b, Provision::new(EntryType::External, "Zoë"), "x").unwrap();
    store.message(d, "Zoë", "x").unwrap();
    store.seal(d, Posture::None).unwrap();

    let day = Some("2026-03-03".parse().unwrap());
    assert_eq!(chosen(store, |it| (it.since, it.until) = (day, day)), [b, c]);
    assert_eq!(
        chosen(store, |it| it.until = Some("2026-03-03T01:00:00+01:00".parse().unwrap())),
        [a, b]
    );
    assert_eq!(chosen(store, |it| it.labels = labels(["team=refunds"]).into()), [a, c]);
    assert_eq!(chosen(store, |it| it.labels = labels(["tier=gold", "team=refunds"]).into()), [c]);
    assert_eq!(
        chosen(store, |it| (it.labels, it.since) = (labels(["team=refunds"]).into(), day)),
        [c]
    );
    assert_eq!(chosen(store, |it| it.labels = labels(["team=refund"]).into()), [] as [Uuid; 0]);
    assert_eq!(chosen(store, |it| it.agent = Some("Zoe\u{308}".into())), [b, d]);
    assert_eq!(chosen(store, |it| (it.episodes, it.open) = (vec![d, b, a, b], true)), [a, b]);
    assert_eq!(store.select(&Selector::default()).next_back().unwrap().unwrap().episode_id, d);

    let mut unknown = Selector::default();
    unknown.episodes.push(Uuid::nil());
    assert_eq!(store.select(&unknown).next().unwrap().unwrap_err().code(), "not_found");
}

#[test]
fn an_undated_prompt_does_not_date_its_episode_to_the_import() {
    let (_folder, mut store, episode) = open();
    store.provide(episode, given(), "a prompt with no time").unwrap();
    store.provide(episode, given_at("2020-03-03T09:00:00Z"), "a turn").unwrap();
    store.provide(episode, given_at("2020-01-01T09:00:00Z"), "an old document").unwrap();
    assert_eq!(store.episode(episode).unwrap().time.to_string(), "2020-03-03T09:00:00.000Z");
}

#[test]
fn a_period_is_a_date_or_a_time_with_a_zone() {
    for text in ["2026-03-03", "2026-03-03T09:30:00.000Z"] {
        assert_eq!(text.parse::<Period>().unwrap().to_string(), text);
    }
    for (text, cause) in [
        ("2026-03-03T09:30:00", "no zone"),
        ("03/03/2026", "a date such as"),
        ("2026-02-30", "date"),
    ] {
        assert!(text.parse::<Period>().unwrap_err().to_string().contains(cause), "{text}");
    }
}
