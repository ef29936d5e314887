//! Telling audiences apart by their bearer tokens.

use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

use crate::{About, Config, Error, config::read_text};

/// An audience, by its place in the configuration.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Audience(pub usize);

/// Each audience's credential. Only digests are kept, which also makes every comparison as long.
pub(crate) struct Tokens(Vec<Option<[u8; 32]>>);

impl Tokens {
    pub(crate) fn read(config: &Config) -> Result<Self, Error> {
        let mut digests = Vec::new();
        for (name, audience) in &config.audiences {
            let subject = format!("audience {name}");
            let token = match (audience.anonymous, &audience.token_env, &audience.token_file) {
                (true, None, None) => None,
                (false, Some(variable), None) => Some(
                    std::env::var(variable)
                        .or(Err("the variable that its token_env names is not set"))
                        .about(&subject)?,
                ),
                (false, None, Some(file)) => {
                    Some(read_text(file).about(format_args!("{subject}: its token_file"))?)
                }
                _ => {
                    return Err(Error::new(
                        subject,
                        "give exactly one of token_env, token_file and anonymous = true",
                    ));
                }
            };
            let token = token.map(Zeroizing::new);
            if token.as_ref().is_some_and(|token| token.trim().is_empty()) {
                return Err(Error::new(subject, "its token is empty"));
            }
            let digest = token.map(|token| Sha256::digest(token.trim()).into());
            if digests.contains(&digest) {
                return Err(Error::new(
                    subject,
                    "another audience has the same token, or is anonymous too",
                ));
            }
            digests.push(digest);
        }
        Ok(Self(digests))
    }

    /// The audience of a request with these `Authorization` headers. A bad token never falls back to
    /// the anonymous one.
    pub(crate) fn audience(&self, headers: &[&[u8]]) -> Option<Audience> {
        let presented = match headers {
            [] => return self.0.iter().position(Option::is_none).map(Audience),
            [header] => {
                header
                    .split_at_checked(7)
                    .filter(|(scheme, _)| scheme.eq_ignore_ascii_case(b"bearer "))?
                    .1
            }
            _ => return None,
        };
        let presented = Sha256::digest(presented.trim_ascii());
        let matches: Vec<_> = self
            .0
            .iter()
            .map(|digest| digest.is_some_and(|digest| digest.ct_eq(&presented[..]).into()))
            .collect();
        matches.iter().position(|matched| *matched).map(Audience)
    }
}
