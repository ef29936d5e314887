//! `POST /v1/events`: our own event lines, for an agent that needs its input on record before it uses it.

use std::sync::Arc;

use axum::{
    body::Bytes,
    extract::{Request, State},
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use ctxseal_ingest::{
    Appended, Events,
    store::{Posture, astp_context::CallLabels},
};
use serde_json::{Value, json};

use crate::{intake::Intake, refusal::Refusal};

/// What a request says beside its body.
#[derive(Default)]
struct Parameters {
    labels: CallLabels,
    seal: Option<Posture>,
    idempotency_key: Option<String>,
}

impl Parameters {
    fn of(request: &Request, usual_posture: Posture) -> Result<Self, Refusal> {
        let mut parameters = Self::default();
        let labels = &mut parameters.labels;
        for (name, value) in
            form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes())
        {
            // Two names that are not UTF-8 would decode alike, and share an episode.
            if value.contains(char::REPLACEMENT_CHARACTER) {
                return Err(Refusal::malformed("the query is not UTF-8"));
            }
            match (&*name, value.trim()) {
                ("session" | "subject" | "service", "") => {}
                ("session", value) if labels.session.is_none() => {
                    labels.session = Some(value.into())
                }
                ("subject", value) => labels.subject = Some(value.into()),
                ("service", value) => labels.service = Some(value.into()),
                ("seal", "" | "true") => parameters.seal = Some(usual_posture),
                ("seal", "false") => parameters.seal = None,
                ("seal", posture) => {
                    let posture = posture
                        .parse()
                        .map_err(|error| Refusal::malformed(format!("seal: {error}")))?;
                    parameters.seal = Some(posture);
                }
                _ => {
                    return Err(Refusal::malformed(
                        "the query takes one session, and subject, service and seal",
                    ));
                }
            }
        }
        if labels.session.is_none() {
            return Err(Refusal::malformed("name the conversation, as in /v1/events?session=ID"));
        }
        if let Some(key) = request.headers().get("idempotency-key").filter(|key| !key.is_empty()) {
            let key =
                key.to_str().or(Err(Refusal::malformed("the Idempotency-Key is not ASCII")))?;
            parameters.idempotency_key = Some(key.into());
        }
        Ok(parameters)
    }

    fn read(self, body: &Bytes) -> Result<Events, Refusal> {
        let lines = str::from_utf8(body).or(Err(Refusal::malformed("the body is not UTF-8")))?;
        let mut events = Events::read(lines, self.labels)?;
        events.idempotency_key = self.idempotency_key;
        events.seal = self.seal;
        Ok(events)
    }
}

pub(crate) async fn append(State(intake): State<Arc<Intake>>, request: Request) -> Response {
    match record(&intake, request).await {
        Ok(appended) => answer(StatusCode::OK, &json!(appended)),
        Err(refusal) => {
            // The message stays out, since the sender reads it, and it may quote a member's name.
            intake
                .writer
                .warn("refused_request", &format!("/v1/events answered {}", refusal.status));
            refuse(&refusal)
        }
    }
}

async fn record(intake: &Intake, request: Request) -> Result<Appended, Refusal> {
    let parameters = Parameters::of(&request, intake.config.writer.posture)?;
    let decode = move |body| parameters.read(&body);
    intake.take(request, decode, |writer, events| async move { writer.append(events).await }).await
}

fn refuse(refusal: &Refusal) -> Response {
    answer(refusal.status, &json!({"message": refusal.message}))
}

fn answer(status: StatusCode, body: &Value) -> Response {
    (status, [(header::CONTENT_TYPE, "application/json")], format!("{body}\n")).into_response()
}
