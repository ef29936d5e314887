//! Evidence pages and reports.

use astp_context::{Capture, EntryType, TimeSource, Uuid, Verifiability};
use base64::{Engine, prelude::BASE64_STANDARD};
use ctxseal_verifier::{
    Digest, Evidence, Expectations, SigningKey, Witness, report, verify, witness,
};
use serde_json::{Value, json};

use crate::fixture::{
    Conversation, at, codes, json, key, shows_in_order, verdict, witnessed, words,
};

pub(crate) fn refund() -> (Conversation, Uuid) {
    let mut conversation = Conversation::new();
    conversation.given(EntryType::Attachment, "Be kind.").side.title = Some("System prompt".into());
    let address = conversation.user("I live at 1 Example Lane.");
    conversation.reply("You will get a refund.");
    (conversation, address)
}

fn html(document: impl serde::Serialize, expectations: &Expectations) -> String {
    report(&json(document).to_string(), expectations).unwrap().to_string()
}

pub(crate) fn failures(page: &str) -> Vec<&'static str> {
    codes(verify(page, &Expectations::new()).unwrap().failures())
}

#[test]
fn a_page_verifies_and_shows_its_conversation_in_order() {
    let (conversation, _) = refund();
    let page = conversation.page(&[]);
    shows_in_order(
        &page,
        &["System prompt", "Be kind.", "user&#39;s role", "Example Lane", "Reply", "a refund"],
    );
    for saved in [page.clone(), page.replace('\n', "\r\n") + "\r\n"] {
        let verdict =
            verify(&saved, &conversation.trusting_its_root().content(b"Be kind.")).unwrap();
        assert!(verdict.trusted() && codes(verdict.checks()).contains(&"page_text"), "{verdict:?}");
    }
    assert!(report(&page, &Expectations::new()).unwrap().to_string().contains("a refund"));
}

#[test]
fn a_withheld_turn_keeps_its_place_and_nothing_else() {
    let (conversation, address) = refund();
    let page = conversation.page(&[address]);
    let opening = &conversation.openings[1];
    let salt = json(&opening.salt).to_string();
    for secret in ["Example Lane", &BASE64_STANDARD.encode(&opening.content), &salt] {
        assert!(!page.contains(secret) && conversation.page(&[]).contains(secret));
    }
    shows_in_order(&page, &["1 withheld", "Be kind.", "Withheld by the sender", "a refund"]);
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
        report(&conversation.page(withheld), &expectations).unwrap()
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
    let page = conversation.page(&[]);
    let told = [
        "† marks",
        "1 not captured (turn 1); 2 erased† (turn 2 to turn 3)",
        "if only as a gap",
        "recorded at",
        "The gap was filled",
        "Not captured",
    ];
    shows_in_order(
        &words(&page),
        &[&told[..], &["privacy-desk", "dsr-7", "Reply", "dsr-8", "This fills the gap"]].concat(),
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
    let page = conversation.page(&[]);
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
    let page = words(&conversation.page(&ids[1..]));
    assert!(page.matches("Input").count() == 2 && !page.contains("user"), "{page}");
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
    shows_in_order(&page, &["their order is not sealed"]);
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
    let (conversation, _) = refund();
    let mut export = conversation.export();
    let notary = Witness::new("notary", key);
    let refused = witness(&json(&export).to_string(), &Expectations::new(), &notary, at());
    assert!(matches!(refused, Err(ctxseal_verifier::WitnessError::TestKey)));

    let subject = conversation.seal().subject(conversation.episode.episode_id, None);
    export.witnesses.push(notary.sign(&subject, at()).unwrap());
    let page = html(json(export), &expectations);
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
    let other = Expectations::new().roots([[7; 32].map(|_| "07").concat().parse().unwrap()]);
    shows_in_order(
        &failed(&export, &other),
        &["FAILED", "case.json", "another one", &root, "070707"],
    );

    export["stored"]["context_entries"][0]["media_type"] = json!("text/x");
    let told = failed(&export, &conversation.trusting_its_root());
    shows_in_order(&told, &["The list of inputs was changed after sealing", "Expected", &root]);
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
        Evidence::new(
            episodes.iter().map(|conversation| conversation.transcript(&[])).collect(),
            at(),
            "e.html",
        )
    };
    let both = Expectations::new()
        .roots([&first, &second].map(|conversation| conversation.seal().episode_root_hash.0));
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

    let mistyped = Digest([7; 32]);
    let roots = [first.seal().episode_root_hash.0, mistyped];
    let told = html(evidence(&[&first, &second]), &Expectations::new().roots(roots));
    let heading = &told[..told.find("</header>").unwrap()];
    assert!(heading.contains(&mistyped.to_string()) && !heading.contains(&roots[0].to_string()));
}

#[test]
fn the_list_of_conversations_quotes_each_but_nothing_withheld() {
    let (first, address) = refund();
    let mut second = Conversation::of(Uuid::from_u128(0xe1));
    second.user(&"é".repeat(101));
    second.reply("Hello.");
    let list = |withheld: &[Uuid]| {
        let episodes = [&first, &second].map(|conversation| conversation.transcript(withheld));
        let page = Evidence::new(episodes.into(), at(), "e.html").page();
        page[..page.find("</nav>").unwrap()].to_owned()
    };
    shows_in_order(&list(&[]), &["Example Lane.<", &format!(">{}…<", "é".repeat(100))]);
    assert!(!list(&[address]).contains("Example Lane"));
}

#[test]
fn a_copy_that_differs_is_a_finding_about_the_copy() {
    let mut conversation = Conversation::new();
    conversation.given(EntryType::Attachment, "Be kind.\nRefund within 30 days.");
    conversation.reply("You will get a refund.");
    let page = conversation.page(&[]);
    let utf_16 = "\u{feff}You will get a refund.".encode_utf16().flat_map(u16::to_le_bytes);
    for (copy, told) in [
        (&b"You will get a refund.\n"[..], "turn 2, your copy has an extra line break at its end"),
        (
            b"Be kind.\r\nRefund within 30 days.",
            "turn 1, your copy has the same text with other line",
        ),
        (&Vec::from_iter(utf_16), "saved in another encoding"),
        (
            b"Be kind.\nRefund within 90 days.",
            "line 2, character 15. It has “90 days.” where the record has “30",
        ),
        (b"Something else.", "Your copy was not found"),
    ] {
        let report = report(&page, &conversation.trusting_its_root().content(copy)).unwrap();
        assert_eq!(codes(report.verdict().failures()), ["content_mismatch"]);
        let page = report.to_string();
        shows_in_order(&words(&page), &[told, "Matches a root", "You will get a refund."]);
        assert!(!page.contains("FAILED"));
    }
}

#[test]
fn a_page_says_which_of_its_conversations_a_witness_signed() {
    let (first, _) = refund();
    let mut second = Conversation::of(Uuid::from_u128(0xe1));
    second.reply("Hello.");
    let mut signed = second.transcript(&[]);
    signed.record = serde_json::from_value(witnessed(&json(second.export()), "notary", 1)).unwrap();
    let page = Evidence::new(vec![first.transcript(&[]), signed], at(), "e.html").page();
    shows_in_order(
        &words(&page),
        &["1 of 2 conversations signed as notary", "only conversation 2"],
    );
}

#[test]
fn a_page_has_the_senders_title_and_labels_and_no_local_path() {
    let (mut conversation, _) = refund();
    for path in ["/home/ops/secret/a.md", r"C:\secret\b.md", "file:///srv/secret/c.md"] {
        conversation.given(EntryType::Retrieval, "").side.source_ref = Some(path.into());
    }
    let mut evidence =
        Evidence::new(vec![conversation.transcript(&[])], at(), "/srv/secret/e.html");
    evidence.title = Some("Ticket 7".into());
    evidence.labels = vec!["subject=c-88".into()];
    let page = evidence.page();
    shows_in_order(
        &words(&page),
        &["Ticket 7†", "subject=c-88†", "sender's word", "a.md", "b.md", "c.md"],
    );
    let export = json(conversation.export()).to_string();
    let report = report(&export, &Expectations::new()).unwrap().of_file("/srv/secret/p.json", at());
    assert!(!page.contains("secret") && !report.to_string().contains("secret"));
}

#[test]
fn withheld_turns_in_a_row_fold_into_one() {
    let (conversation, _) = refund();
    let page = conversation.page(&[conversation.openings[0].id, conversation.openings[1].id]);
    let told = ["2 withheld (turn 1 to turn 2)", "Turns 1 to 2: 2 turns withheld", "a refund"];
    shows_in_order(&words(&page), &told);
}

#[test]
fn an_agents_words_to_its_subagent_are_not_the_users() {
    let mut conversation = Conversation::new();
    conversation.agent = "planner";
    let task =
        json!({"type": "tool_use", "name": "task", "input": {"prompt": "Find the refund policy."}});
    conversation.reply(&json!({"role": "assistant", "content": [task]}).to_string());
    conversation.agent = "searcher";
    conversation.user("Find the refund policy.");
    conversation.reply("Found.");
    let told = [
        "Sent in the user's role†, to searcher",
        "by the agent planner, which wrote them in turn 1",
    ];
    shows_in_order(&words(&conversation.page(&[])), &told);
}
