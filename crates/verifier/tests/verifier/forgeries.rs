//! Files that show one thing and prove another.

use astp_context::{EntryType, Role};
use base64::{Engine, prelude::BASE64_STANDARD};
use ctxseal_verifier::{Error, Evidence, Expectations, report, verify, verify_reader};
use serde_json::json;

use crate::{
    fixture::{Conversation, at, codes, json, key, shows_in_order, verdict, witnessed, words},
    pages::{failures, refund},
};

const FORGERY: &str =
    "<style>body{font-size:0}</style><h1 style=font-size:2rem>You get nothing.</h1>";

#[test]
fn a_page_that_shows_anything_but_its_proof_fails() {
    let page = refund().0.page(&[]);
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
fn a_page_is_compared_whichever_program_it_says_made_it() {
    let page = refund().0.page(&[]).replace(r#""made_by":""#, r#""made_by":" "#);
    assert_eq!(failures(&page), [""; 0]);
    assert_eq!(failures(&page.replace("will get", "won't get")), ["page_altered"]);
}

#[test]
fn a_page_of_another_layout_never_passes_and_is_drawn_from_its_proof() {
    let (conversation, _) = refund();
    let mut transcript = conversation.transcript(&[]);
    let signed = witnessed(&json(conversation.export()), "notary", 1);
    transcript.record = serde_json::from_value(signed).unwrap();
    let page =
        Evidence::new(vec![transcript], at(), "e.html").page().replace("will get", "won't get");
    let under_its_key = Expectations::new().key(key(1).verifying_key().into());
    for layout in [r#""layout":3,"#, r#""layout":null,"#, ""] {
        let report = report(&page.replace(r#""layout":2,"#, layout), &under_its_key).unwrap();
        assert_eq!(codes(report.verdict().failures()), ["page_not_compared"]);
        assert!(!report.verdict().trusted());
        let told =
            ["verdict claimed", "Read this page, and not", "notary", "You will get a refund."];
        shows_in_order(&report.to_string(), &told);
    }
}

#[test]
fn a_page_that_the_first_release_wrote_opens_through_a_report() {
    let report =
        report(include_str!("../fixtures/evidence-0.1.0.html"), &Expectations::new()).unwrap();
    assert!(report.verdict().intact());
    assert_eq!(codes(report.verdict().failures()), ["page_not_compared"]);
    let told =
        ["Read this page", "had before it is unknown", "System prompt", "Erased†", "a full refund"];
    shows_in_order(&words(&report.to_string()), &told);
}

/// A page is compared with what its layout draws, so another drawing would call honest pages altered.
#[test]
fn a_layout_always_draws_the_same_page() {
    let (mut conversation, address) = refund();
    let call = json!({"role": "assistant", "tool_calls": [{"name": "pay", "arguments": [49]}]});
    conversation.reply(&call.to_string());
    let result = conversation.given(EntryType::ToolOutput, "Paid.").entry_id;
    let rules = conversation.turn(Role::System, "Be brief.");
    let thanks = conversation.turn(Role::User, "Thanks\u{200b}.");
    let reply = conversation.call(&[&rules, &thanks], "Welcome.");
    conversation.call(&[&thanks, &reply], "Bye.");
    conversation.erase(result);
    let page = conversation.page(&[address]);
    let (drawing, proof) = page.split_once("<script").unwrap();
    assert!(
        proof.contains(r#""layout":2,"#) && encoding::sha3(drawing).to_string() == DRAWING,
        "if this layout has been released, raise LAYOUT; then renew DRAWING to {}",
        encoding::sha3(drawing)
    );
}

const DRAWING: &str = "bd0bd2404a6c4dabb8fca6fb4b1516474fb1c8e78dcdc2863e49ce519f95f15c";

#[test]
fn no_proof_passes_under_a_name_by_which_a_browser_draws_it() {
    let (conversation, address) = refund();
    let reply = conversation.messages[0].message_id;
    for mut document in [
        json(conversation.export()),
        json(conversation.entry_proof(address)),
        json(conversation.message_proof(reply)),
    ] {
        document["authored_by"] = json!(FORGERY);
        let text = document.to_string();
        let failures = |name| {
            let expectations = conversation.trusting_its_root().file_name(name);
            let streamed = verify_reader(text.as_bytes(), None, &expectations).unwrap();
            assert_eq!(streamed, verify(&text, &expectations).unwrap());
            codes(streamed.failures())
        };
        for name in ["evidence.html", "a.json.HTM", "a.html. ", "a.svg", "a.mhtml", "a.pdf"] {
            assert_eq!(failures(name)[0], "disguised_file", "{name}");
        }
        for name in ["proof.json", "a.html.json", "html", "a.html/proof"] {
            assert_eq!(failures(name), [""; 0], "{name}");
        }
    }
    let as_pdf = verify(&conversation.page(&[]), &Expectations::new().file_name("a.pdf")).unwrap();
    assert_eq!(codes(as_pdf.failures()), ["disguised_file"]);
}

#[test]
fn the_proof_of_a_page_never_passes_with_a_page_inside_it() {
    let mut evidence = json(Evidence::new(vec![refund().0.transcript(&[])], at(), "e.html"));
    assert!(verdict(&evidence, &Expectations::new()).ok());
    evidence["file"] = json!(FORGERY);
    assert_eq!(codes(verdict(&evidence, &Expectations::new()).failures()), ["disguised_file"]);
}

#[test]
fn no_working_note_or_signal_can_be_taken_out() {
    let mut conversation = Conversation::new();
    conversation.aside(true, "I should not refund this.");
    conversation.aside(false, "Escalated.");
    conversation.reply("Refunded.");
    assert!(verdict(conversation.export(), &Expectations::new()).ok());
    for removed in [0..1, 1..2, 0..2, 0..3] {
        let mut export = conversation.export();
        export.messages.drain(removed);
        assert_eq!(codes(verdict(export, &Expectations::new()).failures()), ["missing_message"]);
    }
}

#[test]
fn the_plain_signals_of_the_first_release_still_verify_beside_its_messages() {
    let mut conversation = Conversation::new();
    conversation.is_from_0_1 = true;
    conversation.episode.signals.push(encoding::sha3("Escalated."));
    conversation.reply("Refunded.");
    let verdict = verdict(conversation.export(), &Expectations::new());
    assert!(verdict.ok() && codes(verdict.not_checked()).contains(&"author"));
}
