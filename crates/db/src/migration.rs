//! Bringing a store of an earlier schema up to date, in one transaction.

use std::{collections::HashMap, time::SystemTime};

use encoding::{Timestamp, Uuid, sha3};

use crate::{
    Db, EpisodeKey, EpisodeRow, Error, Label, LedgerRow, Progress, Result, Track, Waiting,
    driver::VERSION,
    random,
    sql::{Sql, Table},
};

const SHARED_TABLES: &str = include_str!("schema/3.sql");
const _: () =
    assert!(SHARED_TABLES.is_ascii(), "PostgreSQL converts even comments to its encoding");
/// How many episodes are migrated at a time.
const PAGE: usize = 256;
/// Schema 2 numbered each episode's values from 0.
const FIRST_NEW_HANDLE: i64 = 1 << 32;

impl Db {
    /// Whether the tables are of an earlier schema.
    pub fn is_outdated(&self) -> Result<bool> {
        Ok(self.driver.version()? < VERSION)
    }

    /// Brings the tables up to date, within a transaction that writes. Gives the version that they had.
    pub fn migrate(&self, progress: impl Fn(Progress)) -> Result<u32> {
        let from = self.driver.version()?;
        if from == VERSION {
            return Ok(from);
        }
        self.driver.begin_migration(from, &progress)?;
        self.driver.create_tables(SHARED_TABLES)?;
        let keys = self.episode_keys()?;
        let mut done = 0;
        for page in keys.chunks(PAGE) {
            self.migrate_episodes(page[0], page[page.len() - 1])?;
            done += page.len() as u64;
            progress(Progress { what: "episodes", done, total: keys.len() as u64 });
        }
        self.driver.script("DROP TABLE ledger_2")?;
        self.set_secret(&random::bytes()?)?;
        let arrived_at =
            SystemTime::now().try_into().or(Err(Error::BadValue("the clock is before 1970")))?;
        self.driver.end_migration(&|name, bytes, due| {
            let labels = labels_of_waiting_call(&bytes);
            self.put_waiting(&Waiting { name, labels, bytes, arrived_at, due })
        })?;
        Ok(from)
    }

    /// Gives these episodes their heads, and packs their ledgers. What is damaged is left for `check`.
    fn migrate_episodes(&self, first: EpisodeKey, last: EpisodeKey) -> Result<()> {
        let sql =
            format!("SELECT {} FROM episodes WHERE id BETWEEN ?1 AND ?2", EpisodeRow::COLUMNS);
        let rows = self.all(&sql, &[&first, &last], |row| Ok(EpisodeRow::read(row).ok()))?;
        let mut rows = HashMap::from_iter(rows.into_iter().flatten().map(|row| (row.key, row)));
        self.count_turns(&mut rows)?;
        self.pack_ledgers(&mut rows)?;

        let mut rows = Vec::from_iter(rows.into_values());
        rows.sort_by_key(|row| row.key);
        let chains = Vec::from_iter(rows.iter().map(|row| row.episode_id.to_string()));
        let ends = self.last_records(&chains)?;
        let ends =
            HashMap::<_, _>::from_iter(ends.iter().map(|record| (&record.chain_key, record)));
        let noted = |kind| {
            self.retry_notes(&Vec::from_iter(rows.iter().map(|row| note_key(kind, row.episode_id))))
        };
        let begun_by_a_service = noted(b'l')?;
        let with_unread_input = noted(b'u')?;
        for (index, mut row) in rows.into_iter().enumerate() {
            if let Some(end) = ends.get(&chains[index]) {
                row.audit_sequence = end.delta_sequence;
                row.audit_hash = Some(end.record_hash.0);
                row.audit_at = Some(end.wall_clock_time);
            }
            if row.seal.is_none() && begun_by_a_service[index].is_some() {
                // So the next service finds it idle, and seals it.
                row.active_at = Timestamp::from_millis(0).ok();
            }
            row.has_unread_input = with_unread_input[index].is_some();
            row.next_handle = FIRST_NEW_HANDLE;
            self.upsert(&row, "id")?;
        }
        Ok(())
    }

    fn count_turns(&self, rows: &mut HashMap<EpisodeKey, EpisodeRow>) -> Result<()> {
        let spans = Vec::from_iter(rows.keys().map(|&key| (key, 0..u64::MAX)));
        for &track in Track::ALL {
            let is_message =
                if track == Track::Entries { "false" } else { "text_hash IS NOT NULL" };
            let columns = format!("episode, position, {is_message}");
            self.each_within(&columns, track.as_str(), &spans, |turn| {
                let Some(row) = rows.get_mut(&turn.get(0)?) else { return Ok(()) };
                let length = match track {
                    Track::Entries => &mut row.entries,
                    Track::Segments => &mut row.segments,
                    Track::Signals => &mut row.signals,
                };
                *length = turn.get::<u64>(1)? + 1;
                row.messages += u64::from(turn.get::<bool>(2)?);
                Ok(())
            })?;
        }
        Ok(())
    }

    fn pack_ledgers(&self, rows: &mut HashMap<EpisodeKey, EpisodeRow>) -> Result<()> {
        let mut spans = Vec::from_iter(rows.keys().map(|&key| (key, 0..u64::MAX)));
        spans.sort_by_key(|span| span.0);
        let mut packed = Vec::new();
        let mut run = Vec::new();
        self.each_within(LedgerRow::COLUMNS, LedgerRow::NAME, &spans, |stored| {
            let Ok(operation) = LedgerRow::read(stored) else { return Ok(()) };
            if let Some(row) = rows.get_mut(&operation.place.episode) {
                row.operations = operation.place.position + 1;
            }
            if !operation.continues(&run) {
                packed.extend(crate::rows::Run::encode(&std::mem::take(&mut run)));
            }
            run.push(operation);
            Ok(())
        })?;
        for full in &packed {
            self.insert(full)?;
        }
        self.insert_run(&run)
    }
}

/// Schema 2 kept a waiting call as a list of parts, each a list of records with labels.
fn labels_of_waiting_call(bytes: &[u8]) -> Vec<Label> {
    let parts: Vec<Vec<serde_json::Value>> = serde_json::from_slice(bytes).unwrap_or_default();
    let mut labels = Vec::new();
    for (key, member) in
        [("session", "gen_ai.conversation.id"), ("subject", "user.id"), ("service", "service.name")]
    {
        let value = parts.iter().flatten().find_map(|record| record["labels"][member].as_str());
        labels.extend(value.and_then(|value| Label::new(key, value).ok()));
    }
    labels
}

/// The key under which schema 2 noted a fact about an episode.
fn note_key(kind: u8, episode_id: Uuid) -> [u8; 16] {
    sha3([&[kind][..], episode_id.as_bytes()].concat()).0.as_chunks().0[0]
}
