//! Reading in pieces, and the limit on values.

use std::{collections::BTreeSet, io::Read};

use encoding::json::{self, Error, ErrorKind, Sieve};
use serde::{Deserialize, de::IgnoredAny};

#[derive(Debug, PartialEq, Deserialize)]
struct Ledger {
    rows: Vec<Row>,
    total: u64,
}

#[derive(Debug, PartialEq, Deserialize)]
struct Row {
    note: String,
    parts: Option<Vec<Row>>,
}

fn in_pieces(
    bytes: impl Read,
    window: usize,
    limit: usize,
) -> Result<(Ledger, BTreeSet<String>), Error> {
    let mut taken = Vec::new();
    let (mut ledger, unknown): (Ledger, _) = Sieve::new(bytes, window, limit)?.read(|array| {
        if array.path() == ["rows"] {
            array.take(|run: Vec<Row>| run, |run| taken.extend(run));
        }
    })?;
    ledger.rows.splice(..0, taken);
    Ok((ledger, unknown))
}

/// Rows that hold what looks like the start of a row, in a string and in a deeper array.
fn ledger(rows: usize, between: &str) -> String {
    let kinds = [
        r#"{"note": "é😀\ud83d\ude00"}"#,
        r#"{"note": "},{\"note\": \"\"}, {", "extra": [1.5e3, null]}"#,
        r#"{"note": "", "parts": [{"note": "a"}, {"note": "b", "deep": true}, {"note": "c"}]}"#,
    ];
    let rows = Vec::from_iter(kinds.into_iter().cycle().take(rows)).join(between);
    format!("{{\"rows\": [{rows}],\n\"total\": 1234567}}\n")
}

#[test]
fn any_window_reads_what_the_plain_reader_does() {
    for text in [ledger(0, ","), ledger(1, ","), ledger(40, ","), ledger(40, " ,\r\n  ")] {
        let whole = json::from_str_noting_unknown(&text);
        assert!(whole.is_ok());
        for window in (1..64).chain((64..3000).step_by(37)) {
            assert_eq!(in_pieces(text.as_bytes(), window, usize::MAX), whole, "{window}");
        }
    }
}

#[test]
fn a_fault_anywhere_has_the_same_kind_and_place() {
    let text = ledger(7, ",\n");
    for at in (0..text.len()).filter(|&at| text.is_char_boundary(at)) {
        let (before, after) = text.split_at(at);
        let faults =
            [",", "]", "}", "\"", "\\", "\n", "{},", r#""note": "","#, r#""x": 0, "x": 0,"#];
        let changed = faults.map(|fault| [before, fault, after].concat());
        for text in changed.iter().map(String::as_str).chain([before]) {
            let whole = json::from_str_noting_unknown(text);
            for window in [5, 190] {
                assert_eq!(in_pieces(text.as_bytes(), window, usize::MAX), whole, "{text}");
            }
        }
    }
}

#[test]
fn the_limit_is_on_what_is_held_and_not_on_the_length() {
    let text = ledger(3000, ",\n");
    assert_eq!(in_pieces(text.as_bytes(), 256, 1024).unwrap().0.rows.len(), 3000);

    let faulty = text.replacen("\"a\"", "7", 1);
    let error = in_pieces(faulty.as_bytes(), 256, 1024).unwrap_err();
    assert_eq!((error.line(), error.pointer()), (Some(3), "/rows/2/parts/0/note"));

    let endless = b"{\"rows\": [{\"note\": \"".chain(std::io::repeat(b'x'));
    assert_eq!(in_pieces(endless, 256, 1024).unwrap_err().kind(), &ErrorKind::TooLong(1024));
}

#[test]
fn bytes_that_are_no_text_outrank_an_earlier_fault() {
    let faulty = ledger(300, ",\n").replacen("\"a\"", "7", 1);
    let error = in_pieces(faulty.as_bytes().chain(&b"\xC3"[..]), 64, usize::MAX).unwrap_err();
    assert_eq!((error.kind(), error.line()), (&ErrorKind::NotUtf8, Some(302)));
}

#[test]
fn a_text_holds_a_million_values_or_one_for_each_16_bytes() {
    let array = |item: &str, items: usize| format!("[{}0]", item.repeat(items - 1));
    assert!(json::parse(&array("0,", 999_999)).is_ok());
    assert!(json::parse(&array("12345678901234567,", 1_100_000)).is_ok());

    let dense = array("0,", 1_000_001);
    assert_eq!(json::parse(&dense).unwrap_err().kind(), &ErrorKind::TooManyValues);
    assert_eq!(json::from_str::<Vec<u8>>(&dense).unwrap_err().kind(), &ErrorKind::TooManyValues);
    // What is only stepped over takes no room.
    assert!(json::from_str::<IgnoredAny>(&dense).is_ok());
}

#[test]
fn the_limit_on_values_holds_across_windows() {
    #[derive(Deserialize)]
    struct Numbers {
        all: Vec<u64>,
    }
    let count_taken = |number: &str| {
        let item = format!(r#"{{"all":[{}]}}"#, [number; 1000].join(","));
        let (text, mut count) = (format!("[{}]", [&*item; 1100].join(",")), 0);
        let numbers = |run: Vec<Numbers>| run.iter().map(|item| item.all.len()).sum::<usize>();
        Sieve::new(text.as_bytes(), 1 << 16, usize::MAX)?
            .read::<Vec<Numbers>>(|array| array.take(numbers, |run| count += run))?;
        Ok::<_, Error>(count)
    };
    assert_eq!(count_taken("12345678901234567"), Ok(1_099_000));
    assert_eq!(count_taken("0").unwrap_err().kind(), &ErrorKind::TooManyValues);
}
