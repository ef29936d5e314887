//! The field encoding and ASTP's canonical JSON.

use anyhow::Result;
use encoding::{Bytes, Field, Finite, List, Preimage, Timestamp, canonical, json, sha3};
use serde_json::{Value, json};

use super::{Case, Construction, published::EPISODE};

fn field(name: &str, value: Value, field: impl Field) -> Case {
    Case::new(
        name,
        json!({"type": name.split([' ', ',']).next(), "value": value}),
        Preimage::new("").field(field),
    )
}

/// JSON texts on which canonicalizers disagree.
pub(super) const AWKWARD_JSON: &[(&str, &str)] = &[
    ("keys in UTF-16 order", r#"{"\ue000":1,"\ud83e\udd80":2,"a":3,"":4}"#),
    ("escapes", r#"["\u0000\b\f\n\r\t\u001f\"\\\/\u007f\u2028"]"#),
    ("floats", "[1.0,0.00001,1e-7,1e16,1e21,-0.0,5e-324]"),
    ("ties and exact reading", "[0.6756362915039062,562949953421312.25,0.09090909090909091]"),
    ("the largest safe integers", "[9007199254740991,-9007199254740991]"),
    ("long integers", "[9007199254740993,123456789012345678901234567890]"),
    ("decomposed text", r#"{"k":"e\u0301"}"#),
    ("keys equal after NFC", r#"{"\u00e9":1,"e\u0301":2}"#),
    ("a duplicate key", r#"{"a":1,"\u0061":2}"#),
    ("a lone surrogate", r#"["\ud83e"]"#),
];

/// [`AWKWARD_JSON`] in one canonical form, with `hashed` making the case of each accepted text.
pub(super) fn canonical_cases(
    form: fn(&json::Value) -> Result<String, json::Error>,
    hashed: fn(&str, Value, &str) -> Case,
) -> Vec<Case> {
    let case =
        |&(name, text): &(&str, &str)| match json::parse(text).and_then(|value| form(&value)) {
            Ok(canonical) => hashed(name, json!({"json": text}), &canonical)
                .with(json!({"canonical": canonical})),
            Err(_) => Case::refused(name, json!({"json": text})),
        };
    AWKWARD_JSON.iter().map(case).collect()
}

pub(super) fn all() -> Result<Vec<Construction>> {
    let time = "2026-03-01T01:30:00.120999+02:00";
    Ok(vec![
        Construction {
            file: "astp/field",
            specification: "ASTP §5.1.1",
            rule: "SHA3-256(tag ‖ payload), with no prefix",
            cases: vec![
                field("NULL", Value::Null, None::<u64>),
                field("BYTES, in hex", json!("00ff"), Bytes(&[0, 255])),
                field("STRING, empty", json!(""), ""),
                field("STRING, normalized", json!("e\u{301}🦀"), "e\u{301}🦀"),
                field("UINT", json!(u64::MAX), u64::MAX),
                field("UUID", json!(EPISODE), EPISODE),
                field("TIMESTAMP, truncated", json!(time), time.parse::<Timestamp>()?),
                field("HASH", json!(sha3("")), sha3("")),
                field("LIST of STRING", json!(["a", ""]), List(&["a", ""])),
                field("BOOL", json!(true), true),
                field("FLOAT", json!(0.1), Finite::try_from(0.1)?),
                field("FLOAT, negative zero", json!(-0.0), Finite::try_from(-0.0)?),
            ],
        },
        Construction {
            file: "astp/canonical-json",
            specification: "ASTP §5.1.2",
            rule: "SHA3-256(RFC 8785 after NFC, integers keeping every digit)",
            cases: canonical_cases(canonical::astp, |name, inputs, text| {
                Case::new(name, inputs, text)
            }),
        },
    ])
}
