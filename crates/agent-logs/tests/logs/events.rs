use ctxseal_agent_logs::Options;

use crate::{read, read_with};

fn context(members: &str) -> String {
    format!(r#"{{"kind":"context","entry_type":"external","provided_to":"a",{members}}}"#)
}

#[test]
fn each_kind_of_event_and_content_is_read() {
    let contexts =
        [r#""text":"hi""#, r#""base64":"aGk=""#, r#""incomplete":true"#, r#""text":"\ud83e""#]
            .map(context)
            .join("\r\n\r\n");
    let log = format!(
        "\u{feff}{contexts}\n{}\n{}",
        r#"{"kind":"segment","author":"a","text":"ok"}"#, r#"{"kind":"signal","text":"s"}"#
    );
    assert_eq!(
        read(log).unwrap(),
        [
            "begin",
            "external: hi",
            "external: hi",
            "external incomplete",
            "warning",
            "external incomplete",
            "wrote: ok",
            "signal: s"
        ]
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
        (r#""base64":"secret!""#, "line 2, at /base64: expected base64"),
    ] {
        let error = read(format!("{}\n{}", context(r#""text":"""#), context(members))).unwrap_err();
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
    let mut options = Options::default();
    options.folder = Some(folder);
    let naming = |path: &str| read_with(context(&format!(r#""path":"{path}""#)), options.clone());
    assert_eq!(naming("inside").unwrap()[1], "external from a file");
    for path in ["../outside", "link", ".", outside.to_str().unwrap()] {
        assert!(naming(path).unwrap_err().contains("beneath the log's own folder"), "{path}");
    }
    assert!(read(context(r#""path":"inside""#)).unwrap_err().contains("has no folder"));
}
