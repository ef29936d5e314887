//! Bundles, policies, verification, and faults beyond the suite's own controls.

use std::time::Duration;

use attested_context::{suite::Transcript, *};
use encoding::{json, object};
use proptest::{collection::vec, prelude::*, sample::Index, test_runner::RngSeed};

fn now() -> Timestamp {
    "2026-07-30T09:00:00Z".parse().unwrap()
}

fn issuer() -> Issuer {
    Issuer::new("issuer", SigningKey::from_bytes(&[7; 32])).unwrap()
}

fn bundle(text: &str) -> Result<Bundle, Error> {
    Bundle::new().add("", json::parse(text).unwrap(), Source::new("source", now())).cloned()
}

#[test]
fn a_policy_withholds_and_refuses_what_would_mislead() {
    let bundle = bundle(r#"{"a":{"b":1,"c":2},"list":[{"x":1},{"x":3,"y":4}]}"#).unwrap();
    let seen = |policy: Policy| {
        policy
            .apply(&bundle)
            .map(|bundle| bundle.context().to_string())
            .map_err(|error| error.to_string())
    };
    assert_eq!(seen(Policy::new()).unwrap(), "{}");
    assert_eq!(seen(Policy::new().allow("/a").deny("/a/c")).unwrap(), r#"{"a":{"b":1}}"#);
    assert_eq!(seen(Policy::new().allow("/a/b").deny("/a")).unwrap(), "{}");
    assert_eq!(
        seen(Policy::new().allow("/list").deny("/list/0/x")).unwrap(),
        r#"{"list":[{},{"x":3,"y":4}]}"#
    );
    assert!(
        seen(Policy::new().allow("").deny("/a/typo"))
            .unwrap_err()
            .contains("\"/a/typo\" matches nothing")
    );
    for policy in [Policy::new().allow("").deny("/list/0"), Policy::new().allow("/list/1/x")] {
        assert!(seen(policy).unwrap_err().contains("would shift"));
    }
}

#[test]
fn a_bundle_refuses_overlaps_and_what_l0_cannot_sign() {
    assert_eq!(bundle(r#"{"a":[1.5]}"#).unwrap_err().code(), "outside_l0");
    let (mut bundle, source) = (bundle(r#"{"a":1}"#).unwrap(), Source::new("other", now()));
    assert!(bundle.add("/a", true, source).is_err() && bundle.add("/a/b", true, source).is_err());
    bundle.add("/x/y", true, source).unwrap().add("/x/z", false, source).unwrap();
    assert_eq!(bundle.context().to_string(), r#"{"a":1,"x":{"y":true,"z":false}}"#);
    assert_eq!(Bundle::try_from(&bundle.to_value()), Ok(bundle));
}

#[test]
fn a_jwk_with_a_slip_is_refused_as_bad_json() {
    let text = issuer().public_key().to_jwk().to_string().replace('}', ",}");
    let error = text.parse::<attested_context::PublicKey>().unwrap_err();
    assert_eq!(error.to_string(), "expected a JWK, but this is not valid JSON");
}

#[test]
fn a_verifier_holds_a_result_to_its_key_issuer_and_age() {
    let result = issuer().sign(&bundle(r#"{"a":1}"#).unwrap(), now()).unwrap();
    let error = |verifier: Verifier| verifier.verify(&result).err();
    let (key, minute) = (issuer().public_key(), Duration::from_secs(60));
    for text in [key.to_pem().replace('\n', "\r\n"), key.to_jwk().to_string()] {
        assert_eq!(
            error(
                Verifier::new(text.parse().unwrap()).max_age(minute, now().saturating_add(minute))
            ),
            None
        );
    }
    assert_eq!(
        error(Verifier::new(key.clone()).max_age(minute, now().saturating_add(minute * 2))),
        Some(Error::Stale)
    );
    assert_eq!(error(Verifier::new(key.for_issuer("other"))), Some(Error::Issuer));
    assert_eq!(
        error(Verifier::new(SigningKey::from_bytes(&[8; 32]).verifying_key().into())),
        Some(Error::Signature)
    );
}

#[test]
fn subtler_faults_trip_their_assertion_too() {
    for (file, from, to, id) in [
        (
            "call-denied.json",
            r#""_meta":{"#,
            r#""_meta":{"withheld":["plan"],"#,
            "no-denied-pointer",
        ),
        (
            "call-denied.json",
            r#""_meta":{"#,
            r#""_meta":{"note":"left out: /plan/seats.","#,
            "no-denied-pointer",
        ),
        ("call-denied.json", "get_context", "other", "denied-absent"),
        (
            "call-admin-rejected.json",
            r#""code""#,
            r#""data":{"context":{}},"code""#,
            "admin-call-rejected",
        ),
        (
            "tools-list-public.json",
            r#""tools":"#,
            r#""nextCursor":"2","tools":"#,
            "admin-tool-hidden",
        ),
        ("issuer-key.json", "context.example", "other.example", "signature"),
        ("call-full.json", r#""seats":5"#, r#""seats":5.5"#, "bundle-hash"),
    ] {
        let passing = suite::controls().swap_remove(0).transcript;
        let edit = |(name, document): (&str, &Value)| {
            json::parse(&document.to_string().replacen(from, to, usize::from(name == file)))
                .unwrap()
        };
        let transcript = Transcript::new(
            Vec::from_iter(passing.files().map(edit)).try_into().unwrap(),
            DEFAULT_EXTENSION_ID,
        );
        let failed =
            suite::check(&transcript).unwrap().into_iter().find(|outcome| !outcome.ok).unwrap();
        assert_eq!((failed.id, failed.cannot_evaluate), (id, id == "bundle-hash"), "{to}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(25519), failure_persistence: None, cases: 128, ..ProptestConfig::default() })]

    #[test]
    fn nothing_withheld_is_in_the_signed_bytes(paths in vec([0..3_u8, 0..3, 0..3], 1..12), rules in vec((any::<Index>(), 0..4_usize, any::<bool>()), 0..6)) {
        // Each key and value spells its own path, so that it can occur nowhere else.
        let pointer = |path: &[u8]| (1..=path.len()).map(|depth| format!("/key{:?}", &path[..depth])).collect::<String>();
        let (mut full, mut policy) = (Bundle::new(), Policy::new());
        for path in std::collections::BTreeSet::from_iter(&paths) {
            full.add(&pointer(path), object! { "v" => format!("value{path:?}") }, Source::new(&format!("source{path:?}"), now())).unwrap();
        }
        let rules: Vec<_> = rules.iter().map(|(index, depth, allows)| (&index.get(&paths)[..*depth], *allows)).collect();
        for (path, allows) in &rules {
            policy = if *allows { policy.allow(pointer(path)) } else { policy.deny(pointer(path)) };
        }
        let result = issuer().sign(&policy.apply(&full).unwrap(), now()).unwrap();
        prop_assert!(Verifier::new(issuer().public_key()).verify(&result).is_ok());

        let ruled = |path: &[u8], allows| rules.iter().any(|rule| path.starts_with(rule.0) && rule.1 == allows);
        let visible = |above: &[u8]| paths.iter().any(|path| path.starts_with(above) && ruled(path, true) && !ruled(path, false));
        for above in paths.iter().flat_map(|path| [&path[..1], &path[..2], &path[..]]) {
            prop_assert_eq!(result.to_string().contains(&format!("{above:?}")), visible(above));
        }
    }
}
