//! Accepting connections, so that no number of silent or slow ones keeps a real client out.

use std::{pin::pin, time::Duration};

use axum::{Router, response::Response};
use hyper::{
    StatusCode,
    header::{CONNECTION, HeaderValue},
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{rt::TokioIo, service::TowerToHyperService};
use tokio::{
    io::{self, AsyncRead, AsyncWrite, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    sync::watch,
    task::JoinHandle,
    time::{Instant, sleep, sleep_until, timeout},
};

use super::{
    activity::{Activity, IdleSince, WatchedBody},
    tls::Tls,
};

/// The most that is buffered for a connection, and so the longest that its headers may be.
const BUFFER_BYTES: usize = 64 << 10;
/// How long what a client still sends is read and dropped, once its connection is to close.
const LINGER: Duration = Duration::from_secs(5);
const BUSY: &[u8] =
    b"HTTP/1.1 503 Service Unavailable\r\nretry-after: 1\r\nconnection: close\r\ncontent-length: 0\r\n\r\n";

/// What a server allows its clients.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Limits {
    /// How many connections may be open: 512, half of the usual limit on open files. One more takes the
    /// place of the longest idle, or gets 503 if all have a request under way.
    pub connections: usize,
    /// How long a client has to read what it was sent and, if that was all, to send its next request's
    /// headers: 15 seconds. Time that the server takes, also in the middle of an answer, does not count.
    pub idle: Duration,
    /// How long requests under way may go on once the server is told to stop: 10 seconds.
    pub drain: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self { connections: 512, idle: Duration::from_secs(15), drain: Duration::from_secs(10) }
    }
}

/// A socket that listens, in the clear or with TLS.
#[derive(Debug)]
pub struct Listener {
    tcp: TcpListener,
    tls: Option<Tls>,
}

impl Listener {
    /// With `tls`, it speaks only HTTPS.
    pub fn new(tcp: TcpListener, tls: Option<Tls>) -> Self {
        Self { tcp, tls }
    }
}

impl From<TcpListener> for Listener {
    fn from(tcp: TcpListener) -> Self {
        Self::new(tcp, None)
    }
}

struct Connection {
    task: JoinHandle<()>,
    idle_since: watch::Receiver<IdleSince>,
}

/// Serves `router` over HTTP/1 until `stop` completes, and then lets requests under way finish.
pub async fn serve(
    listener: impl Into<Listener>,
    router: Router,
    limits: Limits,
    stop: impl Future<Output = ()>,
) {
    let Listener { tcp, tls } = listener.into();
    let mut open = Vec::<Connection>::new();
    let mut stop = pin!(stop);
    let stopping = watch::Sender::new(());
    loop {
        let accepted = tokio::select! {
            accepted = tcp.accept() => accepted,
            () = &mut stop => break,
        };
        open.retain(|connection| !connection.task.is_finished());
        let Ok((stream, _)) = accepted else {
            // Most likely the process may open fewer files than the limit assumes.
            if !close_longest_idle(&mut open).await {
                sleep(Duration::from_millis(50)).await;
            }
            continue;
        };
        if open.len() >= limits.connections && !close_longest_idle(&mut open).await {
            // A handshake would cost what the limit is there to save, so with TLS it is only closed.
            if tls.is_none() {
                turn_away(stream).await;
            }
            continue;
        }
        let (activity, idle_since) = watch::channel(Some(Instant::now()));
        let client = Client {
            router: router.clone(),
            activity,
            idle: limits.idle,
            stopping: stopping.subscribe(),
        };
        open.push(Connection {
            task: tokio::spawn(client.accept(stream, tls.clone())),
            idle_since,
        });
    }
    drop(tcp);
    stopping.send_replace(());
    let _some_took_too_long = timeout(limits.drain, stopping.closed()).await;
    for connection in open {
        connection.task.abort();
    }
}

/// Whether there was one to close.
async fn close_longest_idle(open: &mut Vec<Connection>) -> bool {
    let idle = open
        .iter()
        .enumerate()
        .filter_map(|(index, connection)| Some(((*connection.idle_since.borrow())?, index)));
    let Some((_, index)) = idle.min() else { return false };
    let task = open.swap_remove(index).task;
    task.abort();
    let _cancelled = task.await;
    true
}

/// A new connection's send buffer is empty, so this does not wait for the client.
async fn turn_away(mut stream: TcpStream) {
    let _client_has_gone = stream.write_all(BUSY).await.and(stream.shutdown().await);
}

/// A refusal may leave a body unread, which ends the connection. A client that is not told so
/// sends its next request there, and loses it.
fn close_if_refused(mut response: Response) -> Response {
    if response.status() >= StatusCode::BAD_REQUEST {
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    }
    response
}

/// What serves one connection.
struct Client {
    router: Router,
    activity: Activity,
    idle: Duration,
    stopping: watch::Receiver<()>,
}

impl Client {
    async fn accept(mut self, stream: TcpStream, tls: Option<Tls>) {
        let _only_slower_without = stream.set_nodelay(true);
        let Some(tls) = tls else { return self.answer_and_close(stream).await };
        let handshake = tokio::select! {
            handshake = timeout(self.idle, tls.acceptor.accept(stream)) => handshake,
            _ = self.stopping.changed() => return,
        };
        if let Ok(Ok(stream)) = handshake {
            self.answer_and_close(stream).await;
        }
    }

    async fn answer_and_close(self, mut stream: impl AsyncRead + AsyncWrite + Unpin) {
        self.answer(&mut stream).await;
        // Closing with a body unread would reset the connection, and the client would never see the refusal.
        let close = async {
            stream.shutdown().await?;
            io::copy(&mut stream, &mut io::sink()).await
        };
        let _still_sending = timeout(LINGER, close).await;
    }

    async fn answer(self, stream: impl AsyncRead + AsyncWrite + Unpin) {
        let Self { router, activity, idle, mut stopping } = self;
        let router = TowerToHyperService::new(router);
        let service = service_fn(|request| {
            activity.send_replace(None);
            let response = router.call(request);
            let activity = activity.clone();
            async move {
                let response = response.await.map(close_if_refused);
                response.map(|response| response.map(|body| WatchedBody::new(body, activity)))
            }
        });
        let mut connection = pin!(
            http1::Builder::new()
                .max_buf_size(BUFFER_BYTES)
                .serve_connection(TokioIo::new(stream), service)
        );
        loop {
            let idle_since = *activity.borrow();
            tokio::select! {
                _ = &mut connection => return,
                Ok(()) = stopping.changed() => connection.as_mut().graceful_shutdown(),
                () = sleep_until(idle_since.unwrap_or_else(Instant::now) + idle) => {
                    if idle_since.is_some() && idle_since == *activity.borrow() {
                        return;
                    }
                }
            }
        }
    }
}
