//! Files as editors save them, and text on its way to a terminal.

use std::process::Stdio;

use serde_json::json;

use crate::sandbox::{ADDRESS, Sandbox, text};

fn as_windows_saves(clean: &str) -> [Vec<u8>; 4] {
    let crlf = clean.replace('\n', "\r\n") + "\r\n";
    let marked = format!("\u{feff}{crlf}");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect();
    [utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), marked.into(), crlf.into()]
}

#[test]
fn logs_and_proofs_as_windows_saves_them_give_the_same_result() {
    let (sandbox, episode, root) = Sandbox::sealed();
    let chat = json!([{"role": "user", "content": "Zürich 🦀\r\n"}, {"role": "assistant", "content": "Grüezi"}]);
    for log in as_windows_saves(&format!("{chat:#}")) {
        sandbox.write("saved", log);
        let recorded = text(&sandbox.json("record saved")["episodes"][0]["episode_id"]);
        let shown = sandbox.json(format!("show {recorded}"));
        assert_eq!(
            sandbox.ok(format!("cat {}", text(&shown["context_entries"][0]["entry_id"]))),
            "Zürich 🦀\r\n"
        );
        assert_eq!(sandbox.ok(format!("cat {}", text(&shown["spine"][0]["node_id"]))), "Grüezi");
    }
    sandbox.ok("keygen key.pem");
    for (clean, command) in [
        (sandbox.ok(format!("export {episode}")), format!("verify saved --root {root}")),
        (sandbox.ok(format!("prove {ADDRESS} --reveal")), format!("verify saved --root {root}")),
        (
            sandbox
                .ok(format!("export {episode}"))
                .replace("\"notes\": null", &format!("\"notes\": \"{}\"", "€".repeat(1 << 20))),
            "verify saved".into(),
        ),
        (sandbox.read("records.jsonl"), "arp root saved".into()),
    ] {
        sandbox.write("saved", &clean);
        let expected = sandbox.json(&command);
        for saved in as_windows_saves(&clean) {
            sandbox.write("saved", saved);
            assert_eq!(sandbox.json(&command), expected);
            if command.starts_with("verify") {
                sandbox.ok("witness saved --key key.pem --as notary -o signed.json");
                sandbox.ok("verify signed.json --key key.pem.pub");
            }
        }
    }
    sandbox.write("saved", b"[\n{\"role\": \"user\", \"content\": \"Z\xfcrich\"}]");
    sandbox.refuses(2, "record saved", "line 2: the text is not UTF-8");
}

#[test]
fn a_closed_pipe_is_no_panic() {
    let (sandbox, episode, _) = Sandbox::sealed();
    sandbox.ok(format!("export {episode} -o record.json"));
    let (export, cat) = (format!("export {episode}"), format!("cat {ADDRESS}"));
    for arguments in [
        "list",
        "--json list",
        &export,
        &cat,
        "report record.json",
        "verify record.json",
        "completions bash",
        "manual",
    ] {
        let closed = || Stdio::from(std::io::pipe().unwrap().1);
        let status = sandbox.command(arguments).stdout(closed()).stderr(closed()).status().unwrap();
        assert!(status.success(), "{arguments}: {status}");
    }
}

#[test]
fn control_characters_in_a_name_never_reach_the_terminal_raw() {
    const NAME: &str = "a\x1b[2J\u{9b}\u{202e}\r\x07b";
    let (sandbox, mut said) = (Sandbox::new(), String::new());
    let mut run = |status, arguments: String| {
        let (stdout, stderr) = sandbox.exits(status, arguments.replace("NAME", NAME));
        said.extend([&*stdout, &stderr]);
        stdout
    };
    let event = json!({
        "kind": "context", "entry_type": "external", "provided_to": NAME, "source_ref": NAME,
        "media_type": NAME, "text": "",
    });
    sandbox.write("log", event.to_string());
    sandbox
        .write("typed", json!({"type": NAME}).to_string() + r#"{"role": "user", "content": ""}"#);
    sandbox.write("unknown", json!({"kind": "signal", "text": "", NAME: 1}).to_string());
    let id = "00000000-0000-4000-8000-000000000001";
    for arguments in [
        "record log --episode ID --seal none",
        "record typed",
        "group add NAME ID",
        "keygen key.pem",
        "export ID -o proof.json",
        "witness proof.json --key key.pem --as NAME2 -o proof.json",
    ] {
        run(0, arguments.replace("ID", id));
    }
    for arguments in [
        "list",
        "show ID",
        "export ID",
        "verify proof.json --key key.pem.pub",
        "group history NAME",
        "link export",
        "report proof.json",
    ] {
        for json in ["", "--json"] {
            run(0, format!("{json} {}", arguments.replace("ID", id)));
        }
    }
    for arguments in [
        "record unknown",
        "verify NAME",
        "show NAME",
        "NAME",
        "seal 1 --posture NAME",
        "list --NAME",
    ] {
        run(2, arguments.into());
    }
    assert!(said.contains(r"a\u{1b}[2J"));
    assert_eq!(said.lines().find(|line| line.contains(encoding::is_steering)), None);
}
