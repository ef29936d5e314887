//! The vectors of ASTP's `CONFORMANCE-CROSS-EPISODE-LINKING.md`. Their digests are in `vectors/`,
//! and are compared with the reference by `cargo xtask interop`.

mod discovery;
mod grouping;
mod health;
mod links;

use astp_links::{
    astp_core::protocol::audit::{Event, Record, Stamp},
    *,
};
use encoding::json::Value;

const SOURCE: Uuid = Uuid::from_u128(0x550e8400_e29b_41d4_a716_446655440000);
const TARGET: Uuid = Uuid::from_u128(0x6ba7b810_9dad_11d1_80b4_00c04fd430c8);
const OPEN: Facts =
    Facts { source: End::Open, target: End::Open, existing: &[], id_is_used: false };

fn id(n: u64) -> Uuid {
    Uuid::from_u64_pair(0x4000, 0x8000 << 48 | n)
}

/// An act this many seconds after the published vectors' time.
fn act(seconds: u64) -> Act<'static> {
    Act { by: "agent", at: Timestamp::from_millis(1_767_225_600_123 + seconds * 1000).unwrap() }
}

fn new_link() -> NewLink {
    NewLink::new(SOURCE, LinkType::ContinuesFrom, TARGET)
}

fn link() -> Link {
    new_link().assert(id(0x2d), OPEN, act(0)).unwrap().0
}

fn signal(signal_type: SignalType, weight: f64, value: f64) -> Signal {
    Signal {
        signal_type,
        signal_weight: weight.try_into().unwrap(),
        signal_value: value.try_into().unwrap(),
        computed_at: act(0).at.into(),
    }
}

fn chain(events: impl IntoIterator<Item = Event>) -> Vec<Record> {
    let mut chain = Vec::new();
    for (event, n) in events.into_iter().zip(0x500..) {
        chain.push(
            event
                .after(
                    chain.last(),
                    Stamp { audit_id: id(n), agent_id: "agent", session_id: id(0), at: act(0).at },
                )
                .unwrap(),
        );
    }
    chain
}

#[track_caller]
fn carries(event: &Event, event_type: &str, members: &str) {
    assert_eq!(event.delta_type, event_type);
    for member in members.split_whitespace() {
        assert!(!event.forward[member].is_null(), "{member}");
    }
}

fn keys(object: &Value) -> Vec<&str> {
    object.as_object().unwrap().iter().map(|(key, _)| key).collect()
}

fn codes(records: &Records) -> Vec<&'static str> {
    records.check().violations.iter().map(Violation::code).collect()
}
