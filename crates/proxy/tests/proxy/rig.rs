//! A proxy on a new store, whose only upstream, `mock`, is a socket of the test's.

use std::{
    fs,
    net::{SocketAddr, TcpListener, TcpStream},
    sync::{Arc, Mutex},
};

use astp_context::Outcome;
use ctxseal_http::Limits;
use ctxseal_ingest::{Writer, WriterOptions};
use ctxseal_proxy::{Config, Proxy, Upstream};
use ctxseal_store::{EpisodeSummary, Location, Selector, Store, Turn};
use prometheus_client::registry::Registry;
use tempfile::TempDir;
use tokio::runtime::Runtime;

use crate::{peer::Peer, samples::Sample};

pub(crate) struct Rig {
    pub upstream: TcpListener,
    pub address: SocketAddr,
    proxy: Proxy,
    runtime: Runtime,
    warnings: Arc<Mutex<String>>,
    _writer: Writer,
    folder: TempDir,
}

impl Rig {
    pub(crate) fn new() -> Self {
        Self::with(|_| {})
    }

    pub(crate) fn with(change: impl FnOnce(&mut Config)) -> Self {
        let folder = TempDir::new().unwrap();
        let upstream = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", upstream.local_addr().unwrap());
        let mut config = Config::default();
        config.upstreams = vec![Upstream::new("mock", &url).unwrap()];
        change(&mut config);

        let warnings = Arc::new(Mutex::new(String::new()));
        let said = warnings.clone();
        let say = move |warning: &str| *said.lock().unwrap() += warning;
        let writer =
            Writer::start(Location::from(folder.path()), WriterOptions::default(), say).unwrap();
        let proxy = Proxy::new(config, writer.handle());
        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = listener.local_addr().unwrap();
        runtime.spawn(ctxseal_http::serve(
            listener,
            proxy.router(),
            Limits::default(),
            std::future::pending(),
        ));
        Self { upstream, address, proxy, runtime, warnings, _writer: writer, folder }
    }

    pub(crate) fn connect(&self) -> Peer {
        Peer::new(TcpStream::connect(self.address).unwrap())
    }

    /// Sends a request, and gives the client's end.
    pub(crate) fn send(
        &self,
        method_and_path: &str,
        headers: &str,
        body: impl AsRef<[u8]>,
    ) -> Peer {
        let mut client = self.connect();
        client.write_message(
            &format!("{method_and_path} HTTP/1.1"),
            &format!("host: localhost\n{headers}"),
            body,
        );
        client
    }

    pub(crate) fn post(&self, path: &str, headers: &str, body: impl AsRef<[u8]>) -> Peer {
        self.send(&format!("POST /proxy/mock{path}"), headers, body)
    }

    /// The upstream's end of the next connection.
    pub(crate) fn accept(&self) -> Peer {
        Peer::new(self.upstream.accept().unwrap().0)
    }

    /// The client's end and the upstream's, once a request has gone through.
    pub(crate) fn begin(&self, path: &str, headers: &str, body: impl AsRef<[u8]>) -> (Peer, Peer) {
        let client = self.post(path, headers, body);
        let mut upstream = self.accept();
        upstream.message();
        (client, upstream)
    }

    /// The same, once the client has the opening events of a stream.
    pub(crate) fn begin_stream(&self, sample: &Sample) -> (Peer, Peer) {
        let (mut client, mut upstream) =
            self.begin(sample.stream_path, "", sample.stream_request());
        upstream.begin_stream();
        client.head();
        upstream.write_chunk(sample.opening_events());
        assert_eq!(client.chunk().unwrap(), sample.opening_events().as_bytes());
        (client, upstream)
    }

    /// Takes the call that `client` has sent to its end.
    pub(crate) fn complete(&self, mut client: Peer, response: &str) {
        let mut upstream = self.accept();
        upstream.message();
        upstream.answer(response);
        assert_eq!(client.message().1, response.as_bytes());
    }

    #[track_caller]
    pub(crate) fn assert_upstream_was_not_called(&self) {
        self.upstream.set_nonblocking(true).unwrap();
        assert!(self.upstream.accept().is_err());
        self.upstream.set_nonblocking(false).unwrap();
    }

    /// Nobody else can write to the store while the result lives.
    pub(crate) fn lock_store(&self) -> rusqlite::Connection {
        let connection = rusqlite::Connection::open(self.folder.path().join("ctxseal.db")).unwrap();
        connection.execute_batch("BEGIN IMMEDIATE").unwrap();
        connection
    }

    pub(crate) fn wait_for_calls_to_end(&self) {
        self.runtime.block_on(self.proxy.finished());
    }

    fn store(&self) -> Store {
        Store::open_existing(self.folder.path()).unwrap()
    }

    pub(crate) fn episodes(&self) -> Vec<EpisodeSummary> {
        self.store().select(&Selector::default()).map(Result::unwrap).collect()
    }

    /// Every turn of the store, with its text.
    pub(crate) fn turns(&self) -> Vec<(Turn, String)> {
        let store = self.store();
        let mut turns = Vec::new();
        for episode in self.episodes() {
            for turn in store.conversation(episode.episode_id).unwrap() {
                let bytes = store.content(turn.id).ok().flatten().unwrap_or_default();
                turns.push((turn, String::from_utf8_lossy(&bytes).into()));
            }
        }
        turns
    }

    pub(crate) fn has_turn(&self, text: &str) -> bool {
        self.turns().iter().any(|(_, held)| held == text)
    }

    /// How each call on record ended.
    pub(crate) fn outcomes(&self) -> Vec<Outcome> {
        let store = self.store();
        let mut calls = Vec::new();
        for (turn, _) in self.turns() {
            if let Some(call) = &turn.call {
                calls.push((call.started_at, call.outcome));
            }
            for call in store.notes(turn.episode_id).unwrap().calls_without_reply_after(turn.id) {
                calls.push((call.started_at, call.outcome));
            }
        }
        calls.sort_by_key(|(started_at, _)| *started_at);
        calls.into_iter().map(|(_, outcome)| outcome).collect()
    }

    pub(crate) fn warnings(&self) -> String {
        self.warnings.lock().unwrap().clone()
    }

    pub(crate) fn metrics(&self) -> String {
        let mut registry = Registry::default();
        self.proxy.register(&mut registry);
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &registry).unwrap();
        text
    }

    /// The store's files and turns, the warnings and the metrics.
    pub(crate) fn all_that_is_kept(&self) -> String {
        let mut text = self.warnings() + &self.metrics();
        for file in fs::read_dir(self.folder.path()).unwrap() {
            text += &String::from_utf8_lossy(&fs::read(file.unwrap().path()).unwrap());
        }
        text.extend(self.turns().into_iter().map(|(_, text)| text));
        text
    }
}
