//! Whose call it is, by our headers, the gateways' and the clients'.

use std::sync::Arc;

use astp_context::{Call, CallLabels};
use hyper::{HeaderMap, StatusCode};
use percent_encoding::percent_decode_str;

use crate::refusal::Refusal;

/// In each list the first that is sent holds.
const SESSION: &[&str] =
    &["x-litellm-session-id", "helicone-session-id", "x-claude-code-session-id"];
const SUBJECT: &[&str] = &["ctxseal-subject", "x-litellm-end-user-id", "helicone-user-id"];
const CODEX_THREAD: &str = "thread-id";
const CODEX_PARENT: &str = "x-codex-parent-thread-id";

pub(crate) struct Identity {
    labels: CallLabels,
    agent: Option<Arc<str>>,
    subagent: Option<Arc<str>>,
}

impl Identity {
    pub(crate) fn read(
        headers: &HeaderMap,
        session_in_path: Option<&str>,
    ) -> Result<Self, Refusal> {
        let session_in_path =
            session_in_path.and_then(|id| text(&Vec::from_iter(percent_decode_str(id))));
        let session =
            first(headers, &["ctxseal-session"])?.or(session_in_path).or(first(headers, SESSION)?);
        let thread = first(headers, &[CODEX_THREAD])?;
        let (session, subagent) = match first(headers, &[CODEX_PARENT])? {
            // However deep a subagent is, `session-id` names the first thread.
            Some(parent) => (session.or(first(headers, &["session-id"])?).or(Some(parent)), thread),
            None => (session.or(thread), first(headers, &["x-claude-code-agent-id"])?),
        };
        let subject = first(headers, SUBJECT)?;
        let service = first(headers, &["ctxseal-service"])?;
        let agent = first(headers, &["ctxseal-agent"])?;
        Ok(Self { labels: CallLabels { session, subject, service }, agent, subagent })
    }

    /// What the headers say takes the place of what the body said.
    pub(crate) fn apply_to(&self, call: &mut Call) {
        let CallLabels { session, subject, service } = self.labels.clone();
        call.labels.session = session.or(call.labels.session.take());
        call.labels.subject = subject.or(call.labels.subject.take());
        call.labels.service = service.or(call.labels.service.take());
        match (&self.agent, &self.subagent) {
            (Some(agent), Some(subagent)) => call.agent = format!("{agent}/{subagent}").into(),
            (Some(agent), None) | (None, Some(agent)) => call.agent = agent.as_ref().into(),
            (None, None) => {}
        }
    }
}

fn first(headers: &HeaderMap, names: &[&str]) -> Result<Option<Arc<str>>, Refusal> {
    for name in names {
        let mut values = headers.get_all(*name).iter().filter_map(|value| text(value.as_bytes()));
        let Some(value) = values.next() else { continue };
        // A wrong guess would put one person's words in another's conversation.
        if values.any(|other| other != value) {
            let message = format!("the header {name} has two values");
            return Err(Refusal::new(StatusCode::BAD_REQUEST, message));
        }
        return Ok(Some(value));
    }
    Ok(None)
}

/// Some clients write a header in UTF-8, and others in Latin-1.
fn text(bytes: &[u8]) -> Option<Arc<str>> {
    let text: String = match str::from_utf8(bytes) {
        Ok(text) => text.into(),
        Err(_) => bytes.iter().copied().map(char::from).collect(),
    };
    let text = text.trim();
    if text.is_empty() { None } else { Some(text.into()) }
}
