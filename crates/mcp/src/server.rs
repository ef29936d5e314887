use std::{
    io::{self, BufRead, Write},
    sync::Arc,
};

use attested_context::{Issuer, SigningKey, key};
use zeroize::Zeroizing;

use crate::{
    About, Config, Error, audience::Audience, config::read_bytes, http, sources::Sources, stdio,
    tools::Handler,
};

/// A configured server whose key and sources have been read and found sound.
#[derive(Debug, Clone)]
pub struct Server(pub(crate) Arc<State>);

#[derive(Debug)]
pub(crate) struct State {
    pub config: Config,
    pub issuer: Issuer,
    pub sources: Sources,
}

impl Server {
    /// Reads the key and the sources, and applies every audience's policy.
    pub fn new(config: Config) -> Result<Self, Error> {
        let key = match (&config.key, config.ephemeral_key) {
            (Some(file), false) => {
                let bytes = Zeroizing::new(read_bytes(file).about(file.display())?);
                key::text(&bytes).and_then(key::private_from_pem).about(file.display())?
            }
            (None, true) => {
                let mut secret = Zeroizing::new([0; 32]);
                getrandom::fill(&mut *secret)
                    .map_err(|error| error.to_string())
                    .about("making a key")?;
                SigningKey::from_bytes(&secret)
            }
            _ => {
                return Err(Error::new(
                    "the issuer's key",
                    "give exactly one of key and ephemeral_key = true",
                ));
            }
        };
        let extension_id =
            config.extension.as_deref().unwrap_or(attested_context::DEFAULT_EXTENSION_ID);
        let issuer =
            Issuer::new(&config.issuer, key).about("the issuer")?.extension_id(extension_id);
        Ok(Self(Arc::new(State { sources: Sources::read(&config)?, issuer, config })))
    }

    /// Serves Streamable HTTP until SIGINT or SIGTERM. `ready` is given the endpoint's URL.
    pub fn serve_http(self, ready: impl FnOnce(&str)) -> Result<(), Error> {
        runtime()?.block_on(http::serve(self.0, ready))
    }

    /// Serves one audience on standard input and output, until input ends. Whoever can start the
    /// process can read its sources, so no token is asked for. The default is the anonymous audience.
    pub fn serve_stdio(self, audience: Option<&str>) -> Result<(), Error> {
        self.serve_lines(audience, io::stdin().lock(), io::stdout())
    }

    /// As [`Self::serve_stdio`], on any pair of streams.
    pub fn serve_lines(
        self,
        audience: Option<&str>,
        input: impl BufRead,
        output: impl Write,
    ) -> Result<(), Error> {
        let mut audiences = self.0.config.audiences.iter();
        let index = audiences
            .position(|(name, config)| audience.map_or(config.anonymous, |wanted| wanted == name));
        let index = index
            .ok_or("the configuration has none")
            .about(format_args!("audience {}", audience.unwrap_or("that is anonymous")))?;
        let handler = Handler { state: self.0, fixed: Some(Audience(index)) };
        stdio::serve(handler, &runtime()?, input, output)
    }
}

fn runtime() -> Result<tokio::runtime::Runtime, Error> {
    tokio::runtime::Runtime::new().about("starting the runtime")
}
