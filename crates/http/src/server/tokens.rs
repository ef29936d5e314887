//! Bearer tokens.

use axum::http::{HeaderMap, header};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

/// The tokens that a server knows. Only digests are kept, which also makes every comparison as long.
#[derive(Clone, Default)]
pub struct Tokens(Vec<[u8; 32]>);

/// Who made a request, by its `Authorization` header.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    /// There is no such header.
    Anonymous,
    /// It holds the token that was added at this place, from 0.
    Known(usize),
    /// It holds anything else, or there are several.
    Unknown,
}

impl std::fmt::Debug for Tokens {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Tokens").finish_non_exhaustive()
    }
}

impl Tokens {
    /// Adds `token` less the whitespace around it, unless it is empty or known. Returns whether it did.
    pub fn add(&mut self, token: &str) -> bool {
        let digest = Sha256::digest(token.trim()).into();
        let is_new = !token.trim().is_empty() && !self.0.contains(&digest);
        self.0.extend(is_new.then_some(digest));
        is_new
    }

    /// Adds each line of `text`, less blank ones and `#` comments. Returns whether there was any.
    pub fn add_lines(&mut self, text: &str) -> bool {
        let lines = text
            .split(['\r', '\n'])
            .map(str::trim)
            .filter(|line| !line.is_empty() && !line.starts_with('#'));
        lines.clone().for_each(|line| _ = self.add(line));
        lines.count() > 0
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Compares the request's token with every one, in constant time.
    pub fn caller(&self, headers: &HeaderMap) -> Caller {
        let mut values = headers.get_all(header::AUTHORIZATION).iter();
        let Some(value) = values.next() else { return Caller::Anonymous };
        let token = match (value.as_bytes().split_at_checked(7), values.next()) {
            (Some((scheme, token)), None) if scheme.eq_ignore_ascii_case(b"bearer ") => token,
            _ => return Caller::Unknown,
        };
        let presented = Sha256::digest(token.trim_ascii());
        let matches: Vec<bool> =
            self.0.iter().map(|digest| digest.ct_eq(&presented[..]).into()).collect();
        matches.iter().position(|matched| *matched).map_or(Caller::Unknown, Caller::Known)
    }
}
