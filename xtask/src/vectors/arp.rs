//! ARP cases that its own vectors lack.

use anyhow::Result;
use arp::{Content, HashSource, Row, Snapshot};
use encoding::{canonical, json};
use serde_json::json;

use super::{Case, Construction, primitives::canonical_cases};

fn content(&(name, text): &(&str, &str)) -> Case {
    let inputs = json!({"content_json": text});
    match json::parse(text)
        .map_err(Into::into)
        .and_then(Content::try_from)
        .and_then(|content| content.canonical())
    {
        Ok(canonical) => {
            Case::sha256(name, inputs, &canonical).with(json!({"canonical": canonical}))
        }
        Err(_) => Case::refused(name, inputs),
    }
}

/// A snapshot's preimage is that of its root.
fn snapshot(name: &str, refs: &[&str]) -> Result<Case> {
    let rows: Vec<_> = refs
        .iter()
        .map(|name| Row::new(name, HashSource::StoredStructured(name), "private", "T1"))
        .collect::<Result<_, _>>()?;
    let inputs = json!({"rows": rows});
    let Ok(snapshot) = Snapshot::new(rows) else { return Ok(Case::refused(name, inputs)) };
    let proofs: Vec<_> =
        snapshot.rows().filter_map(|row| snapshot.prove(row.record_ref())).collect();
    let nodes = proofs[0].nodes()?;
    let siblings = &proofs[0].siblings;
    let case = Case::sha256(
        name,
        inputs,
        [&[1][..], &nodes[nodes.len() - 2].0, &siblings[siblings.len() - 1].0].concat(),
    );
    anyhow::ensure!(case.digest == Some(snapshot.root()));
    Ok(case.with(json!({"leaves": snapshot.leaves(), "proofs": proofs})))
}

pub(super) fn all() -> Result<Vec<Construction>> {
    let leaf = |name, record_ref, stored: Option<&str>, privacy| {
        let inputs = json!({
            "record_ref": record_ref,
            "content_structured_text": stored,
            "privacy": privacy,
            "trust_tier": "T1",
        });
        match Row::new(
            record_ref,
            stored.map_or(HashSource::Nothing, HashSource::StoredStructured),
            privacy,
            "T1",
        ) {
            Ok(row) => Case::sha256(name, inputs, row.preimage()),
            Err(_) => Case::refused(name, inputs),
        }
    };
    Ok(vec![
        Construction {
            file: "arp/jcs",
            specification: "RFC 8785",
            rule: "SHA-256(the canonical form)",
            cases: canonical_cases(canonical::jcs, |name, inputs, text| {
                Case::sha256(name, inputs, text)
            }),
        },
        Construction {
            file: "arp/content",
            specification: "ARP v0, content_hash",
            rule: "SHA-256(text), or SHA-256(text ‖ \"\\n\" ‖ RFC 8785 of structured) \
                   when structured has members",
            cases: [
                ("nothing", "{}"),
                ("null members", r#"{"text":null,"structured":null}"#),
                ("text with structured", r#"{"text":"hi","structured":{"a":1}}"#),
                ("text that spells the same bytes", r#"{"text":"hi\n{\"a\":1}"}"#),
                ("never normalized", r#"{"text":"e\u0301\r\n","structured":{"e\u0301":{}}}"#),
                ("structured that is no object", r#"{"structured":[1]}"#),
            ]
            .iter()
            .map(content)
            .collect(),
        },
        Construction {
            file: "arp/leaf",
            specification: "ARP v0, snapshot_root",
            rule: "SHA-256(0x00 ‖ record_ref \"|\" hash \"|\" privacy \"|\" trust_tier)",
            cases: vec![
                leaf(
                    "stored text, not canonicalized",
                    "r",
                    Some("{\"b\": 1.0, \"a\": 2}"),
                    "private",
                ),
                leaf("empty stored text is hashed", "r", Some(""), "private"),
                leaf("a separator in the ref", "a|b", None, "private"),
                leaf("a separator in privacy", "r", None, "a|b"),
            ],
        },
        Construction {
            file: "arp/snapshot",
            specification: "ARP v0, snapshot_root",
            rule: "SHA-256(0x01 ‖ left ‖ right) over the leaves in ref order, an odd node paired \
                   with itself; the preimage is the root's",
            cases: vec![
                snapshot("UTF-8 order, not UTF-16", &["🦀", "\u{e000}"])?,
                snapshot("odd at two levels", &["e", "d", "c", "b", "a"])?,
                snapshot("odd above an even level", &["a", "b", "c", "d", "e", "f"])?,
                snapshot("the last record repeated", &["a", "b", "c", "c"])?,
            ],
        },
    ])
}
