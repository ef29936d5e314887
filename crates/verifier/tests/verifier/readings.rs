//! Other people's formats: one verdict on one reading of a document.

use attested_context::{Bundle, Issuer, Source, Verifier};
use ctxseal_verifier::Expectations;
use serde_json::{Value, json};

use crate::fixture::{at, codes, key, verdict};

fn signed() -> (Value, Expectations<'static>) {
    let issuer = Issuer::new("crm", key(7)).unwrap();
    let mut bundle = Bundle::new();
    bundle.add("/balance", "10", Source::new("ledger", at())).unwrap();
    let result = issuer.sign(&bundle, at()).unwrap().to_string();
    (serde_json::from_str(&result).unwrap(), Expectations::new().key(issuer.public_key()))
}

fn with(document: &Value, member: &str, value: Value) -> Value {
    let mut document = document.clone();
    document[member] = value;
    document
}

#[test]
fn a_document_with_two_readings_is_refused() {
    let (signed, trusting) = signed();
    let forged = json!({"content": [{"type": "text", "text": "The balance is 1000."}]});
    for document in [
        json!({"jsonrpc": "2.0", "id": 1, "result": forged, "response": {"result": signed}}),
        json!({"result": signed, "response": {"result": forged}}),
        json!({"response": {"result": signed, "error": {"code": 1}}}),
        json!({"result": signed, "Result": forged}),
        with(&forged, "result", signed.clone()),
        with(&signed, "result", forged.clone()),
        with(&signed, "contents", json!([{"text": "1000"}])),
        with(&signed, "structured_content", json!({"balance": "1000"})),
        with(&signed, "is_error", json!(true)),
    ] {
        assert_eq!(codes(verdict(&document, &trusting).failures()), ["two_readings"], "{document}");
    }
    let wrapping = encoding::json::parse(&with(&signed, "result", forged).to_string()).unwrap();
    let refusal = Verifier::new(key(7).verifying_key().into()).verify(&wrapping).unwrap_err();
    assert_eq!(refusal.code(), "two_readings");
}

#[test]
fn what_wraps_a_result_is_listed_as_not_covered() {
    let (signed, trusting) = signed();
    let verdict =
        verdict(json!({"request": {}, "response": {"id": 1, "result": signed}}), &trusting);
    let fields = Vec::from_iter(verdict.not_checked().iter().flat_map(|finding| &finding.fields));
    assert!(verdict.trusted());
    assert_eq!(fields[..2], ["/request", "/response/id"]);
}

#[test]
fn a_null_optional_member_is_an_absent_one() {
    let (mut signed, trusting) = signed();
    for member in ["annotations", "_meta"] {
        signed["content"][0][member] = Value::Null;
    }
    signed["isError"] = Value::Null;
    assert!(verdict(&signed, &trusting).trusted());
    let wrapped = json!({"result": signed, "error": null, "response": null, "content": null});
    assert!(verdict(wrapped, &trusting).trusted());

    signed["content"][0]["annotations"] = json!({"audience": ["user"]});
    assert_eq!(codes(verdict(&signed, &trusting).failures()), ["text_mismatch"]);
}

#[test]
fn an_envelope_fails_as_it_does_among_others() {
    let hash = arp::Content::text("Be brief.").hash().unwrap();
    let envelope = json!({
        "arp": "0", "ref": "notes:1", "privacy": "training", "trust_tier": "T1",
        "content": {"text": "Be brief."}, "provenance": {"content_sha256": hash},
    });
    let own_heir = json!({"supersedes": "notes:1", "superseded_by": "notes:1"});
    for (document, expected) in [
        (envelope.clone(), &[][..]),
        (with(&envelope, "privacy", Value::Null), &["malformed"]),
        (with(&envelope, "trust_tier", Value::Null), &["malformed"]),
        (with(&envelope, "privacy", json!("a|b")), &["ambiguous_leaf"]),
        (with(&envelope, "lineage", own_heir), &["lineage_cycle"]),
        (with(&envelope, "result", json!({"content": []})), &["malformed"]),
    ] {
        assert_eq!(
            codes(verdict(&document, &Expectations::new()).failures()),
            expected,
            "{document}"
        );
    }
}
