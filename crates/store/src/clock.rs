//! The store's clock, which never runs backwards unless an audit record says that it was reset.

use std::{
    collections::BTreeSet,
    time::{Duration, SystemTime},
};

use astp_context::Timestamp;
use astp_core::protocol::audit::{CLOCK_RESET, Event};
use encoding::object;

use crate::{Batch, Error, Result, Store, audit};

/// How far two honest clocks may differ.
const SKEW: Duration = Duration::from_secs(300);

pub(crate) fn system_time() -> Option<Timestamp> {
    SystemTime::now().try_into().ok()
}

pub(crate) fn is_ahead(clock: Timestamp) -> bool {
    system_time().is_some_and(|now| clock > now.saturating_add(SKEW))
}

impl Batch<'_> {
    /// The time, which never runs backwards in one store, even when the system clock does (§20 →11.5.3).
    pub(crate) fn now(&self) -> Timestamp {
        // Another host may have written since this batch began, by a clock that is ahead.
        self.now_after(self.db.latest_time())
    }

    /// As [`Self::now`], and no earlier than `time`.
    pub(crate) fn now_after(&self, time: Option<Timestamp>) -> Timestamp {
        self.clock.update(|latest| system_time().max(time).map_or(latest, |now| now.max(latest)));
        self.clock.get()
    }
}

impl Store {
    /// Sets the store's clock back to the system's, after a write was dated to the future. Returns
    /// the time that it stood at, if it was ahead.
    ///
    /// No record changes. Each audit chain that is ahead gains one that says where its time steps back.
    pub fn reset_clock(&mut self, by: &str) -> Result<Option<Timestamp>> {
        if by.trim().is_empty() {
            return Err(Error::BadName("say who resets the clock"));
        }
        self.has_warned_of_clock.set(true);
        let reset = self.batch_alone(|batch| {
            let from = batch.clock.get();
            let Some(to) = system_time().filter(|&now| now < from) else { return Ok(None) };
            let mut chains = BTreeSet::from([audit::STORE_CHAIN.to_owned()]);
            batch.db.each_record(&mut |record| {
                if record.wall_clock_time > to {
                    chains.insert(record.chain_key);
                }
            })?;
            batch.clock.set(to);
            for chain_key in chains {
                let delta = object! { "from" => from, "to" => to };
                batch.append(&Event::new(chain_key, CLOCK_RESET, delta), by)?;
            }
            Ok(Some(from))
        });
        self.has_warned_of_clock.set(false);
        reset
    }
}
