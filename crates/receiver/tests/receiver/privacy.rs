//! Erasure and retention beside a running receiver.

use ctxseal_store::{Erasure, Query, Selector, Setting};

use crate::{Service, call, eventually, traces};

const HISTORY: [&str; 4] = ["I am Zoë", "Hello, Zoë", "Thanks", "Goodbye"];

#[test]
fn a_history_that_is_sent_again_does_not_bring_an_erased_person_back() {
    let service = Service::new(|_| {});
    service.export(&traces(&[call(1, "session-1", &HISTORY[..2])]));
    let (mut store, mut subject) = (service.store(), Selector::default());
    subject.labels.push("subject=customer-17".parse().unwrap());
    store.erase_episodes(&subject, &Erasure::under("law").request("1").by("desk")).unwrap();

    service.export(&traces(&[call(2, "session-1", &HISTORY)]));
    assert_eq!(service.conversations(), ["? ?", "? ? Thanks Goodbye"]);
    for text in ["Zoë", "customer-17"] {
        let found = store.search(&Query::new(text), &Selector::default()).unwrap();
        assert_eq!(found, Default::default());
    }
}

#[test]
fn the_retention_setting_is_applied() {
    let service = Service::new(|_| {});
    service.export(&traces(&[call(1, "session-1", &HISTORY[..2])]));
    assert_eq!(service.conversations(), ["I am Zoë Hello, Zoë"]);
    service.store().configure(Setting::Retention, Some("1s"), "desk").unwrap();
    eventually(|| service.conversations() == ["? ?"]);
    assert_eq!(service.store().check().unwrap().entries, 1);
}
