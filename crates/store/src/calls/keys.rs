//! The keys by which a call finds its conversation, and the earlier reports of itself.

use astp_context::{Call, CallLabels, Outcome, ReplyPart, Role, Uuid};
use encoding::nfc;

use super::{
    fingerprint::{Hasher, Hashing},
    request::{Request, Sent, Source},
};

/// How many of a call's parents are looked at for another report of it.
const PARENTS: usize = 3;
/// How many of a question's parts may have been added since it was last sent.
const ADDED_PARTS: usize = 3;

fn of_session(hasher: &Hasher, kind: &str, labels: &CallLabels) -> Option<Hashing> {
    let session = nfc(labels.session.as_deref()?.trim());
    let service = labels.service.as_deref().map(|service| nfc(service.trim()));
    (!session.is_empty()).then(|| hasher.start(kind).optional(service.as_deref()).field(&*session))
}

/// The key of the service, the session and the subject.
pub(crate) fn session(hasher: &Hasher, labels: &CallLabels) -> Option<Uuid> {
    let subject = labels.subject.as_deref().map(|subject| nfc(subject.trim()));
    Some(of_session(hasher, "session", labels)?.optional(subject.as_deref()).key())
}

/// The key under which a conversation that had an erasure is found by a call that has a subject
/// where it had none, or none where it had one.
pub(crate) fn erased_session(
    hasher: &Hasher,
    labels: &CallLabels,
    had_subject: bool,
) -> Option<Uuid> {
    Some(of_session(hasher, "erased session", labels)?.field([u8::from(had_subject)]).key())
}

/// The key of the calls that are nested in the span `id`.
pub(super) fn within(hasher: &Hasher, id: &str) -> Uuid {
    hasher.start("within").field(id).key()
}

fn id(hasher: &Hasher, id: &str) -> Uuid {
    hasher.start("id").field(id).key()
}

/// The keys of one call's identity.
#[derive(Debug, Default)]
pub(super) struct Identity {
    pub id: Option<Uuid>,
    pub response: Option<Uuid>,
    /// Those under which its parents find it.
    pub within: Vec<Uuid>,
    /// Those of the calls that it is nested in, and of the calls nested in it.
    pub nesting: Vec<Uuid>,
}

impl Identity {
    pub(super) fn of(hasher: &Hasher, call: &Call) -> Self {
        let near = call.parents.iter().take(PARENTS);
        // The outermost parent that is known is the one through which later labels come.
        let outermost = call.parents.iter().skip(PARENTS).last();
        let mut nesting = Vec::from_iter(near.clone().map(|parent| id(hasher, parent)));
        nesting.extend(call.id.iter().map(|call_id| within(hasher, call_id)));
        Self {
            id: call.id.as_deref().map(|call_id| id(hasher, call_id)),
            response: call.response_id.as_deref().map(|response_id| hasher.response(response_id)),
            within: near.chain(outermost).map(|parent| within(hasher, parent)).collect(),
            nesting,
        }
    }

    /// The keys under which another report of the call may be.
    pub(super) fn sought(&self) -> impl Iterator<Item = Uuid> {
        self.id.into_iter().chain(self.response).chain(self.nesting.iter().copied())
    }

    /// The keys under which the call is recorded.
    pub(super) fn recorded(&self) -> impl Iterator<Item = Uuid> {
        self.id.into_iter().chain(self.response).chain(self.within.iter().copied())
    }
}

/// The keys that are made from a call's whole context. They are kept for a day.
#[derive(Debug, Default)]
pub(super) struct ContextKeys {
    /// Of its context up to the last reply, which the call before it left.
    pub previous: Option<Uuid>,
    /// Of its context, and of that less its last few parts, each with its length.
    pub requests: Vec<(usize, Uuid)>,
    /// Of its context with each reply, by which the next call finds it.
    pub next: Vec<Uuid>,
    /// Of its context alone, by which it is known if it is sent again.
    pub again: Option<Uuid>,
}

impl ContextKeys {
    pub(super) fn of(hasher: &Hasher, request: &Request) -> Self {
        let mut keys = Self::default();
        let service = request.call.labels.service.as_deref();
        let mut hashing = hasher.start("context").optional(service).field(request.held_key());
        let question = request.question_start();
        for (sent, length) in request.parts.iter().zip(1..) {
            if is_repeated_by_clients(sent) {
                hashing = hashing.field(sent.print.exact);
            }
            if length == question && request.carries_history() {
                keys.previous = Some(hashing.clone().key());
            }
            if length > question && length + ADDED_PARTS >= request.parts.len() {
                keys.requests.push((length, hashing.clone().field("request").key()));
            }
        }

        for (reply, print) in request.call.replies.iter().zip(&request.replies) {
            let mut repeated =
                reply.parts.iter().zip(&print.parts).filter(|(part, _)| !is_aside(part)).peekable();
            if repeated.peek().is_some() {
                keys.next.push(
                    repeated.fold(hashing.clone(), |all, (_, print)| all.field(print.exact)).key(),
                );
            }
        }
        // Strangers' gaps are all alike, so they must not make one conversation.
        let may_be_retried = !matches!(request.call.outcome, Outcome::Complete | Outcome::Pending);
        let is_whole = !request.parts[question..].iter().any(Sent::is_gap);
        if is_whole && (may_be_retried || request.carries_history()) {
            keys.again = keys.requests.last().map(|&(_, key)| key);
        }
        keys
    }
}

fn is_aside(part: &ReplyPart) -> bool {
    matches!(part, ReplyPart::Aside(_))
}

/// Whether a client that goes on with a conversation sends this part again as it is.
fn is_repeated_by_clients(sent: &Sent) -> bool {
    match sent.source {
        Source::Echo(part) => !is_aside(part),
        _ => !matches!(sent.role, Role::Tools | Role::Settings | Role::Provider | Role::Unread),
    }
}
