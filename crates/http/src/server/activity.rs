//! Whether a connection waits for its client or for the server. Only the first is timed.

use std::{
    pin::Pin,
    task::{Context, Poll},
};

use axum::body::{Body, Bytes, HttpBody};
use hyper::body::{Frame, SizeHint};
use tokio::{sync::watch, time::Instant};

/// Since when a connection has waited for its client. `None` while the server is at work on a request.
pub(super) type IdleSince = Option<Instant>;

pub(super) type Activity = watch::Sender<IdleSince>;

/// A response's body, whose connection is not idle while the next piece is awaited.
pub(super) struct WatchedBody {
    body: Body,
    activity: Activity,
}

impl WatchedBody {
    pub(super) fn new(body: Body, activity: Activity) -> Self {
        activity.send_replace(Some(Instant::now()));
        Self { body, activity }
    }
}

impl HttpBody for WatchedBody {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        let frame = Pin::new(&mut self.body).poll_frame(context);
        self.activity.send_replace(frame.is_ready().then(Instant::now));
        frame
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
