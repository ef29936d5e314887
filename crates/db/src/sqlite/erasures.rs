use std::collections::HashSet;

use super::{
    Sqlite,
    columns::{Columns, Sql, columns},
    turns::WHOLE,
};
use crate::{
    Result,
    rows::{EpisodeKey, ErasureRow, Erasures, Place, Track},
};

columns!(ErasureRow {
    place,
    track,
    tombstone_id,
    entry_hash,
    earlier_tombstone_id,
    erased_at,
    authority,
    request_id,
    erased_by,
});

impl Erasures for Sqlite {
    fn insert_erasure(&self, erasure: &ErasureRow) -> Result<()> {
        self.insert("erasures", erasure, "").map(drop)
    }

    fn update_erasure(&self, row: &ErasureRow) -> Result<()> {
        let sql = "UPDATE erasures SET tombstone_id = ?, earlier_tombstone_id = ?
                   WHERE track = ? AND place = ?";
        self.execute(
            sql,
            (row.tombstone_id, row.earlier_tombstone_id, Sql(&row.track), Sql(&row.place)),
        )
    }

    fn erasure(&self, track: Track, place: Place) -> Result<Option<ErasureRow>> {
        Ok(self.select("erasures WHERE track = ? AND place = ?", (Sql(&track), Sql(&place)))?.pop())
    }

    fn erasures(&self, episode: EpisodeKey, track: Track) -> Result<Vec<ErasureRow>> {
        let [start, end] = [WHOLE.start, WHOLE.end].map(|position| Place { episode, position });
        self.select(
            "erasures WHERE track = ? AND place >= ? AND place < ? ORDER BY place",
            (Sql(&track), Sql(&start), Sql(&end)),
        )
    }

    fn pending_erasures(&self) -> Result<HashSet<(Track, Place)>> {
        // It is not known which of them is the unfinished one.
        let pending =
            if self.unscrubbed()?.is_some() { self.erasures_where(&|_| true)? } else { Vec::new() };
        Ok(pending.iter().map(|row| (row.track, row.place)).collect())
    }

    fn erasures_where(&self, is_wanted: &dyn Fn(&ErasureRow) -> bool) -> Result<Vec<ErasureRow>> {
        let (sql, mut wanted) = (format!("SELECT {} FROM erasures", ErasureRow::NAMES), Vec::new());
        self.all(&sql, [], |row| {
            ErasureRow::read(row).map(|row| wanted.extend(Some(row).filter(is_wanted)))
        })?;
        Ok(wanted)
    }
}
