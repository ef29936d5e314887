//! `evidence`, and `verify` and `report` on its page.

use serde_json::json;

use crate::sandbox::{ERASE, Sandbox, has, text};

/// Records a question and its answer under a ticket, and gives the episode, its root and both ids.
fn ticket(sandbox: &Sandbox, number: u32, seal: &str) -> (String, String, [String; 2]) {
    let log = json!([
        {"role": "user", "content": format!("My card is 4111-{number}.")},
        {"role": "assistant", "content": format!("You will get refund {number}.")},
    ]);
    sandbox.write("log", log.to_string());
    let recorded =
        sandbox.json(format!("record log --label ticket={number} --label team=a {seal}"));
    let (episode, root) = (
        text(&recorded["episodes"][0]["episode_id"]),
        &recorded["episodes"][0]["episode_root_hash"],
    );
    let turns = sandbox.json(format!("read {episode}"))["turns"].take();
    (episode, root.as_str().unwrap_or_default().into(), [0, 1].map(|turn| text(&turns[turn]["id"])))
}

#[test]
fn a_page_of_two_tickets_verifies_by_the_command_that_it_shows() {
    let sandbox = Sandbox::new();
    let [(_, first, _), (_, second, [card, _])] =
        [1, 2].map(|number| ticket(&sandbox, number, "--seal none"));
    sandbox.ok(format!("{ERASE} {card}"));
    let made = sandbox.json("evidence --label team=a -o page.html");
    assert_eq!(made, json!({"episodes": 2, "turns_shown": 3}));

    let page = sandbox.read("page.html");
    assert!(page.contains("dsr-7") && !page.contains("4111-2"));
    let roots = [&first, &second].map(|root| format!("--root {root}"));
    assert!(
        page.contains("ctxseal verify page.html") && roots.iter().all(|root| page.contains(root))
    );
    let verdict = sandbox.json(format!("verify page.html {}", roots.join(" ")));
    assert!(verdict["trusted"] == true && has(&verdict["checks"], "page_text"), "{verdict}");
    assert_eq!(sandbox.failures(format!("page.html --root {first}")), ["root_mismatch"]);

    sandbox.write("changed.html", page.replace("get refund 1", "get nothing"));
    assert_eq!(sandbox.failures("changed.html"), ["page_altered"]);
    sandbox.ok("report page.html -o report.html");
    assert!(sandbox.read("report.html").contains("get refund 2"));
    sandbox.refuses(2, "verify report.html", "no proof inside");
}

#[test]
fn what_is_not_revealed_is_nowhere_in_the_file() {
    let sandbox = Sandbox::new();
    let (episode, _, [card, reply]) = ticket(&sandbox, 1, "--seal none");
    let opened = sandbox.json(format!("prove {card} --reveal"));
    let secrets = ["4111".to_owned() + "-1.", text(&opened["salt"]), text(&opened["content"])];
    let whole = sandbox.ok(format!("evidence --episode {episode}"));
    for choice in [format!("--episode {episode} --withhold {card:.8}"), format!("--only {reply}")] {
        let page = sandbox.ok(format!("evidence {choice}"));
        assert!(secrets.iter().all(|secret| whole.contains(secret) && !page.contains(secret)));
        assert!(page.contains("Withheld by the sender") && page.contains("refund 1"));
    }
}

#[test]
fn a_choice_that_would_mislead_is_refused() {
    let sandbox = Sandbox::new();
    let (sealed, _, _) = ticket(&sandbox, 1, "--seal none");
    let (_, _, [elsewhere, _]) = ticket(&sandbox, 2, "");
    for (status, choice, message) in [
        (2, String::new(), "say which episodes"),
        (2, "--label ticket=3".into(), "no episode matches"),
        (1, "--label team=a".into(), "1 chosen episode is still open; add --seal"),
        (2, format!("--episode {sealed} --withhold {elsewhere}"), "in the episodes chosen"),
    ] {
        let (_, said) = sandbox.exits(status, format!("evidence {choice} -o page.html"));
        assert!(said.contains(message) && !sandbox.path("page.html").exists(), "{said}");
    }
}

#[test]
fn the_open_episodes_among_those_chosen_can_be_sealed() {
    let sandbox = Sandbox::new();
    ticket(&sandbox, 1, "--seal none");
    let [second, ..] = [2, 3, 4].map(|number| ticket(&sandbox, number, "").0);
    sandbox.refuses(2, "seal --posture none", "say which episodes");
    let sealed = sandbox.json("seal --label ticket=2 --posture none");
    assert!(sealed["episodes"][0]["episode_id"] == second && sealed["episodes"][1].is_null());

    let (_, said) =
        sandbox.exits(0, "evidence --label team=a --seal --title Complaints -o page.html");
    assert!(said.contains("2 episodes sealed"), "{said}");
    let page = sandbox.read("page.html");
    assert!(["Complaints", "team=a", "get refund 4"].iter().all(|text| page.contains(text)));
    sandbox.ok("verify page.html");
}

#[test]
fn linked_episodes_read_as_one_conversation() {
    let sandbox = Sandbox::new();
    let [first, second] = [1, 2].map(|number| ticket(&sandbox, number, "--seal none").0);
    sandbox.ok(format!("link add {second} {first} --type CONTINUES_FROM"));
    let page = sandbox.ok("evidence --label team=a");
    assert!(page.contains(&format!("{first:.8}, {second:.8}")) && page.contains("turn-1-4"));
}

#[test]
fn a_proof_that_is_saved_as_a_page_fails() {
    let sandbox = Sandbox::new();
    let (episode, root, _) = ticket(&sandbox, 1, "--seal none");
    let mut export = sandbox.json(format!("export {episode}"));
    export["notes"] = json!("<h1>You will get nothing.</h1>");
    for name in ["export.json", "evidence.html"] {
        sandbox.write(name, export.to_string());
    }
    sandbox.ok(format!("verify export.json --root {root}"));
    assert_eq!(sandbox.failures("evidence.html"), ["disguised_file"]);
    sandbox.exits(1, "report evidence.html -o report.html");
    let redirected = std::fs::File::open(sandbox.path("evidence.html")).unwrap();
    assert_eq!(
        sandbox.command("verify -").stdin(redirected).output().unwrap().status.code(),
        Some(1)
    );
}

#[test]
fn verify_leads_with_its_verdict_and_lists_the_rest_on_request() {
    let sandbox = Sandbox::new();
    let (episode, root, _) = ticket(&sandbox, 1, "--seal none");
    sandbox.ok(format!("evidence --episode {episode} -o page.html"));
    let command = format!("verify page.html --root “{}-{}”", &root[..32], &root[32..]);
    let short = sandbox.ok(&command);
    assert!(
        short.starts_with("page.html: intact and trusted") && short.lines().count() <= 5,
        "{short}"
    );
    assert!(
        !short.contains("recomputes") && sandbox.ok(command + " --verbose").contains("recomputes")
    );
}

#[test]
fn no_note_or_signal_can_be_taken_out_of_an_export() {
    let note =
        json!({"kind": "segment", "author": "a", "text": "I should not.", "ephemeral": true});
    let signal = json!({"kind": "signal", "text": "Escalated."});
    let reply = json!({"kind": "segment", "author": "a", "text": "Refunded."});
    for log in [format!("{note}\n{reply}"), format!("{signal}")] {
        let sandbox = Sandbox::new();
        sandbox.write("log", log);
        let episode = text(&sandbox.json("record log --seal none")["episodes"][0]["episode_id"]);
        let mut export = sandbox.json(format!("export {episode}"));
        export["messages"].as_array_mut().unwrap().remove(0);
        sandbox.write("export.json", export.to_string());
        assert_eq!(sandbox.failures("export.json"), ["missing_message"]);
    }
}
