//! Numbers, times and names as the templates write them.

use std::fmt::Display;

use ctxseal_store::{Uuid, astp_context::Timestamp};
pub(super) use ctxseal_verifier::page::{Marked, Name};

/// `12,000`.
pub(super) fn number(value: impl Display) -> String {
    let mut digits = value.to_string();
    for position in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(position, ',');
    }
    digits
}

/// `1 turn`, or `12,000 turns`.
pub(super) fn count(value: impl Display, noun: &str) -> String {
    let number = number(value);
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// `2026-03-03 10:00 UTC`.
pub(super) fn minute(time: &Timestamp) -> String {
    format!("{:.16} UTC", time.to_string().replace('T', " "))
}

/// The short name of a conversation, as evidence and receipts print it.
pub(super) fn reference(episode_id: &Uuid) -> String {
    ctxseal_store::astp_context::reference(*episode_id)
}
