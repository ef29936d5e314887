use std::sync::Arc;

use attested_context::{Issuer, SigningKey, key};
use rmcp::ServiceExt;
use zeroize::Zeroizing;

use crate::{
    About, Config, Error, audience::Audience, config::read_text, http, sources::Sources,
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
                key::private_from_pem(&Zeroizing::new(read_text(file).about(file.display())?))
                    .about(file.display())?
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
        let mut audiences = self.0.config.audiences.iter();
        let index = audiences
            .position(|(name, config)| audience.map_or(config.anonymous, |wanted| wanted == name));
        let index = index
            .ok_or("the configuration has none")
            .about(format_args!("audience {}", audience.unwrap_or("that is anonymous")))?;
        let (handler, runtime) =
            (Handler { state: self.0, fixed: Some(Audience(index)) }, runtime()?);
        let served = runtime.block_on(async {
            match handler.serve(rmcp::transport::stdio()).await {
                Err(rmcp::service::ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                running => running.about("stdio")?.waiting().await.map(drop).about("stdio"),
            }
        });
        // A read of standard input cannot be cancelled, so do not wait for one.
        runtime.shutdown_background();
        served
    }
}

fn runtime() -> Result<tokio::runtime::Runtime, Error> {
    tokio::runtime::Runtime::new().about("starting the runtime")
}
