use std::ops::Range;

use astp_context::Uuid;

use super::{
    Postgres,
    columns::{Columns, columns, value},
    work::Begun,
};
use crate::{
    Result,
    rows::{EntryRow, EpisodeKey, NodeRow, Place, Track, Turns},
};

columns!(EntryRow at place {
    entry_id, entry_type, provided_to, provided_at, time_source, next_segment, content_hash, salted,
    verifiable, media_type, source_version_hash, resolves, classification, erased, content,
    content_length, salt, source, title,
});

columns!(NodeRow at place {
    node_id, signal, ephemeral, author, schema_version, content_hash, written_at, time_source,
    next_entry, next_segment, text_hash, inputs_hash, erased, content, content_length, salt,
});

/// The most turns of a new episode that are held in memory too.
const HELD: usize = 1024;

impl Postgres {
    /// Notes that a turn was added at `place`, and lets `hold` keep it if its episode is held.
    fn note_turn(&self, track: Track, place: Place, hold: impl FnOnce(&mut Begun)) -> Result<()> {
        self.locked(place.episode, |locked| locked.tracks.insert(track, place.position + 1))?;
        let mut work = self.work.borrow_mut();
        work.begun(place.episode).map(hold);
        work.begun.take_if(|begun| begun.entries.len() + begun.nodes.len() > HELD);
        Ok(())
    }

    /// Notes that a stored turn, or its erasure, is about to change.
    pub(super) fn note_change(&self, place: Place) -> Result<()> {
        self.work.borrow_mut().begun.take_if(|begun| begun.episode == place.episode);
        self.locked(place.episode, |_| ())
    }

    fn turns<T: Columns>(
        &self,
        track: Track,
        episode: EpisodeKey,
        at: Range<u64>,
    ) -> Result<Vec<T>> {
        let length = self.work.borrow_mut().known(episode).map(|locked| locked.length(track));
        if at.is_empty() || length.is_some_and(|length| length <= at.start) {
            return Ok(Vec::new());
        }
        let from = format!(
            "{track} WHERE episode = $1 AND position >= $2 AND position < $3 ORDER BY position"
        );
        self.select(&from, &[&episode, &at.start, &at.end])
    }
}

impl Turns for Postgres {
    fn track_length(&self, episode: EpisodeKey, track: Track) -> Result<u64> {
        if self.is_writing() {
            return self.locked(episode, |locked| locked.length(track));
        }
        self.one(
            &format!("SELECT coalesce(max(position) + 1, 0) FROM {track} WHERE episode = $1"),
            &[&episode],
        )
    }

    fn message_count(&self, episode: EpisodeKey) -> Result<u64> {
        let sql = "SELECT (SELECT count(text_hash) FROM segments WHERE episode = $1)
                        + (SELECT count(text_hash) FROM signals WHERE episode = $1)";
        self.one(sql, &[&episode])
    }

    fn agents(&self, episode: EpisodeKey) -> Result<Vec<String>> {
        let sql = "SELECT provided_to AS agent FROM entries WHERE episode = $1
                   UNION SELECT author FROM segments WHERE episode = $1
                   UNION SELECT author FROM signals WHERE episode = $1 ORDER BY agent";
        self.all(sql, &[&episode], value)
    }

    /// An id that a stored entry has is refused only when this one is sent.
    fn insert_entry(&self, entry: &EntryRow) -> Result<bool> {
        if self.work.borrow().unsent.entry_ids.contains(&entry.entry_id) {
            return Ok(false);
        }
        self.note_turn(Track::Entries, entry.place, |begun| begun.entries.push(entry.clone()))?;
        self.defer(0, |unsent| {
            unsent.entry_ids.insert(entry.entry_id);
            unsent.entries.push(entry.clone());
        })?;
        Ok(true)
    }

    fn find_entry(&self, entry_id: Uuid) -> Result<Option<EntryRow>> {
        Ok(self.select("entries WHERE entry_id = $1", &[&entry_id])?.pop())
    }

    fn entries(&self, episode: EpisodeKey, positions: Range<u64>) -> Result<Vec<EntryRow>> {
        if let Some(begun) = self.work.borrow_mut().begun(episode) {
            let wanted = begun.entries.iter().filter(|row| positions.contains(&row.place.position));
            return Ok(wanted.cloned().collect());
        }
        self.turns(Track::Entries, episode, positions)
    }

    fn update_entry(&self, entry: &EntryRow) -> Result<()> {
        let EntryRow {
            place,
            erased,
            verifiable,
            content,
            content_length,
            salt,
            source,
            title,
            ..
        } = entry;
        self.note_change(*place)?;
        self.execute(
            "UPDATE entries SET erased = $3, verifiable = $4, content = $5, content_length = $6,
                 salt = $7, source = $8, title = $9 WHERE episode = $1 AND position = $2",
            &[
                &place.episode,
                &place.position,
                erased,
                verifiable,
                content,
                content_length,
                salt,
                source,
                title,
            ],
        )
    }

    fn insert_node(&self, node: &NodeRow) -> Result<()> {
        self.note_turn(node.track(), node.place, |begun| begun.nodes.push(node.clone()))?;
        self.defer(0, |unsent| {
            if node.signal { &mut unsent.signals } else { &mut unsent.segments }.push(node.clone());
        })
    }

    fn find_node(&self, node_id: Uuid) -> Result<Option<NodeRow>> {
        let from = "(TABLE segments UNION ALL TABLE signals) AS nodes WHERE node_id = $1";
        Ok(self.select(from, &[&node_id])?.pop())
    }

    fn nodes(
        &self,
        episode: EpisodeKey,
        track: Track,
        positions: Range<u64>,
    ) -> Result<Vec<NodeRow>> {
        if let Some(begun) = self.work.borrow_mut().begun(episode) {
            let is_wanted =
                |row: &&NodeRow| row.track() == track && positions.contains(&row.place.position);
            return Ok(begun.nodes.iter().filter(is_wanted).cloned().collect());
        }
        self.turns(track, episode, positions)
    }

    fn update_node(&self, node: &NodeRow) -> Result<()> {
        let NodeRow { place, erased, content, content_length, salt, .. } = node;
        self.note_change(*place)?;
        let sql = format!(
            "UPDATE {} SET erased = $3, content = $4, content_length = $5, salt = $6
             WHERE episode = $1 AND position = $2",
            node.track()
        );
        self.execute(
            &sql,
            &[&place.episode, &place.position, erased, content, content_length, salt],
        )
    }
}
