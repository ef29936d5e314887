use std::{collections::HashSet, slice};

use super::{
    Postgres,
    columns::{Columns, column, columns},
};
use crate::{
    Result,
    rows::{EpisodeKey, ErasureRow, Erasures, Place, Track},
};

columns!(ErasureRow at place {
    track, tombstone_id, entry_hash, earlier_tombstone_id, erased_at, authority, request_id, erased_by,
});

const AT: &str = "episode = $1 AND position = $2 AND track = $3";

impl Erasures for Postgres {
    fn insert_erasure(&self, erasure: &ErasureRow) -> Result<()> {
        let ErasureRow { place, track, .. } = erasure;
        self.note_change(*place)?;
        self.insert("erasures", slice::from_ref(erasure), "")?;
        if !self.work.borrow().to_rekey.contains(&place.episode) {
            return Ok(());
        }
        let sql = format!("UPDATE erasures SET master = $4 WHERE {AT}");
        self.execute(&sql, &[&place.episode, &place.position, track, &self.keyring()?.current])
    }

    fn update_erasure(&self, row: &ErasureRow) -> Result<()> {
        let ErasureRow { place, track, tombstone_id, earlier_tombstone_id, .. } = row;
        let sql =
            format!("UPDATE erasures SET tombstone_id = $4, earlier_tombstone_id = $5 WHERE {AT}");
        self.execute(
            &sql,
            &[&place.episode, &place.position, track, tombstone_id, earlier_tombstone_id],
        )
    }

    fn erasure(&self, track: Track, place: Place) -> Result<Option<ErasureRow>> {
        Ok(self
            .select(&format!("erasures WHERE {AT}"), &[&place.episode, &place.position, &track])?
            .pop())
    }

    fn erasures(&self, episode: EpisodeKey, track: Track) -> Result<Vec<ErasureRow>> {
        if self.work.borrow_mut().begun(episode).is_some() {
            return Ok(Vec::new());
        }
        self.select(
            "erasures WHERE episode = $1 AND track = $2 ORDER BY position",
            &[&episode, &track],
        )
    }

    fn pending_erasures(&self) -> Result<HashSet<(Track, Place)>> {
        let sql = "SELECT track, episode, position FROM erasures WHERE master >= $1";
        let pending = self.all(sql, &[&self.oldest_master()?], |row| {
            let place =
                Place { episode: column(row, "episode")?, position: column(row, "position")? };
            Ok((column(row, "track")?, place))
        })?;
        Ok(pending.into_iter().collect())
    }

    fn erasures_where(&self, is_wanted: &dyn Fn(&ErasureRow) -> bool) -> Result<Vec<ErasureRow>> {
        let (sql, mut wanted) = (format!("SELECT {} FROM erasures", ErasureRow::NAMES), Vec::new());
        self.each(&sql, |row| {
            ErasureRow::read(row).map(|row| wanted.extend(Some(row).filter(is_wanted)))
        })?;
        Ok(wanted)
    }
}
