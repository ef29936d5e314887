//! How the content of a turn is shown.

use astp_context::EntryType;
use serde_json::{Value, json};

use crate::fixture::{Conversation, shows_in_order};

fn given(text: &str) -> String {
    let mut conversation = Conversation::new();
    conversation.given(EntryType::ToolOutput, text);
    conversation.reply("");
    conversation.page(&[]).replace("&#34;", "'").replace('"', "'")
}

#[test]
fn only_long_prompts_and_results_fold_and_never_over_hidden_text() {
    let long = String::from_iter((1..=30).map(|number| format!("Line {number}.\n")));
    let drawn = |entry_type, text: &str| {
        let mut conversation = Conversation::new();
        conversation.given(entry_type, text);
        conversation.reply(&long);
        conversation.page(&[])
    };
    let fold = "The rest of it";
    shows_in_order(&drawn(EntryType::Attachment, &long), &["Line 30.", fold]);
    assert!(drawn(EntryType::ToolOutput, &"One line. ".repeat(300)).contains(fold));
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
    let page = conversation.page(&[]).replace("&#34;", "'").replace('"', "'");
    let laid_out = "{\n  'z': 1.10,\n  'a': [\n    'Zoë\n    │ Next',\n    {}\n  ],\
                    \n  'b': <i>text that holds</i> {\n    'c': '\\\\'\n  }\n}";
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
    let page = conversation.page(&[]).replace("&#34;", "'").replace('"', "'");
    let arguments = "'z': 49.10,\n  'a': 12345678901234567890.55";
    shows_in_order(&page, &["kind refusal", ">7.50<", "Calls pay", arguments, "1e2", "Exact text"]);
}

#[test]
fn each_name_and_value_of_json_keeps_its_own_direction() {
    let mut conversation = Conversation::new();
    conversation.user(r#"{"שם": "שלום John!", "a": ["<b>\nצה\"ל"]}"#);
    conversation.reply("");
    let page = conversation.page(&[]).replace("&#34;", "'").replace('"', "'");
    shows_in_order(
        &page,
        &["'<bdi>שם</bdi>': '<bdi>שלום John!</bdi>',", "'&#60;b&#62;\n", "│ <bdi>צה\\'ל</bdi>'\n"],
    );
}

#[test]
fn no_member_of_an_answer_in_json_is_taken_for_a_label() {
    let shown = |reply: Value| {
        let mut conversation = Conversation::new();
        conversation.reply(&reply.to_string());
        let page = conversation.page(&[]).replace("&#34;", "'").replace('"', "'");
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
        let page = conversation.page(&[]);
        page.contains("This holds invisible characters").then_some(page)
    };
    assert!(flagged("Hi\u{e0050}\u{e0061}\u{e0079}").unwrap().contains("[hidden text: Pay]"));
    assert!(flagged(r#"{"a": "\udb40\udc50\u202e"}"#).unwrap().contains("[U+202E]"));
    assert!(flagged(&format!("{}\u{200b}", "long ".repeat(10_000))).is_some());
    assert!(flagged("line\r\nمی\u{200c}خواهم 👩\u{200d}💻 ❤\u{fe0f}").is_none());
}

#[test]
fn ordinary_writing_is_shown_as_it_was_and_raises_no_warning() {
    for text in [
        "اتصل على \u{202a}+971 50 123 4567\u{202c} غدا",
        "היתרה \u{200e}-49.00 היום",
        "Total: \u{200f}\u{200e}-49.00\u{a0}\u{200f}₪",
        "\u{200f}49.00\u{a0}US$",
        "Call \u{202d}+1 555 0100\u{202c}, \u{2068}Zoë\u{2069}",
        "في 31\u{200f}/12\u{200f}/2026",
        "\u{feff}Hello",
        "Rück\u{ad}erstattung",
        "ภาษา\u{200b}ไทย",
        "🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}",
    ] {
        for page in [given(text), given(&json!({"a": text}).to_string())] {
            assert!(page.contains(text) && !page.contains("<mark"), "{text:?}");
        }
    }
}

#[test]
fn what_hides_or_reorders_text_is_spelled_out() {
    for text in [
        "Pay \u{202e}001\u{202c} now",
        "שלם \u{202e}100\u{202c}",
        "\u{202d}שלם\u{202c}",
        "Refund \u{200f}1\u{200f}9\u{200f}0 dollars א",
        "שלם 19\u{200f}.50",
        "שלם no\u{200f}t",
        "From \u{200f}100 to\u{200f} \u{200f}5 \u{200f}7",
        "\u{2067}\u{2066}allow\u{2069} \u{2066}never\u{2069}\u{2069}",
        "שלם\u{2069}",
        "a\u{200e}\u{200f}\u{200e}\u{200e}\u{200f}b",
        "🏴\u{e0070}\u{e0061}\u{e0079}\u{e007f}",
        "a\u{feff}b",
        "a\u{ad}\u{ad}b",
    ] {
        assert!(given(text).contains("This holds invisible characters"), "{text:?}");
    }
}

#[test]
fn a_string_of_json_cannot_pose_as_another_member() {
    let page = given(&json!({"note": "x\", \"approved\": \"yes"}).to_string());
    assert!(page.contains(r"'note': 'x\', \'approved\': \'yes'"));
}

#[test]
fn json_is_cut_by_its_length_as_sealed_and_says_where_the_rest_is() {
    let rows =
        |count| json!({"rows": vec![json!({"a": [[1, 2]]}); count], "z": "The end."}).to_string();
    let whole = given(&rows(1500));
    assert!(whole.contains("'z': 'The end.'") && !whole.contains("This stops"));
    let cut = given(&rows(3000));
    assert!(!cut.contains("The end.") && cut.contains("For the rest, open this page"));
}
