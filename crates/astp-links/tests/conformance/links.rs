use astp_links::{
    LinkType::*,
    proofs::{self, Outcome},
};
use encoding::sha3;

use crate::*;

#[test]
fn the_published_v2_digests_reproduce() {
    let digests = [
        signal(SignalType::SemanticSimilarity, 0.6, 0.91).hash().0,
        signal(SignalType::ParticipantOverlap, 0.4, 0.5).hash().0,
        link().content_hash.0,
    ];
    assert_eq!(
        digests.map(|digest| digest.to_string()),
        [
            "9209b44b88cca5da9b8575a89e0d4c5a63c641135e93032adf865f69dd6eb78e",
            "147b6bbd193ebe6b1eaa442d4b01d15a1d219b9df8b00f5bc4086b60a79f76cc",
            "97967277af70d5328154ed159ccdb0ab458c62c0c945b92e5769e44189fbc4d9",
        ]
    );
}

#[test]
fn cel_001_link_content_hash_in_the_4x_form() {
    let link = Link { created_at: "2026-01-01T05:30:00.000001+05:30".parse().unwrap(), ..link() };
    let expected = concat!(
        r#"{"link_id":"00000000-0000-4000-8000-00000000002d","source_episode":"550e8400-e29b-41d4-a716-446655440000","#,
        r#""target_episode":"6ba7b810-9dad-11d1-80b4-00c04fd430c8","created_at":"2026-01-01T00:00:00.000001+00:00","created_by":"agent","#,
        r#""link_type":"CONTINUES_FROM","link_strength":"1.0","is_inferred":false,"inference_signals":[],"inference_threshold":null,"#,
        r#""retroactive":false,"health_state":"VALID","health_checked_at":"2026-01-01T00:00:00.123000+00:00","source_version":null,"#,
        r#""target_version":null,"quarantine_reason":null,"quarantined_at":null}"#,
    );
    assert_eq!(link.legacy_preimage().to_string(), expected);
    assert_eq!(Link { content_hash: sha3(expected).into(), ..link }.form(), Some(Form::Legacy));
}

#[test]
fn cel_002_quarantine_resolution_fields_are_excluded() {
    let resolved = Link {
        quarantine_resolved_at: Some(act(9).at.into()),
        quarantine_resolution: Some(Resolution::Confirmed),
        ..link()
    };
    for form in [Form::V2, Form::Legacy] {
        assert_eq!(resolved.hash(form), link().hash(form));
    }
}

#[test]
fn cel_003_health_is_in_the_4x_hash_and_out_of_the_v2_hash() {
    for (form, bound_fields) in [(Form::V2, 14), (Form::Legacy, 17)] {
        let mut tracked = Tracked::from(Link { content_hash: link().hash(form), ..link() });
        tracked.observe_unreachable(act(1)).unwrap();
        assert_eq!(tracked.link.content_hash == link().hash(form), form == Form::V2);
        let proof = proofs::link_integrity(&tracked.link, act(2));
        assert_eq!((proof.result(), &proof.members()["form"]), (Outcome::Valid, &form.into()));
        let snapshot = keys(&proof.members()["field_snapshot"]);
        assert_eq!(
            (snapshot.len(), snapshot.contains(&"health_state")),
            (bound_fields, form == Form::Legacy)
        );
    }
    assert_eq!(
        proofs::link_integrity(&Link { link_type: References, ..link() }, act(2)).result(),
        Outcome::Invalid
    );
}

#[test]
fn cel_004_acceptance_is_bound_on_the_source_chain() {
    let (link, event) = new_link().assert(id(1), OPEN, act(0)).unwrap();
    carries(
        &event,
        "LINK_ACCEPTED",
        "link_id source_episode target_episode link_type link_strength is_inferred retroactive accepted_by method content_hash",
    );
    assert_eq!(
        (&event.chain_key, &event.reverse["reverse_delete_link_id"]),
        (&SOURCE.to_string(), &id(1).into())
    );

    let mut chain = chain([Event::new(SOURCE, "EARLIER", encoding::object! {}), event]);
    let completeness =
        |chain: &[Record]| proofs::audit_completeness(proofs::Subject::Link(&link), chain, act(1));
    assert_eq!(completeness(&chain).result(), Outcome::Complete);
    assert_eq!(
        completeness(&chain[..1]).members()["missing_events"],
        Value::from_iter(["LINK_ACCEPTED"])
    );
    chain[1].agent_id.push('x');
    assert_eq!(completeness(&chain).result(), Outcome::Incomplete);
}

#[test]
fn cel_005_link_type_mutual_exclusivity() {
    let pairs = LinkType::ALL
        .iter()
        .flat_map(|new| LinkType::ALL.iter().map(move |existing| (*new, *existing)));
    let refused = |&(new, existing): &(LinkType, LinkType)| {
        NewLink::new(SOURCE, new, TARGET)
            .assert(id(1), Facts { existing: &[existing], ..OPEN }, act(0))
            .is_err()
    };
    assert_eq!(
        Vec::from_iter(pairs.filter(refused)),
        [
            (ContinuesFrom, Supersedes),
            (ContinuesFrom, BranchesFrom),
            (Supersedes, ContinuesFrom),
            (BranchesFrom, ContinuesFrom)
        ]
    );
    let mut records = Records::default();
    records.links = vec![
        link(),
        NewLink::new(SOURCE, Supersedes, TARGET).assert(id(2), OPEN, act(0)).unwrap().0,
        link(),
    ];
    assert_eq!(codes(&records), ["exclusive_links", "exclusive_links", "reused_id"]);
}

#[test]
fn cel_006_both_ends_must_exist() {
    let code = |new: NewLink, facts| new.assert(id(1), facts, act(0)).unwrap_err().code();
    assert_eq!(code(new_link(), Facts { source: End::Missing, ..OPEN }), "missing_episode");
    assert_eq!(code(new_link(), Facts { target: End::Missing, ..OPEN }), "missing_episode");
    assert_eq!(code(new_link(), Facts { id_is_used: true, ..OPEN }), "reused_id");
    assert_eq!(code(NewLink::new(SOURCE, References, SOURCE), OPEN), "self_link");
}

#[test]
fn a_link_binds_the_root_of_each_end_that_is_sealed() {
    let sealed = |name: &str, seconds| End::Sealed(sha3(name).into(), act(seconds).at);
    let (link, _) =
        new_link().assert(id(1), Facts { source: sealed("root", 0), ..OPEN }, act(5)).unwrap();
    assert!(
        link.retroactive
            && link.source_episode_root.is_some()
            && link.target_episode_root.is_none()
    );
    assert_eq!(link.check_ends(sealed("root", 0), sealed("later", 9)), Ok(()));
    for (source, target) in [
        (sealed("other", 0), End::Open),
        (End::Open, End::Open),
        (sealed("root", 0), sealed("earlier", 1)),
    ] {
        assert_eq!(link.check_ends(source, target), Err(Violation::WrongRoot(id(1))));
    }
}

#[test]
fn cel_007_resumption_isolation_rule() {
    let links = [
        (1, InformedBy, 2, Health::Valid),
        (1, ContinuesFrom, 2, Health::Stale),
        (2, Supersedes, 3, Health::Frozen),
        (3, ContinuesFrom, 1, Health::Valid),
        (1, SpawnedFrom, 4, Health::Valid),
        (4, ContinuesFrom, 5, Health::Valid),
        (4, InformedBy, 6, Health::Valid),
        (1, References, 7, Health::Valid),
        (1, ContinuesFrom, 8, Health::Quarantined),
        (2, ContinuesFrom, 9, Health::Broken),
    ]
    .map(|(source, link_type, target, health_state)| Link {
        source_episode: id(source),
        target_episode: id(target),
        link_type,
        health_state,
        ..link()
    });
    let loaded = resume(id(1), |episode| {
        Ok::<_, ()>(links.iter().filter(|link| link.source_episode == episode).cloned().collect())
    });
    assert_eq!(
        Vec::from_iter(loaded.unwrap().iter().map(|loaded| (loaded.episode_id, loaded.hops))),
        [(id(2), 1), (id(3), 2), (id(4), 1)]
    );
}
