//! The system's clock. The store's never runs backwards, unless an audit record says that it was reset.

use std::time::{Duration, SystemTime};

use astp_context::Timestamp;

/// How far two honest clocks may differ.
const SKEW: Duration = Duration::from_secs(300);

pub(crate) fn system_time() -> Option<Timestamp> {
    SystemTime::now().try_into().ok()
}

pub(crate) fn is_ahead(clock: Timestamp) -> bool {
    system_time().is_some_and(|now| clock > now.saturating_add(SKEW))
}
