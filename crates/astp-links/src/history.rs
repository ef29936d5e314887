//! What audit records say of links, memberships and declarations.

use std::collections::{BTreeMap, HashMap};

use astp_core::protocol::audit::Record;
use encoding::{Uuid, canonical, json::Value, nfc, object};

use crate::{Declaration, EventType, Health, Link, Membership, Tracked, lifecycle::parsed};

/// The §20 events among some audit records, by the record that each is about.
#[derive(Debug, Default)]
pub(crate) struct History<'a> {
    pub chains: BTreeMap<String, Vec<&'a Record>>,
    events: HashMap<Uuid, Vec<(EventType, Value, &'a Record)>>,
}

impl<'a> History<'a> {
    pub(crate) fn of(audit: &'a [Record]) -> Self {
        let mut history = Self::default();
        for record in audit {
            history.chains.entry(nfc(&record.chain_key).into()).or_default().push(record);
            let Ok(event_type) = record.delta_type.parse() else { continue };
            let delta = record.forward();
            let members = ["link_id", "record_id", "new_record_id", "new_declaration_id"];
            if let Some(subject) = members.iter().find_map(|member| parsed(&delta[member])) {
                history.events.entry(subject).or_default().push((event_type, delta, record));
            }
        }
        history
    }

    pub(crate) fn holds_chain(&self, key: impl ToString) -> bool {
        self.chains.contains_key(&*nfc(&key.to_string()))
    }

    /// The events about `subject` on the chain `key`.
    pub(crate) fn about(
        &self,
        subject: Uuid,
        key: impl ToString,
    ) -> impl Iterator<Item = &(EventType, Value, &'a Record)> {
        let key = nfc(&key.to_string()).into_owned();
        self.events
            .get(&subject)
            .into_iter()
            .flatten()
            .filter(move |(_, _, record)| nfc(&record.chain_key) == key)
    }

    /// The records that some event says were made.
    pub(crate) fn created(&self) -> impl Iterator<Item = Uuid> {
        use EventType::{
            DeclarationSuperseded, DeclarationVersionBumped, LinkAccepted, MembershipRecordCreated,
        };
        let creates = |event_type| {
            matches!(
                event_type,
                LinkAccepted
                    | MembershipRecordCreated
                    | DeclarationSuperseded
                    | DeclarationVersionBumped
            )
        };
        self.events
            .iter()
            .filter(move |(_, events)| events.iter().any(|event| creates(event.0)))
            .map(|(subject, _)| *subject)
    }

    /// Whether the chain of `link` is here, in a form that can be replayed. Another implementation's
    /// events need not carry the link's hash, or the trigger and time of each step.
    pub(crate) fn can_replay(&self, link: &Link) -> bool {
        let ours = |(event_type, delta, _): &(EventType, Value, _)| {
            *event_type != EventType::LinkAccepted || !delta["content_hash"].is_null()
        };
        self.holds_chain(link.source_episode)
            && self.about(link.link_id, link.source_episode).all(ours)
    }

    /// Runs a v2 `link` through its events from the start. `None` unless that gives the link as it is.
    pub(crate) fn replay(&self, link: &Link) -> Option<Tracked> {
        let mut events = self.about(link.link_id, link.source_episode).peekable();
        let proposed =
            events.next_if(|event| event.0 == EventType::LinkProposed).map(|event| &event.1);
        let (EventType::LinkAccepted, accepted, _) = events.next()? else { return None };
        let says = |delta: &Value, expected: Value| {
            let mut members = expected.as_object().into_iter().flat_map(|members| members.iter());
            members.all(|(key, value)| {
                canonical::astp(&delta[key]).ok() == canonical::astp(value).ok()
            })
        };
        let score = object! {
            "target_episode" => link.target_episode,
            "proposed_link_type" => link.link_type,
            "composite_score" => link.link_strength,
        };
        if accepted["content_hash"] != link.content_hash.into()
            || !says(accepted, link.claim())
            || (link.is_inferred && !says(proposed.unwrap_or(accepted), score))
        {
            return None;
        }
        let start = Link {
            health_state: Health::Valid,
            health_checked_at: link.created_at,
            quarantine_reason: None,
            quarantined_at: None,
            quarantine_resolved_at: None,
            quarantine_resolution: None,
            ..link.clone()
        };
        let mut tracked = Tracked::from(start);
        for (event_type, delta, _) in events {
            // Deltas hold text in NFC, so the link's own spelling of its reason is put back.
            let mut details = delta.clone();
            if let (Value::Object(details), Some(reason)) = (&mut details, &link.quarantine_reason)
                && delta["reason"].as_str() == Some(&nfc(reason))
            {
                details.insert("reason", reason);
            }
            let event = tracked
                .apply(
                    false,
                    parsed(&delta["trigger"])?,
                    details.clone(),
                    parsed(&delta["changed_at"])?,
                )
                .ok()?;
            if (event.delta_type, event.forward) != (event_type.as_str(), details)
                || delta["content_hash"] != tracked.link.content_hash.into()
            {
                return None;
            }
        }
        (tracked.link == *link).then_some(tracked)
    }

    /// Whether `record` has its `CREATED` event and, for a succession, the `SUPERSEDED` one directly
    /// after it (MR-005).
    pub(crate) fn bears_out_membership(&self, record: &Membership) -> bool {
        use EventType::{MembershipRecordCreated, MembershipRecordSuperseded};
        let events: Vec<_> = self.about(record.record_id, record.episode_id).collect();
        let binds = |delta: &Value| {
            delta["content_hash"] == record.content_hash.into()
                && delta["membership_role"] == record.membership_role.into()
        };
        match (&events[..], record.supersedes_record_id) {
            ([(MembershipRecordCreated, created, _)], None) => binds(created),
            (
                [
                    (MembershipRecordCreated, created, first),
                    (MembershipRecordSuperseded, superseded, second),
                ],
                Some(prior),
            ) => {
                binds(created)
                    && superseded["prior_record_id"] == prior.into()
                    && second.prior_audit_hash == Some(first.record_hash)
            }
            _ => false,
        }
    }

    /// Whether the bump from `prior` to `new` has its one event; or, with no `prior`, that there is none.
    pub(crate) fn bears_out_declaration(
        &self,
        prior: Option<&Declaration>,
        new: &Declaration,
    ) -> bool {
        let events: Vec<_> = self.about(new.declaration_id, new.group().chain_key()).collect();
        match (&events[..], prior.map(|prior| prior.bump_event(new))) {
            ([], None) => true,
            ([(event_type, delta, _)], Some(Ok((_, expected)))) => {
                let agrees = |member| delta[member] == expected.forward[member];
                event_type.as_str() == expected.delta_type
                    && [
                        "declaration_hash",
                        "prior_declaration_hash",
                        "prior_version",
                        "new_version",
                        "classification",
                    ]
                    .into_iter()
                    .all(agrees)
            }
            _ => false,
        }
    }

    /// The records that some event says were superseded.
    pub(crate) fn superseded(&self) -> impl Iterator<Item = Uuid> {
        let deltas = self.events.values().flatten().map(|(_, delta, _)| delta);
        deltas.filter_map(|delta| {
            parsed(&delta["prior_record_id"]).or(parsed(&delta["prior_declaration_id"]))
        })
    }
}
