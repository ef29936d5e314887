//! By when a document existed on an outsider's word, and how long after its last turn that was.

use std::collections::BTreeSet;

use encoding::Timestamp;
use serde::{Serialize, Serializer, ser::SerializeStruct};

use crate::{
    times::{Event, Times},
    words::{count, listed},
};

const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;
/// How far the recorder's clock may run ahead of the outsider's.
const CLOCK_SKEW: i64 = 10 * MINUTE;

/// An outside party's word that a document existed by some time.
///
/// As JSON it has `time`, `authority` and `delay_seconds`. Of several episodes it says what holds of all.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Dating {
    time: Timestamp,
    names: BTreeSet<String>,
    event: Event,
    /// Seconds from the last event and from the first, if the document shows any.
    delays: Option<(i64, i64)>,
    erased_since: bool,
}

impl Dating {
    /// The word of `names` that a document with these `times` existed by `time`.
    ///
    /// With `erased_since`, the document shows an erasure which that word does not cover.
    pub(crate) fn new(
        time: Timestamp,
        names: BTreeSet<String>,
        times: Option<Times>,
        erased_since: bool,
    ) -> Self {
        let since = |earlier: Timestamp| (time.millis() as i64 - earlier.millis() as i64) / 1000;
        let delays = times.map(|Times { earliest, last, latest, .. }| {
            let is_from_the_future = since(latest) < -CLOCK_SKEW;
            (since(if is_from_the_future { latest } else { last }), since(earliest))
        });
        Self {
            time,
            names,
            event: times.map(|times| times.event).unwrap_or_default(),
            delays,
            erased_since,
        }
    }

    /// When, by the outsider's clock.
    pub fn time(&self) -> Timestamp {
        self.time
    }

    /// The time-stamping authority, or the log's witnesses. It is text from the document, so escape it.
    pub fn authority(&self) -> String {
        listed(self.names.iter().map(String::as_str))
    }

    /// How long after the last turn that was, if the document shows the time of any turn.
    pub fn delay_seconds(&self) -> Option<i64> {
        self.delays.map(|(after_last, _)| after_last)
    }

    /// Whether it came within a day of every turn. Only then may a page be green on this word: a fresh turn
    /// at the end says nothing for the old ones before it.
    pub fn is_prompt(&self) -> bool {
        self.delays.is_some_and(|(after_last, after_first)| {
            after_last >= -CLOCK_SKEW && after_first <= DAY
        })
    }

    /// Since when and by whose word, with no full stop. It is plain text.
    pub fn headline(&self) -> String {
        let claim = match (self.event, self.erased_since) {
            (Event::Erasure, _) => "On record by",
            (_, false) => "Unchanged since",
            (_, true) => "Sealed by",
        };
        let time = self.time.to_string().replace('T', " ");
        format!("{claim} {time:.19} UTC, on the word of {}", self.authority())
    }

    /// Sentences to follow the headline: how long after the conversation that was, and what it leaves open.
    pub fn detail(&self) -> String {
        let event = match self.event {
            Event::Turn | Event::Recording => "turn",
            Event::Erasure => "erasure",
        };
        let mut detail = match self.delays {
            None => "This proof leaves out the times of its turns, so it may have been made long \
                     after them."
                .into(),
            Some((delay, _)) if delay < -CLOCK_SKEW => format!(
                "That is {} before the time that it gives for its last {event}, so its times are wrong.",
                in_words(-delay)
            ),
            Some((delay, _)) if delay > DAY => format!(
                "That is {0} after the last {event}, so the record could have been changed for {0}.",
                in_words(delay)
            ),
            Some((delay, first)) if first > DAY => format!(
                "That is {0} after the last {event}, and {1} after the first, so the record could have been \
                 changed for {1}.",
                in_words(delay),
                in_words(first)
            ),
            Some((delay, _)) => format!("That is {} after the last {event}.", in_words(delay)),
        };
        if self.event == Event::Recording {
            detail.push_str(" The times of its replies are those at which they were recorded.");
        }
        if self.erased_since {
            detail.push_str(" Some of its content was erased later, and is marked as erased.");
        }
        detail
    }

    /// What holds of both: the later time, and the worse delay.
    fn and(mut self, other: &Self) -> Self {
        let badness = |delay: &i64| (!(-CLOCK_SKEW..=DAY).contains(delay), delay.abs());
        self.delays = self.delays.zip(other.delays).map(|(ours, theirs)| {
            (std::cmp::max_by_key(ours.0, theirs.0, badness), ours.1.max(theirs.1))
        });
        self.event = self.event.max(other.event);
        self.time = self.time.max(other.time);
        self.names.extend(other.names.iter().cloned());
        self.erased_since |= other.erased_since;
        self
    }
}

/// `under a minute`, `1 minute`, `26 hours`, `89 days`: rounded down.
fn in_words(seconds: i64) -> String {
    match seconds {
        ..MINUTE => "under a minute".into(),
        _ if seconds < 2 * HOUR => count((seconds / MINUTE) as usize, "minute", "minutes"),
        _ if seconds < 2 * DAY => format!("{} hours", seconds / HOUR),
        _ => format!("{} days", seconds / DAY),
    }
}

impl Serialize for Dating {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut members = serializer.serialize_struct("Dating", 3)?;
        members.serialize_field("time", &self.time)?;
        members.serialize_field("authority", &self.authority())?;
        members.serialize_field("delay_seconds", &self.delay_seconds())?;
        members.end()
    }
}

/// What dates one episode, or one receipt.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Dates {
    /// The earliest stamp under a trusted root.
    pub stamped: Option<Dating>,
    /// The earliest of that and the quorums of the log's witnesses.
    pub earliest: Option<Dating>,
}

/// What holds of all, if there are any and each is dated.
pub(crate) fn of_all<'a>(mut each: impl Iterator<Item = Option<&'a Dating>>) -> Option<Dating> {
    let first = each.next()??.clone();
    each.try_fold(first, |all, dating| Some(all.and(dating?)))
}
