use anyhow::{Result, bail, ensure};
use astp_links::{Declaration, Form, Link, Membership};
use encoding::{Digest, json};
use serde_json::{Value, json};

use super::{Run, items};

pub(super) fn check(run: &Run) -> Result<()> {
    run.json(&["verify", &run.path("data/peer/records.json")])?;
    // Our own reader, since serde_json's misreads some floats.
    let cases: Value = json::from_str(&run.read("data/peer/ordered-json-hashes.json")?)?;
    ensure!(!items(&cases).is_empty());
    for case in items(&cases) {
        let mut stored = case["stored"].clone();
        (stored["content_hash"], stored["declaration_hash"]) =
            (json!(Digest::default()), json!(Digest::default()));
        let stored = stored.to_string();
        let computed = match case["kind"].as_str() {
            Some("membership") => json::from_str(&stored).map(|it: Membership| json!({"preimage": it.preimage().to_string(), "hash": it.hash()}))?,
            Some("declaration") => json::from_str(&stored).map(|it: Declaration| json!({"preimage": it.preimage().to_string(), "hash": it.hash()}))?,
            Some("link") => json::from_str(&stored)
                .map(|it: Link| json!({"preimage_4x": it.legacy_preimage().to_string(), "hash_4x": it.hash(Form::Legacy), "hash_v2": it.hash(Form::V2)}))?,
            kind => bail!("unknown kind {kind:?}"),
        };
        for (member, value) in computed.as_object().into_iter().flatten() {
            ensure!(case[member] == *value, "{member} is {value}, not {}", case[member]);
        }
    }
    Ok(())
}
