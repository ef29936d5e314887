//! Destroying content and salts, and making sure that the bytes are gone (§4.9.2, G-43).

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    thread,
    time::{Duration, Instant},
};

use astp_context::{Capture, Episode, Tombstone, Uuid, entry_hashes};
use astp_core::audit::Event;
use encoding::object;
use rusqlite::{Connection, params};
use serde::Serialize;

use crate::{
    Batch, Error, Result, Store, audit, columns,
    episode::{EpisodeRow, Loaded, Place},
    ids,
    open::WRITE_PATIENCE,
    secrets::{CONTENTS, SALTS, SOURCES},
};

/// Why entries are erased, and by whom. These words go on the tombstone, and can never be erased.
#[derive(Debug, Clone)]
#[must_use]
pub struct Erasure {
    authority: String,
    request: String,
    by: String,
    forget_source: bool,
    patience: Duration,
}

impl Erasure {
    /// Names the obligation invoked, such as `GDPR-Art17`. [`Self::request`] and [`Self::by`] must follow.
    pub fn under(authority: &str) -> Self {
        let patience = Duration::from_secs(5);
        Self {
            authority: authority.into(),
            request: String::new(),
            by: String::new(),
            forget_source: false,
            patience,
        }
    }

    /// Names the request.
    pub fn request(self, request_id: &str) -> Self {
        Self { request: request_id.into(), ..self }
    }

    /// Names who erases.
    pub fn by(self, who: &str) -> Self {
        Self { by: who.into(), ..self }
    }

    /// Whether to destroy each entry's `source_ref` too.
    pub fn forget_source(self, forget_source: bool) -> Self {
        Self { forget_source, ..self }
    }

    /// How long to wait for readers that hold the old bytes in view. Five seconds by default.
    pub fn patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }
}

/// What an erasure changed. An entry that was erased before is in neither list.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Erased {
    /// The entries whose content and salt were destroyed.
    pub erased: Vec<Uuid>,
    /// The entries whose `source_ref` was destroyed.
    pub sources_forgotten: Vec<Uuid>,
}

impl Store {
    /// Destroys the content and salt of each entry, all or none, and leaves every root as it was.
    ///
    /// It succeeds only once the bytes are in no file of the store; see [`Error::ErasureUnfinished`].
    pub fn erase(&mut self, entry_ids: &[Uuid], erasure: &Erasure) -> Result<Erased> {
        if [&erasure.authority, &erasure.request, &erasure.by]
            .iter()
            .any(|word| word.trim().is_empty())
        {
            return Err(Error::BadName("an erasure needs an authority, a request and who erases"));
        }
        let erased = self.batch(|batch| {
            let mut by_episode = BTreeMap::<_, BTreeSet<_>>::new();
            for &entry_id in entry_ids {
                let (episode, position) = EpisodeRow::of_entry(&batch.db, entry_id)?;
                by_episode.entry(episode.episode_id).or_default().insert(position);
            }
            let mut erased = Erased::default();
            for (episode_id, positions) in by_episode {
                batch.erase_in(
                    &EpisodeRow::get(&batch.db, episode_id)?,
                    &positions,
                    erasure,
                    &mut erased,
                )?;
            }
            if erased != Erased::default() {
                columns::execute(&batch.db, "UPDATE state SET erasures = erasures + 1", [])?;
            }
            Ok::<_, Error>(erased)
        })?;
        scrub_log(&self.db, erasure.patience).map(|()| erased)
    }
}

impl Batch<'_> {
    fn erase_in(
        &self,
        row: &EpisodeRow,
        positions: &BTreeSet<usize>,
        erasure: &Erasure,
        all: &mut Erased,
    ) -> Result<()> {
        let Loaded { mut episode, places } = row.load(&self.db)?;
        let (mut erased, mut forgotten) = (Vec::new(), Vec::new());
        for &position in positions {
            let (entry, place) = (&mut episode.entries[position], &places[position]);
            if let Some(source_row) = place.source_row.filter(|_| erasure.forget_source) {
                SOURCES.zero(&self.db, source_row)?;
                columns::execute(
                    &self.db,
                    "UPDATE entries SET source_row = NULL WHERE id = ?",
                    [place.row],
                )?;
                forgotten.push(entry.entry_id);
            }
            let only_its_source =
                erasure.forget_source && entry.capture == Capture::DeclaredIncomplete;
            if !entry.is_erased() && !only_its_source {
                entry.erase()?;
                self.destroy(place, row.seal.is_some(), erasure)?;
                erased.push(entry.entry_id);
            }
        }

        if row.seal.is_some() {
            let new: HashSet<_> = erased.iter().collect();
            for tombstone in
                tombstones(&self.db, row, &episode)?.iter().filter(|t| new.contains(&t.entry_id))
            {
                self.append(&tombstone.append_event(), &erasure.by)?;
            }
        }
        for (event, entries) in [
            (audit::CONTENT_ERASED, if row.seal.is_some() { &[] } else { &erased[..] }),
            (audit::SOURCE_FORGOTTEN, &forgotten),
        ] {
            if !entries.is_empty() {
                let why = object! { "erasure_authority" => &erasure.authority, "erasure_request_id" => &erasure.request };
                self.append(
                    &Event::new(row.episode_id, event, why).affecting(entries),
                    &erasure.by,
                )?;
            }
        }
        all.erased.extend(erased);
        all.sources_forgotten.extend(forgotten);
        Ok(())
    }

    fn destroy(&self, place: &Place, sealed: bool, erasure: &Erasure) -> Result<()> {
        place
            .content
            .iter()
            .flat_map(|content| content.rows())
            .try_for_each(|row| CONTENTS.zero(&self.db, row))?;
        place.salt_row.iter().try_for_each(|&row| SALTS.zero(&self.db, row))?;
        // A seal has fixed `verifiable`; before one, the entry will now seal as attested.
        let sql = "UPDATE entries SET erased = 1, verifiable = verifiable AND ?,
                   content_row = NULL, content_length = NULL, salt_row = NULL WHERE id = ?";
        columns::execute(&self.db, sql, params![sealed, place.row])?;
        let values = params![
            place.row,
            ids::random()?,
            self.now().millis(),
            erasure.authority,
            erasure.request,
            erasure.by
        ];
        columns::execute(&self.db, "INSERT INTO erasures VALUES (?, ?, ?, ?, ?, ?)", values)
            .map(drop)
    }
}

/// The tombstones of a sealed episode.
pub(crate) fn tombstones(
    db: &Connection,
    row: &EpisodeRow,
    episode: &Episode,
) -> Result<Vec<Tombstone>> {
    if !episode.entries.iter().any(|entry| entry.is_erased()) {
        return Ok(Vec::new());
    }
    let hashes = entry_hashes(episode.episode_id, &episode.entries)?;
    let sql = "SELECT entry - ?1, tombstone_id, erased_at, authority, request_id, erased_by FROM erasures WHERE entry BETWEEN ?1 AND ?2";
    columns::all(db, sql, row.rows(), |erasure| {
        let position: usize = erasure.get(0)?;
        Ok(Tombstone {
            tombstone_id: erasure.get(1)?,
            episode_id: episode.episode_id,
            entry_id: episode.entries[position].entry_id,
            entry_hash: hashes[position],
            erased_at: columns::time(erasure, 2)?,
            erasure_authority: erasure.get(3)?,
            erasure_request_id: erasure.get(4)?,
            erased_by: erasure.get(5)?,
        })
    })
}

/// The number of the latest erasure, if the write-ahead log may still hold what it erased.
pub(crate) fn unscrubbed(db: &Connection) -> Result<Option<i64>> {
    columns::first(db, "SELECT erasures FROM state WHERE scrubbed < erasures", [], |row| row.get(0))
}

/// Moves erased pages over the old ones in the database, and empties the write-ahead log.
pub(crate) fn scrub_log(db: &Connection, patience: Duration) -> Result<()> {
    let Some(erasure) = unscrubbed(db)? else { return Ok(()) };
    let truncate = || -> rusqlite::Result<bool> {
        let start = Instant::now();
        // The checkpoint reports `busy` as a value, and does not wait for another checkpoint.
        while db.query_one("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))? {
            if start.elapsed() >= patience {
                return Ok(false);
            }
            thread::sleep(Duration::from_millis(5));
        }
        Ok(true)
    };
    db.busy_timeout(patience.min(WRITE_PATIENCE))?;
    let truncated = truncate();
    db.busy_timeout(WRITE_PATIENCE)?;
    match truncated {
        Ok(true) => columns::execute(db, "UPDATE state SET scrubbed = max(scrubbed, ?)", [erasure])
            .map(drop),
        Ok(false) => Err(Error::ErasureUnfinished("another connection is using the store".into())),
        Err(error) => Err(Error::ErasureUnfinished(format!("SQLite reports: {error}"))),
    }
}
