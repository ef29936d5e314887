//! `/proxy/NAME/…` and `/session/ID/proxy/NAME/…`.

use percent_encoding::percent_decode_str;

pub(crate) const PATTERNS: [&str; 2] = ["/proxy/{*rest}", "/session/{*rest}"];

/// The parts of a request's path, still percent-encoded.
pub(crate) struct Route<'a> {
    pub session: Option<&'a str>,
    pub upstream: &'a str,
    /// What follows the upstream's name, from its slash on.
    pub path: &'a str,
}

impl<'a> Route<'a> {
    pub(crate) fn parse(whole: &'a str) -> Option<Self> {
        let (session, rest) = match whole.strip_prefix("/session/") {
            Some(rest) => {
                rest.split_once("/proxy/").map(|(session, rest)| (Some(session), rest))?
            }
            None => (None, whole.strip_prefix("/proxy/")?),
        };
        let (upstream, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        Some(Self { session, upstream, path })
    }

    /// Whether the path would lead out of the upstream's base URL.
    pub(crate) fn climbs(&self) -> bool {
        let path = percent_decode_str(self.path).decode_utf8_lossy();
        path.split(['/', '\\', ';']).any(|segment| segment == "..")
    }
}
