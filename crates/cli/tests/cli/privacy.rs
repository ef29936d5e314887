//! A request to erase a person, from the search to the receipt, and a restore after it.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::{ERASE, Sandbox, text};

const EPISODES: usize = 1000;
/// How the person is spelled in each of her five conversations.
const SPELLINGS: [&str; 5] =
    ["Zoë Müller", "ZOË MÜLLER", "Zoe\u{308} Mu\u{308}ller", r"Zo\u00eb M\u00fcller", "zoë müller"];
const SUBJECT: &str = "--label subject=zoe.muller@example.com";

fn conversation(name: &str) -> Value {
    json!({"messages": [
        {"role": "user", "name": name, "content": format!("I am {name}.")},
        {"role": "assistant", "content": format!("Hello, {name}.")},
    ]})
}

/// Whether any file under `folder` holds a spelling of hers.
fn holds_her(folder: &std::path::Path) -> bool {
    fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).any(|path| {
        if path.is_dir() {
            return holds_her(&path);
        }
        let text = String::from_utf8_lossy(&crate::sandbox::unpacked(fs::read(path).unwrap()))
            .into_owned();
        SPELLINGS.iter().chain(&["zoe.muller"]).any(|spelling| text.contains(spelling))
    })
}

fn length(list: &Value) -> usize {
    list.as_array().unwrap().len()
}

fn roots(sandbox: &Sandbox, store: &str) -> Vec<String> {
    let list = sandbox.json(format!("--store {store} list"));
    let episodes = list["episodes"].as_array().unwrap().iter();
    episodes.map(|episode| text(&episode["seal"]["episode_root_hash"])).collect()
}

fn find_her(sandbox: &Sandbox) -> Value {
    let found = sandbox.command("--json find -i --word").arg(SPELLINGS[0]).output().unwrap();
    serde_json::from_slice(&found.stdout).unwrap()
}

#[test]
fn a_whole_request_leaves_nothing_of_her_and_all_of_everyone_else_even_after_a_restore() {
    let sandbox = Sandbox::new();
    let others = (SPELLINGS.len()..EPISODES).map(|n| conversation(&format!("Customer {n}")));
    let others = others.map(|log| log.to_string() + "\n");
    sandbox.write("others.jsonl", String::from_iter(others));
    sandbox.write("hers.jsonl", SPELLINGS.map(|name| conversation(name).to_string()).join("\n"));
    sandbox.ok("init");
    sandbox.ok("record others.jsonl --seal declared_only");
    sandbox.ok(format!("record hers.jsonl {SUBJECT} --seal declared_only"));
    let roots_before = roots(&sandbox, ".ctxseal");
    assert_eq!(roots_before.len(), EPISODES);

    let found = find_her(&sandbox);
    assert_eq!(["entries", "messages", "sources"].map(|list| length(&found[list])), [5; 3]);
    sandbox.ok(format!("prove {} -o earlier.json", text(&found["messages"][4]["message_id"])));
    assert!(sandbox.ok("backup backup").contains("included"));

    let mut preview = sandbox.json(format!("erase {SUBJECT} --dry-run"));
    sandbox.ok(format!("hold add case-31 {SUBJECT}"));
    sandbox.refuses(1, format!("{ERASE} {SUBJECT}"), "case-31");
    assert_eq!(sandbox.json("hold list")["holds"][0]["episodes"], 5);
    sandbox.ok("hold release case-31");
    preview["dry_run"] = false.into();
    assert_eq!(sandbox.json(format!("{ERASE} {SUBJECT}")), preview);

    sandbox.ok("erasures --request dsr-7 -o receipt.json");
    sandbox.write("policy.txt", format!("log {}quorum none\n", sandbox.ok("log key")));
    sandbox.ok("log export log");
    assert_eq!(length(&sandbox.json("erasures --request dsr-7")["erasures"]), 10);
    assert_eq!(sandbox.json("verify receipt.json --policy policy.txt --log log")["trusted"], true);
    sandbox.ok("erasures --request dsr-7 -o receipt.html");
    assert_eq!(sandbox.json("verify receipt.html --policy policy.txt")["trusted"], true);
    assert!(!holds_her(&sandbox.path("log")) && holds_her(&sandbox.path("backup")));

    sandbox.exits(1, "--store backup check --since log/checkpoint");
    assert!(
        sandbox.ok("--store restored restore backup --log log").contains("Erasure by age is off")
    );
    sandbox.refuses(1, format!("--store restored {ERASE} --older-than 1s"), "holds");
    for store in [".ctxseal", "restored"] {
        assert!(!holds_her(&sandbox.path(store)), "{store}");
        assert_eq!(roots(&sandbox, store), roots_before);
        let checked = sandbox.json(format!("--store {store} check --since log/checkpoint"));
        assert_eq!(
            [&checked["contents_rehashed"], &checked["messages_rehashed"]],
            [EPISODES - 5; 2]
        );
    }
    let root = &roots_before[EPISODES - 1];
    assert_eq!(sandbox.json(format!("verify earlier.json --root {root}"))["trusted"], true);
}

#[test]
fn ids_come_from_standard_input_and_the_outcome_says_what_is_left() {
    let sandbox = Sandbox::new();
    sandbox.write("log.json", conversation(SPELLINGS[0]).to_string());
    sandbox.ok("record log.json");
    sandbox.write("ids", format!("\u{feff}{}\r\n", find_her(&sandbox)["entries"][0]["entry_id"]));
    let ids = fs::File::open(sandbox.path("ids")).unwrap();
    let outcome = sandbox.command(format!("{ERASE} -")).stdin(ids).output().unwrap().stdout;
    let outcome = String::from_utf8(outcome).unwrap();
    for said in ["1 entry, 1 source", "no session id"] {
        assert!(outcome.contains(said), "{outcome}");
    }
}

#[test]
fn a_stray_word_on_standard_input_is_no_id() {
    let sandbox = Sandbox::new();
    sandbox.write("log.json", conversation(SPELLINGS[0]).to_string());
    sandbox.ok(format!("record log.json {SUBJECT}"));
    let found = &find_her(&sandbox)["entries"][0];
    sandbox.write("ids", &text(&found["entry_id"])[..1]);
    let ids = fs::File::open(sandbox.path("ids")).unwrap();
    let outcome = sandbox.command(format!("{ERASE} -")).stdin(ids).output().unwrap();
    assert_eq!(outcome.status.code(), Some(2));
    assert_eq!(length(&find_her(&sandbox)["entries"]), 1);
}

#[test]
fn an_erasure_that_does_not_say_what_to_erase_is_refused() {
    let (sandbox, episode, _) = Sandbox::sealed();
    sandbox.refuses(2, ERASE, "say what to erase");
    sandbox.refuses(2, format!("{ERASE} -"), "no id was given");
    sandbox.refuses(2, format!("{ERASE} add7e550 --episode {episode}"), "cannot be used with");
    sandbox.refuses(2, format!("{ERASE} --older-than 6m"), "minutes or months");
    sandbox.refuses(2, format!("{ERASE} --older-than retention"), "no retention is set");
    sandbox.refuses(2, "hold add everything", "say which episodes");
}

#[test]
fn an_erasure_that_matches_nothing_fails_unless_it_is_by_age() {
    let (sandbox, ..) = Sandbox::sealed();
    for selector in ["--label subject=nobody", "--agent nobody", "--episode 00000000"] {
        sandbox.refuses(1, format!("{ERASE} {selector}"), "nothing was erased");
    }
    sandbox.ok(format!("{ERASE} --older-than 30y"));
}

#[test]
fn a_full_export_is_for_its_owner_only() {
    use std::os::unix::fs::PermissionsExt;

    let (sandbox, episode, _) = Sandbox::sealed();
    sandbox.write("old.json", "");
    for name in ["new.json", "old.json"] {
        sandbox.ok(format!("export {episode} -o {name}"));
        assert_eq!(sandbox.path(name).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn a_receipt_of_the_first_release_still_verifies_but_shows_nothing_to_be_final() {
    let sandbox = Sandbox::new();
    let key = "ctxseal/5a4e3d61-b0bb-4400-9bdf-cd31e5e58e62+036a1950+AaxEEI1CrcaISSEkHUcm/aUzvMj+hIQIyxGUZwvBa6yo";
    sandbox.write("policy.txt", format!("log {key}\nquorum none\n"));
    sandbox
        .write("receipt.json", include_str!("../../../verifier/tests/fixtures/receipt-0.1.0.json"));
    let verdict = sandbox.json("verify receipt.json --policy policy.txt");
    assert!(
        verdict["trusted"] == true && crate::sandbox::has(&verdict["warnings"], "receipt_unsigned")
    );
}
