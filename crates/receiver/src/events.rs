//! `POST /v1/events`: our own event lines, for an agent that needs its input on record before it uses it.

use std::sync::Arc;

use axum::{
    extract::{Request, State},
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use ctxseal_agent_logs::{Action, Error, Format, Options, Reader, Step, astp_context::Posture};
use ctxseal_ingest::Delivery;
use serde_json::{Value, json};

use crate::{
    intake::{Intake, Refusal, text},
    queue::Work,
};

/// What a request says beside its body.
#[derive(Default)]
struct Parameters {
    session: String,
    subject: Option<String>,
    service: Option<String>,
    seal: Option<Posture>,
    idempotency_key: Option<String>,
}

fn invalid(message: &str) -> Refusal {
    Refusal::new(StatusCode::BAD_REQUEST, message)
}

impl Parameters {
    fn of(request: &Request, usual: Posture) -> Result<Self, Refusal> {
        let mut own = Self::default();
        for (name, value) in
            form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes())
        {
            // Two names that are not UTF-8 would decode alike, and share an episode.
            if value.contains(char::REPLACEMENT_CHARACTER) {
                return Err(invalid("the query is not UTF-8"));
            }
            match (&*name, value.trim()) {
                ("session", value) if own.session.is_empty() => own.session = value.into(),
                ("subject" | "service", "") => {}
                ("subject", value) => own.subject = Some(value.into()),
                ("service", value) => own.service = Some(value.into()),
                ("seal", "" | "true") => own.seal = Some(usual),
                ("seal", "false") => own.seal = None,
                ("seal", posture) => {
                    own.seal =
                        Some(posture.parse().map_err(|error| invalid(&format!("seal: {error}")))?);
                }
                _ => {
                    return Err(invalid(
                        "the query takes one session, and subject, service and seal",
                    ));
                }
            }
        }
        if own.session.is_empty() {
            return Err(invalid("name the conversation, as in /v1/events?session=ID"));
        }
        let key =
            request.headers().get("idempotency-key").map(|key| key.to_str().map(String::from));
        own.idempotency_key =
            key.transpose().or(Err(invalid("the Idempotency-Key is not ASCII")))?;
        own.idempotency_key.take_if(|key| key.is_empty());
        Ok(own)
    }

    fn delivery(self, body: &[u8]) -> Result<Delivery, Refusal> {
        // The reader is given no folder, so it refuses `path`; and text, so it decompresses nothing.
        let mut options = Options::default();
        options.format = Some(Format::Events);
        let mut steps: Vec<Step> =
            match Reader::new(options).read(text(body)?.as_bytes(), None).collect() {
                Err(Error::Empty) if self.seal.is_some() => Vec::new(),
                Err(Error::Truncated { line, .. }) => {
                    return Err(invalid(&format!("line {line}: the text ends early")));
                }
                read => read.map_err(Refusal::malformed)?,
            };
        if let Some(Step { action: Action::Begin(conversation), .. }) = steps.first_mut() {
            (conversation.subject, conversation.service) = (self.subject, self.service);
        }
        let mut delivery = Delivery::events(steps, self.session);
        (delivery.idempotency_key, delivery.seal) = (self.idempotency_key, self.seal);
        Ok(delivery)
    }
}

pub(crate) async fn append(State(intake): State<Arc<Intake>>, request: Request) -> Response {
    match record(&intake, request).await {
        Ok(receipt) => answer(StatusCode::OK, &receipt),
        Err(refusal) => refuse(&refusal),
    }
}

async fn record(intake: &Intake, request: Request) -> Result<Value, Refusal> {
    let parameters = Parameters::of(&request, intake.shared.config.posture)?;
    let decode = move |body: axum::body::Bytes| Ok((Work::Events(parameters.delivery(&body)?), ()));
    let receipt = intake.take(request, decode).await?.0.receipt;
    if receipt.episode_id.is_none() {
        return Err(Refusal::new(StatusCode::NOT_FOUND, "this session has no episode to seal"));
    }
    Ok(json!({
        "episode_id": receipt.episode_id,
        "ids": receipt.ids,
        "episode_root_hash": receipt.episode_root_hash,
        "warnings": receipt.warnings,
    }))
}

pub(crate) fn refuse(refusal: &Refusal) -> Response {
    answer(refusal.status, &json!({"message": refusal.message}))
}

fn answer(status: StatusCode, body: &Value) -> Response {
    (status, [(header::CONTENT_TYPE, "application/json")], format!("{body}\n")).into_response()
}
