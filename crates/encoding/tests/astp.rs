//! The field encoding, the batch hasher and the two ASTP canonical forms.
#![cfg(feature = "astp")]

use encoding::{
    Bytes, Digest, Field, Finite, List, ParseError, Preimage, Timestamp, Uuid, canonical, json,
    ordered::{MicroTime, Ordered},
    sha3, sha3_batch,
};

fn hex(field: impl Field) -> String {
    const_hex::encode(Preimage::new("").field(field))
}

#[test]
fn each_of_the_ten_tags_encodes_as_specified() {
    assert_eq!(hex(None::<u64>), "00");
    assert_eq!(hex(Bytes(b"\xff")), "0100000001ff");
    assert_eq!(hex("e\u{301}"), "0200000002c3a9");
    assert_eq!(hex(258_u64), "030000000000000102");
    assert_eq!(hex(Uuid::max()), format!("04{}", "ff".repeat(16)));
    assert_eq!(
        hex("1970-01-01T01:00:00.2569+01:00".parse::<Timestamp>().unwrap()),
        "050000000000000100"
    );
    assert_eq!(hex(Digest([0xab; 32])), format!("06{}", "ab".repeat(32)));
    assert_eq!(hex(List(&[true, false])), "070000000208010800");
    assert_eq!(hex(true), "0801");
    assert_eq!(hex(Finite::new(1.5)), "093ff8000000000000");
    assert_eq!(hex(Finite::new(-0.0)), "090000000000000000");
}

#[test]
fn the_batch_hasher_agrees_with_sha3_at_every_length_and_group_size() {
    let messages: Vec<Vec<u8>> =
        (0..1500_usize).map(|n| (0..n * 37 % 421).map(|i| (i + n) as u8).collect()).collect();
    for count in (0..10).chain([messages.len()]) {
        let expected: Vec<_> = messages[..count].iter().map(sha3).collect();
        assert_eq!(sha3_batch(&messages[..count], |message| message), expected);
    }
}

#[test]
fn digests_and_times_refuse_what_is_ambiguous() {
    assert_eq!("AB".repeat(32).parse(), Ok(Digest([0xab; 32])));
    assert_eq!(format!("0x{}", "ab".repeat(32)).parse::<Digest>(), Err(ParseError::Digest));
    assert_eq!("2026-01-01 00:00:00".parse::<Timestamp>(), Err(ParseError::TimeWithoutZone));
    assert_eq!("1969-12-31T23:59:59.9999Z".parse::<Timestamp>(), Err(ParseError::TimeOutOfRange));
    let reduced: Timestamp = "2026-03-01T00:00:00.123456789Z".parse().unwrap();
    assert_eq!(reduced.to_string(), "2026-03-01T00:00:00.123Z");
}

#[test]
fn astp_json_normalizes_and_keeps_every_digit() {
    let astp = |text| canonical::astp(&json::parse(text).unwrap());
    assert_eq!(astp(r#"{"e\u0301":"e\u0301","f":1.0}"#).unwrap(), r#"{"f":1,"é":"é"}"#);
    let integers = "[9007199254740993,123456789012345678901234567890]";
    assert_eq!(astp(integers).unwrap(), integers);
    assert_eq!(astp(r#"{"é":1,"e\u0301":2}"#).unwrap_err().kind(), &json::ErrorKind::DuplicateKey);
}

#[test]
fn the_ordered_form_spells_floats_and_times_as_python_does() {
    for (float, text) in [
        (1.0, "1.0"),
        (0.00001, "1e-05"),
        (0.0001, "0.0001"),
        (1e16, "1e+16"),
        (-0.0, "-0.0"),
        (1.25e-7, "1.25e-07"),
        (1.5e20, "1.5e+20"),
        (5e-324, "5e-324"),
        (0.6756362915039062, "0.6756362915039062"),
    ] {
        assert_eq!(
            Ordered::new().float("x", Finite::new(float)).to_string(),
            format!(r#"{{"x":"{text}"}}"#)
        );
    }
    let time = |text: &str| text.parse::<MicroTime>().unwrap().to_string();
    assert_eq!(time("2026-01-01T05:30:00.5+05:30"), "2026-01-01T00:00:00.500000+00:00");
    assert_eq!(time("2026-01-01T00:00:00"), "2026-01-01T00:00:00+00:00");
    assert_eq!(time("2026-01-01T00:00:00.0000019Z"), "2026-01-01T00:00:00.000001+00:00");
    assert_eq!(
        Ordered::new().member("b", "e\u{301}").list("a", []).to_string(),
        "{\"b\":\"e\u{301}\",\"a\":[]}"
    );
}
