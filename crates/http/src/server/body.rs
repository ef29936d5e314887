//! Reading a request's body within limits.

use std::time::Duration;

use axum::{
    body::{Body, Bytes, HttpBody},
    http::StatusCode,
};
use http_body_util::BodyExt;

/// The whole of `body`. The error is 413 past `max_bytes`, 408 after `timeout`, and 400 if it breaks off.
///
/// `admit` is told the length of each piece before that is kept, and may refuse it.
pub async fn read_body(
    mut body: Body,
    max_bytes: usize,
    timeout: Duration,
    mut admit: impl FnMut(usize) -> Result<(), StatusCode>,
) -> Result<Bytes, StatusCode> {
    let read = async {
        let mut whole = Vec::new();
        // The hint is what `Content-Length` says is still to come.
        while body.size_hint().lower() <= (max_bytes - whole.len()) as u64 {
            let Some(frame) = body.frame().await else { return Ok(whole.into()) };
            let piece = frame.or(Err(StatusCode::BAD_REQUEST))?.into_data().unwrap_or_default();
            if piece.len() > max_bytes - whole.len() {
                break;
            }
            admit(piece.len())?;
            whole.extend_from_slice(&piece);
        }
        Err(StatusCode::PAYLOAD_TOO_LARGE)
    };
    tokio::time::timeout(timeout, read).await.unwrap_or(Err(StatusCode::REQUEST_TIMEOUT))
}
