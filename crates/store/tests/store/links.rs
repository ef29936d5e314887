//! What a caller's own step can do to a stored link.

use ctxseal_store::astp_links::{Form, LinkType, NewLink};

use crate::fixture::*;

#[test]
fn a_step_cannot_edit_what_a_link_claims() {
    let (_folder, mut store, source) = open();
    let target = store.begin("agent").unwrap();
    let made =
        store.add_link(&NewLink::new(source, LinkType::References, target), "agent").unwrap();
    for hash_again in [false, true] {
        let edited = store.change_link(made.link_id, "agent", |tracked, act| {
            tracked.link.link_type = LinkType::ContinuesFrom;
            if hash_again {
                tracked.link.content_hash = tracked.link.hash(Form::V2);
            }
            tracked.observe_unreachable(act)
        });
        assert!(edited.is_err());
        assert_eq!(store.link(made.link_id).unwrap().0.link, made);
    }
    store
        .change_link(made.link_id, "agent", |tracked, act| tracked.observe_unreachable(act))
        .unwrap();
    assert_eq!(store.check().unwrap().failures, []);
}
