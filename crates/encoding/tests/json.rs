//! The strict reader and the canonical forms.

use encoding::{
    canonical,
    json::{self, ErrorKind, Split, Value},
};
use proptest::{prelude::*, test_runner::RngSeed};

fn jcs(text: &str) -> String {
    canonical::jcs(&json::parse(text).unwrap()).unwrap()
}

fn refusal(text: &str) -> ErrorKind {
    let error = json::parse(text).unwrap_err();
    assert_eq!(json::from_str::<serde_json::Value>(text).unwrap_err().kind(), error.kind());
    assert_eq!(json::from_str::<serde::de::IgnoredAny>(text).unwrap_err().kind(), error.kind());
    error.kind().clone()
}

#[test]
fn keys_sort_by_utf16_code_unit() {
    assert_eq!(jcs(r#"{"\ue000":1,"\ud83e\udd80":2}"#), "{\"🦀\":2,\"\u{e000}\":1}");
}

#[test]
fn floats_are_read_exactly_and_spelled_as_ecmascript_does() {
    assert_eq!(
        jcs("[0.09090909090909091,0.6756362915039062,562949953421312.25]"),
        "[0.09090909090909091,0.6756362915039062,562949953421312.2]"
    );
    assert_eq!(jcs("[1.0,0.00001,1e16,-0.0,-0]"), "[1,0.00001,10000000000000000,0,0]");
}

#[test]
fn long_integers_are_rounded_by_jcs_and_refused_by_l0() {
    let value = json::parse("9007199254740993").unwrap();
    assert_eq!(canonical::jcs(&value).unwrap(), "9007199254740992");
    assert!(value.is_rounded_by_jcs());
    assert!(!json::parse("9007199254740992").unwrap().is_rounded_by_jcs());
    assert_eq!(canonical::l0(&value).unwrap_err().kind(), &ErrorKind::NumberOutsideL0);
}

#[test]
fn l0_names_what_it_refuses() {
    let l0 = |text| canonical::l0(&json::parse(text).unwrap()).map_err(|e| e.pointer().to_owned());
    assert_eq!(l0("[-9007199254740991,\"é\"]").unwrap(), "[-9007199254740991,\"é\"]");
    assert_eq!(l0("[-9007199254740992]").unwrap_err(), "/0");
    assert_eq!(l0(r#"{"a/b":[1,1.0]}"#).unwrap_err(), "/a~1b/1");
    assert_eq!(l0(r#"{"é":1}"#).unwrap_err(), "/é");
}

#[test]
fn ambiguous_json_is_refused_by_every_reader() {
    assert_eq!(refusal(r#"[{"a":1,"\u0061":2}]"#), ErrorKind::DuplicateKey);
    for text in [r#"["\ud83e"]"#, r#""\udd80\ud83e""#, r#"{"\ud83e":1}"#, r#""\ud83e\u0041""#] {
        assert_eq!(refusal(text), ErrorKind::LoneSurrogate);
    }
    assert_eq!(refusal("1e400"), ErrorKind::NumberOutOfRange);
    assert_eq!(refusal(&"[".repeat(129)), ErrorKind::TooDeep);
    assert!(json::parse(&("[".repeat(128) + &"]".repeat(128))).is_ok());
    for text in [
        "01",
        "1.",
        "+1",
        "[1,]",
        "{,}",
        "{\"a\":1,}",
        "NaN",
        "\"\n\"",
        "1 2",
        "",
        "\"\\x\"",
        "[,1]",
    ] {
        assert!(matches!(refusal(text), ErrorKind::Syntax(_) | ErrorKind::Truncated), "{text}");
    }
}

#[test]
fn a_struct_refuses_duplicates_among_known_and_unknown_members() {
    #[derive(Debug, serde::Deserialize)]
    struct Known {
        a: u8,
    }
    for text in [r#"{"a":1,"\u0061":2}"#, r#"{"a":1,"b":1,"b":1}"#, r#"{"a":1,"b":{"c":1,"c":1}}"#]
    {
        assert_eq!(json::from_str::<Known>(text).unwrap_err().kind(), &ErrorKind::DuplicateKey);
    }
    let (known, unknown) = json::from_str_noting_unknown::<Known>(r#"{"b":0,"a":1}"#).unwrap();
    assert_eq!((known.a, Vec::from_iter(unknown)), (1, vec!["b".to_owned()]));
    let error = json::from_str::<Known>("{\n\"a\":\"secret\"}").unwrap_err();
    assert_eq!(error.to_string(), "line 2, at /a: expected u8");
}

#[test]
fn only_the_lenient_reader_takes_half_a_character_and_pythons_numbers() {
    let text = r#"["kept\ud83e",NaN,-Infinity,-1]"#;
    let read = json::parse_lenient(text).unwrap();
    assert!(read.has_replacement && !json::parse_lenient(r#""\ufffd""#).unwrap().has_replacement);
    assert_eq!(read.value.to_string(), "[\"kept\u{fffd}\",NaN,-Infinity,-1]");
    assert_eq!(canonical::jcs(&read.value).unwrap_err().pointer(), "/1");
    for text in [text, "NaN", "Infinity", "-Infinity"] {
        assert!(json::parse(text).is_err(), "{text}");
    }
}

#[test]
fn non_finite_floats_are_refused_never_null() {
    for float in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        assert!(Value::try_from(float).is_err());
    }
}

#[test]
fn a_stream_splits_the_same_at_every_buffer_size() {
    let text = "{\"a\":\"}\\\"\"}\r\n\r\n[\n {\"b\":1},\n {}\n]\n";
    for capacity in 1..text.len() {
        let reader = std::io::BufReader::with_capacity(capacity, text.as_bytes());
        let pieces: Vec<_> = Split::new(reader, 99)
            .opening_arrays()
            .map(|piece| piece.map(|p| (p.line, p.text)).unwrap())
            .collect();
        assert_eq!(
            pieces,
            [(1, "{\"a\":\"}\\\"\"}".into()), (4, "{\"b\":1}".into()), (5, "{}".into())]
        );
    }
    let first_error =
        |text: &[u8]| Split::new(text, 8).opening_arrays().find_map(Result::err).unwrap();
    assert_eq!(first_error(b"{\"a\":\"too long\"}").kind(), &ErrorKind::TooLong(8));
    assert_eq!(first_error(b"[{}").kind(), &ErrorKind::Truncated);
    assert_eq!(
        first_error(b"{}\n\"\xE9\"").to_string(),
        "line 2: the text is not UTF-8; save it as UTF-8"
    );
}

fn any_json() -> impl Strategy<Value = serde_json::Value> {
    let text = "[a\"\\\\\\x00-\\x1f\\x7fé\u{e000}\u{ffff}🦀]{0,12}";
    let leaf = prop_oneof![
        any::<i64>().prop_map(Into::into),
        any::<f64>().prop_map(Into::into),
        any::<Option<bool>>().prop_map(Into::into),
        text.prop_map(Into::into),
    ];
    leaf.prop_recursive(4, 40, 6, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..6).prop_map(Into::into),
            prop::collection::btree_map(text, inner, 0..6).prop_map(serde_json::Value::from_iter),
        ]
    })
}

/// RFC 8785 transcribed with no thought for speed.
fn plain_jcs(value: &serde_json::Value) -> String {
    use serde_json::Value::{Array, Number, Object};
    match value {
        Number(number) => ryu_js::Buffer::new().format(number.as_f64().unwrap()).to_owned(),
        Array(items) => format!("[{}]", items.iter().map(plain_jcs).collect::<Vec<_>>().join(",")),
        Object(members) => {
            let mut members: Vec<_> = members.iter().collect();
            members.sort_by_key(|(key, _)| key.encode_utf16().collect::<Vec<_>>());
            let member = |(key, value)| format!("{}:{}", serde_json::json!(key), plain_jcs(value));
            format!("{{{}}}", members.into_iter().map(member).collect::<Vec<_>>().join(","))
        }
        other => other.to_string(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8785), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn jcs_agrees_with_a_plain_transcription(document in any_json()) {
        let value = json::parse(&format!("{document:#}")).unwrap();
        let text = canonical::jcs(&value).unwrap();
        prop_assert_eq!(&text, &plain_jcs(&document));
        prop_assert_eq!(jcs(&text), text);
        prop_assert_eq!(json::parse(&format!("{value:#}")).unwrap(), value);
    }

    #[test]
    fn damaged_json_is_accepted_only_where_serde_json_accepts_it(document in any_json(), at in any::<prop::sample::Index>(), noise in "[\\[\\]{}\",:\\\\u0-9eE.+ -]{0,3}") {
        let mut text = document.to_string();
        let at = text.floor_char_boundary(at.index(text.len()));
        text.replace_range(at..text.ceil_char_boundary(at + 1), &noise);
        match json::parse(&text) {
            Ok(_) => prop_assert!(serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok()),
            Err(error) if error.kind() == &ErrorKind::DuplicateKey => {}
            Err(_) => prop_assert!(serde_json::from_str::<serde_json::Value>(&text).is_err()),
        }
    }
}
