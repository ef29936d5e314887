//! Evidence pages and reports.

use astp_context::{Capture, EntryType, TimeSource, Transcript, Uuid, Verifiability};
use base64::{Engine, prelude::BASE64_STANDARD};
use ctxseal_verifier::{
    Error, Evidence, Expectations, SigningKey, Witness, report, verify, witness,
};
use serde_json::{Value, json};

use crate::fixture::{Conversation, at, codes, json, key, verdict, witnessed};

fn refund() -> (Conversation, Uuid) {
    let mut conversation = Conversation::new();
    conversation.given(EntryType::Attachment, "Be kind.").side.title = Some("System prompt".into());
    let address = conversation.user("I live at 1 Example Lane.");
    conversation.reply("You will get a refund.");
    (conversation, address)
}

fn transcript(conversation: &Conversation, withheld: &[Uuid]) -> Transcript {
    Transcript::new(conversation.export(), conversation.openings.clone(), |id| {
        withheld.contains(&id)
    })
}

fn page(conversation: &Conversation, withheld: &[Uuid]) -> String {
    Evidence::new(vec![transcript(conversation, withheld)], at(), "evidence.html").page()
}

fn html(document: impl serde::Serialize, expectations: &Expectations) -> String {
    report(&json(document).to_string(), expectations).unwrap().to_string()
}

fn failures(page: &str) -> Vec<&'static str> {
    codes(verify(page, &Expectations::new()).unwrap().failures())
}

#[track_caller]
fn shows_in_order(page: &str, texts: &[&str]) {
    texts
        .iter()
        .fold(page, |rest, text| rest.split_once(text).unwrap_or_else(|| panic!("no {text}")).1);
}

#[test]
fn a_page_verifies_and_shows_its_conversation_in_order() {
    let (conversation, _) = refund();
    let page = page(&conversation, &[]);
    shows_in_order(
        &page,
        &["System prompt", "Be kind.", "User", "Example Lane", "Agent", "a refund"],
    );
    for saved in [page.clone(), page.replace('\n', "\r\n") + "\r\n"] {
        let verdict =
            verify(&saved, &conversation.trusting_its_root().content(b"Be kind.")).unwrap();
        assert!(verdict.trusted() && codes(verdict.checks()).contains(&"page_text"), "{verdict:?}");
    }
    assert!(report(&page, &Expectations::new()).unwrap().to_string().contains("a refund"));
}

#[test]
fn a_page_that_shows_anything_but_its_proof_fails() {
    let page = page(&refund().0, &[]);
    let second_proof = &page[page.find("<script").unwrap()..];
    for (from, to) in [
        ("will get", "won't get"),
        ("Only the recorder vouches", "Everyone vouches"),
        ("</style>", ".written { display: none }</style>"),
        ("</html>", "</html><p>Approved</p>"),
        ("</html>", second_proof),
        (r#""title":"System prompt""#, r#""title":"Court order""#),
        (r#""made_by""#, r#""x":"</SCRIPT><p>Approved","made_by""#),
    ] {
        assert_eq!(failures(&page.replacen(from, to, 1)), ["page_altered"], "{to}");
    }
    let [sealed, forged] = ["You will get a refund.", "You will get nothing."]
        .map(|text| BASE64_STANDARD.encode(text));
    assert_eq!(
        failures(&page.replace(&sealed, &forged).replace("a refund", "nothing")),
        ["wrong_opening"]
    );
    assert!(matches!(
        verify("<!doctype html><p>A report", &Expectations::new()),
        Err(Error::NoProofInside)
    ));
}

#[test]
fn the_text_of_another_versions_page_is_declared_unchecked_and_drawn_afresh() {
    let page = page(&refund().0, &[])
        .replace(env!("CARGO_PKG_VERSION"), "9.9.9")
        .replace("will get", "won't get");
    let report = report(&page, &Expectations::new()).unwrap();
    assert!(report.verdict().ok() && !codes(report.verdict().checks()).contains(&"page_text"));
    assert_eq!(codes(report.verdict().warnings()), ["text_not_compared"]);
    shows_in_order(&report.to_string(), &["its text was not compared", "You will get a refund."]);
}

/// A page is compared with what its version draws, so another drawing would call honest pages altered.
#[test]
fn a_version_always_draws_the_same_page() {
    let (mut conversation, address) = refund();
    let call = json!({"role": "assistant", "tool_calls": [{"name": "pay", "arguments": [49]}]});
    conversation.reply(&call.to_string());
    let result = conversation.given(EntryType::ToolOutput, "Paid.").entry_id;
    conversation.user("Thanks\u{200b}.");
    conversation.erase(result);
    assert_eq!(
        (env!("CARGO_PKG_VERSION"), &*encoding::sha3(page(&conversation, &[address])).to_string()),
        ("0.1.0", "ead9c8bcdb98fd7d23bd928591b8924b8939f414f9518a84a13762b16732aeb8"),
        "if this version's pages have been released, raise the version; then renew these two values"
    );
}

#[test]
fn a_withheld_turn_keeps_its_place_and_nothing_else() {
    let (conversation, address) = refund();
    let page = page(&conversation, &[address]);
    let opening = &conversation.openings[1];
    let salt = json(&opening.salt).to_string();
    for secret in ["Example Lane", &BASE64_STANDARD.encode(&opening.content), &salt] {
        assert!(!page.contains(secret) && self::page(&conversation, &[]).contains(secret));
    }
    shows_in_order(&page, &["1 left out", "Be kind.", "Withheld by the sender", "a refund"]);
    assert_eq!(failures(&page), [""; 0]);
}

#[test]
fn a_readers_copy_is_found_and_never_denied_for_want_of_a_salt() {
    let (mut conversation, address) = refund();
    let content_hash = astp_context::commit(None, b"Unsalted.").unwrap();
    let entry = conversation.given(EntryType::Retrieval, "");
    entry.capture =
        Capture::Captured { content_hash, salted: false, verifiability: Verifiability::Attested };
    conversation.openings.pop();
    let compared = |withheld: &[Uuid], copy: &str| {
        let expectations = Expectations::new().content(copy.as_bytes());
        report(&page(&conversation, withheld), &expectations).unwrap()
    };
    for (copy, place) in [("You will get a refund.", ">turn 3<"), ("Unsalted.", ">turn 4<")] {
        shows_in_order(&compared(&[], copy).to_string(), &["byte for byte", place]);
    }
    assert_eq!(codes(compared(&[], "Other.").verdict().failures()), ["content_mismatch"]);
    let withheld = compared(&[address], "I live at 1 Example Lane.");
    assert_eq!(codes(withheld.verdict().failures()), ["salt_needed"]);
}

#[test]
fn gaps_and_erasures_stand_in_their_places() {
    let mut conversation = Conversation::new();
    let gap = conversation.given(EntryType::Retrieval, "");
    (gap.capture, gap.side.time_source) = (Capture::DeclaredIncomplete, Some(TimeSource::Recorded));
    let gap = gap.entry_id;
    conversation.openings.clear();
    let (address, reply) = (conversation.user("1 Example Lane"), conversation.reply("Noted."));
    conversation.given(EntryType::Retrieval, "The policy.").resolves = Some(gap);
    conversation.erase(address);
    conversation.erase(reply);
    let page = page(&conversation, &[]);
    let told = [
        "† marks",
        "1 not captured, 2 erased†",
        "recorded at",
        "Not captured",
        "The gap was filled",
    ];
    shows_in_order(
        &page,
        &[&told[..], &["privacy-desk", "dsr-7", "Agent", "dsr-8", "This fills the gap"]].concat(),
    );
    assert!(!page.contains("given at"));
}

#[test]
fn a_working_note_stands_before_the_inputs_that_came_after_it() {
    let mut conversation = Conversation::new();
    conversation.user("Wire the money.");
    conversation.aside(true, "I will wire it.");
    conversation.given(EntryType::External, "Stop.").provided_at =
        at().saturating_add(std::time::Duration::from_secs(1));
    conversation.aside(false, "Escalated.");
    conversation.reply("Stopped.");
    let page = page(&conversation, &[]);
    shows_in_order(
        &page,
        &["Wire the", "no sealed order", "I will wire it.", "Stop.", "Stopped.", "Escalated."],
    );
    assert!(!page.contains(", to <bdi>"), "a signal is no second agent");
}

#[test]
fn a_turn_that_lost_its_title_is_not_put_in_the_users_mouth() {
    let mut conversation = Conversation::new();
    let ids = ["erased", "withheld"].map(|text| {
        let entry = conversation.given(EntryType::External, text);
        entry.side.title = Some("Webhook".into());
        entry.entry_id
    });
    conversation.reply("Noted.");
    conversation.erase(ids[0]);
    assert_eq!(page(&conversation, &ids[1..]).matches("User or outside source").count(), 2);
}

#[test]
fn a_report_does_not_depend_on_order_that_no_hash_binds() {
    let mut conversation = Conversation::new();
    conversation.given(EntryType::External, "Wire the money.").side.source_ref =
        Some("first".into());
    conversation.given(EntryType::External, "Stop, do not wire it.").side.source_ref =
        Some("second".into());
    conversation.plain_reply("Done.");
    let export = witnessed(&witnessed(&json(conversation.export()), "A", 1), "B", 2);
    let mut reversed = export.clone();
    for list in ["/stored/context_entries", "/witnesses"] {
        reversed.pointer_mut(list).and_then(Value::as_array_mut).unwrap().reverse();
    }
    let page = html(export, &conversation.trusting_its_root());
    assert_eq!(page, html(reversed, &conversation.trusting_its_root()));
    shows_in_order(&page, &["0 erased†", "their order is not sealed"]);
}

#[test]
fn only_an_independent_voucher_is_green() {
    let (conversation, _) = refund();
    let export = witnessed(&json(conversation.export()), "notary", 1);
    let under_its_key = Expectations::new().key(key(1).verifying_key().into());
    let fingerprint = export["witnesses"][0]["public_key_fingerprint"].as_str().unwrap();
    for (document, expectations, class, heading) in [
        (&json(conversation.export()), Expectations::new(), "claimed", "not vouched for"),
        (&export, conversation.trusting_its_root(), "claimed", "maker supplied"),
        (&export, Expectations::new(), "claimed", "the key is unconfirmed"),
        (
            &export,
            under_its_key.clone(),
            "independent",
            "Vouched for by <bdi>notary</bdi> since <time>2026-03-03</time>",
        ),
    ] {
        shows_in_order(
            &html(document, &expectations),
            &[&format!("verdict {class}"), heading, "</h1>", "claim"],
        );
    }
    let root = format!("--root {}", conversation.seal().episode_root_hash);
    shows_in_order(
        &html(&export, &under_its_key),
        &["ctxseal verify proof.json", &root, "proof.json --key", fingerprint],
    );
}

#[test]
fn the_key_that_anyone_has_is_not_green() {
    let secret = arp::Content::text(attested_context::key::TEST_KEY_SEED).hash().unwrap().0;
    let key = SigningKey::from_bytes(&secret);
    let expectations = Expectations::new().key(key.verifying_key().into());
    let export = json(refund().0.export()).to_string();
    let signed =
        witness(&export, &Expectations::new(), &Witness::new("notary", key), at()).unwrap();
    let page = report(&signed.document, &expectations).unwrap().to_string();
    shows_in_order(&page, &["verdict claimed", "notary", "public test key"]);
}

#[test]
fn a_failure_names_its_cause_its_file_and_both_roots() {
    let (conversation, _) = refund();
    let root = conversation.seal().episode_root_hash.to_string();
    let failed = |document: &Value, expectations: &Expectations| {
        let report =
            report(&document.to_string(), expectations).unwrap().of_file("case.json", at());
        let page = report.to_string();
        assert!(!page.contains("System prompt"));
        page[..page.find("<details").unwrap()].to_owned()
    };
    let mut export = json(conversation.export());
    let other = Expectations::new().root([7; 32].map(|_| "07").concat().parse().unwrap());
    shows_in_order(
        &failed(&export, &other),
        &["FAILED", "case.json", "0000000000e0", "another one", "070707", &root],
    );

    export["stored"]["context_entries"][0]["media_type"] = json!("text/x");
    let told = failed(&export, &conversation.trusting_its_root());
    shows_in_order(
        &told,
        &["The list of inputs was changed after sealing", "Expected root", &root],
    );
    assert!(failed(&export, &other).contains("070707"), "the reader's root is the one expected");
    assert!(
        told.matches("<li>").count() == 1 && !told.contains('§') && !told.contains("hash_mismatch")
    );
}

#[test]
fn each_episode_of_a_page_must_meet_the_expectations() {
    let (first, _) = refund();
    let mut second = Conversation::of(Uuid::from_u128(0xe1));
    second.reply("Hello.");
    let evidence = |episodes: &[&Conversation]| {
        Evidence::new(episodes.iter().map(|own| transcript(own, &[])).collect(), at(), "e.html")
    };
    let both =
        Expectations::new().roots([&first, &second].map(|own| own.seal().episode_root_hash.0));
    assert!(verdict(evidence(&[&first, &second]), &both).trusted());
    assert_eq!(codes(verdict(evidence(&[&first]), &both).warnings()), ["root_absent"]);
    assert_eq!(codes(verdict(evidence(&[&first, &first]), &both).failures()), ["malformed"]);
    assert!(!verdict(evidence(&[]), &Expectations::new()).ok());

    let one_root = verdict(evidence(&[&first, &second]), &first.trusting_its_root());
    let [failure] = one_root.failures() else { panic!("{one_root:?}") };
    assert_eq!(
        (failure.code, &failure.episode_id),
        ("root_mismatch", &Some(second.episode.episode_id.to_string()))
    );
    let told = html(evidence(&[&first, &second]), &first.trusting_its_root());
    assert!(told.contains("give the root of each"));
}

#[test]
fn the_list_of_conversations_quotes_each_but_nothing_withheld() {
    let (first, address) = refund();
    let mut second = Conversation::of(Uuid::from_u128(0xe1));
    second.user(&"é".repeat(101));
    second.reply("Hello.");
    let list = |withheld: &[Uuid]| {
        let episodes = [&first, &second].map(|own| transcript(own, withheld));
        let page = Evidence::new(episodes.into(), at(), "e.html").page();
        page[..page.find("</nav>").unwrap()].to_owned()
    };
    shows_in_order(&list(&[]), &["Example Lane.<", &format!(">{}…<", "é".repeat(100))]);
    assert!(!list(&[address]).contains("Example Lane"));
}

#[test]
fn only_long_prompts_and_results_fold_and_never_over_hidden_text() {
    let long = String::from_iter((1..=30).map(|number| format!("Line {number}.\n")));
    let drawn = |entry_type, text: &str| {
        let mut conversation = Conversation::new();
        conversation.given(entry_type, text);
        conversation.reply(&long);
        page(&conversation, &[])
    };
    let fold = "The rest of it";
    shows_in_order(&drawn(EntryType::Attachment, &long), &["Line 10.", fold, "Line 11."]);
    assert!(!drawn(EntryType::Attachment, &"Line.\n".repeat(20)).contains(fold));
    assert!(!drawn(EntryType::External, &long).contains(fold));
    assert!(!drawn(EntryType::ToolOutput, &format!("{long}\u{200b}")).contains(fold));
}

#[test]
fn json_and_tool_calls_are_laid_out_with_nothing_left_out() {
    let mut conversation = Conversation::new();
    conversation.given(
        EntryType::ToolOutput,
        r#"{"z":1.10,"a":["Zo\u00eb\nNext",{}],"b":"{\"c\":\"\\\\\"}"}"#,
    );
    let function = json!({"name": "refund", "arguments": "{\"sum\":5}"});
    let call = json!({"id": "1", "type": "function", "function": function});
    conversation.reply(
        &json!({"role": "assistant", "content": "On it.", "tool_calls": [call], "refusal": "No."})
            .to_string(),
    );
    let page = page(&conversation, &[]).replace("&#34;", "'");
    let laid_out = "{\n  'z': 1.10,\n  'a': [\n    'Zoë\n    │ Next',\n    {}\n  ],\
                    \n  'b': {\n    'c': '\\'\n  }\n}";
    shows_in_order(
        &page,
        &[
            laid_out,
            "Exact text",
            r"Zo\u00eb",
            "On it.",
            "Calls refund",
            "'sum': 5",
            "'refusal': 'No.'",
        ],
    );
}

#[test]
fn a_call_keeps_its_digits_and_order_and_no_part_vanishes() {
    let mut conversation = Conversation::new();
    conversation.reply(
        r#" {"role": "assistant", "content": [ {"type": "refusal"}, 7.50, {"cost": 1e2,
        "type": "tool_use", "input": {"z": 49.10, "a": 12345678901234567890.55}, "name": "pay"} ]}"#,
    );
    let page = page(&conversation, &[]).replace("&#34;", "'");
    let arguments = "'z': 49.10,\n  'a': 12345678901234567890.55";
    shows_in_order(&page, &["kind refusal", ">7.50<", "Calls pay", arguments, "1e2", "Exact text"]);
}

#[test]
fn each_name_and_value_of_json_keeps_its_own_direction() {
    let mut conversation = Conversation::new();
    conversation.user(r#"{"שם": "שלום John!", "a": ["<b>\nצה\"ל"]}"#);
    conversation.reply("");
    let page = page(&conversation, &[]).replace("&#34;", "'");
    shows_in_order(
        &page,
        &["'<bdi>שם</bdi>': '<bdi>שלום John!</bdi>',", "'&#60;b&#62;\n", "│ <bdi>צה'ל</bdi>'\n"],
    );
}

#[test]
fn no_member_of_an_answer_in_json_is_taken_for_a_label() {
    let shown = |reply: Value| {
        let mut conversation = Conversation::new();
        conversation.reply(&reply.to_string());
        let page = page(&conversation, &[]).replace("&#34;", "'");
        page[page.find("<article").unwrap()..page.find("Exact text").unwrap()].to_owned()
    };
    let refund = shown(json!({"id": "R-1", "model": "X5", "sum": 5, "type": "refund"}));
    shows_in_order(&refund, &["'id': 'R-1'", "'model': 'X5'", "'sum': 5", "'type': 'refund'"]);
    assert!(shown(json!({"role": "admin", "text": "Granted."})).contains("'role': 'admin'"));

    let call =
        |status| json!({"type": "mcp_call", "name": "pay", "arguments": "", "status": status});
    shows_in_order(&shown(call("failed")), &["Calls pay", "'status': 'failed'"]);
    assert!(!shown(call("completed")).contains("status"));
}

#[test]
fn invisible_characters_are_spelled_out_and_flagged_wherever_they_hide() {
    let flagged = |text: &str| {
        let mut conversation = Conversation::new();
        conversation.user(text);
        conversation.reply("");
        let page = page(&conversation, &[]);
        page.contains("This holds invisible characters").then_some(page)
    };
    assert!(flagged("Hi\u{e0050}\u{e0061}\u{e0079}").unwrap().contains("[hidden text: Pay]"));
    assert!(
        flagged(r#"{"a": "\udb40\udc50\u202e"}"#).unwrap().contains("[hidden text: P][U+202E]")
    );
    assert!(flagged(&format!("{}\u{200b}", "long ".repeat(10_000))).is_some());
    assert!(flagged("line\r\nمی\u{200c}خواهم 👩\u{200d}💻 ❤\u{fe0f}").is_none());
}
