//! Legal holds. A hold's selectors may name a person, so they are erasable, and are audited only as a salted hash.

use astp_context::{Digest, Timestamp};
use astp_core::protocol::audit::Event;
use ctxseal_db::{Db, EpisodeRow, Waiting, from_json, random, to_json};
use encoding::{Preimage, json::Value, nfc, object};
use serde::{Deserialize, Serialize};

use crate::{Batch, Error, Label, RECORDER, Result, Selector, Store, audit};

pub(crate) const PLACED: &str = "HOLD_PLACED";
pub(crate) const RELEASED: &str = "HOLD_RELEASED";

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

/// A hold as it is stored.
#[derive(Serialize)]
struct Salted {
    #[serde(flatten)]
    hold: Hold,
    /// It goes with the hold, after which the audited hash confirms no guess.
    salt: Digest,
}

/// `SHA3-256("CTXSEAL_HOLD:v1:" ‖ stored)`, where `stored` is the JSON of a [`Salted`].
pub(crate) fn commitment(stored: &[u8]) -> Digest {
    Preimage::new("CTXSEAL_HOLD:v1:").raw(stored).finish()
}

/// The holds in force, oldest first.
pub(crate) fn in_force(db: &Db) -> Result<Vec<Hold>> {
    db.holds()?.iter().map(|stored| from_json(stored)).collect()
}

/// The holds in force, read once for many episodes.
pub(crate) struct Holds(Vec<Hold>);

impl Holds {
    pub(crate) fn of(db: &Db) -> Result<Self> {
        in_force(db).map(Self)
    }

    /// The names of those that cover `episode`.
    pub(crate) fn on(&self, db: &Db, episode: &EpisodeRow) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for hold in &self.0 {
            if hold.selector.covers(db, episode)? {
                names.push(hold.name.clone());
            }
        }
        Ok(names)
    }

    /// Whether one would cover an episode that `agent` began at `time` with these labels.
    pub(crate) fn would_cover(&self, labels: &[Label], agent: &str, time: Timestamp) -> bool {
        self.0.iter().any(|hold| hold.selector.would_cover(labels, agent, time))
    }

    /// The names of those that cover a waiting call.
    pub(crate) fn on_waiting(&self, call: &Waiting) -> Vec<String> {
        let covering = self.0.iter().filter(|hold| hold.selector.covers_waiting(call));
        covering.map(|hold| hold.name.clone()).collect()
    }

    /// Runs `change`, and gives the names of the holds that it took `episode` out of.
    pub(crate) fn lost_through(
        db: &Db,
        episode: &EpisodeRow,
        change: impl FnOnce() -> Result<()>,
    ) -> Result<Vec<String>> {
        let holds = Self::of(db)?;
        let mut lost = holds.on(db, episode)?;
        change()?;
        let still = holds.on(db, episode)?;
        lost.retain(|name| !still.contains(name));
        Ok(lost)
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
    fn audit_hold(&self, event: &'static str, delta: Value, by: &str) -> Result<()> {
        self.append(&Event::new(audit::STORE_CHAIN, event, delta), by).map(drop)
    }

    fn insert_hold(&self, hold: &Hold, by: &str) -> Result<()> {
        let stored = to_json(&Salted { hold: hold.clone(), salt: Digest(random::bytes()?) });
        self.db.insert_hold(&hold.name, &stored)?;
        let delta = object! { "hold" => &hold.name, "commitment" => commitment(&stored) };
        self.audit_hold(PLACED, delta, by)
    }

    /// Places anew the holds of schema 2, which audited only their names.
    pub(crate) fn commit_to_holds(&self) -> Result<()> {
        for hold in in_force(self.db)? {
            self.db.destroy_hold(&hold.name)?;
            self.has_destroyed.set(true);
            self.insert_hold(&hold, RECORDER)?;
        }
        Ok(())
    }

    pub(crate) fn release_hold(&self, name: &str, by: &str) -> Result<()> {
        let hold = in_force(self.db)?.into_iter().find(|hold| hold.name == name);
        self.db.destroy_hold(&hold.ok_or_else(|| Error::NoHold(name.into()))?.name)?;
        self.has_destroyed.set(true);
        self.audit_hold(RELEASED, object! { "hold" => name }, by)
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
                return Err(Error::HoldExists(name.clone()));
            }
            for &episode_id in &selector.episodes {
                EpisodeRow::get(batch.db, episode_id)?;
            }
            let hold = Hold {
                name: name.clone(),
                selector: selector.clone(),
                placed_at: batch.now(),
                placed_by: by.into(),
            };
            batch.insert_hold(&hold, by).map(|()| hold)
        })
    }

    /// Releases a hold. It succeeds only once the hold's selectors are in no file of the store.
    pub fn release_hold(&mut self, name: &str, by: &str) -> Result<()> {
        let name = checked_name(name, by)?;
        self.batch_alone(|batch| batch.release_hold(&name, by))?;
        self.finish_erasures()
    }

    /// The holds in force, oldest first.
    pub fn holds(&self) -> Result<Vec<Hold>> {
        self.read(in_force)
    }
}
