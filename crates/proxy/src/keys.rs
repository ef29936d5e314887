//! The keys that a request carries in its headers and its query. None is stored, wherever else it stands.

use astp_context::{Content, Given, Part, Reply, ReplyPart};
use ctxseal_agent_logs::{Cause, Reading, Warning, wire::is_credential};
use encoding::json;
use hyper::HeaderMap;
use memchr::memmem;
use percent_encoding::percent_decode_str;

const MARK: &str = "[key withheld]";

/// Each key in each of its spellings.
pub(crate) struct Keys(Vec<String>);

impl Keys {
    pub(crate) fn of(headers: &HeaderMap, query: Option<&str>) -> Self {
        let mut pairs = Vec::new();
        for (name, value) in headers {
            pairs.push((name.as_str(), value.to_str().unwrap_or_default()));
        }
        pairs.extend(query.unwrap_or_default().split('&').filter_map(|pair| pair.split_once('=')));
        pairs.retain(|(name, _)| {
            is_credential(name) && !name.contains("cache") && *name != "connection"
        });

        let mut keys = Vec::new();
        for word in pairs.iter().flat_map(|(_, value)| value.split([' ', ',', ';', '=', '"'])) {
            let key = percent_decode_str(word).decode_utf8_lossy();
            if is_secret(&key) {
                keys.extend([word.into(), key.to_string(), key.replace('/', "\\/")]);
            }
        }
        keys.dedup();
        Self(keys)
    }

    /// Puts a mark in place of each key in the call, which then has a gap and a warning.
    pub(crate) fn withhold(&self, Reading { call, warnings, .. }: &mut Reading) {
        let mut was_found = false;
        for given in call.setup.iter_mut().chain(&mut call.fetched) {
            was_found |= self.in_given(given);
        }
        for part in &mut call.history {
            was_found |= match part {
                Part::Given(given) => self.in_given(given),
                Part::Echo(echo) => self.in_reply(echo),
                Part::Held { .. } => false,
            };
        }
        for reply in &mut call.replies {
            was_found |= self.in_reply(reply);
        }
        // Some programs name a user by their key. The hash keeps two such users apart.
        for label in [&mut call.labels.session, &mut call.labels.subject].into_iter().flatten() {
            if self.masked(label.as_bytes()).is_some() {
                *label = encoding::sha3(label.as_bytes()).to_string().into();
            }
        }
        warnings.retain(|warning| self.masked(warning.text.as_bytes()).is_none());
        if was_found {
            let text =
                "a call quotes its API key, which is left out of the record and declared as a gap";
            warnings.push(Warning { cause: Cause::Redacted, text: text.into() });
            call.has_unread_input = true;
        }
    }

    fn in_given(&self, given: &mut Given) -> bool {
        let provision = &mut given.provision;
        for name in [&mut provision.title, &mut provision.source_ref].into_iter().flatten() {
            if let Some(masked) = self.masked(name.as_bytes()) {
                *name = String::from_utf8_lossy(&masked).as_ref().into();
            }
        }
        let Content::Bytes(bytes) = &given.content else { return false };
        let Some(masked) = self.masked(bytes) else { return false };
        given.content = Content::Bytes(masked);
        true
    }

    fn in_reply(&self, reply: &mut Reply) -> bool {
        let mut was_found = false;
        for part in &mut reply.parts {
            let Some(masked) = self.masked(part.content().as_bytes()) else { continue };
            let masked = String::from_utf8_lossy(&masked).into_owned();
            match (&mut *part, json::parse_lenient(&masked)) {
                (ReplyPart::Other(value) | ReplyPart::Aside(value), Ok(parsed)) => {
                    *value = parsed.value;
                }
                _ => *part = ReplyPart::Text(masked),
            }
            was_found = true;
        }
        was_found
    }

    /// `bytes` with a mark for each key, if they hold any.
    fn masked(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        let mut masked: Option<Vec<u8>> = None;
        for key in &self.0 {
            let mut rest = masked.as_deref().unwrap_or(bytes);
            let mut pieces = Vec::new();
            while let Some(start) = memmem::find(rest, key.as_bytes()) {
                pieces.push(&rest[..start]);
                rest = &rest[start + key.len()..];
            }
            if !pieces.is_empty() {
                pieces.push(rest);
                masked = Some(pieces.join(MARK.as_bytes()));
            }
        }
        masked
    }
}

/// Local servers are given a word such as `ollama` or `not-needed`, which may be in any conversation.
fn is_secret(word: &str) -> bool {
    let is_mixed = word.contains(char::is_numeric) && word.contains(char::is_alphabetic);
    word.len() >= 16 || word.len() >= 7 && is_mixed
}
