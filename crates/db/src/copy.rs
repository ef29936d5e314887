//! Copying a whole store: page by page between two files, and otherwise row by row.

use std::collections::HashMap;

use encoding::nfc;

use crate::{
    CallKey, Db, EpisodeKey, EpisodeRow, Error, Handle, Kept, LeafRow, Location, Result, Shelf,
    Track,
    cache::no_episode,
    each_entry,
    kept::stored_chunk,
    rows::{AuditRow, RetryNote},
    sql::{Sql, Table},
    sqlite::Sqlite,
};

impl Db {
    /// Makes a store at `target`, unless there is one, from the snapshot that this transaction reads.
    /// Nothing can open the copy until `finish` is done.
    pub fn copy_to<T>(
        &self,
        target: &Location,
        finish: impl FnOnce(Self) -> Result<T>,
    ) -> Result<Option<T>> {
        if let Some(folder) = target.folder().filter(|_| !self.is_shared()) {
            return Sqlite::create_with(
                folder,
                |draft| self.driver.write_copy(draft),
                |copy| finish(Self::over(copy)),
            );
        }
        Self::create(target, |copy| {
            let transaction = copy.begin_write(&|| ())?;
            copy.migrate(|_| ())?;
            transfer(self, &copy)?;
            transaction.commit()?;
            finish(copy)
        })
    }
}

/// Kept trees are left behind, since they are built again when needed.
fn transfer(from: &Db, to: &Db) -> Result<()> {
    let mut new_keys = HashMap::new();
    for old in from.episode_keys()? {
        let row = EpisodeRow::at(from, old)?;
        let empty = EpisodeRow { messages: 0, label_count: 0, next_handle: 0, ..row.clone() };
        let key = to.insert_episode(empty)?;
        new_keys.insert(old, key);
        if let Some(first) = row.conversation {
            let first = *new_keys.get(&first).ok_or_else(no_episode)?;
            to.update_episode(key, |row| row.conversation = Some(first))?;
        }
        copy_episode(from, to, &row, key)?;
    }
    copy_table(from, to, |mut row: CallKey| {
        row.place.episode = *new_keys.get(&row.place.episode).ok_or_else(no_episode)?;
        Ok(row)
    })?;

    from.each_record(|record| to.insert(&AuditRow::of(&nfc(&record.chain_key), &record)))?;
    to.set_secret(from.secret()?)?;
    copy_table::<RetryNote>(from, to, Ok)?;
    from.each_waiting(|call| to.put_waiting(&call))?;
    for (name, value) in &from.settings()? {
        to.set_setting(name, Some(value))?;
    }
    for hold in from.holds()? {
        to.insert_hold(&crate::from_json::<Named>(&hold)?.name, &hold)?;
    }

    for link in &from.links(None)? {
        to.put_link(link)?;
    }
    for proposal in &from.proposals()? {
        to.put_proposal(proposal)?;
    }
    for record in &from.memberships(None)? {
        to.put_membership(record)?;
    }
    for record in &from.declarations(None)? {
        to.insert_declaration(record)?;
    }

    copy_table::<LeafRow>(from, to, Ok)?;
    let leaves: u64 = to.one("SELECT count(*) FROM log_leaves", &[])?;
    if leaves != to.log_size()? {
        return Err(Error::Damaged("a leaf of the log is missing".into()));
    }
    copy_table::<crate::IdentityRow>(from, to, Ok)?;
    copy_table::<crate::StampRow>(from, to, Ok)?;
    copy_table::<crate::CheckpointRow>(from, to, Ok)
}

/// A hold is JSON that has its name.
#[derive(serde::Deserialize)]
struct Named {
    name: String,
}

fn copy_table<T: Table>(from: &Db, to: &Db, change: impl Fn(T) -> Result<T>) -> Result<()> {
    from.each(&format!("SELECT {} FROM {}", T::COLUMNS, T::NAME), &[], |row| {
        to.insert(&change(T::read(row)?)?)
    })
}

fn copy_episode(from: &Db, to: &Db, row: &EpisodeRow, key: EpisodeKey) -> Result<()> {
    each_entry(from, row.key, 0, |mut entry| {
        [entry.content, entry.salt, entry.source, entry.title] =
            copy_values(from, to, key, entry.kept())?;
        entry.place.episode = key;
        to.insert_entry(&entry)
    })?;
    for track in [Track::Segments, Track::Signals] {
        for mut node in row.nodes(from, track)? {
            [node.content, node.salt, _, _] = copy_values(from, to, key, node.kept())?;
            node.place.episode = key;
            to.insert_node(&node)?;
        }
    }
    for mut call in from.calls_within(&[(row.key, 0..u64::MAX)])? {
        if let Some(old) = call.secret() {
            call.fingerprints = Some(to.keep(key, old.shelf, &stored_chunk(from, old, 0)?)?.handle);
        }
        call.place.episode = key;
        to.insert_call(&call)?;
    }
    for mut erasure in from.erasures(row.key)? {
        erasure.place.episode = key;
        // The copy never had its values.
        erasure.master = None;
        to.insert_erasure(&erasure)?;
    }
    for mut operation in from.operations(row.key)? {
        operation.place.episode = key;
        to.insert_operation(&operation)?;
    }
    for label in &from.labels(row.key)? {
        to.insert_label(key, label)?;
    }
    for record in &from.witnesses(row.episode_id)? {
        to.insert_witness(record)?;
    }
    Ok(())
}

/// Copies a turn's content, salt, source and title as they are stored, and gives their new handles.
fn copy_values(from: &Db, to: &Db, episode: EpisodeKey, kept: Kept) -> Result<[Option<Handle>; 4]> {
    let copy = |shelf, chunks: usize| -> Result<Option<Handle>> {
        let Some(old) = kept.secret(shelf) else { return Ok(None) };
        let new = to.keep(episode, shelf, &stored_chunk(from, old, 0)?)?;
        for number in 1..chunks {
            to.keep_chunk(new, number, &stored_chunk(from, old, number)?)?;
        }
        Ok(Some(new.handle))
    };
    let chunks = kept.content().map_or(0, |content| content.chunk_count());
    Ok([
        copy(Shelf::Content, chunks)?,
        copy(Shelf::Salt, 1)?,
        copy(Shelf::Source, 1)?,
        copy(Shelf::Title, 1)?,
    ])
}
