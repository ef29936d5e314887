//! The writer's periodic work. A chore runs between commits, so senders wait while it does.

use std::time::{Duration, Instant};

use crate::{Error, writer::Writer};

pub(crate) struct Chore {
    /// What it does, to follow "could not".
    pub name: &'static str,
    /// How long after the end of one run the next is due. The first is due at the start.
    pub every: Duration,
    pub run: fn(&mut Writer) -> Result<(), Error>,
}

/// How often the writer looks for chores that are due.
pub(crate) const TICK: Duration = Duration::from_millis(250);

pub(crate) const CHORES: &[Chore] = &[
    Chore {
        name: "record the calls that waited",
        every: Duration::from_secs(1),
        run: Writer::record_overdue,
    },
    Chore { name: "seal idle conversations", every: TICK, run: seal_idle },
    Chore { name: "apply the retention", every: Duration::from_secs(1), run: apply_retention },
    Chore { name: "extend the log", every: Duration::from_secs(1), run: number_leaves },
];

fn number_leaves(writer: &mut Writer) -> Result<(), Error> {
    Ok(writer.live.store_mut().number_leaves()?)
}

fn seal_idle(writer: &mut Writer) -> Result<(), Error> {
    let sealed = writer.live.seal_idle(Instant::now())?;
    writer.shared.metrics.sealed.add(sealed as u64);
    Ok(())
}

fn apply_retention(writer: &mut Writer) -> Result<(), Error> {
    let erased = writer.retention.step(writer.live.store_mut(), Instant::now())?;
    writer.shared.metrics.expired.add(erased.episodes.len() as u64);
    writer.shared.metrics.expired_but_held.add(erased.held.len() as u64);
    Ok(())
}
