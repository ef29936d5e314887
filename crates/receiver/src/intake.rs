//! From a request's body to the writer, within a fixed amount of memory.

use std::{io::Read, sync::Arc, thread::available_parallelism, time::Duration};

use axum::{
    body::Bytes,
    extract::Request,
    http::{HeaderMap, StatusCode, header},
};
use ctxseal_http::read_body;
use ctxseal_ingest::{Error, Handle};
use flate2::bufread::MultiGzDecoder;
use prometheus_client::metrics::gauge::Gauge;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    task::{JoinError, spawn, spawn_blocking},
};

use crate::{config::Config, refusal::Refusal};

/// How long a body may take to arrive.
const BODY_TIMEOUT: Duration = Duration::from_secs(30);
/// How many bodies of the greatest length may be in hand at once.
const BODIES_IN_HAND: usize = 4;

pub(crate) struct Intake {
    pub config: Config,
    pub writer: Handle,
    /// How many bytes of bodies are being read, decoded or written.
    pub bytes_in_hand: Gauge,
    /// Decoding takes several times a body's length, so only one body a core is decoded at once.
    decoders: Arc<Semaphore>,
    queue: Arc<Semaphore>,
}

/// A request's share of the bytes in hand, which it gives back when it is dropped.
struct Share {
    in_hand: Gauge,
    limit: i64,
    bytes: i64,
}

impl Share {
    fn grow(&mut self, bytes: usize) -> Result<(), StatusCode> {
        let bytes = bytes as i64;
        self.bytes += bytes;
        if self.in_hand.inc_by(bytes) + bytes > self.limit {
            return Err(StatusCode::TOO_MANY_REQUESTS);
        }
        Ok(())
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.in_hand.dec_by(self.bytes);
    }
}

/// How many bodies are decoded at once. One core is left to the writer.
pub(crate) fn decoders() -> usize {
    available_parallelism().map_or(1, |cores| usize::max(cores.get() - 1, 1))
}

impl Intake {
    pub(crate) fn new(config: Config, writer: Handle) -> Self {
        let queue = Semaphore::new(config.max_queued.min(Semaphore::MAX_PERMITS)).into();
        Self {
            config,
            writer,
            bytes_in_hand: Gauge::default(),
            decoders: Semaphore::new(decoders()).into(),
            queue,
        }
    }

    /// Reads the body, has `decode` make work of it on another thread, and waits while `store` stores that.
    pub(crate) async fn take<Work, Stored, Storing>(
        &self,
        request: Request,
        decode: impl FnOnce(Bytes) -> Result<Work, Refusal> + Send + 'static,
        store: impl FnOnce(Handle, Work) -> Storing,
    ) -> Result<Stored, Refusal>
    where
        Work: Send + 'static,
        Stored: Send + 'static,
        Storing: Future<Output = Result<Stored, Error>> + Send + 'static,
    {
        let is_gzip = is_gzip(request.headers())?;
        let max_bytes = self.config.max_body_bytes;
        let limit = max_bytes.saturating_mul(BODIES_IN_HAND).try_into().unwrap_or(i64::MAX);
        let mut share = Share { in_hand: self.bytes_in_hand.clone(), limit, bytes: 0 };
        let body =
            read_body(request.into_body(), max_bytes, BODY_TIMEOUT, |bytes| share.grow(bytes))
                .await?;

        let decoder = self.decoders.clone().acquire_owned().await;
        let decoding = spawn_blocking(move || {
            let _decoder = decoder;
            let body = if is_gzip { inflate(&body, max_bytes, &mut share)? } else { body };
            Ok::<_, Refusal>((decode(body)?, share))
        });
        let (work, share) = decoding.await.map_err(panicked)??;

        // The work stays in memory if its client goes away, so a task of its own holds what it has taken.
        let held = (share, self.place_in_queue()?);
        let storing = store(self.writer.clone(), work);
        let stored = spawn(async move {
            let _held = held;
            storing.await
        });
        Ok(stored.await.map_err(panicked)??)
    }

    fn place_in_queue(&self) -> Result<OwnedSemaphorePermit, StatusCode> {
        self.queue.clone().try_acquire_owned().or(Err(StatusCode::TOO_MANY_REQUESTS))
    }
}

fn panicked(_: JoinError) -> Refusal {
    Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, "the request could not be handled")
}

fn is_gzip(headers: &HeaderMap) -> Result<bool, Refusal> {
    let coding =
        headers.get(header::CONTENT_ENCODING).map(|coding| coding.as_bytes().to_ascii_lowercase());
    match coding.as_deref() {
        None | Some(b"" | b"identity") => Ok(false),
        Some(b"gzip" | b"x-gzip") => Ok(true),
        _ => Err(Refusal::new(
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            "compress with gzip, or not at all",
        )),
    }
}

fn inflate(body: &[u8], max_bytes: usize, share: &mut Share) -> Result<Bytes, Refusal> {
    let mut inflated = Vec::new();
    let read = MultiGzDecoder::new(body)
        .take((max_bytes as u64).saturating_add(1))
        .read_to_end(&mut inflated);
    read.or(Err(Refusal::malformed("the body is not whole gzip, as its header says")))?;
    if inflated.len() > max_bytes {
        return Err(StatusCode::PAYLOAD_TOO_LARGE.into());
    }
    share.grow(inflated.len())?;
    Ok(inflated.into())
}
