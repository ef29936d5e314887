//! Input past each limit, under a cap on memory.

use std::{fs::File, io::Write, process::Stdio};

use crate::sandbox::Sandbox;

/// Requires a refusal that says `message`, with this much memory and an endless standard input.
#[track_caller]
fn refused(sandbox: &Sandbox, mebibytes: u32, arguments: &str, message: &str) {
    let mut command = sandbox.limited(&format!("-d {}", mebibytes << 10), arguments);
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut input, block) = (child.stdin.take().unwrap(), vec![b'x'; 1 << 20]);
    let _until_it_stops_reading =
        input.write_all(b"[\"").map(|()| while input.write_all(&block).is_ok() {});
    let output = child.wait_with_output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(2) && said.contains(message), "{arguments}: {output:?}");
}

#[test]
fn a_file_past_its_limit_is_refused_unread() {
    let sandbox = Sandbox::new();
    for (length, arguments, limit) in [
        ((2 << 30) + 1, "verify large", "limit of 2 GiB"),
        ((512 << 20) + 1, "add large --to agent", "limit of 512 MiB"),
        (4 << 30, "add large --to agent --no-retain", "limit of 4 GiB"),
    ] {
        File::create(sandbox.path("large")).unwrap().set_len(length).unwrap();
        refused(&sandbox, 64, arguments, limit);
    }
    assert_eq!(sandbox.json("list")["episodes"], serde_json::json!([]));
}

#[test]
fn deep_nesting_is_refused_by_every_reader() {
    let sandbox = Sandbox::new();
    sandbox.write("deep", "[".repeat(1 << 20));
    for command in ["record", "verify", "arp root", "report"] {
        refused(&sandbox, 64, &format!("{command} deep"), "limit of 128");
    }
}

#[test]
fn an_endless_pipe_is_refused_at_its_limit() {
    let sandbox = Sandbox::new();
    // The cap counts addresses, and so those of a buffer both before and after it doubles.
    refused(&sandbox, 128 + 256 + 128, "record -", "limit of 256 MiB");
    refused(&sandbox, 128 + 256 + 128, "arp root -", "limit of 256 MiB");
    refused(&sandbox, 512 + 1024 + 128, "add - --to agent", "limit of 512 MiB");
    refused(&sandbox, 2048 + 4096 + 128, "verify -", "limit of 2 GiB");
    for command in ["verify -", "record -", "add - --to agent"] {
        refused(&sandbox, 64, command, "out of memory");
    }
}

#[test]
fn a_mass_of_tiny_values_is_refused_in_little_memory() {
    let sandbox = Sandbox::new();
    let mass = "[0],".repeat(2_500_000);
    sandbox.write("bare", format!("[{mass}0]"));
    refused(&sandbox, 64, "verify bare", "not a document that ctxseal verifies");
    sandbox.write("inside", format!(r#"{{"structuredContent": [{mass}0]}}"#));
    for command in ["record", "verify", "arp root"] {
        refused(&sandbox, 100, &format!("{command} inside"), "too many values");
    }
}
