//! Telling audiences apart by their bearer tokens.

use std::collections::HashMap;

use axum::http::{HeaderMap, header::AUTHORIZATION};
use ctxseal_http::{Holder, Role, Tokens, bearer};
use zeroize::Zeroizing;

use crate::{
    About, Config, Error,
    config::{AudienceConfig, read_text},
};

/// An audience, by its place in the configuration.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Audience(pub usize);

/// Each audience's credential.
#[derive(Default)]
pub(crate) struct Credentials {
    tokens: Tokens,
    by_name: HashMap<String, Audience>,
    anonymous: Option<Audience>,
}

impl Credentials {
    pub(crate) fn read(config: &Config) -> Result<Self, Error> {
        let mut credentials = Self::default();
        for (index, (name, audience)) in config.audiences.iter().enumerate() {
            let subject = format!("audience {name}");
            let is_new = match token(audience, &subject)? {
                Some(token) => {
                    credentials.by_name.insert(name.clone(), Audience(index));
                    credentials.tokens.add(&token, Holder { name: name.clone(), role: Role::Read })
                }
                None => credentials.anonymous.replace(Audience(index)).is_none(),
            };
            if !is_new {
                return Err("another audience has the same token, or is anonymous too")
                    .about(subject);
            }
        }
        Ok(credentials)
    }

    /// The audience of a request. A bad token never falls back to the anonymous one.
    pub(crate) fn audience(&self, headers: &HeaderMap) -> Option<Audience> {
        if !headers.contains_key(AUTHORIZATION) {
            return self.anonymous;
        }
        let holder = self.tokens.authorize(bearer(headers), Role::Read).ok()?;
        self.by_name.get(&holder.name).copied()
    }
}

fn token(audience: &AudienceConfig, subject: &str) -> Result<Option<Zeroizing<String>>, Error> {
    let token = match (audience.anonymous, &audience.token_env, &audience.token_file) {
        (true, None, None) => return Ok(None),
        (false, Some(variable), None) => std::env::var(variable)
            .or(Err("the variable that its token_env names is not set"))
            .about(subject),
        (false, None, Some(file)) => read_text(file).about(format!("{subject}: its token_file")),
        _ => Err("give exactly one of token_env, token_file and anonymous = true").about(subject),
    };
    let token = Zeroizing::new(token?);
    if token.trim().is_empty() { Err("its token is empty").about(subject) } else { Ok(Some(token)) }
}
