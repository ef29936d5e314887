//! Both sides of a conversation: keep, find, read, prove and erase what the agent said.

use serde_json::{Value, json};

use crate::sandbox::{ERASE, Sandbox, text};

/// A store made by `init`, with the support ticket sealed in it. Returns its episode and root too.
fn ticket() -> (Sandbox, String, String) {
    let sandbox = Sandbox::new();
    sandbox.ok("init");
    let episode = &sandbox.json("record support.jsonl --label ticket=4711 --seal declared_only")["episodes"]
        [0];
    (sandbox, text(&episode["episode_id"]), text(&episode["episode_root_hash"]))
}

fn members(items: &Value, member: &str) -> Value {
    items.as_array().unwrap().iter().map(|item| item[member].clone()).collect()
}

#[test]
fn a_promise_is_found_read_proven_and_erased() {
    let (sandbox, episode, root) = ticket();
    let turns = &sandbox.json(format!("read {}", &episode[..8]))["turns"];
    assert_eq!(members(turns, "kind"), json!(["entry", "entry", "message", "entry", "message"]));
    assert_eq!(
        (&turns[3]["entry_type"], &turns[3]["title"]),
        (&json!("tool_output"), &json!("get_order"))
    );
    let (promise, words) = (text(&turns[4]["id"]), text(&turns[4]["text"]));
    assert_eq!(
        sandbox.json("find euros")["messages"],
        json!([{"message_id": promise, "episode_id": episode}])
    );
    assert_eq!(sandbox.ok(format!("cat {}", &promise[..13])), words);
    assert_eq!(sandbox.json(format!("show {promise}"))["time"], "2026-03-03T09:14:11.000Z");

    sandbox.ok(format!("prove {promise} --reveal -o promise.json"));
    assert!(!sandbox.read("promise.json").contains(&text(&turns[1]["id"])));
    assert_eq!(sandbox.json(format!("verify promise.json --root {root}"))["trusted"], true);

    assert!(sandbox.store_holds("49 euros"));
    assert_eq!(sandbox.json(format!("{ERASE} {promise}"))["messages"], json!([promise]));
    assert!(!sandbox.store_holds("49 euros"));
    assert!(
        sandbox
            .ok(format!("read {episode}"))
            .contains("by desk under GDPR-Art17, request dsr-7)\n\nThis is a transcript")
    );
    assert_eq!(sandbox.json(format!("read {episode}"))["turns"][4]["text"], Value::Null);
    sandbox.ok(format!("prove {promise} -o erased.json"));
    assert_eq!(sandbox.json(format!("verify erased.json --root {root}"))["trusted"], true);
}

#[test]
fn a_store_made_by_a_first_write_keeps_replies_and_can_erase_them() {
    let (sandbox, episode, _) = Sandbox::sealed();
    let turns = &sandbox.json(format!("read {episode}"))["turns"];
    assert_eq!(turns[2]["text"], "Let me look at order 1042.");
    let erased = sandbox.json(format!("{ERASE} --episode {episode}"));
    assert!(erased["messages"].as_array().unwrap().contains(&turns[2]["id"]));
    sandbox.refuses(2, "init", "already");
}

#[test]
fn selectors_choose_by_label_agent_and_the_day_of_the_first_turn() {
    let (sandbox, first, _) = ticket();
    let second =
        text(&sandbox.json("add refund-policy.md --to clerk --label ticket=4712")["episode_id"]);
    for (selectors, expected) in [
        ("", json!([first, second])),
        ("--limit 1", json!([second])),
        ("--label ticket=4711", json!([first])),
        ("--label ticket=4711 --agent clerk", json!([])),
        ("--agent clerk", json!([second])),
        ("--since 2026-03-03 --until 2026-03-03", json!([first])),
        ("--until 2026-03-03T09:13:59Z", json!([])),
        (&format!("--episode {}", &first[..8]), json!([first])),
    ] {
        let listed = &sandbox.json(format!("list {selectors}"))["episodes"];
        assert_eq!(members(listed, "episode_id"), expected, "{selectors}");
    }
    assert_eq!(sandbox.json("find faulty --label ticket=4712")["entries"][0]["episode_id"], second);
    assert_eq!(sandbox.exits(2, "--json list --episode ffffffffffff").0, "");

    sandbox.ok(format!("label {first} session=call-with-Zoe --remove ticket"));
    assert_eq!(sandbox.json("list")["episodes"][0]["labels"], json!({"session": "call-with-Zoe"}));
    let list = sandbox.ok("list");
    assert!(
        ["2026-03-03T09:14:00", "sealed", "call-with-Zoe"].iter().all(|cell| list.contains(cell)),
        "{list}"
    );
    assert!(sandbox.store_holds("Zoe"));
    assert_eq!(sandbox.ok(format!("label {first} --remove session")), "");
    assert!(!sandbox.store_holds("Zoe"));
}

#[test]
fn read_shows_what_is_hidden_and_lets_no_text_pass_for_a_turn() {
    let sandbox = Sandbox::new();
    let hostile = "Hi\u{e0041}\u{200b}\u{1b}[2J\r\n\n0123abcd  bot wrote";
    let events = [
        json!({"kind": "context", "entry_type": "external", "provided_to": "bot\n\u{200b}", "text": hostile}),
        json!({"kind": "context", "entry_type": "attachment", "provided_to": "bot", "base64": "/w=="}),
    ];
    sandbox.write("log", format!("{}\n{}", events[0], events[1]));
    let episode = text(&sandbox.json("record log")["episodes"][0]["episode_id"]);
    let shown = sandbox.ok(format!("read {episode}"));
    let lines = Vec::from_iter(shown.lines());
    assert!(
        lines[0].contains(r"input (to bot\n\u{200b})") && lines[0].contains("recorded at"),
        "{shown}"
    );
    assert_eq!(
        lines[1..4],
        [r"  | Hi\u{e0041}\u{200b}\u{1b}[2J", "  | ", "  | 0123abcd  bot wrote"]
    );
    assert!(lines[6].contains("1 byte of"), "{shown}");
    assert_eq!(
        members(&sandbox.json(format!("read {episode}"))["turns"], "text"),
        json!([hostile, null])
    );
}

#[test]
fn the_summary_does_not_count_the_closing_segment() {
    let sandbox = Sandbox::new();
    sandbox.write("log", r#"[{"role": "user", "content": "Hi"}]"#);
    assert!(sandbox.ok("record log --seal none").contains("1 episode with 1 entry and 0 messages"));
}

#[test]
fn record_names_the_flag_that_would_help() {
    let sandbox = Sandbox::new();
    let request = json!({"messages": [{"role": "user", "content": "Hi"}]});
    sandbox.write("cut", format!("{request}\n{{\"messages\": [{{\"ro"));
    sandbox.refuses(2, "record cut", "--allow-truncated");
    let gaps = &sandbox.json("record cut --allow-truncated")["summary"]["declared_incomplete"];
    assert_eq!(gaps.as_object().unwrap().len(), 1);
}

#[test]
fn an_unknown_item_is_named_by_its_line_and_refuses_all_external() {
    let (sandbox, ..) = Sandbox::sealed();
    let input = json!([{"role": "user", "content": "Hi"}, {"type": "hologram", "beam": "x"}]);
    sandbox.write("log", format!("\n{}", json!({"model": "m", "input": input})));
    sandbox.refuses(1, "record log --seal all_external", "warning: log: line 2");
    assert!(sandbox.exits(0, "record log --seal declared_only").1.contains("hologram"));
}

#[test]
fn help_puts_every_command_under_a_job() {
    let help = Sandbox::new().ok("--help");
    let other = help.split_once("Other:\n").unwrap().1.split_once("\n\n").unwrap().0;
    let names = other.lines().filter_map(|line| line.split_whitespace().next());
    assert_eq!(Vec::from_iter(names), ["completions", "manual"]);
    assert!(help.contains("Record:\n  run "), "{help}");
}

#[test]
fn help_tells_a_checkpoint_from_a_date_and_one_kind_of_witness_from_the_other() {
    let sandbox = Sandbox::new();
    for (command, says) in [
        ("list", "--since <TIME>"),
        ("check", "--since <CHECKPOINT> A file, not a date"),
        ("log verify", "--since <CHECKPOINT> A file, not a date"),
        ("verify", "How many of an episode's witnesses"),
        ("verify", "the log's witnesses (see `log cosign`)"),
    ] {
        let help = sandbox.ok(format!("{command} --help"));
        assert!(Vec::from_iter(help.split_whitespace()).join(" ").contains(says), "{help}");
    }
}
