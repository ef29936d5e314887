//! RFC 8785 of a parsed document, against three other crates.

use benches::{Bench, Target::Faster, compare};
use serde_json::{Value, json};

pub(crate) fn run() -> anyhow::Result<()> {
    let record = |n: u32| {
        json!({
            "id": n, "title": format!("Record {n}: \"Zürich\""), "weight": f64::from(n) / 7.0, "tags": ["ops", "strategy"],
            "text": "Refund a faulty item in full if it was delivered within the last 30 days.\n",
            "meta": {"zeta": n % 10, "alpha": n.is_multiple_of(2), "note": null},
        })
    };
    let theirs: Value = (0..5000).map(record).collect();
    let ours = encoding::json::parse(&theirs.to_string())?;

    let mut bench = Bench::default();
    type Canonicalize = fn(&Value) -> serde_json::Result<String>;
    let rivals: [(_, Canonicalize); 3] = [
        ("json-canon", json_canon::to_string),
        ("serde_jcs", serde_jcs::to_string),
        ("serde_json_canonicalizer", serde_json_canonicalizer::to_string),
    ];
    let mut times = Vec::new();
    for (name, canonicalize) in rivals {
        assert!(canonicalize(&theirs)? == encoding::canonical::jcs(&ours)?);
        times.extend(
            bench.time(&format!("jcs, {name}"), || canonicalize(&theirs)).map(|time| (time, name)),
        );
    }
    let time = bench.time("jcs, ours", || encoding::canonical::jcs(&ours));
    if let Some((fastest, name)) =
        times.into_iter().min_by(|left, right| left.0.total_cmp(&right.0))
    {
        compare(
            "RFC 8785 of a parsed 1 MB document",
            time,
            &format!("`{name}`, the fastest of three"),
            Some(fastest),
            Faster(2.0),
        );
    }
    Ok(())
}
