//! What ARP's own vectors leave out. `cargo xtask shared` runs those.

use arp::*;
use encoding::{json, object};

fn content(text: &str) -> Result<Content, Error> {
    json::parse(text).unwrap().try_into()
}

fn row(record_ref: &str, text: &str, privacy: &str, tier: &str) -> Row {
    Row::new(record_ref, HashSource::StoredStructured(text), privacy, tier).unwrap()
}

fn snapshot(refs: &[&str]) -> Result<Snapshot, Error> {
    Snapshot::new(refs.iter().map(|record_ref| row(record_ref, "", "p", "t")).collect())
}

#[test]
fn text_can_impersonate_structured_content_by_arps_own_rule() {
    let both = content(r#"{"text":"hi","structured":{"a":1.0}}"#).unwrap();
    assert_eq!(both.hash(), Content::text("hi\n{\"a\":1}").hash());
    let structured = both.as_value()["structured"].as_object().unwrap().clone();
    assert_eq!(Content::text_and_structured("hi", structured.clone()).hash(), both.hash());
    assert_eq!(Content::structured(structured).canonical().unwrap(), "\n{\"a\":1}");
    assert_eq!(content(r#"{"text":null,"structured":{}}"#).unwrap().canonical().unwrap(), "");
    for text in [r#"{"text":1}"#, r#"{"structured":[1]}"#, r#"{"txet":"hi"}"#, "[]"] {
        assert_eq!(content(text).unwrap_err().code(), "malformed");
    }
}

#[test]
fn an_envelope_survives_a_round_trip_whole() {
    let text = r#"{"arp":"0","content":{"novel":1.0,"text":""},"facet":"unheard_of","novel":[123456789012345678901234567890123456789012],"status":null}"#;
    let envelope: Envelope = text.parse().unwrap();
    assert_eq!(
        (&*envelope.to_string(), envelope.facet(), envelope.status()),
        (text, Some("unheard_of"), None)
    );
    assert_eq!(envelope.check(), Err(Error::NoHash));
    for version in ["0", "\"1\"", "null"] {
        assert_eq!(text.replacen("\"0\"", version, 1).parse::<Envelope>(), Err(Error::Version));
    }
    assert_eq!(
        text.replace("null", "5").parse::<Envelope>().unwrap_err().to_string(),
        "at /status: expected a string"
    );
}

#[test]
fn a_proposal_carries_its_hash_and_changed_content_fails() {
    let proposal = Envelope::proposal("ark:x", Content::text("before"))
        .kind("note")
        .source_kind("test")
        .build()
        .unwrap();
    assert_eq!(proposal.check(), Content::text("before").hash());
    assert_eq!(proposal.row().unwrap_err().code(), "malformed");
    assert_eq!(
        proposal
            .to_string()
            .replace("before", "after")
            .parse::<Envelope>()
            .unwrap()
            .check()
            .unwrap_err()
            .code(),
        "hash_mismatch"
    );
}

#[test]
fn rows_that_would_be_ambiguous_are_refused() {
    assert_eq!(Row::new("r", HashSource::Nothing, "a|b", "t"), Err(Error::Separator("privacy")));
    assert_eq!(Row::new("r", HashSource::Nothing, "p", "|"), Err(Error::Separator("trust_tier")));
    assert_eq!(Row::new("a|b", HashSource::Nothing, "", "t").unwrap().preimage(), "\0a|b|-||t");
    assert_eq!(
        snapshot(&["c", "a", "b", "c"]),
        Err(Error::DuplicateRef { record_ref: "c".into(), positions: [0, 3] })
    );
    assert!(Row::try_from(&object! { "record_ref" => "r", "privacy" => "p", "trust_tier" => "t", "content_sha265" => "00" }).is_err());
    assert_ne!(row("r", "{\"a\": 1}", "p", "t").leaf(), row("r", "{\"a\":1}", "p", "t").leaf());
}

#[test]
fn refs_are_ordered_by_utf8_bytes() {
    let snapshot = snapshot(&["🦀", "\u{e000}", "a|", "a", "ab"]).unwrap();
    assert_eq!(
        Vec::from_iter(snapshot.rows().map(Row::record_ref)),
        ["a", "ab", "a|", "\u{e000}", "🦀"]
    );
}

#[test]
fn each_record_is_proven_and_the_phantom_twin_is_not() {
    let snapshot = snapshot(&["a", "b", "c"]).unwrap();
    assert!(
        snapshot
            .rows()
            .all(|row| snapshot.prove(row.record_ref()).unwrap().check() == Ok(snapshot.root()))
    );
    assert_eq!(snapshot.prove("d"), None);
    let mut phantom = snapshot.prove("c").unwrap();
    (phantom.leaf_index, phantom.leaf_count) = (3, 4);
    phantom.siblings.insert(0, phantom.record.leaf());
    assert_eq!(phantom.check().unwrap_err().code(), "invalid_path");
}

#[test]
fn a_difference_names_each_kind_of_change() {
    let old =
        Snapshot::new(["b", "c", "d", "e", "same"].map(|name| row(name, "", "p", "t")).into())
            .unwrap();
    let new = vec![
        row("a", "", "p", "t"),
        row("c", "new", "p", "t"),
        row("d", "", "new", "new"),
        row("same", "", "p", "t"),
        row("z", "", "p", "t"),
    ];
    let new = Snapshot::new(new).unwrap();
    let Diff { added, removed, content_changed, privacy_changed, tier_changed, .. } =
        old.diff(&new);
    assert_eq!(
        [added, removed, content_changed, privacy_changed, tier_changed].map(|refs| refs.concat()),
        ["az", "be", "c", "d", "d"]
    );
}

#[test]
fn lineage_must_agree_and_end() {
    let faults = |records: &[(Option<&str>, Option<&str>)]| {
        let mut lineage = Lineage::default();
        for (n, (supersedes, superseded_by)) in records.iter().enumerate() {
            let served = Envelope::proposal("ark:x", Content::text(""))
                .member("id", format!("id{n}"))
                .member("ref", format!("ref{n}"));
            lineage.add(
                n,
                &served
                    .member(
                        "lineage",
                        object! { "supersedes" => *supersedes, "superseded_by" => *superseded_by },
                    )
                    .build()
                    .unwrap(),
            );
        }
        (
            Vec::from_iter(
                lineage.check().iter().map(|(position, error)| (*position, error.code())),
            ),
            lineage.dangling(),
        )
    };
    assert_eq!(faults(&[(Some("elsewhere"), Some("id1")), (Some("ref0"), None)]), (vec![], 1));
    assert_eq!(faults(&[(None, None), (Some("id0"), None)]).0, [(1, "one_sided_lineage")]);
    assert_eq!(
        faults(&[(Some("id1"), Some("id1")), (Some("id0"), Some("id0"))]).0,
        [(0, "lineage_cycle")]
    );
    assert_eq!(faults(&[(Some("ref0"), Some("id0"))]).0, [(0, "lineage_cycle")]);
}
