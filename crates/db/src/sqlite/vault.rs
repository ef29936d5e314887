//! The tables of erasable bytes. Their rows are only appended, or overwritten with as many bytes, and no
//! index holds their values: anything else lets SQLite leave a stale copy behind when it moves a row.

use std::time::Duration;

use encoding::{Digest, Uuid, sha3};

use super::Sqlite;
use crate::{
    CHUNK, EpisodeKey, Error, Handle, Label, Result, Secret, Shelf,
    driver::{Sealed, Vault},
    formats::unreadable,
    sql::{Insert, List, Param, Params, Row, Sql, Statements},
};

pub(super) const IS_ZEROED: &str = "bytes = zeroblob(length(bytes))";

/// Each erasable table, and a query for the ids of its rows that something points to.
pub(super) fn erasable_tables() -> Vec<(&'static str, String)> {
    let of_turns = |columns| {
        let select = |table| format!("SELECT {columns} FROM {table}");
        ["entries", "segments", "signals"].map(select).join(" UNION ALL ")
    };
    let chunks = format!(
        "WITH RECURSIVE chunks (id, rest) AS (
             {} UNION ALL SELECT id + 1, rest - {CHUNK} FROM chunks WHERE rest BETWEEN {CHUNK} + 1 AND 1 << 32
         ) SELECT id FROM chunks",
        of_turns("content, content_length")
    );
    let labels = format!(
        "SELECT labels.id FROM labels JOIN episodes ON episodes.id = episode WHERE NOT {IS_ZEROED}"
    );
    let tables = [
        ("contents", chunks),
        ("salts", of_turns("salt AS id") + " UNION ALL SELECT fingerprints FROM calls"),
        ("sources", "SELECT source AS id FROM entries".into()),
        ("titles", "SELECT title AS id FROM entries".into()),
        ("labels", labels.clone()),
        ("label_checksums", labels),
        ("holds", format!("SELECT id FROM holds WHERE NOT {IS_ZEROED}")),
        (
            "slots",
            "SELECT master AS id FROM waiting UNION ALL SELECT master FROM store_secret".into(),
        ),
    ];
    tables.map(|(table, ids)| (table, format!("SELECT id FROM ({ids}) WHERE id NOT NULL"))).into()
}

fn table(shelf: Shelf) -> &'static str {
    match shelf {
        Shelf::Content => "contents",
        Shelf::Salt => "salts",
        Shelf::Source => "sources",
        Shelf::Title => "titles",
    }
}

/// A value's chunks are consecutive rows.
fn row_id(secret: Secret, chunk: usize) -> i64 {
    secret.handle.0.saturating_add(chunk as i64)
}

fn stored(label: &Label) -> Vec<u8> {
    label.to_string().into_bytes()
}

/// Reads a row whose second column is a label.
fn read_label(row: &Row) -> Result<Label> {
    row.get::<String>(1)?.parse().or(Err(unreadable()))
}

fn checksum(episode: EpisodeKey, label: &[u8]) -> Vec<u8> {
    sha3([&episode.0.to_be_bytes()[..], label].concat()).0[..8].to_vec()
}

impl Sqlite {
    /// Adds a row at the end of a table, and gives its id, which is the first of `columns`.
    fn append(&self, table: &'static str, columns: &'static str, values: &Params) -> Result<i64> {
        let known = self.last_ids.borrow().get(table).copied();
        let id = 1 + match known {
            Some(last) => last,
            None => self.one(&format!("SELECT coalesce(max(id), 0) FROM {table}"), &[])?,
        };
        self.last_ids.borrow_mut().insert(table, id);
        let values = [id.value()].into_iter().chain(values.iter().map(|value| value.value()));
        self.add(Insert { table, replace_by: None, columns }, &Vec::from_iter(values))?;
        Ok(id)
    }

    fn insert_checksum(&self, id: i64, episode: EpisodeKey, label: &[u8]) -> Result<()> {
        let insert =
            Insert { table: "label_checksums", replace_by: Some("id"), columns: "id, bytes" };
        self.add(insert, &[id.value(), checksum(episode, label).value()])
    }

    /// Gives each label of an earlier schema its checksum.
    pub(super) fn add_label_checksums(&self) -> Result<()> {
        let sql =
            format!("SELECT id, episode, bytes FROM labels WHERE NOT {IS_ZEROED} ORDER BY id");
        self.each(&sql, &[], |row| {
            self.insert_checksum(row.get(0)?, row.get(1)?, &row.get::<Vec<u8>>(2)?)
        })
    }

    /// Names the episodes that have a label which does not match its checksum.
    pub(super) fn label_faults(&self) -> Result<Vec<String>> {
        let sql = "SELECT episode_id, episode, labels.bytes, label_checksums.bytes
                   FROM labels JOIN label_checksums USING (id) JOIN episodes ON episodes.id = episode
                   WHERE labels.bytes != zeroblob(length(labels.bytes))";
        let mut faults = Vec::new();
        self.each(sql, &[], |row| {
            if checksum(row.get(1)?, &row.get::<Vec<u8>>(2)?) != row.get::<Vec<u8>>(3)? {
                faults.push(format!("a label of episode {} was changed", row.get::<Uuid>(0)?));
            }
            Ok(())
        })?;
        Ok(faults)
    }
}

impl Vault for Sqlite {
    fn keep(&self, proposed: Secret, number: usize, bytes: &[u8]) -> Result<Secret> {
        let id = self.append(table(proposed.shelf), "id, bytes", &[&bytes])?;
        let secret = Secret { handle: Handle(id - number as i64), ..proposed };
        if number > 0 && secret.handle != proposed.handle {
            return Err(Error::BadValue(
                "no other content can be kept while a stream is being read",
            ));
        }
        Ok(secret)
    }

    fn chunk(&self, secret: Secret, number: usize) -> Result<Option<Vec<u8>>> {
        let sql = ["SELECT bytes FROM ", table(secret.shelf), " WHERE id = ?1"].concat();
        Ok(self.column(&sql, &[&row_id(secret, number)])?.pop())
    }

    fn destroy(&self, secret: Secret, chunks: usize) -> Result<()> {
        let sql = format!("UPDATE {} SET {IS_ZEROED} WHERE id = ?1", table(secret.shelf));
        (0..chunks).try_for_each(|number| self.execute(&sql, &[&row_id(secret, number)]))
    }

    fn insert_label(&self, episode: EpisodeKey, label: &Label) -> Result<()> {
        let id = self.append("labels", "id, episode, bytes", &[&episode, &stored(label)])?;
        self.insert_checksum(id, episode, &stored(label))
    }

    fn destroy_label(&self, episode: EpisodeKey, label: &Label) -> Result<()> {
        let ids = "SELECT id FROM labels WHERE episode = ?1 AND bytes = ?2";
        for table in ["label_checksums", "labels"] {
            let sql = format!("UPDATE {table} SET {IS_ZEROED} WHERE id IN ({ids})");
            self.execute(&sql, &[&episode, &stored(label)])?;
        }
        Ok(())
    }

    fn labels(&self, episodes: &[EpisodeKey]) -> Result<Vec<(EpisodeKey, Label)>> {
        let sql = format!(
            "SELECT episode, bytes FROM labels WHERE episode = ANY (?1) AND NOT {IS_ZEROED}"
        );
        self.all(&sql, &[&List(episodes)], |row| Ok((row.get(0)?, read_label(row)?)))
    }

    fn episodes_labelled(&self, label: &Label) -> Result<Vec<EpisodeKey>> {
        self.column(
            "SELECT episode FROM labels NOT INDEXED WHERE bytes = ?1 ORDER BY episode",
            &[&stored(label)],
        )
    }

    fn each_label(&self, visit: &mut dyn FnMut(Uuid, Label)) -> Result<()> {
        let sql = format!(
            "SELECT episode_id, bytes FROM labels JOIN episodes ON episodes.id = episode
             WHERE NOT {IS_ZEROED} ORDER BY episode"
        );
        self.each(&sql, &[], |row| {
            visit(row.get(0)?, read_label(row)?);
            Ok(())
        })
    }

    fn insert_hold(&self, name: &str, hold: &[u8]) -> Result<()> {
        self.execute("INSERT INTO holds (name, bytes) VALUES (?1, ?2)", &[&name, &hold])
    }

    fn destroy_hold(&self, name: &str) -> Result<()> {
        self.execute(&format!("UPDATE holds SET {IS_ZEROED} WHERE name = ?1"), &[&name])
    }

    fn holds(&self) -> Result<Vec<Vec<u8>>> {
        self.column(&format!("SELECT bytes FROM holds WHERE NOT {IS_ZEROED} ORDER BY id"), &[])
    }

    /// Slots come in powers of two, so that a free one soon fits another value.
    fn seal(&self, _table: &str, _name: Digest, bytes: &[u8]) -> Result<Sealed> {
        let mut padded = bytes.to_vec();
        padded.resize(bytes.len().next_power_of_two(), 0);
        let take = "DELETE FROM free_slots
                    WHERE size = ?1 AND slot = (SELECT min(slot) FROM free_slots WHERE size = ?1) RETURNING slot";
        let slot = match self.column(take, &[&padded.len()])?.pop() {
            Some(free) => {
                self.execute("UPDATE slots SET bytes = ?2 WHERE id = ?1", &[&free, &padded])?;
                free
            }
            None => {
                self.execute("INSERT INTO slots (bytes) VALUES (?1)", &[&padded])?;
                self.db.get()?.last_insert_rowid()
            }
        };
        Ok(Sealed { master: slot, sealed: (bytes.len() as u64).to_be_bytes().into() })
    }

    fn open(&self, _table: &str, _name: Digest, value: &Sealed) -> Result<Vec<u8>> {
        let length =
            value.sealed.as_slice().try_into().map(u64::from_be_bytes).or(Err(unreadable()))?;
        self.one("SELECT substr(bytes, 1, ?2) FROM slots WHERE id = ?1", &[&value.master, &length])
    }

    fn discard(&self, value: &Sealed) -> Result<()> {
        self.execute(&format!("UPDATE slots SET {IS_ZEROED} WHERE id = ?1"), &[&value.master])?;
        self.execute(
            "INSERT INTO free_slots SELECT length(bytes), id FROM slots WHERE id = ?1",
            &[&value.master],
        )
    }

    fn strays(&self) -> Result<Vec<(&'static str, u64)>> {
        let count = |(table, held): (&'static str, String)| {
            let sql = format!(
                "SELECT count(*) FROM {table} WHERE id NOT IN ({held}) AND NOT {IS_ZEROED}"
            );
            Ok((table, self.one(&sql, &[])?))
        };
        erasable_tables().into_iter().map(count).collect()
    }

    fn note_erasure(&self) -> Result<()> {
        self.execute("UPDATE state SET erasures = erasures + 1", &[])
    }

    fn has_unfinished_erasure(&self) -> Result<bool> {
        Ok(self.unscrubbed()?.is_some())
    }

    fn finish_erasures(&self, timeout: Duration) -> Result<()> {
        self.scrub(timeout)
    }

    fn has_space_to_give_back(&self) -> Result<bool> {
        self.one("SELECT compacted < erasures FROM state", &[])
    }

    fn compact(&self, timeout: Duration) -> Result<()> {
        let erasures: i64 = self.one("SELECT erasures FROM state", &[])?;
        self.rebuild()?;
        self.empty_log(timeout)?;
        self.scrub(timeout)?;
        self.execute("UPDATE state SET compacted = ?1", &[&erasures])
    }
}
