//! A model call whose request has been read, and its two reports: one as it leaves, and one as it ends.

use std::time::SystemTime;

use astp_context::{Call, Outcome, Timestamp};
use ctxseal_agent_logs::{Reading, Warning, wire};
use hyper::StatusCode;

use crate::{endpoint::Endpoint, identity::Identity, refusal::Refusal};

pub(crate) struct Draft {
    request: Request,
    endpoint: Endpoint,
    identity: Identity,
    id: String,
    started_at: Option<Timestamp>,
}

enum Request {
    Read(wire::Request),
    Unread(Reading),
}

/// What came back.
pub(crate) struct Arrived<'a> {
    pub status: StatusCode,
    pub body: &'a [u8],
    pub is_whole: bool,
    pub client_left: bool,
}

fn now() -> Option<Timestamp> {
    SystemTime::now().try_into().ok()
}

impl Draft {
    pub(crate) fn read(
        endpoint: Endpoint,
        identity: Identity,
        body: &[u8],
    ) -> Result<Self, Refusal> {
        let read = match &endpoint {
            Endpoint::Known { protocol, .. } => wire::Request::read(*protocol, body).ok(),
            _ => None,
        };
        let request = read.map_or_else(|| Request::Unread(wire::unreadable(body)), Request::Read);
        let mut id = [0; 16];
        if getrandom::fill(&mut id).is_err() {
            return Err(Refusal::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "the system has no random numbers",
            ));
        }
        Ok(Self { request, endpoint, identity, id: const_hex::encode(id), started_at: now() })
    }

    /// Whether it asks for a stream, if that is known.
    pub(crate) fn streams(&self) -> Option<bool> {
        match (&self.endpoint, &self.request) {
            (Endpoint::Known { streams: true, .. }, _) => Some(true),
            (_, Request::Read(request)) => Some(request.is_stream()),
            (_, Request::Unread(_)) => None,
        }
    }

    /// The call as it leaves, and what there is to say about its request.
    pub(crate) fn pending(&self) -> (Call, &[Warning]) {
        let (mut call, warnings) = match &self.request {
            Request::Read(request) => (request.call().clone(), request.warnings()),
            Request::Unread(reading) => (reading.call.clone(), &reading.warnings[..]),
        };
        call.outcome = Outcome::Pending;
        self.identify(&mut call);
        (call, warnings)
    }

    pub(crate) fn ended(&self, arrived: &Arrived) -> Reading {
        let Arrived { status, body, is_whole, client_left } = *arrived;
        let answer = wire::Answer { status: status.as_u16(), body, is_whole };
        let mut reading = match &self.request {
            Request::Read(request) => request.answer(answer),
            Request::Unread(reading) => with_unread_answer(reading.clone(), arrived),
        };
        if client_left && reading.call.outcome == Outcome::CutOff {
            reading.call.outcome = Outcome::Abandoned;
        }
        self.identify(&mut reading.call);
        reading.call.ended_at = now();
        reading
    }

    fn identify(&self, call: &mut Call) {
        call.id = Some(self.id.clone());
        call.started_at = self.started_at;
        if let (None, Endpoint::Known { model: Some(model), .. }) = (&call.model, &self.endpoint) {
            call.model = Some(model.into());
        }
        self.identity.apply_to(call);
    }
}

/// The answer to a request that we cannot read is kept as it came. An error is not, since it may quote a key.
fn with_unread_answer(mut reading: Reading, arrived: &Arrived) -> Reading {
    reading.warnings.clear();
    let call = &mut reading.call;
    if !arrived.status.is_success() {
        call.outcome = Outcome::Failed;
        return reading;
    }
    call.outcome = if arrived.is_whole { Outcome::Complete } else { Outcome::CutOff };
    if !arrived.body.is_empty() {
        call.fetched = wire::unreadable_answer(arrived.body);
    }
    reading
}
