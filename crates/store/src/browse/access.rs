//! The audit of who read which episode. It holds names and ids, and never what was sought or seen.

use std::collections::HashSet;

use astp_context::{Timestamp, Uuid};
use astp_core::protocol::audit::{Event, Record};
use ctxseal_db::Db;
use encoding::{json::Value, nfc, object};
use serde::Serialize;

use crate::{Error, Result, Selector, Store};

const CHAIN: &str = "ctxseal:readers";
const EPISODES_READ: &str = "EPISODES_READ";
/// The latest record's hash is remembered under this key, since a chain that lost its end would still verify.
pub(crate) const LAST_RECORD: &[u8; 16] = b"ctxseal:readers.";

encoding::vocabulary! {
    /// How someone saw an episode's content.
    Access {
        /// They read its turns.
        Opened = "opened",
        /// They saw lines of it among the results of a search.
        Searched = "searched",
        /// They downloaded evidence of it, or one of its turns.
        Exported = "exported",
    }
}

/// One person's look at one episode.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct AccessRecord {
    /// When.
    pub at: Timestamp,
    /// Who.
    pub by: String,
    /// How.
    pub action: Access,
    /// Which episode.
    pub episode_id: Uuid,
}

impl Store {
    /// Audits that `by` is about to see these episodes. The name can never be erased.
    pub fn note_access(&mut self, by: &str, action: Access, episodes: &[Uuid]) -> Result<()> {
        if by.trim().is_empty() {
            return Err(Error::BadName("reading is audited, and so needs the reader's name"));
        }
        if episodes.is_empty() {
            return Ok(());
        }
        let ids = Value::from_iter(episodes.iter().map(Uuid::to_string));
        let delta = object! { "action" => action.as_str(), "episodes" => ids };
        self.batch_alone(|batch| {
            batch.append(&Event::new(CHAIN, EPISODES_READ, delta.clone()), by)?;
            batch.remember(LAST_RECORD, &last_hash(batch.db)?)
        })
    }

    /// Who read the chosen episodes, oldest first. With `by`, only what was read under that name.
    pub fn accesses(&self, selector: &Selector, by: Option<&str>) -> Result<Vec<AccessRecord>> {
        self.read(|db| {
            let mut accesses = Vec::new();
            for record in db.chain(CHAIN)? {
                if by.is_none_or(|by| nfc(by) == nfc(&record.agent_id)) {
                    let unreadable =
                        || Error::Damaged("a record of who read what cannot be read".into());
                    accesses.extend(accesses_in(&record).ok_or_else(unreadable)?);
                }
            }
            if !selector.is_empty() {
                let chosen = selector.rows(db)?.map(|row| Ok(row?.episode_id));
                let chosen = chosen.collect::<Result<HashSet<_>>>()?;
                accesses.retain(|access| chosen.contains(&access.episode_id));
            }
            Ok(accesses)
        })
    }
}

fn accesses_in(record: &Record) -> Option<Vec<AccessRecord>> {
    let delta = record.forward();
    let action = delta["action"].as_str()?.parse().ok()?;
    let mut accesses = Vec::new();
    for id in delta["episodes"].as_array()? {
        let episode_id = id.as_str()?.parse().ok()?;
        accesses.push(AccessRecord {
            at: record.wall_clock_time,
            by: record.agent_id.to_string(),
            action,
            episode_id,
        });
    }
    Some(accesses)
}

/// Empty if there is no record.
pub(crate) fn last_hash(db: &Db) -> Result<Vec<u8>> {
    Ok(db.chain_end(CHAIN)?.map(|end| end.hash.to_string().into_bytes()).unwrap_or_default())
}
