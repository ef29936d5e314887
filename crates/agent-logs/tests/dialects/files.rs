use std::io::{Read, Write};

use astp_context::LoggedTurn;
use ctxseal_agent_logs::Options;
use serde_json::json;

use crate::{Record, assistant, jsonl, record, refusal, user, with};

fn gzip(text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    flate2::read::GzEncoder::new(text.as_bytes(), Default::default())
        .read_to_end(&mut bytes)
        .unwrap();
    bytes
}

fn zstd(text: &str) -> Vec<u8> {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.include_checksum(true).unwrap();
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn allowing_truncation(log: &[u8]) -> Result<Vec<String>, String> {
    let mut options = Options::default();
    options.allow_truncated = true;
    Record::of(&[log], options).map(|record| record.told()).map_err(|error| error.to_string())
}

#[test]
fn compressed_logs_are_read_to_their_last_member_and_checked() {
    let (first, second) = (jsonl(&[user("Hi")]), jsonl(&[assistant("Yes")]));
    for (compress, checksum_at) in [(gzip as fn(&str) -> Vec<u8>, 8), (zstd, 1)] {
        let mut bytes = [compress(&first), compress(&second)].concat();
        assert_eq!(Record::of(&[&bytes], Options::default()).unwrap().told(), ["< Hi | > Yes"]);
        let whole = compress(&first).len();
        for cut in (whole + 1..bytes.len()).map(|length| &bytes[..length]) {
            assert!(refusal(cut).contains("--allow-truncated"), "{} bytes", cut.len());
            let kept = allowing_truncation(cut).unwrap();
            assert!(kept == ["< Hi | gap"] || kept == ["< Hi | > Yes | gap"], "{kept:?}");
        }
        let at = bytes.len() - checksum_at;
        bytes[at] ^= 1;
        assert!(allowing_truncation(&bytes).unwrap_err().contains("checksum"));
    }
    let after_a_skippable_frame =
        [&[0x50, 0x2a, 0x4d, 0x18, 1, 0, 0, 0, 9][..], &zstd(&first)].concat();
    assert_eq!(allowing_truncation(&after_a_skippable_frame).unwrap(), ["< Hi"]);
}

#[test]
fn a_last_line_may_be_cut_at_any_byte() {
    let first = jsonl(&[user("Hi")]);
    let log = first.clone()
        + r#"{"role": "user", "n": [-1.5e3, true, null], "content": "é\n\u00e9\ud83d\ude00 😀"}"#;
    for cut in (first.len() + 1..log.len()).map(|length| &log.as_bytes()[..length]) {
        let message = refusal(cut);
        assert!(
            message.starts_with("line 2: ") && message.contains("--allow-truncated"),
            "{}: {message}",
            cut.len()
        );
        assert_eq!(allowing_truncation(cut).unwrap(), ["< Hi | gap"]);
    }
}

#[test]
fn the_gap_of_a_cut_line_is_in_the_session_that_it_names() {
    let line = |session| json!({"sessionId": session, "message": user(session)});
    let log = jsonl(&[line("a"), line("b")]) + r#"{"sessionId": "a", "mess"#;
    assert_eq!(allowing_truncation(log.as_bytes()).unwrap(), ["< a | gap", "< b"]);
}

#[test]
fn a_line_that_is_torn_in_the_middle_is_named_and_never_allowed() {
    for torn in [r#"{"a": {"b": 1,"#, r#"{"a": ["#, r#"{"a": "b"#] {
        let log = format!("{}\n{torn}\n{}\n", user("Hi"), assistant("Yes"));
        let message = allowing_truncation(log.as_bytes()).unwrap_err();
        assert_eq!(message, "line 2: the line ends inside its JSON value; mend or remove it");
    }
    let indented = refusal("\n[\n  1,\n  2 3\n]");
    assert!(
        indented.starts_with("line 2: the value that begins here is broken: line 4"),
        "{indented}"
    );
}

fn time_of(turn: &LoggedTurn) -> Option<u64> {
    match turn {
        LoggedTurn::Given(given) => given.provision.provided_at,
        LoggedTurn::Written { at, .. } => *at,
    }
    .map(|time| time.millis())
}

#[test]
fn a_time_is_read_however_it_is_written() {
    let spellings = json!([
        "2026-03-01T09:30:00.250Z",
        "2026-03-01T09:30:00.25+0000",
        "2026-03-01 04:00:00.250 -0530",
        "2026-03-01 11:30:00.25+02",
        1772357400.25,
        1772357400250_u64,
        1772357400250000_u64,
        1772357400250000000_u64,
        "1772357400250",
    ]);
    for time in spellings.as_array().unwrap() {
        let lines = [
            json!({"timestamp": time, "message": user("Hi")}),
            with(user("Hi"), json!({"created": time})),
            with(assistant("Yes"), json!({"timestamp": time})),
        ];
        let record = record(&lines);
        assert_eq!(record.told(), ["< Hi | < Hi | > Yes"]);
        assert!(record.turns().all(|turn| time_of(turn).unwrap() == 1772357400250), "{time}");
    }
    let local = record(&[with(user("Hi"), json!({"timestamp": "2026-03-01T09:30:00"}))]);
    assert!(
        local.turns().all(|turn| time_of(turn).is_none()) && local.warnings[0].contains("no zone")
    );
}

#[test]
fn an_events_log_that_opens_with_a_signal_has_its_first_agent_as_author() {
    let lines = [
        json!({"kind": "signal", "text": "up"}),
        json!({"kind": "segment", "author": "desk", "text": "Hi"}),
    ];
    assert_eq!(record(&lines).transcripts()[0].author, "desk");
    assert_eq!(record(&lines[..1]).transcripts()[0].author, "assistant");
}

#[test]
fn utf_16_is_read_and_refused_if_it_is_malformed() {
    let encode = |units: &[u16]| {
        Vec::from_iter([0xfeff].iter().chain(units).flat_map(|unit| unit.to_le_bytes()))
    };
    let mut units = Vec::from_iter(jsonl(&[user("Zoë 😀")]).encode_utf16());
    assert_eq!(allowing_truncation(&encode(&units)).unwrap(), ["< Zoë 😀"]);
    units.retain(|unit| *unit != 0xde00);
    assert!(allowing_truncation(&encode(&units)).unwrap_err().contains("malformed UTF-16"));
}

#[test]
fn pythons_numbers_and_half_an_emoji_lose_no_words() {
    let log = r#"{"request": {"messages": [{"role": "tool", "content": {"mean": NaN, "id": 9007199254740993}}]},
        "cost": Infinity, "response": {"choices": [{"logprobs": {"content": [{"logprob": -Infinity}]},
        "message": {"role": "assistant", "content": "Enjoy \ud83d"}}]}}"#;
    let record = Record::of(&[log], Options::default()).unwrap();
    assert_eq!(record.told(), ["< {id:9007199254740993,mean:NaN} | > Enjoy \u{fffd}"]);
    assert!(
        record.unknown.is_empty()
            && matches!(&record.warnings[..], [only] if only.contains("U+FFFD"))
    );
}

#[test]
fn an_empty_or_unrecognized_file_says_so() {
    assert_eq!(refusal("\n\n"), "the log holds no conversation");
    assert_eq!(refusal(r#"{"type": "summary"}"#), "the log holds no conversation");
    assert!(refusal(r#"{"rows": []}"#).contains("OpenAI Chat Completions"));
    assert_eq!(
        refusal(r#"[{"role":"tool","content":{"secret":{"a":1,"a":2}}}]"#),
        "line 1, at /0/content: duplicate key"
    );
    let local = json!({"timestamp": "2026-01-01T00:00:00", "message": user("Hi")});
    assert!(refusal(local.to_string()).contains("at /timestamp: the time has no zone"));
}
