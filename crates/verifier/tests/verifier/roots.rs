//! Roots as people copy and type them.

use ctxseal_verifier::{Digest, parse_roots};

#[test]
fn a_root_may_come_in_groups_over_lines_or_in_quotes() {
    let root = Digest([0xab; 32]);
    let half = "ab".repeat(16);
    for text in [
        format!(" {} ", root.to_string().to_uppercase()),
        "abab ".repeat(16),
        "AB:".repeat(32),
        format!("> {half}\r\n> {half}."),
        format!("\u{feff}“{root}”"),
        format!("Root: '{root}'\u{200b}"),
    ] {
        assert_eq!(parse_roots(&text), Ok(vec![root]), "{text}");
    }
    let command = format!("--root {root} \\\n  --root {root}");
    assert_eq!(parse_roots(&command), Ok(vec![root; 2]));
}

#[test]
fn a_mistake_is_named_by_its_line_and_character() {
    let root = "ab".repeat(32);
    for (text, told) in [
        (format!("{root}\nabO{}", &root[3..]), "line 2, character 3: a root has only the digits"),
        (
            format!("{}\n{root}", &root[1..]),
            "line 1, character 1: the root that starts here has 63",
        ),
        (format!("{root}\n  {root}7"), "line 2, character 3: the root that starts here has 65"),
        ("abab ".repeat(15), "has 60 characters"),
        (String::new(), "has 0 characters"),
    ] {
        let error = parse_roots(&text).unwrap_err().to_string();
        assert!(error.contains(told), "{error}");
    }
}
