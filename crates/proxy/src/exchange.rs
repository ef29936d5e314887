//! One request and its response. A model call is on record before it goes on, and its reply before it ends.

use std::{sync::Arc, time::Instant};

use astp_context::Report;
use ctxseal_agent_logs::{Reading, wire::Answer};
use ctxseal_ingest::Handle;
use hyper::{Response, StatusCode, body::Incoming};

use crate::{
    coding::BodyCopy,
    connect::{Connections, Outgoing},
    draft::Draft,
    error::describe,
    headers,
    metrics::Metrics,
    refusal::Refusal,
    relay::{Break, Relay},
};

/// A body longer than this is read off the threads that pass streams on.
const LONG_BODY: usize = 1 << 20;

pub(crate) struct Exchange {
    pub connections: Arc<Connections>,
    pub writer: Handle,
    pub metrics: Arc<Metrics>,
    pub max_body_bytes: usize,
    /// When the request's last byte arrived.
    pub received: Instant,
}

/// Does `work` on a body of `length` bytes, without holding up other calls.
pub(crate) async fn on_body<T: Send + 'static>(
    length: usize,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Refusal> {
    if length <= LONG_BODY {
        return Ok(work());
    }
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|_| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, "a body could not be read"))
}

impl Exchange {
    /// Passes on a request that is no model call.
    pub(crate) async fn forward(&self, request: Outgoing, mut relay: Relay) {
        match self.send(request, &relay).await {
            Ok(response) => {
                let is_stream = headers::has_media_type(response.headers(), "text/event-stream");
                let body = relay.begin(response, is_stream);
                let _the_client_sees_a_break = relay.finish(body).await;
            }
            Err(cause) => self.give_up(relay, cause).await,
        }
    }

    /// Passes on a model call, and records it.
    pub(crate) async fn record(
        &self,
        request: Outgoing,
        draft: Draft,
        pending: Reading,
        mut relay: Relay,
    ) {
        if let Err(refusal) = self.store(pending).await {
            return relay.refuse(refusal).await;
        }
        self.metrics.request_delay.observe(self.received.elapsed().as_secs_f64());
        let response = match self.send(request, &relay).await {
            Ok(response) => response,
            Err(cause) => {
                let (status, client_left) = match &cause {
                    Break::ClientLeft => (200, true),
                    Break::Upstream(refusal) => (refusal.status.as_u16(), false),
                };
                let nothing = Answer { status, body: &[], is_whole: false };
                let ended =
                    on_body(draft.unread_bytes(), move || draft.ended(nothing, client_left));
                let _it_stays_pending = self.store_end(ended.await).await;
                return self.give_up(relay, cause).await;
            }
        };

        let status = response.status();
        if status.is_redirection() {
            let what = "redirects its clients; calls that follow it elsewhere are not recorded";
            self.warn("redirect", what);
        }
        let is_stream = is_stream(&response, &draft);
        let mut copy = BodyCopy::new(response.headers(), self.max_body_bytes);
        let mut body = relay.begin(response, is_stream);
        let ended = relay.until_reply_ends(&mut body, &mut copy, is_stream).await;
        let ended_at = Instant::now();
        let client_left = matches!(ended, Err(Break::ClientLeft));
        // After a break this drops the body, which tells the model to stop.
        let rest = ended.map(move |()| body);
        let is_whole = rest.is_ok();
        let reading = on_body(copy.bytes().len() + draft.unread_bytes(), move || {
            let answer = Answer { status: status.as_u16(), body: copy.bytes(), is_whole };
            draft.ended(answer, client_left)
        });
        if let Err(refusal) = self.store_end(reading.await).await {
            return relay.refuse(refusal).await;
        }
        match rest {
            Ok(body) => {
                self.metrics.reply_delay.observe(ended_at.elapsed().as_secs_f64());
                let _the_client_sees_a_break = relay.finish(body).await;
            }
            Err(cause) => {
                let _client_has_left = relay.release().await;
                self.give_up(relay, cause).await;
            }
        }
    }

    async fn send(&self, request: Outgoing, relay: &Relay) -> Result<Response<Incoming>, Break> {
        let no_answer = |cause| Break::bad_gateway(format!("no answer from the upstream: {cause}"));
        let response = self.connections.send(request).map_err(no_answer)?;
        relay.wait(response).await?.map_err(|error| no_answer(describe(&error)))
    }

    async fn give_up(&self, relay: Relay, cause: Break) {
        if let Break::Upstream(refusal) = cause {
            self.warn("upstream", &format!("failed: {}", refusal.message));
            relay.refuse(refusal).await;
        }
    }

    fn warn(&self, cause: &str, what: &str) {
        let name = self.connections.upstream.name();
        self.writer.warn(cause, &format!("the upstream {name} {what}"));
    }

    async fn store_end(&self, reading: Result<Reading, Refusal>) -> Result<(), Refusal> {
        let reading = reading?;
        let upstream = self.connections.upstream.name().to_string();
        let labels = [("upstream", upstream), ("outcome", reading.call.outcome.to_string())];
        self.store(reading).await?;
        self.metrics.calls.get_or_create(&labels).inc();
        Ok(())
    }

    async fn store(&self, Reading { call, warnings, .. }: Reading) -> Result<(), Refusal> {
        for warning in warnings {
            self.writer.warn(warning.cause.as_str(), &warning.text);
        }
        match self.writer.record(vec![Report::Call(call.into())]).await {
            Ok(_) => Ok(()),
            Err(error) if error.is_input() => {
                let message = format!("the call cannot be recorded: {}", describe(&error));
                Err(Refusal::new(StatusCode::BAD_REQUEST, message))
            }
            Err(_) => {
                let message = "the store cannot be written just now, and no call passes unrecorded; send it again";
                Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, message))
            }
        }
    }
}

fn is_stream(response: &Response<Incoming>, draft: &Draft) -> bool {
    let is_json = || headers::has_media_type(response.headers(), "application/json");
    headers::has_media_type(response.headers(), "text/event-stream")
        || response.status().is_success() && draft.streams.unwrap_or_else(|| !is_json())
}
