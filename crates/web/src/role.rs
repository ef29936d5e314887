//! Telling what the reader gave from its name and its bytes.

use ctxseal_verifier::{PublicKey, TimeRoots, parse_roots};
use serde::{Deserialize, Serialize};

/// One of these is in any page or JSON that the verifier knows, even a damaged one.
const OF_A_DOCUMENT: [&str; 6] =
    ["ctxseal", "\"astp-", "\"arp\"", "\"chain_root\"", "\"structuredContent\"", "\"bundle_hash\""];
const OF_A_KEY: [&str; 5] =
    ["PUBLIC KEY--", "PRIVATE KEY--", "PRIVATE+KEY+", "ssh-rsa AAAA", "\"kty\""];
/// No key or root is longer.
const SHORT: usize = 16 << 10;

/// What a file or a pasted text is for.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Role {
    Document,
    Root,
    Key,
    Policy,
    TimeRoot,
    Copy,
    /// Anything else, where there is no document to compare it with.
    NoProof,
}

impl Role {
    /// What a file is meant as, even if it is faulty: the fault is then explained. `None` for a copy.
    pub(crate) fn of(bytes: &[u8], text: Option<&str>, is_pasted: bool) -> Option<Self> {
        let Some(text) = text.map(str::trim) else {
            return TimeRoots::none().add(bytes).is_ok().then_some(Self::TimeRoot);
        };
        let is_short = text.len() < SHORT;
        let has = |marks: &[&str]| marks.iter().any(|mark| text.contains(mark));
        if is_short && text.parse::<PublicKey>().is_ok() {
            Some(Self::Key)
        } else if text.starts_with(['<', '{']) && has(&OF_A_DOCUMENT) {
            Some(Self::Document)
        } else if text.contains("-----BEGIN CERTIFICATE-----") {
            Some(Self::TimeRoot)
        } else if is_short && has(&OF_A_KEY) {
            Some(Self::Key)
        } else if text.lines().any(names_a_log_key) {
            Some(Self::Policy)
        } else if parse_roots(text).is_ok() || is_short && is_like_a_root(text, is_pasted) {
            Some(Self::Root)
        } else {
            None
        }
    }

    /// Whether giving something in this role takes away what was given earlier in that one.
    pub(crate) fn replaces(self, earlier: Self) -> bool {
        match self {
            Self::Document | Self::NoProof => matches!(earlier, Self::Document | Self::NoProof),
            Self::Policy | Self::Copy => earlier == self,
            _ => false,
        }
    }
}

/// Whether it is a policy's line for a log or a witness, whose key is `NAME+HASH+KEY`.
fn names_a_log_key(line: &str) -> bool {
    let mut words = line.split_whitespace();
    matches!(words.next(), Some("log" | "witness"))
        && words.any(|word| word.matches('+').count() >= 2)
}

/// A file of digits is more likely a copy, unless it is about as long as a root.
fn is_like_a_root(text: &str, is_pasted: bool) -> bool {
    let digits = text.chars().filter(char::is_ascii_hexdigit).count();
    let others = text.chars().filter(|character| character.is_alphanumeric()).count() - digits;
    let has_a_letter = text.contains(|character| matches!(character, 'a'..='f' | 'A'..='F'));
    digits > 4 * others && (is_pasted || digits >= 56 && has_a_letter)
}
