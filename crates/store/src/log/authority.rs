//! The time-stamping authority that the `timestamp_authority` setting names, and asking it for a stamp.

use std::io;

use base64::{Engine, prelude::BASE64_STANDARD};
use timestamp::{AUTHORITIES, Request, Roots, Token, imprint};
use tlog::Checkpoint;

use crate::{Error, Result};

/// The variable that holds `USER:PASSWORD` for an authority that asks for them.
const LOGIN: &str = "CTXSEAL_TIMESTAMP_LOGIN";

/// Posts to a URL, with these headers and this body, and gives the status and the body of the answer.
pub trait Post: FnMut(&str, &[(&str, &str)], &[u8]) -> io::Result<(u16, Vec<u8>)> {}

impl<F: FnMut(&str, &[(&str, &str)], &[u8]) -> io::Result<(u16, Vec<u8>)>> Post for F {}

/// Where stamps are asked for.
pub(super) struct Authority<'a> {
    url: &'a str,
    /// Whether it is a known one, whose stamps must be under a pinned root.
    is_known: bool,
}

impl<'a> Authority<'a> {
    /// Reads the setting's value.
    pub(super) fn named(value: &'a str) -> Result<Self> {
        let at_that_url =
            || AUTHORITIES.iter().find(|known| known.url == value.trim_end_matches('/'));
        if let Some(known) = timestamp::Authority::named(value).or_else(at_that_url) {
            return Ok(Self { url: known.url, is_known: true });
        }
        let after_scheme = value.split_once("://").filter(|(scheme, _)| {
            scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https")
        });
        let host = after_scheme.and_then(|(_, rest)| rest.split(['/', '?', '#']).next());
        match host {
            Some(host) if host.contains('@') => Err(Error::BadValue(
                "a setting can never be erased, so it may not hold a password; put USER:PASSWORD in \
                 the variable CTXSEAL_TIMESTAMP_LOGIN",
            )),
            Some(host) if !host.is_empty() && value.bytes().all(|byte| byte.is_ascii_graphic()) => {
                Ok(Self { url: value, is_known: false })
            }
            _ => Err(Error::BadValue(
                "expected digicert, sigstore, freetsa, or a URL in ASCII that starts with https:// or http://",
            )),
        }
    }

    /// Gets a sound token of `checkpoint`. The authority sees only the hash of its text.
    pub(super) fn stamp(&self, checkpoint: &Checkpoint, mut post: impl Post) -> Result<Vec<u8>> {
        let failed = |cause: String| Error::NotStamped(format!("{}: {cause}", self.url));
        let imprint = imprint(checkpoint.note().text().as_bytes());
        let request = Request::new(imprint, getrandom::u64().map_err(io::Error::other)?);
        let login = std::env::var(LOGIN).ok().filter(|_| !self.is_known);
        let login = login.map(|login| format!("Basic {}", BASE64_STANDARD.encode(login.trim())));
        let mut headers = vec![("content-type", Request::MEDIA_TYPE)];
        if let Some(login) = &login {
            headers.push(("authorization", login));
        }
        let (status, body) = post(self.url, &headers, &request.to_der())
            .map_err(|error| failed(format!("it could not be reached: {error}")))?;
        if status == 401 {
            return Err(failed(format!("it wants a valid USER:PASSWORD in {LOGIN}")));
        } else if !(200..300).contains(&status) {
            return Err(failed(format!("it answered with HTTP status {status}")));
        }
        let checked = request.answer(&body).and_then(|token| self.check(&token, &imprint));
        checked.map_err(|error| failed(format!("its answer was refused: {error}")))
    }

    fn check(&self, token: &Token, imprint: &[u8]) -> Result<Vec<u8>, timestamp::Error> {
        if self.is_known {
            token.verify(imprint, Roots::pinned())?;
        } else {
            token.verify_without_root(imprint)?;
        }
        Ok(token.der().to_vec())
    }
}
