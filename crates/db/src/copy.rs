//! Copying a whole store: page by page between two files, and otherwise row by row.

use encoding::nfc;

use crate::{
    CallKey, CallRow, Db, EpisodeKey, EpisodeRow, Error, Handle, Kept, Location, Place, Result,
    Shelf, Track, each_entry,
    kept::stored_chunk,
    pages,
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
    let old_keys = from.episode_keys()?;
    let mut new_keys = Vec::new();
    let new_key = |new_keys: &[EpisodeKey], old: EpisodeKey| {
        let found = old_keys.binary_search(&old).ok().and_then(|index| new_keys.get(index));
        found.copied().ok_or_else(crate::cache::no_episode)
    };
    for &old in &old_keys {
        let row = EpisodeRow::at(from, old)?;
        let empty = EpisodeRow { messages: 0, label_count: 0, next_handle: 0, ..row.clone() };
        let key = to.insert_episode(empty)?;
        new_keys.push(key);
        let conversation = row.conversation.map(|first| new_key(&new_keys, first)).transpose()?;
        to.update_episode(key, |row| row.conversation = conversation)?;
        copy_episode(from, to, &row, key)?;
    }
    copy_table(from, to, |row: CallKey| {
        Ok(CallKey {
            place: Place { episode: new_key(&new_keys, row.place.episode)?, ..row.place },
            ..row
        })
    })?;

    let mut copied = Ok(());
    from.each_record(&mut |record| {
        if copied.is_ok() {
            copied = to.insert(&AuditRow::of(&nfc(&record.chain_key), &record));
        }
    })?;
    copied?;
    to.set_secret(from.secret()?)?;
    copy_table::<RetryNote>(from, to, Ok)?;
    from.each_waiting(|call| to.put_waiting(&call))?;
    from.settings()?.iter().try_for_each(|(name, value)| to.set_setting(name, Some(value)))?;
    for hold in from.holds()? {
        to.insert_hold(&crate::from_json::<Named>(&hold)?.name, &hold)?;
    }

    from.links(None)?.iter().try_for_each(|link| to.put_link(link))?;
    from.proposals()?.iter().try_for_each(|proposal| to.put_proposal(proposal))?;
    from.memberships(None)?.iter().try_for_each(|record| to.put_membership(record))?;
    from.declarations(None)?.iter().try_for_each(|record| to.insert_declaration(record))?;

    for page in pages(0..from.log_size()?) {
        let leaves = from.leaves(page.clone())?;
        if leaves.len() != page.count() {
            return Err(Error::Damaged("a leaf of the log is missing".into()));
        }
        to.insert_leaves(&leaves)?;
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
    let moved = |place: Place| Place { episode: key, ..place };
    each_entry(from, row.key, 0, |mut entry| {
        [entry.content, entry.salt, entry.source, entry.title] =
            copy_values(from, to, key, entry.kept())?;
        entry.place = moved(entry.place);
        to.insert_entry(&entry)
    })?;
    for track in [Track::Segments, Track::Signals] {
        for mut node in row.nodes(from, track)? {
            [node.content, node.salt, _, _] = copy_values(from, to, key, node.kept())?;
            node.place = moved(node.place);
            to.insert_node(&node)?;
        }
    }
    for call in from.calls_within(&[(row.key, 0..u64::MAX)])? {
        let copied = call
            .secret()
            .map(|old| to.keep(key, old.shelf, &stored_chunk(from, old, 0)?))
            .transpose()?;
        to.insert_call(&CallRow {
            place: moved(call.place),
            fingerprints: copied.map(|new| new.handle),
            ..call
        })?;
    }
    for mut erasure in from.erasures(row.key)? {
        erasure.place = moved(erasure.place);
        to.insert_erasure(&erasure)?;
    }
    for mut operation in from.operations(row.key)? {
        operation.place = moved(operation.place);
        to.insert_operation(&operation)?;
    }
    from.labels(row.key)?.iter().try_for_each(|label| to.insert_label(key, label))?;
    from.witnesses(row.episode_id)?
        .iter()
        .try_for_each(|record| to.insert_witness(record).map(drop))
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
