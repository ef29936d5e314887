//! A model call whose request has been read, and its two reports: one as it leaves, and one as it ends.

use std::time::SystemTime;

use astp_context::{Outcome, Timestamp};
use axum::body::Bytes;
use ctxseal_agent_logs::{
    Reading,
    wire::{Answer, Request},
};
use hyper::StatusCode;

use crate::{endpoint::Endpoint, identity::Identity, keys::Keys, refusal::Refusal};

pub(crate) struct Draft {
    endpoint: Endpoint,
    identity: Identity,
    keys: Keys,
    id: String,
    started_at: Option<Timestamp>,
    /// Streams stay open long, and many at once. So a stream keeps only its body, which is held anyway
    /// until it is sent, and reads that again as it ends. Any other call keeps what it read.
    body: Bytes,
    request: Option<Request>,
    /// Whether it asks for a stream, if that is known.
    pub streams: Option<bool>,
}

fn now() -> Option<Timestamp> {
    SystemTime::now().try_into().ok()
}

impl Draft {
    /// The draft, and the call as it leaves.
    pub(crate) fn read(
        endpoint: Endpoint,
        identity: Identity,
        keys: Keys,
        body: Bytes,
    ) -> Result<(Self, Reading), Refusal> {
        let no_id =
            Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "the system has no random numbers");
        let mut random = [0; 16];
        getrandom::fill(&mut random).or(Err(no_id))?;
        let id = const_hex::encode(random);
        let started_at = now();
        let mut draft =
            Self { endpoint, identity, keys, id, started_at, body, request: None, streams: None };
        let request = draft.read_body();
        draft.streams = if draft.endpoint.streams { Some(true) } else { request.is_stream };
        if draft.streams != Some(true) {
            draft.request = Some(request.clone());
            draft.body = Bytes::new();
        }
        Ok((draft, request.sent))
    }

    /// How many bytes of the request are still to be read as it ends.
    pub(crate) fn unread_bytes(&self) -> usize {
        self.body.len()
    }

    fn read_body(&self) -> Request {
        let mut request = Request::read(self.endpoint.protocol, &self.body);
        let call = &mut request.sent.call;
        call.id = Some(self.id.clone());
        call.started_at = self.started_at;
        call.outcome = Outcome::Pending;
        call.model = call.model.take().or_else(|| self.endpoint.model.clone());
        self.identity.apply_to(call);
        self.keys.withhold(&mut request.sent);
        request
    }

    pub(crate) fn ended(mut self, answer: Answer, client_left: bool) -> Reading {
        let ended_at = now();
        let mut request = self.request.take().unwrap_or_else(|| self.read_body());
        // The history has been searched for keys already.
        let history = std::mem::take(&mut request.sent.call.history);
        let mut reading = request.answer(answer);
        self.keys.withhold(&mut reading);
        reading.call.history = history;
        reading.call.ended_at = ended_at;
        if client_left && reading.call.outcome == Outcome::CutOff {
            reading.call.outcome = Outcome::Abandoned;
        }
        reading
    }
}
