//! Passing a response on, all but its end, which waits until the reply is on record.

use std::time::Duration;

use axum::body::HttpBody;
use http_body_util::BodyExt;
use hyper::{Response, StatusCode, body::Incoming, header::HeaderValue};
use tokio::time::{Instant, timeout, timeout_at};

use crate::{
    coding::BodyCopy,
    downstream::{Downstream, Sent},
    ending::{Ending, Pace},
    error::describe,
    headers,
    refusal::Refusal,
};

/// How long a piece that is probably the last waits for the response to end.
const PAUSE: Duration = Duration::from_millis(100);

/// Why a response did not reach its end.
pub(crate) enum Break {
    ClientLeft,
    Upstream(Refusal),
}

impl Break {
    pub(crate) fn bad_gateway(message: String) -> Self {
        Self::Upstream(Refusal::new(StatusCode::BAD_GATEWAY, message))
    }
}

pub(crate) struct Relay {
    client: Downstream,
    silence: Duration,
    /// What has arrived, and not yet gone on.
    held: Vec<Sent>,
    has_begun: bool,
}

impl Relay {
    pub(crate) fn new(client: Downstream, silence: Duration) -> Self {
        Self { client, silence, held: Vec::new(), has_begun: false }
    }

    /// Waits for the upstream, for as long as the client does.
    pub(crate) async fn wait<T>(&self, upstream: impl Future<Output = T>) -> Result<T, Break> {
        tokio::select! {
            biased;
            () = self.client.closed() => Err(Break::ClientLeft),
            arrived = timeout(self.silence, upstream) => arrived.map_err(|_| {
                let message = format!("the upstream sent nothing for {} seconds", self.silence.as_secs());
                Break::Upstream(Refusal::new(StatusCode::GATEWAY_TIMEOUT, message))
            }),
        }
    }

    /// Holds the response's head, and gives its body.
    pub(crate) fn begin(&mut self, response: Response<Incoming>, is_stream: bool) -> Incoming {
        let (mut head, body) = response.into_parts();
        head.version = hyper::Version::HTTP_11;
        head.headers = headers::for_client(&head.headers);
        if is_stream {
            head.headers.insert("x-accel-buffering", HeaderValue::from_static("no"));
        }
        self.held.push(Sent::Head(head.into()));
        body
    }

    /// Copies `body` until the reply has ended, and holds the piece that ends it.
    pub(crate) async fn until_reply_ends(
        &mut self,
        body: &mut Incoming,
        copy: &mut BodyCopy,
        is_stream: bool,
    ) -> Result<(), Break> {
        let mut ending = Ending::new(is_stream);
        let mut pace = if is_stream { Pace::Pass } else { Pace::Hold };
        let mut paused_until = None;
        while pace != Pace::Last && !body.is_end_stream() {
            if pace == Pace::Pause {
                paused_until.get_or_insert(Instant::now() + PAUSE);
            }
            let next = match paused_until {
                Some(deadline) => timeout_at(deadline, self.next_piece(body)).await.ok(),
                None => {
                    if pace == Pace::Pass {
                        self.release().await?;
                    }
                    Some(self.next_piece(body).await)
                }
            };
            let Some(next) = next else {
                paused_until = None;
                pace = Pace::Pass;
                continue;
            };
            let Some(piece) = next? else { break };
            if copy.push(&piece).is_err() {
                return Err(Break::bad_gateway("the reply is longer than --max-body".into()));
            }
            pace = ending.pace(copy.bytes());
            self.held.push(Sent::Piece(piece));
        }
        Ok(())
    }

    /// Passes on what is held, and whatever remains of `body`.
    pub(crate) async fn finish(mut self, mut body: Incoming) -> Result<(), Break> {
        self.release().await?;
        while let Some(piece) = self.next_piece(&mut body).await? {
            self.held.push(Sent::Piece(piece));
            self.release().await?;
        }
        self.held.push(Sent::End);
        self.release().await
    }

    /// Gives the client `refusal` in place of what is held. If the response has begun, it breaks off.
    pub(crate) async fn refuse(self, refusal: Refusal) {
        if !self.has_begun {
            let _client_has_left = self.client.send(Sent::Refusal(refusal)).await;
        }
    }

    /// The server closes a connection whose client stops reading, so this does not wait for ever.
    pub(crate) async fn release(&mut self) -> Result<(), Break> {
        for sent in self.held.drain(..) {
            self.has_begun = true;
            self.client.send(sent).await.or(Err(Break::ClientLeft))?;
        }
        Ok(())
    }

    async fn next_piece(&self, body: &mut Incoming) -> Result<Option<axum::body::Bytes>, Break> {
        match self.wait(body.frame()).await? {
            Some(Ok(frame)) => Ok(Some(frame.into_data().unwrap_or_default())),
            Some(Err(error)) => {
                Err(Break::bad_gateway(format!("the reply broke off: {}", describe(&error))))
            }
            None => Ok(None),
        }
    }
}
