//! What must hold of any input. `cargo fuzz` searches for a counterexample, and the tests try
//! seeded mutations of `seeds/`.
#![forbid(unsafe_code)]

mod logs;
mod otlp;
mod stream;
mod token;

use ctxseal_verifier::Expectations;
use encoding::{
    canonical,
    json::{self, ErrorKind, Lenient, Split, Value},
};
pub use logs::{logs, wire};
pub use otlp::otlp;
use serde::de::IgnoredAny;
pub use stream::stream;
pub use token::token;

/// Our readers agree with each other, and with `serde_json` except where they are stricter.
pub fn json(bytes: &[u8]) {
    let Ok(text) = str::from_utf8(bytes) else {
        return assert!(Split::new(bytes, usize::MAX).any(|piece| piece.is_err()));
    };
    let ours = json::parse(text);
    let theirs = serde_json::from_str::<IgnoredAny>(text);
    assert_eq!(ours.is_ok(), json::from_str::<IgnoredAny>(text).is_ok());
    match ours {
        Ok(value) => {
            assert!(theirs.is_ok());
            // `serde_json` builds no tree past its own limits on depth and on numbers.
            assert!(serde_json::from_str(text).ok().is_none_or(|theirs| is_same(&value, &theirs)));
            assert_eq!(json::parse(&format!("{value:#}")).as_ref(), Ok(&value));
            let pieces = Split::new(std::io::BufReader::with_capacity(3, bytes), usize::MAX);
            let values = Vec::from_iter(pieces.map(|piece| json::parse(&piece?.text)));
            assert_eq!(values, [Ok(value)]);
        }
        Err(error) => assert!(
            theirs.is_err() || !matches!(error.kind(), ErrorKind::Syntax(_) | ErrorKind::Truncated)
        ),
    }
}

fn is_same(ours: &Value, theirs: &serde_json::Value) -> bool {
    use serde_json::Value as Theirs;
    match (ours, theirs) {
        (Value::Null, Theirs::Null) => true,
        (Value::Bool(ours), Theirs::Bool(theirs)) => ours == theirs,
        (Value::String(ours), Theirs::String(theirs)) => ours == theirs,
        // `serde_json` does not round correctly by default, so it may be off in the last digits.
        (Value::Number(ours), Theirs::Number(theirs)) => {
            ours.as_f64().zip(theirs.as_f64()).is_none_or(|(ours, theirs)| {
                (ours.get() - theirs).abs() <= theirs.abs() * 1e-14 + f64::MIN_POSITIVE
            })
        }
        (Value::Array(ours), Theirs::Array(theirs)) => {
            ours.len() == theirs.len()
                && ours.iter().zip(theirs).all(|(ours, theirs)| is_same(ours, theirs))
        }
        (Value::Object(ours), Theirs::Object(theirs)) => {
            ours.iter().len() == theirs.len()
                && ours
                    .iter()
                    .all(|(key, ours)| theirs.get(key).is_some_and(|theirs| is_same(ours, theirs)))
        }
        _ => false,
    }
}

/// Each canonical form is JSON and its own canonical form, and L0 is a subset of JCS.
pub fn canonical(bytes: &[u8]) {
    let Ok(Ok(Lenient { value, .. })) = str::from_utf8(bytes).map(json::parse_lenient) else {
        return;
    };
    for form in [canonical::jcs, canonical::l0, canonical::astp] {
        if let Ok(text) = form(&value) {
            assert_eq!(json::parse(&text).and_then(|again| form(&again)), Ok(text));
        }
    }
    if let Ok(l0) = canonical::l0(&value) {
        assert_eq!(canonical::jcs(&value), Ok(l0));
    }
}

/// Nothing is trusted with nothing to trust, no ambiguous JSON passes, and a page holds no script.
pub fn verify(bytes: &[u8]) {
    let Ok(text) = str::from_utf8(bytes) else { return };
    let Ok(report) = ctxseal_verifier::report(text, &Expectations::new().explain(true)) else {
        return;
    };
    assert!(!report.verdict().trusted());
    assert!(!report.verdict().ok() || json::parse(text).is_ok());
    assert!(!report.to_string().contains("<script"));
}

/// Each format of the transparency log has one spelling, and no text makes its readers panic.
pub fn tlog(bytes: &[u8]) {
    use ctxseal_verifier::astp_core::anchor::Leaf;
    fn has_one_spelling<T: std::str::FromStr + ToString>(text: &str) -> Option<T> {
        text.parse().ok().inspect(|read: &T| assert_eq!(read.to_string(), text))
    }
    assert!(Leaf::from_bytes(bytes).is_none_or(|leaf| leaf.to_bytes() == bytes));
    let Ok(text) = str::from_utf8(bytes) else { return };
    has_one_spelling::<tlog::Checkpoint>(text);
    if let Some(proof) = has_one_spelling::<tlog::Proof>(text) {
        assert!(proof.leads_from(bytes).is_err(), "a proof cannot hold its own hash");
        let head = proof.checkpoint.head();
        assert!(tlog::tiles::read(head, |_| Ok(bytes.into()), |_, _| {}).is_err());
    }
    if let Some(request) = has_one_spelling::<tlog::witness::Request>(text) {
        let old = tlog::rfc6962::Head { size: request.old, root: tlog::rfc6962::leaf_hash(bytes) };
        assert!(request.checkpoint.head().extends(old, &request.proof).is_err());
    }
    if let Ok(policy) = text.parse::<tlog::Policy>() {
        for key in policy.logs().iter().chain(policy.witnesses().map(|witness| &witness.key)) {
            assert_eq!(key.to_string().parse().as_ref(), Ok(key));
        }
    }
}
