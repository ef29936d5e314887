use std::ops::Range;

use astp_context::Uuid;
use rusqlite::{Params, named_params};

use super::{
    Sqlite,
    columns::{Sql, columns, value},
};
use crate::{
    Result,
    rows::{EntryRow, EpisodeKey, NodeRow, Place, Track, Turns},
};

columns!(EntryRow {
    place in id, entry_id, entry_type, provided_to, provided_at, time_source, next_segment,
    content_hash, salted, verifiable, media_type, source_version_hash, resolves, classification,
    erased, content in content_row, content_length, salt in salt_row, source in source_row,
    title in title_row,
});

columns!(NodeRow {
    place in id, node_id, signal, ephemeral, author, schema_version, content_hash, written_at,
    time_source, next_entry, next_segment, text_hash, inputs_hash, erased, content in content_row,
    content_length, salt in salt_row,
});

/// Every position that a track can have.
pub(super) const WHOLE: Range<u64> = 0..1 << 32;
const IN_RANGE: &str = "id >= (?1 << 32) + ?2 AND id < (?1 << 32) + ?3";

/// The parameters of [`IN_RANGE`].
fn range(episode: EpisodeKey, positions: Range<u64>) -> impl Params {
    (episode.0, positions.start, positions.end.min(WHOLE.end))
}

impl Turns for Sqlite {
    fn track_length(&self, episode: EpisodeKey, track: Track) -> Result<u64> {
        let sql = format!("SELECT id FROM {track} WHERE {IN_RANGE} ORDER BY id DESC LIMIT 1");
        let last = self.first(&sql, range(episode, WHOLE), value::<Place>)?;
        Ok(last.map_or(0, |last| last.position + 1))
    }

    fn message_count(&self, episode: EpisodeKey) -> Result<u64> {
        let sql = format!(
            "SELECT (SELECT count(text_hash) FROM segments WHERE {IN_RANGE})
                  + (SELECT count(text_hash) FROM signals WHERE {IN_RANGE})"
        );
        self.one(&sql, range(episode, WHOLE))
    }

    fn agents(&self, episode: EpisodeKey) -> Result<Vec<String>> {
        let sql = format!(
            "SELECT provided_to AS agent FROM entries WHERE {IN_RANGE}
             UNION SELECT author FROM segments WHERE {IN_RANGE}
             UNION SELECT author FROM signals WHERE {IN_RANGE} ORDER BY agent"
        );
        self.all(&sql, range(episode, WHOLE), value)
    }

    fn insert_entry(&self, entry: &EntryRow) -> Result<bool> {
        self.insert("entries", entry, "ON CONFLICT (entry_id) DO NOTHING")
    }

    fn find_entry(&self, entry_id: Uuid) -> Result<Option<EntryRow>> {
        Ok(self.select("entries WHERE entry_id = ?", [entry_id])?.pop())
    }

    fn entries(&self, episode: EpisodeKey, positions: Range<u64>) -> Result<Vec<EntryRow>> {
        self.select(&format!("entries WHERE {IN_RANGE} ORDER BY id"), range(episode, positions))
    }

    fn update_entry(&self, entry: &EntryRow) -> Result<()> {
        self.execute(
            "UPDATE entries SET erased = :erased, verifiable = :verifiable, content_row = :content,
                 content_length = :length, salt_row = :salt, source_row = :source, title_row = :title
             WHERE id = :place",
            named_params! {
                ":erased": entry.erased,
                ":verifiable": entry.verifiable,
                ":content": Sql(&entry.content),
                ":length": entry.content_length,
                ":salt": Sql(&entry.salt),
                ":source": Sql(&entry.source),
                ":title": Sql(&entry.title),
                ":place": Sql(&entry.place),
            },
        )
    }

    fn insert_node(&self, node: &NodeRow) -> Result<()> {
        self.insert(node.track().as_str(), node, "").map(drop)
    }

    fn find_node(&self, node_id: Uuid) -> Result<Option<NodeRow>> {
        match self.select("segments WHERE node_id = ?", [node_id])?.pop() {
            None => Ok(self.select("signals WHERE node_id = ?", [node_id])?.pop()),
            segment => Ok(segment),
        }
    }

    fn nodes(
        &self,
        episode: EpisodeKey,
        track: Track,
        positions: Range<u64>,
    ) -> Result<Vec<NodeRow>> {
        self.select(&format!("{track} WHERE {IN_RANGE} ORDER BY id"), range(episode, positions))
    }

    fn update_node(&self, node: &NodeRow) -> Result<()> {
        let sql = format!(
            "UPDATE {} SET erased = :erased, content_row = :content, content_length = :length,
                 salt_row = :salt WHERE id = :place",
            node.track()
        );
        self.execute(
            &sql,
            named_params! {
                ":erased": node.erased,
                ":content": Sql(&node.content),
                ":length": node.content_length,
                ":salt": Sql(&node.salt),
                ":place": Sql(&node.place),
            },
        )
    }
}
