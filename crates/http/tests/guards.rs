//! Each guard, against a server of this test's own on loopback.

use std::{
    io::{Read, Write},
    net::{SocketAddr, TcpStream},
    sync::mpsc,
    thread::{self, JoinHandle},
    time::Duration,
};

use axum::{Router, body::Body, http::HeaderMap, routing::post};
use ctxseal_http::{Limits, Sites, read_body, serve};
use tokio::sync::oneshot;

const SHORT: Duration = Duration::from_millis(100);
const LONG: Duration = Duration::from_secs(600);
const HEAD: &str =
    "POST / HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\ncontent-length: 4\r\n\r\n";

/// A server that echoes a body of up to four bytes.
struct Echo {
    address: SocketAddr,
    /// Receives when a request's headers have been read.
    begun: mpsc::Receiver<()>,
    stop: oneshot::Sender<()>,
    thread: JoinHandle<()>,
}

impl Echo {
    fn start(connections: usize, idle: Duration, patience: Duration) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let ((stop, stopped), (begin, begun)) = (oneshot::channel(), mpsc::channel());
        let echo = move |body: Body| {
            begin.send(()).unwrap();
            read_body(body, 4, patience, |_| Ok(()))
        };
        let mut limits = Limits::default();
        (limits.connections, limits.idle, limits.drain) = (connections, idle, LONG);
        let (address, router) =
            (listener.local_addr().unwrap(), Router::new().route("/", post(echo)));
        let served = serve(listener, router, limits, async { drop(stopped.await) });
        Self { address, begun, stop, thread: thread::spawn(move || runtime.block_on(served)) }
    }

    fn send(&self, text: &str) -> TcpStream {
        let mut stream = TcpStream::connect(self.address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        stream.write_all(text.as_bytes()).unwrap();
        stream
    }
}

/// All that the server sends before it closes the connection.
fn rest(mut stream: TcpStream) -> String {
    let mut text = String::new();
    stream.read_to_string(&mut text).unwrap();
    text
}

#[test]
fn silent_connections_make_way_for_a_request() {
    let echo = Echo::start(4, LONG, LONG);
    let mut silent: Vec<_> = (0..40).map(|_| echo.send("")).collect();
    assert!(rest(echo.send(&format!("{HEAD}ping"))).ends_with("ping"));
    assert!(silent.drain(..37).all(|closed| rest(closed).is_empty()));
}

#[test]
fn a_request_under_way_keeps_its_place() {
    let echo = Echo::start(1, LONG, LONG);
    let mut first = echo.send(HEAD);
    echo.begun.recv().unwrap();
    let refusal = rest(echo.send(""));
    assert!(refusal.starts_with("HTTP/1.1 503") && refusal.contains("retry-after"), "{refusal}");
    first.write_all(b"ping").unwrap();
    assert!(rest(first).ends_with("ping"));
}

#[test]
fn silence_and_unfinished_headers_are_timed_out_also_after_an_answer() {
    let echo = Echo::start(8, Duration::from_secs(1), LONG);
    let kept_alive = HEAD.replace("close", "keep-alive") + "ping";
    let [silent, slow, answered] = ["", &HEAD[..20], &kept_alive].map(|text| echo.send(text));
    assert_eq!([rest(silent), rest(slow)], ["", ""]);
    assert!(rest(answered).ends_with("ping"));
}

#[test]
fn a_pause_in_an_answer_is_not_timed_and_keeps_its_place() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap();
    // It answers with the request's body, as that comes.
    let router = Router::new().route("/", post(async |body: Body| body));
    let mut limits = Limits::default();
    limits.connections = 1;
    limits.idle = Duration::from_secs(1);
    runtime.spawn(serve(listener, router, limits, std::future::pending()));

    let mut stream = TcpStream::connect(address).unwrap();
    stream.write_all(format!("{HEAD}pi").as_bytes()).unwrap();
    stream.peek(&mut [0]).unwrap();
    thread::sleep(limits.idle * 2 + SHORT);
    assert!(rest(TcpStream::connect(address).unwrap()).starts_with("HTTP/1.1 503"));
    stream.write_all(b"ng").unwrap();
    assert!(rest(stream).ends_with("ping"));
}

#[test]
fn a_slow_body_gets_408_and_a_long_one_413() {
    assert!(
        rest(Echo::start(8, LONG, SHORT).send(&format!("{HEAD}p"))).starts_with("HTTP/1.1 408")
    );
    let echo = Echo::start(8, LONG, LONG);
    assert!(rest(echo.send(&(HEAD.replace('4', "5") + "pings"))).starts_with("HTTP/1.1 413"));
}

#[test]
fn a_refusal_reaches_a_client_that_sends_its_whole_body_before_it_reads() {
    let (echo, body) = (Echo::start(8, LONG, LONG), "x".repeat(16 << 20));
    assert!(
        rest(echo.send(&(HEAD.replace('4', &body.len().to_string()) + &body)))
            .starts_with("HTTP/1.1 413")
    );
    let chunked = HEAD.replace("content-length: 4", "transfer-encoding: chunked")
        + "3\r\npin\r\n2\r\ngs\r\n0\r\n\r\n";
    assert!(rest(echo.send(&chunked)).starts_with("HTTP/1.1 413"));
}

#[test]
fn a_refusal_that_leaves_the_body_unread_says_that_the_connection_closes() {
    let unsent_body = HEAD.replace("close", "keep-alive").replace("POST", "PUT");
    let refusal = rest(Echo::start(8, LONG, LONG).send(&unsent_body));
    assert!(
        refusal.starts_with("HTTP/1.1 405") && refusal.contains("connection: close"),
        "{refusal}"
    );
}

#[test]
fn stopping_finishes_what_is_under_way_and_waits_for_nothing_else() {
    let echo = Echo::start(8, LONG, LONG);
    let (silent, mut begun) = (echo.send(""), echo.send(HEAD));
    echo.begun.recv().unwrap();
    echo.stop.send(()).unwrap();
    assert_eq!(rest(silent), "");
    begun.write_all(b"ping").unwrap();
    assert!(rest(begun).ends_with("ping"));
    echo.thread.join().unwrap();
}

fn headers(lines: &[(&'static str, &str)]) -> HeaderMap {
    lines.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect()
}

#[test]
fn only_its_own_and_the_listed_sites_pass() {
    let sites = Sites::new([192, 0, 2, 1].into())
        .hosts(&["context.example".into(), "one.example:81".into()])
        .origins(&[
            "https://app.example".into(),
            "https://one.example:443".into(),
            "http://any.example:*".into(),
        ]);
    for host in [
        "localhost:80",
        "LOCALHOST",
        "127.0.0.1:1",
        "[::1]:1",
        "192.0.2.1",
        "Context.Example:9",
        "one.example:81",
    ] {
        assert_eq!(sites.check(&headers(&[("host", host)])), Ok(()), "{host}");
    }
    for host in [
        "other.example",
        "localhost.other.example",
        "127.0.0.1.other.example",
        "one.example:82",
        "",
    ] {
        assert!(sites.check(&headers(&[("host", host)])).is_err(), "{host}");
    }
    assert!(sites.check(&headers(&[])).is_err());
    assert!(sites.check(&headers(&[("host", "localhost"), ("host", "other.example")])).is_err());

    let passes =
        |origin| sites.check(&headers(&[("host", "127.0.0.1:8750"), ("origin", origin)])).is_ok();
    for origin in ["http://127.0.0.1:8750", "http://localhost:8750", "http://[::1]:8750"] {
        assert!(passes(origin), "{origin}");
    }
    for origin in ["https://app.example:8443", "https://one.example", "http://any.example:1"] {
        assert!(passes(origin), "{origin}");
    }
    for origin in [
        "http://localhost:3000",
        "http://app.example",
        "https://one.example:1",
        "null",
        "localhost:8750",
    ] {
        assert!(!passes(origin), "{origin}");
    }
}
