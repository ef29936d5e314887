//! The servers that calls go to. Only the operator names them.

use std::str::FromStr;

use hyper::{Uri, http::uri::InvalidUri};

use crate::error::Error;

const BUILT_IN: [(&str, &str); 3] = [
    ("openai", "https://api.openai.com"),
    ("anthropic", "https://api.anthropic.com"),
    ("gemini", "https://generativelanguage.googleapis.com"),
];

/// A provider's name and base URL, written `NAME=URL`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Upstream {
    name: String,
    /// With no slash at its end.
    url: String,
}

impl Upstream {
    /// The upstream that `/proxy/NAME/` leads to.
    pub fn new(name: &str, url: &str) -> Result<Self, Error> {
        let name = name.trim().to_ascii_lowercase();
        let url = url.trim().trim_end_matches('/');
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
        if name.is_empty() || !name.bytes().all(is_plain) {
            return Err(Error::Upstream(
                "write NAME=URL, with only letters, digits, - and _ in the name",
            ));
        }
        let not_a_url = Error::Upstream(
            "the URL must be http:// or https://, a host, and perhaps a port and a path",
        );
        let Ok(uri) = url.parse::<Uri>() else { return Err(not_a_url) };
        let (Some("http" | "https"), Some(authority)) = (uri.scheme_str(), uri.authority()) else {
            return Err(not_a_url);
        };
        if authority.as_str().contains('@') || url.contains(['?', '#']) {
            return Err(Error::Upstream(
                "the URL cannot hold a password or a query; have the client send those",
            ));
        }
        let has_bad_port = authority.port().is_none() && authority.as_str() != authority.host();
        if authority.host().is_empty() || has_bad_port {
            return Err(not_a_url);
        }
        Ok(Self { name, url: url.into() })
    }

    pub(crate) fn built_in() -> Vec<Self> {
        BUILT_IN.map(|(name, url)| Self { name: name.into(), url: url.into() }).into()
    }

    /// Its name, in lower case.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its base URL.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Where a request for `path`, which starts with a slash, goes.
    pub(crate) fn target(&self, path: &str, query: Option<&str>) -> Result<Uri, InvalidUri> {
        // Servers give their base URL both with and without `/v1`, and it is never meant twice.
        let base = match self.url.strip_suffix("/v1") {
            Some(base) if path.starts_with("/v1/") && !base.ends_with('/') => base,
            _ => &self.url,
        };
        match query {
            Some(query) => format!("{base}{path}?{query}").parse(),
            None => format!("{base}{path}").parse(),
        }
    }
}

impl FromStr for Upstream {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (name, url) = text.split_once('=').unwrap_or_default();
        Self::new(name, url)
    }
}
