//! Starting the server on either transport.

use std::{
    io::{self, BufRead, Write},
    sync::Arc,
};

use crate::{About, Config, Error, audience::Audience, http, state::State, stdio, tools::Handler};

/// A configured server whose key and sources have been read and found sound.
#[derive(Debug, Clone)]
pub struct Server(Arc<State>);

impl Server {
    /// Reads the key and the sources, and applies every audience's policy.
    pub fn new(config: Config) -> Result<Self, Error> {
        Ok(Self(Arc::new(State::new(config)?)))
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
