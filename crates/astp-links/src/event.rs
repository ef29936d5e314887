use astp_core::protocol::audit::Event;
use encoding::{Timestamp, json::Value};

/// Who does something, and when.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Act<'a> {
    /// The agent or person.
    pub by: &'a str,
    /// The time.
    pub at: Timestamp,
}

encoding::vocabulary! {
    /// The twelve audit events of §20 →11.4.
    EventType {
        LinkProposed = "LINK_PROPOSED",
        LinkAccepted = "LINK_ACCEPTED",
        LinkRejected = "LINK_REJECTED",
        CandidateRejected = "CANDIDATE_REJECTED",
        LinkHealthChanged = "LINK_HEALTH_CHANGED",
        LinkQuarantined = "LINK_QUARANTINED",
        LinkQuarantineResolved = "LINK_QUARANTINE_RESOLVED",
        QuarantineEscalated = "QUARANTINE_ESCALATED",
        MembershipRecordCreated = "MEMBERSHIP_RECORD_CREATED",
        MembershipRecordSuperseded = "MEMBERSHIP_RECORD_SUPERSEDED",
        DeclarationVersionBumped = "DECLARATION_VERSION_BUMPED",
        DeclarationSuperseded = "DECLARATION_SUPERSEDED",
    }
}

impl EventType {
    /// An event of this type on `chain`, whose delta has the members of all the `parts`.
    pub(crate) fn on<const N: usize>(self, chain: impl ToString, parts: [Value; N]) -> Event {
        let mut forward = encoding::json::Object::new();
        for (key, value) in parts.iter().filter_map(Value::as_object).flat_map(|part| part.iter()) {
            forward.insert(key, value.clone());
        }
        Event::new(chain, self.as_str(), forward.into())
    }
}
