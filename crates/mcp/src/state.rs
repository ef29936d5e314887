//! What both transports serve from.

use attested_context::{DEFAULT_EXTENSION_ID, Issuer, SigningKey, key};
use zeroize::Zeroizing;

use crate::{About, Config, Error, config::read_bytes, sources::Sources};

#[derive(Debug)]
pub(crate) struct State {
    pub config: Config,
    pub issuer: Issuer,
    pub sources: Sources,
}

impl State {
    pub(crate) fn new(config: Config) -> Result<Self, Error> {
        let issuer = Issuer::new(&config.issuer, signing_key(&config)?).about("the issuer")?;
        let issuer =
            issuer.extension_id(config.extension.as_deref().unwrap_or(DEFAULT_EXTENSION_ID));
        Ok(Self { sources: Sources::read(&config)?, issuer, config })
    }
}

fn signing_key(config: &Config) -> Result<SigningKey, Error> {
    match (&config.key, config.ephemeral_key) {
        (Some(file), false) => {
            let bytes = Zeroizing::new(read_bytes(file).about(file.display())?);
            key::text(&bytes).and_then(key::private_from_pem).about(file.display())
        }
        (None, true) => {
            let mut secret = Zeroizing::new([0; 32]);
            getrandom::fill(&mut *secret)
                .map_err(|error| Error::new("making a key", error.to_string()))?;
            Ok(SigningKey::from_bytes(&secret))
        }
        _ => Err("give exactly one of key and ephemeral_key = true").about("the issuer's key"),
    }
}
