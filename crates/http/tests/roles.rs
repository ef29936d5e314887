//! Token files, and what each role may do.

use std::fs;

use axum::http::{HeaderMap, header::AUTHORIZATION};
use ctxseal_http::{Role, Tokens, bearer};

/// The holder's name, or the status of the refusal.
fn outcome(tokens: &Tokens, token: &str, needed: Role) -> Result<String, u16> {
    match tokens.authorize(Some(token.as_bytes()), needed) {
        Ok(holder) => Ok(holder.name),
        Err(denied) => Err(denied.status().as_u16()),
    }
}

#[test]
fn only_one_bearer_header_carries_a_token() {
    let token = |values: &[&str]| {
        let headers = HeaderMap::from_iter(
            values.iter().map(|value| (AUTHORIZATION, value.parse().unwrap())),
        );
        bearer(&headers).map(<[u8]>::to_vec)
    };
    assert_eq!(token(&["bearer first"]), Some(b"first".to_vec()));
    for values in [&[][..], &["Basic first"], &["first"], &["Bearer first"; 2]] {
        assert_eq!(token(values), None, "{values:?}");
    }
}

#[test]
fn each_role_allows_its_part_and_no_more() {
    let mut tokens = Tokens::default();
    tokens
        .add_lines(
            "bare\nw agents record\nm\tscraper\tMetrics\nr  Support desk  read \ne dpo erase",
        )
        .unwrap();
    let roles = [Role::Record, Role::Metrics, Role::Read, Role::Erase];
    let allowed = |token| roles.map(|needed| outcome(&tokens, token, needed).is_ok());
    assert_eq!(allowed("bare"), [true, true, false, false]);
    assert_eq!(allowed("w"), [true, true, false, false]);
    assert_eq!(allowed("m"), [false, true, false, false]);
    assert_eq!(allowed("r"), [false, false, true, false]);
    assert_eq!(allowed("e"), [false, false, true, true]);
    assert_eq!(outcome(&tokens, "r", Role::Read).unwrap(), "Support desk");
    assert_eq!(outcome(&tokens, "m", Role::Record), Err(403));
    for unknown in ["", "bar", "e dpo erase", "dpo"] {
        assert_eq!(outcome(&tokens, unknown, Role::Read), Err(401));
    }
}

#[test]
fn an_unclear_line_is_named_by_its_number_and_never_quoted() {
    for line in [
        "s3cret read",
        "s3cret dpo admin",
        "s3cret dpo read erase",
        "s3cret dpo read # not erase",
        "a x read",
    ] {
        let message =
            Tokens::default().add_lines(&format!("# ours\r\na\r\n{line}")).unwrap_err().to_string();
        assert!(message.starts_with("line 3 ") && !message.contains("s3cret"), "{line}: {message}");
    }
}

#[test]
fn a_change_to_the_file_holds_from_the_next_request() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tokens");
    let utf16 = "\u{feff}one dpo erase\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    fs::write(&path, Vec::from_iter(utf16)).unwrap();
    let mut tokens = Tokens::default();
    tokens.add_file(&path).unwrap();
    let both = || ["one", "two"].map(|token| outcome(&tokens, token, Role::Erase).err());
    assert_eq!(both(), [None, Some(401)]);

    fs::write(&path, "one dpo read\ntwo legal erase").unwrap();
    assert_eq!(both(), [Some(403), None]);
    fs::write(&path, "one dpo eras\ntwo legal erase").unwrap();
    assert_eq!(both(), [Some(503), None]);
    fs::write(&path, "").unwrap();
    assert_eq!(both(), [Some(503), Some(503)]);
    fs::remove_file(&path).unwrap();
    assert_eq!(both(), [Some(503), Some(503)]);
    assert!(!tokens.is_empty());
}
