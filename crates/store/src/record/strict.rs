//! What ASTP forbids a writer, though the result verifies.

use std::collections::HashMap;

use astp_context::{Entry, SideChannel, Text, TimeSource, Timestamp, Uuid, Violation};
use ctxseal_db::{Db, EntryRow, NodeRow};
use encoding::nfc;

use crate::{
    Batch, Notice, Result,
    record::message::{each_input, previous_segment_by},
};

impl Batch<'_> {
    /// From now on in this batch, whether a given time that contradicts the order of turns (§4.8.2)
    /// gives way to the time of recording, with a notice. By default it is forbidden.
    pub fn drop_wrong_times(&self, drops: bool) {
        self.drops_wrong_times.set(drops);
    }

    /// Whether a turn must lose its given time, for which the [`Timeline`] found `violation`.
    pub(crate) fn drops_time(&self, violation: Option<Violation>) -> Result<bool> {
        let Some(violation) = violation else { return Ok(false) };
        if !self.drops_wrong_times.get() {
            return Err(violation.into());
        }
        self.notice_once("time_dropped", Notice::TimeDropped);
        Ok(true)
    }
}

/// Puts a gap's source behind a fixed locator, so that forgetting it changes no field of ASTP's
/// entry (G-41). The text is then shown in the title, which is ours.
pub(crate) fn locate_source(entry: &mut Entry) {
    if entry.capture.content_hash().is_none() {
        let source = entry.side.source_ref.replace(Text::const_new(SideChannel::SOURCE_LOCATOR));
        entry.side.title = match (entry.side.title.take(), source) {
            (Some(title), Some(source)) if title != source => {
                Some(format!("{title} ({source})").into())
            }
            (title, source) => title.or(source),
        };
    }
}

/// Checks that binding entries in the order written is binding them by time (§4.8.2).
///
/// Only times that the caller gave are compared: one of recording says nothing of when a turn was.
/// An agent is a key once its turns have been read from the store.
#[derive(Debug, Default)]
pub(crate) struct Timeline {
    /// The time of each agent's latest segment in the spine.
    segments: HashMap<Text, Option<Timestamp>>,
    /// The latest-dated entry that each has been given since.
    inputs: HashMap<Text, Option<(Timestamp, Uuid)>>,
}

fn given(at: Option<Timestamp>, source: Option<TimeSource>) -> Option<Timestamp> {
    at.filter(|_| source == Some(TimeSource::Given))
}

fn dated(entry: &EntryRow) -> Option<(Timestamp, Uuid)> {
    Some((given(Some(entry.provided_at), entry.time_source)?, entry.entry_id))
}

impl Timeline {
    /// Takes in an entry, and says if it is dated before its recipient's latest segment.
    pub(crate) fn entry(&mut self, db: &Db, entry: &EntryRow) -> Result<Option<Violation>> {
        let Some((at, id)) = dated(entry) else { return Ok(None) };
        let agent = nfc(&entry.provided_to);
        if let Some(latest) = self.inputs.get_mut(&*agent) {
            *latest = dated(entry).max(*latest);
        }
        if !self.segments.contains_key(&*agent) {
            let segment = previous_segment_by(db, entry.place.episode, &agent, entry.next_segment)?;
            let at = segment.and_then(|row| given(row.written_at, row.time_source));
            self.segments.insert(agent.as_ref().into(), at);
        }
        Ok((Some(at) < self.segments[&*agent]).then_some(Violation::OutOfTime(id)))
    }

    /// Takes in a segment of the spine, and says if it is dated before one of its inputs.
    pub(crate) fn segment(&mut self, db: &Db, segment: &NodeRow) -> Result<Option<Violation>> {
        let (agent, at) =
            (Text::from(nfc(&segment.author)), given(segment.written_at, segment.time_source));
        self.segments.insert(agent.clone(), at);
        let known = self.inputs.insert(agent, None);
        let Some(at) = at else { return Ok(None) };
        let mut latest = known.flatten();
        if known.is_none() {
            each_input(db, segment, |entry| latest = latest.max(dated(&entry)))?;
        }
        Ok(latest.filter(|&(input_at, _)| input_at > at).map(|(_, id)| Violation::OutOfTime(id)))
    }
}
