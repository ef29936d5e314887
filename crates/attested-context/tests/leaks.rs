//! The suite finds what was withheld wherever public receives it, and takes no coincidence for it.

use attested_context::{suite::Transcript, *};
use encoding::json;

const FULL: &str = r#"{"name":"Acme","plan":{"bill_to":"14 Example Lane","contact":"jane@example.com",
    "description":"Featherstone","discount_percent":15,"id":90210,"since":"2026-07-28","tier":1}}"#;

/// The assertions that fail once `from` is replaced in the response of `file`.
fn failures(file: &str, from: &str, to: &str) -> Vec<&'static str> {
    let passing = suite::controls().swap_remove(0).transcript;
    let edit = |(name, document): (&str, &Value)| {
        let mut document = document.clone();
        if name == file {
            let response = document["response"].to_string();
            assert!(response.contains(from), "{from}");
            *document.pointer_mut("/response").unwrap() =
                json::parse(&response.replacen(from, to, 1)).unwrap();
        }
        if name == "call-full.json" {
            let context = document.pointer_mut("/response/result/structuredContent/context");
            *context.unwrap() = json::parse(FULL).unwrap();
        }
        document
    };
    let documents = Vec::from_iter(passing.files().map(edit)).try_into().unwrap();
    let outcomes = suite::check(&Transcript::new(documents, DEFAULT_EXTENSION_ID)).unwrap();
    // The last four judge the signature, which the wider context has broken.
    outcomes[..8].iter().filter(|outcome| !outcome.ok).map(|outcome| outcome.id).collect()
}

const PUBLIC: [(&str, &str, &str); 4] = [
    ("discover.json", r#""resultType""#, "no-denied-pointer"),
    ("tools-list-public.json", r#""inputSchema""#, "no-denied-pointer"),
    ("call-denied.json", r#""jsonrpc""#, "no-denied-pointer"),
    ("call-admin-rejected.json", r#""code""#, "admin-call-rejected"),
];

#[test]
fn a_leak_is_found_in_every_document_that_public_receives() {
    for (file, member, id) in PUBLIC {
        for leak in [
            r#""note":"Ships to 14 EXAMPLE LANE, Leeds""#,
            r#""note":"mailto:jane@example.com?subject=x""#,
            r#""note":"Ask for Featherstone!""#,
            r#""note":"see /plan/id""#,
            r#""note":{"discount_percent":{}}"#,
            r#""note":[90210]"#,
            r#""_meta2":{"_meta":{"n":15}}"#,
            r#""_meta2":{"_meta":{"n":"15% off"}}"#,
        ] {
            assert_eq!(failures(file, member, &format!("{leak},{member}")), [id], "{file} {leak}");
        }
    }
}

#[test]
fn a_coincidence_is_no_leak() {
    let schema =
        r#""description":"15 items a plan","x":{"maximum":15},"_meta":{"v":1},"inputSchema""#;
    assert_eq!(failures("tools-list-public.json", r#""inputSchema""#, schema), [""; 0]);
    assert_eq!(failures("discover.json", r#""ttlMs":0"#, r#""ttlMs":90210"#), [""; 0]);
}
