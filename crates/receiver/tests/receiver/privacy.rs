//! Erasure and retention beside a running receiver.

use ctxseal_store::{Erasure, Query, Selector, Setting};

use crate::{Service, call, eventually, traces};

const HISTORY: [&str; 4] = ["I am Zoë", "Hello, Zoë", "Thanks", "Goodbye"];

#[test]
fn a_history_that_is_sent_again_does_not_bring_an_erased_person_back() {
    let service = Service::new(|_| {});
    service.export(&traces(&[call(1, "session-1", &HISTORY[..2])]));
    let mut store = service.store();
    let mut subject = Selector::default();
    subject.labels.push("subject=customer-17".parse().unwrap());
    store.erase_episodes(&subject, &Erasure::under("law").request("1").by("desk")).unwrap();

    service.export(&traces(&[call(2, "session-1", &HISTORY)]));
    assert_eq!(service.conversations(), ["? ?", "? ? Thanks Goodbye"]);
    assert_eq!(store.search(&Query::new("Zoë"), &Selector::default()).unwrap(), Default::default());
    // The next request must find the new turns.
    assert_eq!(service.episodes()[1].labels["subject"], "customer-17");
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
