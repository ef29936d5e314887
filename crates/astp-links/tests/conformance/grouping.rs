use astp_links::proofs::{self, Outcome};
use encoding::sha3;

use crate::*;

const GROUP: Group = Group { system: "astp_native", id: "g" };
const PRIMARY: NewMembership =
    NewMembership { episode_id: SOURCE, group: GROUP, role: Role::Primary };
const ARCHIVED: NewMembership = NewMembership { role: Role::Archived, ..PRIMARY };

fn member() -> Membership {
    PRIMARY.assert(id(1), None, act(0)).unwrap().0
}

fn succession() -> ([Membership; 2], Vec<Record>) {
    let (mut first, created) = PRIMARY.assert(id(1), None, act(0)).unwrap();
    let (second, events) = ARCHIVED.supersede(&mut first, id(2), Some("done"), act(1)).unwrap();
    ([first, second], chain([created].into_iter().chain(events)))
}

fn version(text: &str) -> Version {
    text.parse().unwrap()
}

fn declaration(n: u64, text: &str) -> Declaration {
    let capability = |name: &str| Capability { capability_id: name.into(), description: None };
    Declaration::new(id(n), GROUP, version(text), vec![capability("b"), capability("a")], act(0))
}

#[test]
fn mr_001_membership_content_hash() {
    let expected = concat!(
        r#"{"record_id":"00000000-0000-4000-8000-000000000001","episode_id":"550e8400-e29b-41d4-a716-446655440000","group_id":"g","#,
        r#""group_system":"astp_native","asserted_at":"2026-01-01T00:00:00.123000+00:00","asserted_by":"agent","#,
        r#""membership_role":"PRIMARY","supersedes_record_id":null,"succession_reason":null}"#,
    );
    assert_eq!(member().content_hash.0, sha3(expected));
    assert_ne!(Membership { membership_role: Role::Archived, ..member() }.hash(), member().hash());
}

#[test]
fn mr_002_the_forward_pointer_is_excluded() {
    let ([first, _], _) = succession();
    assert_eq!((first.superseded_by_record_id, first.hash()), (Some(id(2)), member().content_hash));
}

#[test]
fn mr_003_succession_chain_integrity() {
    let ([mut first, _], _) = succession();
    assert_eq!(
        PRIMARY.supersede(&mut first, id(3), None, act(2)),
        Err(Violation::AlreadySuperseded(id(1)))
    );
    assert_eq!(
        ARCHIVED.assert(id(3), Some(&member()), act(2)),
        Err(Violation::AlreadyMember(id(1)))
    );
    for foreign in [
        NewMembership { episode_id: TARGET, ..PRIMARY },
        NewMembership { group: Group { id: "other", ..GROUP }, ..PRIMARY },
        NewMembership { group: Group { system: "other", ..GROUP }, ..PRIMARY },
    ] {
        let mut prior = member();
        assert_eq!(
            foreign.supersede(&mut prior, id(3), None, act(2)),
            Err(Violation::ForeignSuccession(id(1)))
        );
        assert_eq!(prior, member());
    }
}

#[test]
fn mr_004_membership_chain_proof() {
    let ([first, second], _) = succession();
    let proof = proofs::membership_chain(&[second.clone(), first.clone()], act(2));
    assert_eq!(
        (proof.result(), &proof.members()["active_record_id"]),
        (Outcome::Valid, &id(2).into())
    );
    assert_eq!(
        proof.members()["chain_hashes"],
        Value::from_iter([first.content_hash, second.content_hash])
    );

    let looped = Membership { superseded_by_record_id: Some(id(1)), ..second.clone() };
    for broken in [
        vec![],
        vec![first.clone()],
        vec![second.clone()],
        vec![member(), second.clone()],
        vec![first.clone(), looped],
    ] {
        assert_eq!(proofs::membership_chain(&broken, act(2)).result(), Outcome::BrokenChain);
    }
    assert_eq!(
        proofs::membership_chain(
            &[first, Membership { membership_role: Role::Primary, ..second }],
            act(2)
        )
        .result(),
        Outcome::Invalid
    );
}

#[test]
fn mr_005_membership_audit_events() {
    let ([first, second], audit) = succession();
    let types: Vec<_> = audit.iter().map(|record| &record.delta_type).collect();
    assert_eq!(
        types,
        ["MEMBERSHIP_RECORD_CREATED", "MEMBERSHIP_RECORD_CREATED", "MEMBERSHIP_RECORD_SUPERSEDED"]
    );
    assert_eq!(
        [&audit[2].forward()["old_role"], &audit[2].forward()["new_role"]],
        [&"PRIMARY".into(), &"ARCHIVED".into()]
    );
    let completeness = |audit| {
        proofs::audit_completeness(proofs::Subject::Membership(&second), audit, act(2)).result()
    };
    assert_eq!(
        [completeness(&audit), completeness(&audit[..2])],
        [Outcome::Complete, Outcome::Incomplete]
    );

    let mut records = Records::default();
    (records.memberships, records.audit) = (vec![first, second.clone()], audit.clone());
    assert!(codes(&records).is_empty());
    records.memberships = vec![member()];
    assert_eq!(codes(&records), ["audit_disagrees"]);
}

#[test]
fn cd_001_declaration_hash() {
    let expected = concat!(
        r#"{"declaration_id":"00000000-0000-4000-8000-000000000001","group_id":"g","group_system":"astp_native","#,
        r#""declared_at":"2026-01-01T00:00:00.123000+00:00","declared_by":"agent","declaration_version":"1.0.0","#,
        r#""capabilities":[{"capability_id":"b","description":null},{"capability_id":"a","description":null}]}"#,
    );
    assert_eq!(
        Declaration { superseded_by: Some(id(2)), ..declaration(1, "1.0.0") }.hash().0,
        sha3(expected)
    );
}

#[test]
fn cd_002_semver_format_enforcement() {
    for loose in [
        "01.0.0",
        "1.0",
        "1.0.0.0",
        "1.0.0-rc1",
        "1.0.0+build",
        "-1.0.0",
        "+1.0.0",
        "v1.0.0",
        " 1.0.0",
        "1.0.0\n",
        "١.0.0",
        "",
    ] {
        assert_eq!(loose.parse::<Version>(), Err(Violation::LooseVersion), "{loose}");
    }
    assert_eq!(version("0.10.0").to_string(), "0.10.0");
}

#[test]
fn cd_003_version_bump_classification() {
    let bumps = ["4.0.0", "1.10.0", "1.2.10", "1.2.3", "1.1.9"]
        .map(|new| version("1.2.3").bump_to(version(new)).ok());
    assert_eq!(bumps, [Some(Bump::Major), Some(Bump::Minor), Some(Bump::Patch), None, None]);
}

#[test]
fn cd_004_bump_audit_event_selection() {
    for (text, event_type, class, affected) in [
        ("2.0.0", "DECLARATION_SUPERSEDED", "BREAKING", 1),
        ("1.1.0", "DECLARATION_VERSION_BUMPED", "COMPATIBLE", 0),
    ] {
        let (mut prior, new) = (declaration(1, "1.0.0"), declaration(2, text));
        assert_eq!(
            (prior.register(None), new.register(Some(&prior))),
            (Ok(()), Err(Violation::AlreadyDeclared))
        );
        assert_eq!(
            prior.bump(version("0.9.0"), &new, &[]),
            Err(Violation::StaleVersion(version("1.0.0")))
        );
        assert_eq!(
            proofs::declaration_compatibility([&prior, &new], &[], act(1)).result(),
            Outcome::Invalid
        );

        let (_, event) = prior.bump(version("1.0.0"), &new, &[]).unwrap();
        carries(
            &event,
            event_type,
            "declaration_id prior_declaration_id new_declaration_id prior_version new_version classification",
        );
        assert_eq!(
            (&*event.chain_key, prior.superseded_by),
            ("declaration:astp_native:g", Some(id(2)))
        );
        let proof = proofs::declaration_compatibility([&prior, &new], &[member()], act(1));
        assert_eq!(
            (proof.result(), &proof.members()["change_classification"]),
            (Outcome::Valid, &class.into())
        );
        assert_eq!(proof.members()["affected_records"].as_array().unwrap().len(), affected);
    }
}

#[test]
fn cd_005_breaking_change_reference() {
    let bumps: Vec<_> = Change::ALL.iter().map(|change| change.bump()).collect();
    assert_eq!(bumps, [&[Bump::Major; 4][..], &[Bump::Minor; 4], &[Bump::Patch; 3]].concat());
    let bump = |changes| {
        declaration(1, "1.0.0")
            .bump(version("1.0.0"), &declaration(2, "1.1.0"), changes)
            .map(|(bump, _)| bump)
    };
    assert_eq!(bump(&[Change::Editorial, Change::AddLinkType]), Ok(Bump::Minor));
    assert_eq!(bump(&[Change::ChangeHashing]), Err(Violation::BumpTooSmall(Bump::Major)));
}
