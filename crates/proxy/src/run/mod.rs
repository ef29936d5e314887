//! Running a command under a proxy of its own.

mod base_urls;
mod child;
mod codex;
mod env_files;

use std::{
    ffi::OsString,
    net::Ipv4Addr,
    process::{Command, ExitStatus},
    sync::mpsc,
};

use ctxseal_ingest::{Writer, WriterOptions};
use ctxseal_store::{EpisodeSummary, Label, Location};
use tokio::{net::TcpListener, runtime::Runtime, sync::oneshot};

pub use child::exit_as;

use crate::{config::Config, error::Error, service::Proxy, upstream::Upstream};
use base_urls::BaseUrls;

const RUN_LABEL: &str = "run";

/// A command whose calls to models are to be recorded.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Run {
    /// The program.
    pub program: OsString,
    /// Its arguments.
    pub arguments: Vec<OsString>,
    /// These take the place of the built-in upstreams, and of base URLs that are already set.
    pub upstreams: Vec<Upstream>,
    /// Labels for each episode, beside `run`.
    pub labels: Vec<Label>,
}

/// What a [`Run`] came to.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Finished {
    /// The value of its episodes' label `run`.
    pub id: String,
    /// How the command ended.
    pub status: ExitStatus,
    /// Its episodes, sealed.
    pub episodes: Vec<EpisodeSummary>,
}

impl Run {
    /// `program` with `arguments`.
    pub fn new(program: impl Into<OsString>, arguments: Vec<OsString>) -> Self {
        Self { program: program.into(), arguments, upstreams: Vec::new(), labels: Vec::new() }
    }

    /// Runs the command to its end, recording into the store at `location`, which is made if there is none.
    ///
    /// The terminal is the command's, so `warn` is called only after it has ended. Signals that another process
    /// sends to this one are passed on.
    pub fn record(self, location: &Location, warn: impl Fn(&str)) -> Result<Finished, Error> {
        let (sender, warnings) = mpsc::channel();
        let finished = self.record_quietly(location, sender);
        for warning in warnings.try_iter() {
            warn(&warning);
        }
        finished
    }

    fn record_quietly(
        self,
        location: &Location,
        warnings: mpsc::Sender<String>,
    ) -> Result<Finished, Error> {
        if self.labels.iter().any(|label| label.key() == RUN_LABEL) {
            return Err(Error::RunLabel);
        }
        let random = getrandom::u64()
            .map_err(|error| Error::Io("make an id", std::io::Error::other(error)))?;
        let id = format!("{random:016x}");
        let runtime = Runtime::new().map_err(|error| Error::Io("start the runtime", error))?;
        let cannot_listen = |error| Error::Io("listen on loopback", error);
        let listener =
            runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))).map_err(cannot_listen)?;

        let mut base_urls =
            BaseUrls::new(listener.local_addr().map_err(cannot_listen)?, self.upstreams);
        let mut command = Command::new(&self.program);
        let openai_url = base_urls.set_variables(&mut command)?;
        let arguments =
            codex::with_base_url(&self.program, self.arguments, &mut base_urls, openai_url)?;
        command.args(arguments);
        let closed = env_files::upstreams_in_doubt(&command, &base_urls.upstreams);
        let mut config = Config { closed, ..Config::default() };
        config.upstreams.extend(base_urls.upstreams);

        let mut options = WriterOptions::default();
        options.labels = self.labels;
        options.labels.push(Label::new(RUN_LABEL, &id)?);
        let writer = Writer::start(location, options, move |warning: &str| {
            drop(warnings.send(warning.into()))
        })?;
        let limits = config.make_room();
        let proxy = Proxy::new(config, writer.handle());
        let (stop, stopped) = oneshot::channel::<()>();
        let stopped = async { drop(stopped.await) };
        let server = runtime.spawn(ctxseal_http::serve(listener, proxy.router(), limits, stopped));

        let status = child::run(command);
        drop(stop);
        let _stopped_either_way = runtime.block_on(server);
        runtime.block_on(proxy.finished());
        runtime.shutdown_background();
        let episodes = writer.seal_and_stop()?;
        Ok(Finished { id, status: status?, episodes })
    }
}
