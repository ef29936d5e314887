//! An episode's journal: one record for each call, and for each excerpt of a transcript.
//!
//! A record holds nothing personal. The fingerprints of its turns lie beside it, and can be erased.
//!
//! The records form chapters, each of which can be read without the earlier ones: it numbers its places
//! afresh, and notes again any earlier turn that its calls use. So recording reads only the last chapters.

use std::ops::Range;

use astp_context::{ListedPlace, Role, SealedCall, Text, Timestamp, Uuid};
use ctxseal_db::{
    CallRow, Db, EpisodeKey, EpisodeRow, Handle, Place, Shelf, from_binary, random, to_binary,
};
use hashbrown::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::fingerprint::{Fingerprint, PartPrint, TurnPrint};
use crate::{Error, Result};

/// How many records a chapter has. Stored journals depend on it.
pub(crate) const CHAPTER: u64 = 1024;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Record {
    /// Random. It names the record, and lets a cache tell it from one that was rolled back.
    pub tag: i64,
    /// The turns that it carries over from earlier chapters, and then those that it added to the episode.
    pub turns: Vec<NotedTurn>,
    /// How many it carries over.
    pub carried: usize,
    pub event: Event,
}

impl Record {
    pub(crate) fn new(turns: Vec<NotedTurn>, event: Event) -> Self {
        Self { tag: random::id().as_u64_pair().1.cast_signed(), turns, carried: 0, event }
    }

    /// The turns that it added to the episode.
    pub(crate) fn added(&self) -> &[NotedTurn] {
        self.turns.get(self.carried..).unwrap_or_default()
    }

    pub(crate) fn call(&self) -> Option<&NotedCall> {
        if let Event::Call(call) = &self.event { Some(call) } else { None }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Event {
    Call(Box<NotedCall>),
    /// Turns of a transcript, with the index of each in its log.
    Excerpt(Vec<u64>),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct NotedTurn {
    pub id: Uuid,
    /// [`Role::Assistant`] for a message.
    pub role: Role,
    /// How many parts it has.
    pub parts: usize,
    /// When its source says that it was.
    pub at: Option<Timestamp>,
    /// When its age for retention starts, if not then.
    pub aged_from: Option<Timestamp>,
    /// The turn that it is a copy of.
    pub copy_of: Option<Uuid>,
    /// The reply in whose place it was sent, and which it may echo in another form. It is erased with that
    /// reply. Since that is a guess, the reply is not erased with it.
    pub may_echo: Option<Uuid>,
}

/// A [`ListedPlace`] with no member left out, as a binary format needs it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct NotedPlace(Option<u64>, Uuid, Role, Option<Vec<u64>>, bool);

impl From<ListedPlace> for NotedPlace {
    fn from(ListedPlace { previous, place }: ListedPlace) -> Self {
        Self(previous, place.turn_id, place.role, place.parts, place.held_by_provider)
    }
}

impl NotedPlace {
    pub(crate) fn listed(&self) -> ListedPlace {
        let Self(previous, turn_id, role, parts, held_by_provider) = self.clone();
        ListedPlace {
            previous,
            place: astp_context::Place { turn_id, role, parts, held_by_provider },
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct NotedCall {
    pub agent: Text,
    /// What its replies bind, or would have.
    pub sealed: SealedCall,
    /// The places that it added, numbered within the chapter.
    pub places: Vec<NotedPlace>,
    /// How many parts of its context were sent beside the history.
    pub setup: usize,
    /// The turns after the last reply in its history.
    pub question: Vec<Uuid>,
    /// The keys of its id, its parents and its response id.
    pub keys: Vec<Uuid>,
    /// The pending call that it finishes, by the tag of its record.
    pub finishes: Option<i64>,
}

pub(crate) fn misfit() -> Error {
    Error::Damaged("the journal of a conversation's calls does not fit its turns".into())
}

/// The fingerprints of a record's turns as bytes. Those of an erased turn are zeros.
fn pack(turns: &[NotedTurn], prints: &[Option<TurnPrint>]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(turns.len() * 3 * size_of::<Fingerprint>());
    for (turn, print) in turns.iter().zip(prints) {
        let end = bytes.len() + (1 + 2 * turn.parts) * size_of::<Fingerprint>();
        if let Some(print) = print {
            bytes.extend(print.words);
            for part in &print.parts {
                bytes.extend(part.bytes);
                bytes.extend(part.exact);
            }
        }
        bytes.resize(end, 0);
    }
    bytes
}

/// The reverse of [`pack`]. Turns for which there are no bytes were erased.
fn unpack(turns: &[NotedTurn], bytes: &[u8]) -> Vec<Option<TurnPrint>> {
    let mut rest: &[Fingerprint] = bytes.as_chunks().0;
    let mut prints = Vec::new();
    for turn in turns {
        let print = match rest.split_off(..turn.parts.saturating_mul(2).saturating_add(1)) {
            Some([words, parts @ ..]) if *words != Fingerprint::default() => {
                let parts =
                    parts.as_chunks().0.iter().map(|&[bytes, exact]| PartPrint { bytes, exact });
                Some(TurnPrint { words: *words, parts: parts.collect() })
            }
            _ => None,
        };
        prints.push(print);
    }
    prints
}

/// A record as the store has it.
pub(crate) struct Stored {
    pub row: CallRow,
    pub record: Record,
    pub prints: Vec<Option<TurnPrint>>,
}

pub(super) fn parse(row: &CallRow) -> Result<Record> {
    from_binary(&row.record).map_err(|_| misfit())
}

/// The tags of the pending calls that these records finish.
pub(super) fn finished(records: &[Record]) -> HashSet<i64> {
    records.iter().filter_map(|record| record.call()?.finishes).collect()
}

/// An episode's records, without their fingerprints.
pub(crate) fn records(db: &Db, episode: &EpisodeRow) -> Result<Vec<Record>> {
    if episode.calls == 0 {
        return Ok(Vec::new());
    }
    db.calls_within(&[(episode.key, 0..episode.calls)])?.iter().map(parse).collect()
}

/// Some records of each of several episodes, in two statements.
pub(crate) fn read(
    db: &Db,
    spans: &[(EpisodeKey, Range<u64>)],
) -> Result<HashMap<EpisodeKey, Vec<Stored>>> {
    let rows = db.calls_within(spans)?;
    let mut journals = HashMap::<_, Vec<_>>::new();
    for (bytes, row) in db.fingerprints(&rows)?.into_iter().zip(rows) {
        let record = parse(&row)?;
        let prints = unpack(&record.turns, &bytes.unwrap_or_default());
        journals.entry(row.place.episode).or_default().push(Stored { row, record, prints });
    }
    Ok(journals)
}

/// Keeps the fingerprints of a record's turns, if any is left.
pub(crate) fn keep(
    db: &Db,
    episode: EpisodeKey,
    turns: &[NotedTurn],
    prints: &[Option<TurnPrint>],
) -> Result<Option<Handle>> {
    if prints.iter().all(Option::is_none) {
        return Ok(None);
    }
    Ok(Some(db.keep(episode, Shelf::Salt, &pack(turns, prints))?.handle))
}

/// Adds a record at the end of an episode that is locked.
pub(crate) fn append(
    db: &Db,
    place: Place,
    record: &Record,
    prints: &[Option<TurnPrint>],
) -> Result<()> {
    db.update_episode(place.episode, |row| row.last_call = Some(record.tag))?;
    db.insert_call(&CallRow {
        place,
        record: to_binary(record),
        fingerprints: keep(db, place.episode, &record.turns, prints)?,
    })
}
