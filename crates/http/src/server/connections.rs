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
    io::{self, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    sync::watch,
    task::JoinHandle,
    time::{Instant, sleep, sleep_until, timeout},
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
    /// How long a client has to read an answer and send its next request's headers: 15 seconds.
    pub idle: Duration,
    /// How long requests under way may go on once the server is told to stop: 10 seconds.
    pub drain: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self { connections: 512, idle: Duration::from_secs(15), drain: Duration::from_secs(10) }
    }
}

/// Since when a connection has had no request under way. `None` while it has one.
type IdleSince = Option<Instant>;

struct Connection {
    task: JoinHandle<()>,
    idle_since: watch::Receiver<IdleSince>,
}

/// Serves `router` over HTTP/1 until `stop` completes, and then lets requests under way finish.
pub async fn serve(
    listener: TcpListener,
    router: Router,
    limits: Limits,
    stop: impl Future<Output = ()>,
) {
    let (mut open, mut stop) = (Vec::<Connection>::new(), pin!(stop));
    let stopping = watch::Sender::new(());
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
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
            turn_away(stream).await;
            continue;
        }
        let (activity, idle_since) = watch::channel(Some(Instant::now()));
        let task = tokio::spawn(converse(
            stream,
            router.clone(),
            activity,
            limits.idle,
            stopping.subscribe(),
        ));
        open.push(Connection { task, idle_since });
    }
    drop(listener);
    stopping.send_replace(());
    let _some_took_too_long = timeout(limits.drain, stopping.closed()).await;
    open.iter().for_each(|connection| connection.task.abort());
}

/// Whether there was one to close.
async fn close_longest_idle(open: &mut Vec<Connection>) -> bool {
    let idle = open
        .iter()
        .enumerate()
        .filter_map(|(index, one)| Some(((*one.idle_since.borrow())?, index)));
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

async fn converse(
    mut stream: TcpStream,
    router: Router,
    activity: watch::Sender<IdleSince>,
    idle: Duration,
    stopping: watch::Receiver<()>,
) {
    let _only_slower_without = stream.set_nodelay(true);
    answer(&mut stream, router, activity, idle, stopping).await;
    // Closing with a body unread would reset the connection, and the client would never see the refusal.
    if stream.shutdown().await.is_ok() {
        let _still_sending = timeout(LINGER, io::copy(&mut stream, &mut io::sink())).await;
    }
}

/// A refusal may leave a body unread, which ends the connection. A client that is not told so
/// sends its next request there, and loses it.
fn close_if_refused(mut response: Response) -> Response {
    if response.status() >= StatusCode::BAD_REQUEST {
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    }
    response
}

async fn answer(
    stream: &mut TcpStream,
    router: Router,
    activity: watch::Sender<IdleSince>,
    idle: Duration,
    mut stopping: watch::Receiver<()>,
) {
    let (router, activity) = (TowerToHyperService::new(router), &activity);
    let service = service_fn(|request| {
        activity.send_replace(None);
        let response = router.call(request);
        async move {
            let response = response.await;
            activity.send_replace(Some(Instant::now()));
            response.map(close_if_refused)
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
