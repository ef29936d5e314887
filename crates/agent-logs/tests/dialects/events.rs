use astp_context::Role;
use ctxseal_agent_logs::{Options, Reader};

use crate::{Record, refusal};

fn context(members: &str) -> String {
    format!(r#"{{"kind":"context","entry_type":"external","provided_to":"a",{members}}}"#)
}

#[test]
fn each_kind_of_event_and_content_is_read() {
    let contexts = [
        r#""text":"hi""#,
        r#""base64":"aGk=""#,
        r#""incomplete":true"#,
        r#""text":"hi","role":"user""#,
    ]
    .map(context)
    .join("\r\n\r\n");
    let log = format!(
        "\u{feff}{contexts}\n{}\n{}",
        r#"{"kind":"segment","author":"a","text":"ok"}"#, r#"{"kind":"signal","text":"s"}"#
    );
    let record = Record::of(&[log], Options::default()).unwrap();
    assert_eq!(record.told(), ["< hi | < hi | gap | < hi | > ok | > s"]);
    assert_eq!(
        Vec::from_iter(record.provisions().map(|provision| provision.role)),
        [None, None, None, Some(Role::User)]
    );
}

#[test]
fn a_mistake_is_named_by_line_and_member_and_never_quoted() {
    for (members, message) in [
        (r#""text":"secret","retian":false"#, "line 2, at /retian: unknown member"),
        (r#""text":"secret","retain":"secret""#, "line 2, at /retain: expected true or false"),
        (
            r#""text":"secret","provided_at":"2026-01-01T09:00:00""#,
            "line 2, at /provided_at: the time has no zone",
        ),
        (r#""text":"secret","entry_id":"secret""#, "line 2, at /entry_id: expected a UUID"),
        (r#""text":"secret","incomplete":true"#, "line 2: expected exactly one of"),
        (r#""text":"secret","text":"secret""#, "line 2, at /text: duplicate key"),
        (r#""text":"secret","role":"assistant""#, "line 2, at /role: expected one of"),
        (r#""base64":"secret!""#, "line 2, at /base64: expected base64"),
    ] {
        let error = refusal(format!("{}\n{}", context(r#""text":"""#), context(members)));
        assert!(error.starts_with(message) && !error.contains("secret"), "{error}");
    }
}

#[cfg(unix)]
#[test]
fn a_path_must_lie_beneath_the_logs_folder() {
    let outer = tempfile::tempdir().unwrap();
    let (folder, outside) = (outer.path().join("logs"), outer.path().join("outside"));
    std::fs::create_dir(&folder).unwrap();
    std::fs::write(&outside, "").unwrap();
    std::fs::write(folder.join("inside"), "").unwrap();
    std::os::unix::fs::symlink(&outside, folder.join("link")).unwrap();
    let naming = |path: &str| {
        let event = context(&format!(r#""path":"{path}""#));
        Reader::new(Options::default()).read(event.as_bytes(), Some(folder.clone())).next().unwrap()
    };
    assert!(format!("{:?}", naming("inside").unwrap()).contains("File("));
    for path in ["../outside", "link", ".", outside.to_str().unwrap()] {
        assert!(
            naming(path).unwrap_err().to_string().contains("beneath the log's own folder"),
            "{path}"
        );
    }
    assert!(refusal(context(r#""path":"inside""#)).contains("has no folder"));
}
