//! Calls that have arrived in part. They are kept durably, since their requests were answered 200.

use std::time::Duration;

use ctxseal_agent_logs::otel::{Awaited, Call};
use ctxseal_store::Store;

use crate::Error;

/// Exporters send every few seconds, and a model may think for minutes.
const FOR_CONTENT: Duration = Duration::from_secs(30);
const FOR_REPLY: Duration = Duration::from_secs(10 * 60);
/// Past this, calls are recorded as they are.
pub(crate) const MAX_BYTES: usize = 32 << 20;

/// How long a call waits for what it lacks.
pub(crate) fn patience(awaits: Option<Awaited>, idle: Duration) -> Duration {
    idle.min(if awaits == Some(Awaited::Reply) { FOR_REPLY } else { FOR_CONTENT })
}

pub(crate) trait Waiting: Send {
    /// Adds to each part what is known of its call, and keeps those that are still not whole.
    fn join(
        &mut self,
        store: &mut Store,
        parts: &mut [&mut Call],
        idle: Duration,
    ) -> Result<(), Error>;
    /// Notes that a call is on record.
    fn remove(&mut self, id: &str);
    /// The calls that have waited long enough, in the order of their start.
    fn overdue(&mut self, store: &mut Store, idle: Duration) -> Result<Vec<Call>, Error>;
    /// The calls to record at shutdown: they have ended, and wait for content that may never come.
    fn ended(&self) -> Vec<Call>;
    /// Stops keeping what no longer waits.
    fn tidy(&mut self, store: &mut Store) -> Result<(), Error>;
    fn len(&self) -> usize;
    fn is_full(&self) -> bool;
}
