//! What entries, segments and signals have in common.

use std::{iter, ops::Range};

use crate::{
    Db, EntryRow, EpisodeKey, ErasureRow, NodeRow, Result, Shelf, Track,
    cache::{Held, MOST_TURNS, MOST_TURNS_EACH, Turns},
    sql::{List, Sql},
};

/// The most bytes of content that are fetched ahead for one episode.
const READ_AHEAD: u64 = 256 << 10;

/// `positions`, in pages that grow: a search that ends at once reads few rows, and a long one holds few.
pub fn pages(mut positions: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    let sizes = iter::successors(Some(1), |size| Some(u64::min(size * 16, 4096)));
    sizes.map_while(move |size| {
        let page = positions.start..positions.end.min(positions.start + size);
        positions.start = page.end;
        (!page.is_empty()).then_some(page)
    })
}

impl Held {
    fn turn_count(&self) -> u64 {
        self.row.entries + self.row.segments + self.row.signals
    }
}

impl Db {
    /// How many turns a track has.
    pub fn track_length(&self, episode: EpisodeKey, track: Track) -> Result<u64> {
        self.with_held(episode, |held| match track {
            Track::Entries => held.row.entries,
            Track::Segments => held.row.segments,
            Track::Signals => held.row.signals,
        })
    }

    /// How many segments and signals are messages.
    pub fn message_count(&self, episode: EpisodeKey) -> Result<u64> {
        self.with_held(episode, |held| held.row.messages)
    }

    /// Each recipient of an entry and each author of a node.
    pub fn agents(&self, episode: EpisodeKey) -> Result<Vec<String>> {
        let mut agents = std::collections::BTreeSet::new();
        for (column, table) in
            [("provided_to", "entries"), ("author", "segments"), ("author", "signals")]
        {
            self.each_within(column, table, &[(episode, 0..u64::MAX)], |row| {
                agents.insert(row.get::<String>(0)?);
                Ok(())
            })?;
        }
        Ok(agents.into_iter().collect())
    }

    /// Lets `add` move an episode's head past a new turn, and hold that turn.
    pub(super) fn note_turn(&self, episode: EpisodeKey, add: impl FnOnce(&mut Held)) -> Result<()> {
        let is_held = self.change_held(episode, |held| {
            if held.turn_count() >= MOST_TURNS_EACH {
                held.turns = None;
            }
            add(held);
            held.turns.is_some()
        })?;
        if is_held {
            self.cached().expect_turns(1);
        }
        Ok(())
    }

    /// Notes that a stored turn, or its erasure, is about to change.
    pub(super) fn note_change(&self, episode: EpisodeKey) -> Result<()> {
        self.with_held(episode, |held| held.turns = None)
    }

    /// Fetches the turns, erasures and values of the small ones among these episodes in five
    /// statements, so that reading them takes no more. Gives how many of `episodes` it got through.
    pub fn read_ahead(&self, episodes: &[EpisodeKey]) -> Result<usize> {
        let episodes = &episodes[..episodes.len().min(256)];
        self.hold_all(episodes)?;
        let mut keys = Vec::new();
        let mut turn_count = 0;
        let mut covered = 0;
        for &key in episodes {
            let (count, is_held) =
                self.with_held(key, |held| (held.turn_count(), held.turns.is_some()))?;
            if !is_held && count <= MOST_TURNS_EACH && !keys.contains(&key) {
                if turn_count + count > MOST_TURNS {
                    break;
                }
                turn_count += count;
                keys.push(key);
            }
            covered += 1;
        }
        if !keys.is_empty() {
            self.cached().expect_turns(turn_count);
            self.hold_turns(&keys)?;
        }
        Ok(covered)
    }

    fn hold_turns(&self, keys: &[EpisodeKey]) -> Result<()> {
        let spans = Vec::from_iter(keys.iter().map(|&key| (key, 0..u64::MAX)));
        let entries: Vec<EntryRow> = self.select_within("entries", &spans)?;
        let mut nodes: Vec<NodeRow> = self.select_within("segments", &spans)?;
        nodes.extend(self.select_within("signals", &spans)?);
        let erasures: Vec<ErasureRow> = self
            .select("WHERE episode = ANY (?1) ORDER BY episode, track, position", &[&List(keys)])?;

        let mut all = std::collections::HashMap::<EpisodeKey, Turns>::new();
        for entry in entries {
            all.entry(entry.place.episode).or_default().entries.push(entry);
        }
        for node in nodes {
            all.entry(node.place.episode).or_default().nodes.push(node);
        }
        for erasure in erasures {
            all.entry(erasure.place.episode).or_default().erasures.push(erasure);
        }
        let mut secrets = Vec::new();
        for &key in keys {
            let turns = all.remove(&key).unwrap_or_default();
            let kept = turns
                .entries
                .iter()
                .map(EntryRow::kept)
                .chain(turns.nodes.iter().map(NodeRow::kept));
            let mut bytes = 0;
            for kept in kept {
                secrets.extend(kept.secret(Shelf::Salt));
                bytes += kept.content().map_or(0, |content| u64::from(content.length));
                if bytes <= READ_AHEAD {
                    secrets.extend(kept.secret(Shelf::Content));
                }
            }
            self.with_held(key, |held| held.turns = Some(turns))?;
        }
        self.driver.read_ahead(&secrets)
    }
}
