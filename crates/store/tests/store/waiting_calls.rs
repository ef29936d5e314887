//! Finding and erasing calls that wait for their other parts.

use ctxseal_store::*;

use crate::{
    fixture::*,
    privacy::{LONG_AGO, about, labelled},
};

/// Has a call wait that holds `text`, short enough to be stored as it is.
fn wait(store: &mut Store, text: &str, labels: &[&str]) {
    let arrived_at = LONG_AGO.parse().unwrap();
    let labels = labels.iter().map(|label| label.parse().unwrap()).collect();
    let call = Waiting {
        name: Waiting::name_of(text),
        labels,
        bytes: text.into(),
        arrived_at,
        due: arrived_at,
    };
    store.batch(|batch| batch.put_waiting(&call)).unwrap();
}

fn found(store: &Store, text: &str) -> Vec<Uuid> {
    let matches = store.search(&Query::new(text), &Selector::default()).unwrap();
    matches.waiting.iter().map(|found| found.place.waiting_id).collect()
}

#[test]
fn a_waiting_call_is_found_and_erased_by_id_label_session_or_age() {
    let (folder, mut store, _) = open();
    let episode = about(&mut store, "person-c", LONG_AGO);
    store.label(episode, &["session=s1".parse().unwrap()], &[]).unwrap();
    wait(&mut store, r"by-id Zo\u00eb", &[]);
    wait(&mut store, "by-label", &["subject=person-b"]);
    wait(&mut store, "by-session", &["session=s1"]);
    wait(&mut store, "by-age", &["session=s1", "subject=person-d"]);
    wait(&mut store, "is-held", &["subject=person-e"]);
    store.place_hold("case-1", &labelled("subject=person-e"), "legal").unwrap();
    assert_eq!(found(&store, "person-b"), found(&store, "by-label"));

    let id = store.resolve_to_erase(&found(&store, "Zoë")[0].to_string()).unwrap();
    let by_age = erasure().older_than("1d".parse().unwrap());
    type Erase<'a> = &'a dyn Fn(&mut Store) -> Result<Erased, Error>;
    let erasures: [(_, Erase); 4] = [
        ("by-id", &|store| store.erase(&[id], &erasure())),
        ("by-label", &|store| store.erase_episodes(&labelled("subject=person-b"), &erasure())),
        ("by-session", &|store| store.erase_episodes(&labelled("subject=person-c"), &erasure())),
        ("by-age", &|store| store.erase_episodes(&Selector::default(), &by_age)),
    ];
    for (text, erase) in erasures {
        let before = found(&store, text);
        assert!(before.len() == 1 && folder.holds(text), "{text}");
        assert_eq!(erase(&mut store).unwrap().waiting, before);
        assert!(found(&store, text).is_empty() && !folder.holds(text), "{text}");
    }
    assert_eq!(store.erase(&found(&store, "is-held"), &erasure()).unwrap_err().code(), "held");
    assert_sound(&store);
}
