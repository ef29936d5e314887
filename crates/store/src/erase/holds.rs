//! Legal holds. A hold's selectors may name a person, so they are erasable, and only its name is audited.

use std::collections::BTreeSet;

use astp_context::Timestamp;
use astp_core::protocol::audit::Event;
use ctxseal_db::{Db, EpisodeRow, from_json, to_json};
use encoding::{nfc, object};
use serde::{Deserialize, Serialize};

use crate::{Batch, CheckReport, Error, Result, Selector, Store, audit, erase::PATIENCE};

const PLACED: &str = "HOLD_PLACED";
const RELEASED: &str = "HOLD_RELEASED";

/// An order to erase nothing in some episodes, among them any that are recorded later.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hold {
    /// Its name.
    pub name: String,
    /// The episodes that it covers.
    pub selector: Selector,
    /// When it was placed.
    pub placed_at: Timestamp,
    /// By whom.
    pub placed_by: String,
}

/// The holds in force, oldest first.
pub(crate) fn in_force(db: &Db) -> Result<Vec<Hold>> {
    db.holds()?.iter().map(|bytes| from_json(bytes)).collect()
}

pub(crate) fn insert(db: &Db, hold: &Hold) -> Result<()> {
    db.insert_hold(&hold.name, &to_json(hold))
}

/// The holds in force, read once for many episodes.
pub(crate) struct Holds(Vec<Hold>);

impl Holds {
    pub(crate) fn of(db: &Db) -> Result<Self> {
        in_force(db).map(Self)
    }

    /// The names of those that cover `episode`.
    pub(crate) fn on(&self, db: &Db, episode: &EpisodeRow) -> Result<Vec<String>> {
        let name = |hold: &Hold| {
            hold.selector.covers(db, episode).map(|covers| covers.then(|| hold.name.clone()))
        };
        self.0.iter().filter_map(|hold| name(hold).transpose()).collect()
    }

    /// Runs `change`, and refuses it if it takes `episode` out of a hold.
    pub(crate) fn kept_through(
        db: &Db,
        episode: &EpisodeRow,
        change: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let holds = Self::of(db)?;
        let mut lost = holds.on(db, episode)?;
        change()?;
        let still = holds.on(db, episode)?;
        lost.retain(|name| !still.contains(name));
        refuse(episode, lost)
    }
}

/// Refuses to touch an episode that is under these holds, if there are any.
pub(crate) fn refuse(episode: &EpisodeRow, holds: Vec<String>) -> Result<()> {
    if holds.is_empty() { Ok(()) } else { Err(Error::Held(episode.episode_id, holds)) }
}

fn checked_name(name: &str, by: &str) -> Result<String> {
    if name.trim().is_empty() || by.trim().is_empty() {
        return Err(Error::BadName("a hold needs a name, and who places or releases it"));
    }
    Ok(nfc(name.trim()).into())
}

impl Batch<'_> {
    fn audit_hold(&self, event: &'static str, name: &str, by: &str) -> Result<()> {
        self.append(&Event::new(audit::STORE_CHAIN, event, object! { "hold" => name }), by)
            .map(drop)
    }

    pub(crate) fn release_hold(&self, name: &str, by: &str) -> Result<()> {
        let hold = in_force(self.db)?.into_iter().find(|hold| hold.name == name);
        self.db.destroy_hold(&hold.ok_or_else(|| Error::NoHold(name.into()))?.name)?;
        self.has_destroyed.set(true);
        self.audit_hold(RELEASED, name, by)
    }
}

impl Store {
    /// Places a hold. Its name and `by` go into an audit record, and can never be erased.
    pub fn place_hold(&mut self, name: &str, selector: &Selector, by: &str) -> Result<Hold> {
        let name = checked_name(name, by)?;
        if selector.is_empty() {
            return Err(Error::BadValue(
                "say which episodes the hold covers; for all, choose those since 1970-01-01",
            ));
        }
        self.batch_alone(|batch| {
            if in_force(batch.db)?.iter().any(|hold| hold.name == name) {
                return Err(Error::HoldExists(name));
            }
            selector.episodes.iter().try_for_each(|&id| EpisodeRow::get(batch.db, id).map(drop))?;
            let hold = Hold {
                name,
                selector: selector.clone(),
                placed_at: batch.now(),
                placed_by: by.into(),
            };
            insert(batch.db, &hold)?;
            batch.audit_hold(PLACED, &hold.name, by).map(|()| hold)
        })
    }

    /// Releases a hold. It succeeds only once the hold's selectors are in no file of the store.
    pub fn release_hold(&mut self, name: &str, by: &str) -> Result<()> {
        let name = checked_name(name, by)?;
        self.batch_alone(|batch| batch.release_hold(&name, by))?;
        self.db.finish_erasures(PATIENCE)
    }

    /// The holds in force, oldest first.
    pub fn holds(&self) -> Result<Vec<Hold>> {
        self.read(in_force)
    }
}

/// Checks that the holds in force are those that were placed and not released.
pub(crate) fn check(db: &Db, report: &mut CheckReport) -> Result<()> {
    let mut audited = BTreeSet::new();
    for record in db.chain(audit::STORE_CHAIN)? {
        match (&*record.delta_type, record.forward()["hold"].as_str()) {
            (PLACED, Some(name)) => audited.insert(name.to_owned()),
            (RELEASED, Some(name)) => audited.remove(name),
            _ => continue,
        };
    }
    let stored = in_force(db)?.into_iter().map(|hold| hold.name).collect();
    for name in audited.symmetric_difference(&stored) {
        report.fail("audit_disagrees", format!("the hold {name} is not as the audit chain says"));
    }
    Ok(())
}
