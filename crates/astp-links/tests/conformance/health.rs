use std::time::Duration;

use crate::*;

fn quarantined(ttl: u64) -> Tracked {
    let mut tracked = Tracked::from(link());
    carries(
        &tracked.quarantine("orphan", Duration::from_secs(ttl), act(0)).unwrap(),
        "LINK_QUARANTINED",
        "link_id reason ttl_deadline",
    );
    tracked
}

#[test]
fn lh_001_the_state_machine_on_every_state_and_trigger() {
    // Columns: minor, major, sealed, unreachable, flagged, confirmed, dissolved, escalated.
    let table = [
        ("VALID", "SVFBQ---"),
        ("STALE", "-S-BQ---"),
        ("FROZEN", "--------"),
        ("BROKEN", "----Q---"),
        ("QUARANTINED", "-----VBQ"),
    ];
    let row = |state: &Health| {
        Trigger::ALL
            .iter()
            .map(|trigger| state.after(*trigger).map_or("-", |next| &next.as_str()[..1]))
            .collect::<String>()
    };
    assert_eq!(
        Vec::from_iter(Health::ALL.iter().map(|state| (state.as_str(), row(state)))),
        table.map(|(state, row)| (state, row.into()))
    );
}

#[test]
fn lh_001_a_major_advance_goes_to_review_and_never_breaks() {
    let mut tracked = Tracked::from(Link { target_version: Some("1.2.0".into()), ..link() });
    let mut observe = |version: &str| {
        tracked
            .observe_version(version.parse().unwrap(), act(1))
            .map(|event| event.map(|event| event.forward["new_state"].clone()))
    };
    assert_eq!(observe("1.2.0"), Ok(None));
    assert_eq!(observe("1.1.0").unwrap_err().code(), "not_an_advance");
    assert_eq!(observe("2.0.0"), Ok(Some("VALID".into())));
    assert_eq!(observe("1.2.1"), Ok(Some("STALE".into())));
    assert_eq!([observe("1.2.1"), observe("2.0.0")], [Ok(None), Ok(None)]);
    assert_eq!(observe("3.0.0"), Ok(Some("STALE".into())));
    assert_eq!(tracked.review_version, "3.0.0".parse().ok());
}

#[test]
fn a_link_freezes_only_when_its_target_seals_later() {
    let sealed = End::Sealed(encoding::sha3("root").into(), act(0).at);
    let mut to_sealed = Tracked::from(
        new_link().assert(id(1), Facts { target: sealed, ..OPEN }, act(1)).unwrap().0,
    );
    assert_eq!(
        (to_sealed.freeze_if_due(sealed, act(2)), to_sealed.link.health_state),
        (None, Health::Valid)
    );
    let mut to_open = Tracked::from(link());
    assert_eq!(to_open.freeze_if_due(End::Open, act(2)), None);
    carries(
        &to_open.freeze_if_due(sealed, act(2)).unwrap(),
        "LINK_HEALTH_CHANGED",
        "link_id prior_state new_state",
    );
    assert_eq!(to_open.link.health_state, Health::Frozen);
}

#[test]
fn lh_002_quarantine_resolution_semantics() {
    for (resolution, health) in
        [(Resolution::Confirmed, Health::Valid), (Resolution::Dissolved, Health::Broken)]
    {
        let mut tracked = quarantined(60);
        assert_eq!(
            tracked.resolve(Resolution::Escalated, act(1)).unwrap().delta_type,
            "QUARANTINE_ESCALATED"
        );
        assert_eq!(
            (tracked.link.health_state, tracked.link.quarantine_resolved_at),
            (Health::Quarantined, None)
        );
        assert_eq!(
            tracked.resolve(Resolution::Escalated, act(2)),
            Err(Violation::AlreadyEscalated)
        );
        carries(
            &tracked.resolve(resolution, act(3)).unwrap(),
            "LINK_QUARANTINE_RESOLVED",
            "link_id resolution resolved_by",
        );
        let link = &tracked.link;
        assert_eq!(
            (link.health_state, link.quarantine_resolution, link.quarantine_resolved_at),
            (health, Some(resolution), Some(act(3).at.into()))
        );

        let before = tracked.clone();
        assert_eq!(
            (tracked.resolve(resolution, act(4)).unwrap_err().code(), tracked),
            ("illegal_transition", before)
        );
    }
}

#[test]
fn lh_003_each_episode_has_its_own_queue_by_deadline() {
    let mut elsewhere = quarantined(1);
    elsewhere.link.source_episode = id(9);
    let links = [quarantined(60), elsewhere.clone(), link().into(), quarantined(5)];
    assert_eq!(quarantine_queue(SOURCE, links.clone()), [quarantined(5), quarantined(60)]);
    assert_eq!(quarantine_queue(id(9), links), [elsewhere]);
}

#[test]
fn lh_004_quarantine_escalation_event() {
    let mut tracked = quarantined(60);
    assert_eq!(tracked.escalate(EscalationReason::TtlExceeded, act(59)), Err(Violation::NotDue));
    let event = tracked.escalate(EscalationReason::TtlExceeded, act(60)).unwrap();
    carries(
        &event,
        "QUARANTINE_ESCALATED",
        "link_id episode_id quarantined_at ttl_deadline escalated_at escalation_reason",
    );
    assert_eq!((tracked.link.health_state, tracked.ttl_deadline), (Health::Quarantined, None));
}

#[test]
fn health_is_checked_against_its_events() {
    let (link, accepted) = new_link().assert(id(1), OPEN, act(0)).unwrap();
    let mut tracked = Tracked::from(link.clone());
    let mut records = Records::default();
    records.audit = chain([
        accepted,
        tracked.observe_unreachable(act(1)).unwrap(),
        tracked.quarantine("e\u{301}", Duration::ZERO, act(2)).unwrap(),
    ]);
    records.links = vec![tracked.link.clone()];
    assert_eq!(records.check().replayed, [tracked]);
    records.links = vec![link];
    assert_eq!(codes(&records), ["audit_disagrees"]);
    records.audit.clear();
    assert_eq!((codes(&records), records.check().without_events), (vec![], vec![id(1)]));
}
