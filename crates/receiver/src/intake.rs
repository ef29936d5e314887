//! From a request's body to work for the writer, within a fixed amount of memory.

use std::{
    io::{self, Read},
    sync::Arc,
    thread::available_parallelism,
    time::Duration,
};

use axum::{
    body::Bytes,
    extract::Request,
    http::{StatusCode, header},
};
use ctxseal_http::read_body;
use flate2::bufread::MultiGzDecoder;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::{
    error::describe,
    queue::{Outcome, Queue, Work},
    service::Shared,
};

/// How long a body may take to arrive.
const PATIENCE: Duration = Duration::from_secs(30);
/// How many bodies of the greatest length may be in hand at once.
const BODIES_IN_HAND: usize = 4;

/// Why a request was not stored.
#[derive(Debug, Clone)]
pub(crate) struct Refusal {
    pub status: StatusCode,
    pub message: String,
}

impl Refusal {
    pub(crate) fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }

    pub(crate) fn malformed(error: impl std::error::Error) -> Self {
        Self::new(StatusCode::BAD_REQUEST, describe(&error))
    }

    pub(crate) fn unavailable() -> Self {
        Self::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "the store cannot be written just now; send it again",
        )
    }
}

impl From<StatusCode> for Refusal {
    fn from(status: StatusCode) -> Self {
        let message = match status {
            StatusCode::PAYLOAD_TOO_LARGE => {
                "the body is over the limit; send smaller batches, or raise --max-body"
            }
            StatusCode::TOO_MANY_REQUESTS => "too much is waiting to be written; send it again",
            _ => "the body did not arrive whole and in time; send it again",
        };
        Self::new(status, message)
    }
}

/// A request's share of the bytes that may be in hand. It is given back once the writer is done with it.
pub(crate) struct Share(OwnedSemaphorePermit);

impl Share {
    fn grow(&mut self, bytes: usize) -> Result<(), StatusCode> {
        let more = u32::try_from(bytes)
            .ok()
            .and_then(|bytes| self.0.semaphore().clone().try_acquire_many_owned(bytes).ok());
        more.map(|more| self.0.merge(more)).ok_or(StatusCode::TOO_MANY_REQUESTS)
    }
}

pub(crate) struct Intake {
    pub shared: Arc<Shared>,
    queue: Queue,
    bytes: Arc<Semaphore>,
    /// Decoding takes several times a body's length, so only one body a core is decoded at once.
    decoders: Arc<Semaphore>,
}

/// How many bodies are decoded at once.
pub(crate) fn decoders() -> usize {
    available_parallelism().map_or(1, usize::from)
}

impl Intake {
    pub(crate) fn new(shared: Arc<Shared>, queue: Queue) -> Self {
        let bytes = capacity(&shared);
        Self {
            shared,
            queue,
            bytes: Semaphore::new(bytes).into(),
            decoders: Semaphore::new(decoders()).into(),
        }
    }

    /// How many bytes of bodies are being read, decoded or written.
    pub(crate) fn bytes_in_hand(&self) -> usize {
        capacity(&self.shared) - self.bytes.available_permits()
    }

    /// Reads the body, has `decode` make work of it, and waits until that is stored.
    pub(crate) async fn take<T: Send + 'static>(
        &self,
        request: Request,
        decode: impl FnOnce(Bytes) -> Result<(Work, T), Refusal> + Send + 'static,
    ) -> Result<(Outcome, T), Refusal> {
        let coding = request
            .headers()
            .get(header::CONTENT_ENCODING)
            .map(|own| own.as_bytes().to_ascii_lowercase());
        let is_gzip = match coding.as_deref() {
            None | Some(b"" | b"identity") => false,
            Some(b"gzip" | b"x-gzip") => true,
            _ => {
                return Err(Refusal::new(
                    StatusCode::UNSUPPORTED_MEDIA_TYPE,
                    "compress with gzip, or not at all",
                ));
            }
        };
        let limit = self.shared.config.max_body_bytes;
        let nothing = self.bytes.clone().try_acquire_many_owned(0);
        let mut share = Share(nothing.or(Err(Refusal::unavailable()))?);
        let body =
            read_body(request.into_body(), limit, PATIENCE, |bytes| share.grow(bytes)).await?;

        let turn = self.decoders.clone().acquire_owned().await;
        let decoded = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            let body = if is_gzip { inflate(&body, limit, &mut share)? } else { body };
            Ok::<_, Refusal>((decode(body)?, share))
        });
        let broken =
            Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, "the body could not be decoded");
        let ((work, kept), share) = decoded.await.or(Err(broken))??;
        Ok((self.queue.submit(work, share).await?, kept))
    }
}

fn capacity(shared: &Shared) -> usize {
    shared.config.max_body_bytes.saturating_mul(BODIES_IN_HAND).min(Semaphore::MAX_PERMITS)
}

fn inflate(body: &[u8], limit: usize, share: &mut Share) -> Result<Bytes, Refusal> {
    let mut inflated = Vec::new();
    let read = MultiGzDecoder::new(body).take(limit as u64 + 1).read_to_end(&mut inflated);
    read.or(Err(Refusal::new(
        StatusCode::BAD_REQUEST,
        "the body is not whole gzip, as its header says",
    )))?;
    if inflated.len() > limit {
        return Err(StatusCode::PAYLOAD_TOO_LARGE.into());
    }
    share.grow(inflated.len())?;
    Ok(inflated.into())
}

pub(crate) fn text(body: &[u8]) -> Result<String, Refusal> {
    io::read_to_string(encoding::decode(body))
        .or(Err(Refusal::new(StatusCode::BAD_REQUEST, "the body is not UTF-8")))
}
