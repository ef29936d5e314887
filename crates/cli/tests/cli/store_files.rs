//! A store that is emptied, read-only, busy or dated to the future.

use std::{
    fs,
    io::{BufRead, BufReader},
    os::unix::{
        fs::{MetadataExt, PermissionsExt},
        process::CommandExt,
    },
    process::{Command, Stdio},
};

use rusqlite::Connection;

use crate::sandbox::Sandbox;

const DATABASE: &str = ".ctxseal/ctxseal.db";

#[test]
fn an_emptied_database_fails_its_check_and_takes_no_write() {
    let (sandbox, ..) = Sandbox::sealed();
    sandbox.write(DATABASE, "");
    for arguments in ["check", "list", "record refund.jsonl"] {
        sandbox.refuses(1, arguments, "empty or cut short");
    }
}

#[test]
fn a_read_only_store_is_listed_checked_and_exported() {
    let (sandbox, episode, root) = Sandbox::sealed();
    let chmod = |name, mode| {
        fs::set_permissions(sandbox.path(name), PermissionsExt::from_mode(mode)).unwrap()
    };
    // Root may write to anything, so another user runs the command, from where it can reach it.
    let is_root = sandbox.path(DATABASE).metadata().unwrap().uid() == 0;
    assert!(
        Command::new("cp")
            .arg(env!("CARGO_BIN_EXE_ctxseal"))
            .arg(sandbox.path(""))
            .status()
            .unwrap()
            .success()
    );
    chmod("", 0o755);
    let run = |arguments: &str| {
        let mut command = Command::new(sandbox.path("ctxseal"));
        if is_root {
            command.uid(65534);
        }
        command.current_dir(sandbox.path("")).env_remove("CTXSEAL_STORE");
        let output = command.args(arguments.split(' ')).output().unwrap();
        (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };

    let before = sandbox.store_bytes();
    for (folder, file) in [(0o555, 0o444), (0o555, 0o666), (0o777, 0o444)] {
        chmod(DATABASE, file);
        chmod(".ctxseal", folder);
        for (arguments, status, said) in [
            ("list", 0, &*episode),
            ("check", 0, "intact"),
            (&format!("export {episode}"), 0, &root),
            ("record refund.jsonl", 2, "read-only"),
        ] {
            let (code, output) = run(arguments);
            assert!(code == Some(status) && output.contains(said), "{folder:o} {file:o}: {output}");
        }
    }
    assert!(sandbox.store_bytes() == before);
}

#[test]
fn a_writer_that_waits_says_so() {
    let (sandbox, ..) = Sandbox::sealed();
    let other = Connection::open(sandbox.path(DATABASE)).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    let mut command = sandbox.command("add refund.jsonl --to agent");
    let mut writer = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let said = BufReader::new(writer.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
    other.execute_batch("COMMIT").unwrap();
    assert!(writer.wait().unwrap().success() && said.contains("waiting"), "{said}");
}

#[test]
fn a_clock_at_2099_is_warned_of_until_it_is_reset() {
    let (sandbox, ..) = Sandbox::sealed();
    let database = Connection::open(sandbox.path(DATABASE)).unwrap();
    database.execute_batch("UPDATE audit SET written_at = 4070908800000").unwrap();
    let warning = || sandbox.exits(0, "add refund.jsonl --to agent").1;
    assert!(warning().contains("2099-01-01"));
    assert!(sandbox.exits(1, "check").0.contains("ctxseal reset-clock"));
    assert_eq!(sandbox.json("reset-clock")["reset_from"], "2099-01-01T00:00:00.000Z");
    assert!(!warning().contains("2099"));
    sandbox.ok("check");
}

#[test]
fn an_unreadable_line_of_an_old_waiting_file_is_kept_and_no_erasure_is_finished_beside_it() {
    const FILE: &str = ".ctxseal/waiting.jsonl";
    let call = |id: u32, text: &str| {
        let record = serde_json::json!({
            "attributes": {}, "body": {"content": text}, "start": 1, "end": 1, "id": format!("{id:048}"),
            "has_dropped_attributes": false, "is_span": false, "name": "gen_ai.user.message", "scope": "",
            "labels": {"gen_ai.conversation.id": null, "service.name": null, "user.id": null},
        });
        format!("[[{record}]]")
    };
    let waiting =
        |sandbox: &Sandbox| sandbox.json("find secret")["waiting"].as_array().unwrap().len();
    let mended = call(2, "second secret");
    for damaged in [&mended.as_bytes()[..60], b"[]", b"\xff\0second secret"] {
        let (sandbox, episode, _) = Sandbox::sealed();
        let first = format!("\u{feff}{}\r\n\n", call(1, "first secret"));
        sandbox.write(FILE, [first.as_bytes(), damaged, b"\n"].concat());
        for _ in 0..2 {
            let (list, warning) = sandbox.exits(0, "list");
            assert!(
                list.contains(&episode) && warning.contains("line 3 cannot be read"),
                "{warning}"
            );
            assert_eq!(fs::read(sandbox.path(FILE)).unwrap().trim_ascii(), damaged);
            assert_eq!(waiting(&sandbox), 1);
        }
        let erase = format!("erase --episode {episode} --authority law --request 1 --by desk");
        assert!(sandbox.exits(2, &erase).1.contains("recorded but not finished"));
        assert!(sandbox.exits(1, "--json check").0.contains("erasure_unfinished"));

        sandbox.write(FILE, &mended);
        sandbox.ok("check");
        assert!(waiting(&sandbox) == 2 && !sandbox.path(FILE).exists());
    }
}
