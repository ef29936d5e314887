//! When the events of a document took place. Only what a hash covers counts, so no edit can make them newer.

use astp_context::{Message, Outline, TimeSource};
use encoding::Timestamp;

/// What a document's times are those of.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Event {
    #[default]
    Turn,
    /// The replies came with no times, so only that of their recording is known.
    Recording,
    Erasure,
}

/// The span of a document's events.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Times {
    pub event: Event,
    pub earliest: Timestamp,
    /// That of the event which ends the conversation, or the receipt.
    pub last: Timestamp,
    /// It is later than `last` if an early turn came with no time, and so has that of its recording.
    pub latest: Timestamp,
}

impl Times {
    /// The span of erasures at these times, if there are any.
    pub(crate) fn of_erasures(times: impl Iterator<Item = Timestamp> + Clone) -> Option<Self> {
        let latest = times.clone().max()?;
        Some(Self { event: Event::Erasure, earliest: times.min()?, last: latest, latest })
    }

    /// The span of these turns, if there are any. An entry's `time_source` is not sealed, and so is not read.
    pub(crate) fn of_turns(entries: &[Outline], messages: &[Message]) -> Option<Self> {
        let given = entries.iter().map(|entry| entry.provided_at);
        let written = messages.iter().map(|message| message.written_at);
        let began = messages.iter().filter_map(|message| message.call()?.started_at);
        let earliest = given.clone().chain(written.clone()).chain(began).min()?;
        let latest = given.chain(written).max()?;

        let timed = messages.iter().filter(|message| message.time_source == TimeSource::Given);
        let Some(mut last) = timed.clone().map(|message| message.written_at).max() else {
            let event = if messages.is_empty() { Event::Turn } else { Event::Recording };
            return Some(Self { event, earliest, last: latest, latest });
        };
        // An input that stands before a reply with a time is not the last turn, whenever it was recorded.
        let last_reply = timed.filter_map(|message| message.sequence_index).max();
        for entry in entries {
            if entry.provided_before_sequence_index.is_none_or(|index| Some(index) > last_reply) {
                last = last.max(entry.provided_at);
            }
        }
        Some(Self { event: Event::Turn, earliest, last, latest })
    }
}
