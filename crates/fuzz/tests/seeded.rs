//! The fuzz targets on seeded mutations of their seeds.

use std::fs;

use ctxseal_agent_logs::{
    Reader,
    otel::{Export, Signal},
    wire::{Answer, Protocol, Request},
};
use encoding::json::Value;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

const TOKENS: &[&str] = &[
    "null",
    "true",
    "[]",
    "{}",
    "\"\"",
    "-0",
    "1e400",
    "0.1",
    "NaN",
    "\"[REDACTED]\"",
    "18446744073709551615",
    "9007199254740993",
    "\"\\ud800\"",
    "\"e\u{301}\"",
    "\"<script>\"",
    "\"data:;base64,\"",
    "\"9999-12-31T23:59:60Z\"",
];

/// Swaps one value for another, or a run of bytes for another run.
fn mutate(text: &mut Vec<u8>, rng: &mut StdRng) {
    let at = rng.random_range(0..=text.len());
    if rng.random_bool(0.3) {
        let from = rng.random_range(0..=text.len());
        let piece = Vec::from_iter(text[from..].iter().copied().take(rng.random_range(0..40)));
        text.splice(at..text.len().min(at + rng.random_range(0..8)), piece);
    } else if let Some(start) =
        text[at..].windows(2).position(|pair| pair == b"\":").map(|colon| at + colon + 2)
    {
        let mut values = serde_json::Deserializer::from_slice(&text[start..])
            .into_iter::<serde::de::IgnoredAny>();
        let end = start + values.next().map_or(0, |_| values.byte_offset());
        text.splice(start..end, TOKENS.choose(rng).unwrap().bytes());
    }
}

fn seeds(folder: &str) -> impl Iterator<Item = String> {
    seed_bytes(folder).map(|bytes| String::from_utf8(bytes).unwrap())
}

fn seed_bytes(folder: &str) -> impl Iterator<Item = Vec<u8>> {
    let files = fs::read_dir(format!("{}/seeds/{folder}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    files.map(|file| fs::read(file.unwrap().path()).unwrap())
}

fn holds_on_mutations(folder: &str, property: fn(&[u8])) {
    for seed in seed_bytes(folder) {
        let mut rng = StdRng::seed_from_u64(1);
        for round in 0..400 {
            let mut text = seed.clone();
            for _ in 0..round % 4 {
                mutate(&mut text, &mut rng);
            }
            let held = std::panic::catch_unwind(|| property(&text));
            assert!(held.is_ok(), "{}", Value::from(&*String::from_utf8_lossy(&text)));
        }
    }
}

/// The properties hold of any refused input, so mutations of a stale seed would show nothing.
#[test]
fn each_seed_is_accepted() {
    for seed in seeds("json") {
        encoding::json::parse(&seed).unwrap();
    }
    for seed in seeds("logs") {
        let mut reader = Reader::new(Default::default());
        assert!(reader.read(seed.as_bytes(), None).all(|step| step.is_ok()), "{seed}");
    }
    for seed in seeds("wire") {
        let (request, body) = seed.split_once('\n').unwrap();
        let protocols = [Protocol::OpenAiChat, Protocol::OpenAiResponses, Protocol::Gemini];
        let read = protocols.map(|protocol| Request::read(Some(protocol), request.as_bytes()));
        let request = read.into_iter().find(|request| request.is_stream.is_some());
        let reading =
            request.unwrap().answer(Answer { status: 200, body: body.as_bytes(), is_whole: true });
        assert!(reading.call.replies.len() == 1 && reading.warnings.is_empty(), "{seed}");
    }
    for seed in seed_bytes("otlp") {
        let text = String::from_utf8_lossy(&seed);
        let read =
            |signal| [Export::from_json(&seed, signal), Export::from_protobuf(&seed, signal)];
        let mut exports = [Signal::Traces, Signal::Logs].into_iter().flat_map(read).flatten();
        assert!(exports.any(|export| !export.calls.is_empty() && export.rejected == 0), "{text}");
    }
    for seed in seeds("tlog") {
        let is_read = seed.parse::<tlog::Proof>().is_ok()
            || seed.parse::<tlog::witness::Request>().is_ok()
            || seed.parse::<tlog::Policy>().is_ok();
        assert!(is_read, "{seed}");
    }
    let token = timestamp::Token::read(include_bytes!("../seeds/token/answer.tsr")).unwrap();
    token.verify_without_root(&timestamp::imprint(b"seed")).unwrap();
    for seed in seeds("verify") {
        assert!(ctxseal_verifier::verify(&seed, &Default::default()).unwrap().ok(), "{seed}");
    }
}

#[test]
fn the_json_reader() {
    holds_on_mutations("json", ctxseal_fuzz::json);
}

#[test]
fn the_canonical_forms() {
    holds_on_mutations("json", ctxseal_fuzz::canonical);
}

#[test]
fn the_log_readers() {
    holds_on_mutations("logs", ctxseal_fuzz::logs);
}

#[test]
fn the_readers_of_http_bodies() {
    holds_on_mutations("wire", ctxseal_fuzz::wire);
}

#[test]
fn the_otlp_readers() {
    holds_on_mutations("otlp", ctxseal_fuzz::otlp);
}

#[test]
fn the_verifier() {
    holds_on_mutations("verify", ctxseal_fuzz::verify);
}

#[test]
fn the_transparency_log_formats() {
    holds_on_mutations("tlog", ctxseal_fuzz::tlog);
}

#[test]
fn the_time_stamp_reader() {
    holds_on_mutations("token", ctxseal_fuzz::token);
}

#[test]
fn the_streaming_reader() {
    holds_on_mutations("verify", ctxseal_fuzz::stream);
}
