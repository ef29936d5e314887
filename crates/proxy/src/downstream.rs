//! The way back to a client. The call runs in a separate task, so that it outlives a client that leaves.

use std::{
    io,
    pin::Pin,
    task::{Context, Poll, ready},
};

use axum::{
    body::{Body, Bytes, HttpBody},
    response::Response,
};
use hyper::{StatusCode, body::Frame, http::response::Parts};
use tokio::sync::mpsc;

use crate::refusal::Refusal;

/// A refusal, or else a head, any pieces and an end. Without the end, the client sees the response break off.
pub(crate) enum Sent {
    Refusal(Refusal),
    Head(Box<Parts>),
    Piece(Bytes),
    End,
}

/// It is closed once the client has left.
pub(crate) type Downstream = mpsc::Sender<Sent>;

/// A way back, and the response that comes of what is sent on it.
pub(crate) fn channel() -> (Downstream, impl Future<Output = Result<Response, Refusal>>) {
    // Room for a short response, so that it leaves in one packet.
    let (sender, mut receiver) = mpsc::channel(4);
    let response = async move {
        match receiver.recv().await {
            Some(Sent::Head(head)) => {
                Ok(Response::from_parts(*head, Body::new(Pieces { receiver, has_broken: false })))
            }
            Some(Sent::Refusal(refusal)) => Err(refusal),
            _ => Err(Refusal::new(
                StatusCode::INTERNAL_SERVER_ERROR,
                "the call stopped unexpectedly",
            )),
        }
    };
    (sender, response)
}

struct Pieces {
    receiver: mpsc::Receiver<Sent>,
    has_broken: bool,
}

impl HttpBody for Pieces {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        match ready!(self.receiver.poll_recv(context)) {
            Some(Sent::Piece(piece)) => Poll::Ready(Some(Ok(Frame::data(piece)))),
            Some(Sent::End) => Poll::Ready(None),
            _ if self.has_broken => Poll::Ready(Some(Err(io::ErrorKind::UnexpectedEof.into()))),
            // hyper drops what it has not written when a body fails, so it first gets a turn to write.
            _ => {
                self.has_broken = true;
                context.waker().wake_by_ref();
                Poll::Pending
            }
        }
    }
}
