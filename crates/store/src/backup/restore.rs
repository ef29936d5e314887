//! Bringing a backup back without bringing back what was erased since, and without forking the log.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    ops::Range,
    path::Path,
};

use astp_context::Uuid;
use astp_core::{anchor::Leaf, protocol::audit::Event};
use ctxseal_db::{Db, EpisodeRow, LeafRow, pages};
use encoding::object;
use serde::Serialize;
use tlog::{Checkpoint, tiles};

use crate::{
    Age, Batch, Erased, Erasure, Error, FoundLabel, Location, RECORDER, Result, Setting, Store,
    audit, backup,
    erase::plan::Plan,
    holds::Holds,
    labels::removal_id,
    ledger::Written,
    log::{self, Tree, read_log_file},
    read::ids::Located,
    settings::PAUSED,
};

const CAUGHT_UP: &str = "LOG_CAUGHT_UP";
const LOG_RESTARTED: &str = "LOG_RESTARTED";

/// Which log a restored store carries on.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum RestoredLog<'a> {
    /// The one exported to this folder, whose later erasures are redone.
    Exported(&'a Path),
    /// A new one, with a new origin and key. What was erased after the backup is back.
    New,
}

/// What a restore did.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Restored {
    /// How many episodes the store has.
    pub episodes: u64,
    /// How many leaves the exported log had that the backup lacked.
    pub leaves_caught_up: u64,
    /// What was erased again.
    pub redone: Erased,
    /// The episodes that the log knows and the backup lacks, or has only from before their seal.
    pub lost_episodes: Vec<Uuid>,
    /// The holds that must have been released, since the log has later erasures under them.
    pub holds_released: Vec<String>,
    /// The backup's `retention`. It is now `paused`, since holds placed after the backup are lost.
    pub retention: Option<Age>,
    /// Whether the log's private key is at hand, without which the store cannot sign.
    pub can_sign: bool,
}

impl Store {
    /// Makes a store at `location`, which must hold none, from `backup`, which is only read.
    /// The store exists only once it has caught up with `log`. It erases nothing by age until
    /// `retention` is set again.
    pub fn restore(
        backup: impl AsRef<Path>,
        location: impl Into<Location>,
        log: RestoredLog,
    ) -> Result<Restored> {
        let backup = Self::open_read_only(backup::folder(backup.as_ref())?)?;
        if let Some(fault) = backup.db.integrity_faults()?.pop() {
            return Err(Error::Damaged(format!("in the backup, {fault}")));
        }
        backup::copy(&backup, &location.into(), |store| {
            let mut restored = store.batch(|batch| match log {
                RestoredLog::Exported(exported) => {
                    let restored = batch.catch_up(exported)?;
                    log::key::copy_key(&backup.db, batch.db).map(|_| restored)
                }
                RestoredLog::New => batch.restart_log().map(|()| Restored::default()),
            })?;
            // The log cannot tell whether they were erased since.
            store.batch(|batch| batch.erase_waiting(|_| true))?;
            restored.redone.note_pending(&store.db)?;
            restored.retention = store.settings()?.retention;
            store.configure(Setting::Retention, Some(PAUSED), RECORDER)?;
            store.finish_erasures()?;
            restored.episodes = store.db.episode_keys()?.len() as u64;
            restored.can_sign = log::key::signer(&store.db).is_ok();
            Ok(restored)
        })
    }
}

fn conflict(folder: &Path, why: &dyn std::fmt::Display) -> Error {
    Error::LogConflict(format!("{}: {why}", folder.display()))
}

/// The checkpoint in `folder`, if this store's log signed it; how many leaves the two logs begin with
/// alike; and the folder's leaves after those.
fn later_leaves(db: &Db, folder: &Path) -> Result<(Checkpoint, u64, Vec<Leaf>)> {
    let refuse = |why: &dyn std::fmt::Display| conflict(folder, why);
    let note = read_log_file(folder, tiles::CHECKPOINT).map_err(|error| {
        let cause =
            format!("{}: {error}; give the folder that `log export` wrote", folder.display());
        std::io::Error::new(error.kind(), cause)
    })?;
    let checkpoint =
        Checkpoint::from_saved(&String::from_utf8_lossy(&note)).map_err(|error| refuse(&error))?;
    if !log::key::public(db)?.is_some_and(|key| checkpoint.is_signed_by(&key)) {
        return Err(refuse(&"this is not the log of the store that was backed up"));
    }

    // A page that cannot be read ends the comparison, and fails when the rest is read.
    let stored = pages(0..db.log_size()?).map_while(|page| Tree(db).rows(page).ok());
    let mut stored = stored.flatten().map(|row| row.leaf().ok());
    let mut alike = 0;
    let mut leaves = Vec::new();
    let fetch = |path: &str| read_log_file(folder, path);
    let read = tiles::read(checkpoint.head(), fetch, |entry, _| {
        let leaf = Leaf::from_bytes(entry);
        if leaves.is_empty() && leaf.is_some() && stored.next() == Some(leaf) {
            alike += 1;
        } else {
            leaves.push(leaf);
        }
    });
    read.map_err(|error| refuse(&error))?;
    let leaves = leaves.into_iter().collect::<Option<_>>();
    let leaves = leaves.ok_or_else(|| refuse(&"a leaf of this log needs a newer ctxseal"))?;
    Ok((checkpoint, alike, leaves))
}

impl Batch<'_> {
    fn restart_log(&self) -> Result<()> {
        self.db.replace_checkpoints(&[])?;
        self.db.delete_log_identity()?;
        self.configure(Setting::LogOrigin, None, RECORDER)?;
        self.configure(Setting::LogKey, None, RECORDER)?;
        log::key::make(self.db)?;
        self.append(&Event::new(audit::STORE_CHAIN, LOG_RESTARTED, object! {}), RECORDER).map(drop)
    }

    /// Makes the log extend the one in `folder`. Gives that one's checkpoint, and the leaves that the
    /// store lacked, with their positions.
    ///
    /// A copy of a PostgreSQL server numbers its queue without the leaves that were not committed yet,
    /// among which the original placed them. So leaves may move, but none is dropped.
    fn take_over(&self, folder: &Path) -> Result<(Checkpoint, Vec<(u64, Leaf)>)> {
        let (checkpoint, alike, leaves) = later_leaves(self.db, folder)?;
        let mut displaced = HashMap::<_, Vec<LeafRow>>::new();
        if !leaves.is_empty() {
            for row in Tree(self.db).rows(alike..self.db.log_size()?)? {
                displaced.entry(row.leaf()?).or_default().push(row);
            }
            self.db.delete_leaves_from(alike)?;
        }
        let mut lacked = Vec::new();
        for (position, leaf) in (alike..).zip(leaves) {
            let stored = displaced.get_mut(&leaf).and_then(Vec::pop);
            if stored.is_none() {
                lacked.push((position, leaf));
            }
            self.append_leaf(leaf, stored.and_then(|row| row.anchored_at))?;
        }
        log::sequencer::number_queued(self.db)?;

        let mut agrees = displaced.values().all(Vec::is_empty);
        for signed in
            log::checkpoints::cosigned(self.db)?.iter().map(|(kept, _)| kept).chain([&checkpoint])
        {
            agrees &= Tree(self.db).extends(signed)?.is_ok();
        }
        if !agrees {
            return Err(conflict(folder, &"this log and the backup's are different histories"));
        }
        log::stamps::take_over(self.db, checkpoint.head().size, folder)?;
        Ok((checkpoint, lacked))
    }

    fn catch_up(&self, folder: &Path) -> Result<Restored> {
        let from = self.db.log_size()?;
        let (checkpoint, lacked) = self.take_over(folder)?;
        let to = self.db.log_size()?;
        if log::key::public(self.db)?.is_some_and(|key| key.name() != checkpoint.origin()) {
            self.configure(Setting::LogOrigin, Some(checkpoint.origin()), RECORDER)?;
        }
        let runs = lacked.chunk_by(|one, next| one.0 + 1 == next.0);
        let mut spans = Vec::from_iter(runs.map(|run| (run[0].0, run[0].0 + run.len() as u64)));
        if spans.is_empty() {
            spans.push((to, to));
        }
        for (from, to) in spans {
            let span = object! { "from" => from, "to" => to };
            self.append(&Event::new(audit::STORE_CHAIN, CAUGHT_UP, span), RECORDER)?;
        }
        let mut by_episode = BTreeMap::<_, Vec<_>>::new();
        for (_, leaf) in lacked {
            by_episode.entry(leaf.episode_id()).or_default().push(leaf);
        }

        // A leaf has only the hash of its tombstone, so the words on that cannot be had again.
        let why = Erasure::under("restore").request(&format!("restore-{from}-{to}")).by(RECORDER);
        let mut restored = Restored { leaves_caught_up: to - from, ..Restored::default() };
        for (episode_id, leaves) in by_episode {
            let Some(episode) = self.db.find_episode(episode_id)? else {
                restored.lost_episodes.push(episode_id);
                continue;
            };
            self.redo(&episode, &leaves, &why, &mut restored)?;
            if leaves.iter().any(|leaf| matches!(leaf, Leaf::Seal { .. })) {
                self.db.update_episode(episode.key, |row| row.seal_is_lost = true)?;
                self.ledger_apart(&episode, &[Written::close(episode_id)])?;
                restored.lost_episodes.push(episode_id);
            }
        }
        Ok(restored)
    }

    /// Erases what `leaves` say was erased, as far as the backup has it.
    fn redo(
        &self,
        episode: &EpisodeRow,
        leaves: &[Leaf],
        why: &Erasure,
        restored: &mut Restored,
    ) -> Result<()> {
        let mut named = BTreeSet::new();
        for leaf in leaves {
            if let Leaf::Erasure { erased_id: id, .. } | Leaf::Forgotten { id, .. } = *leaf {
                named.insert(id);
            }
        }
        let mut released = Vec::new();
        let plan = if named.contains(&episode.episode_id) {
            Plan::of_episode(self.db, episode.clone())?
        } else {
            let remove_labels = || self.redo_labels(episode, &named, &mut restored.redone);
            released = Holds::lost_through(self.db, episode, remove_labels)?;
            let turns = named.iter().filter_map(|&id| Located::look_up(self.db, id).transpose());
            Plan::of_turns(self.db, episode.clone(), turns.collect::<Result<_>>()?)?
        };
        if plan.has_work() {
            released.extend(Holds::of(self.db)?.on(self.db, episode)?);
            restored.redone.add(&plan);
            self.carry_out(plan, why)?;
        }
        for name in released {
            self.release_hold(&name, RECORDER)?;
            restored.holds_released.push(name);
        }
        Ok(())
    }

    /// Removes the labels whose removal is among the ids that the log `named`.
    fn redo_labels(
        &self,
        episode: &EpisodeRow,
        named: &BTreeSet<Uuid>,
        redone: &mut Erased,
    ) -> Result<()> {
        let episode_id = episode.episode_id;
        for label in self.db.labels(episode.key)? {
            if named.contains(&removal_id(self.db, episode_id, label.key())?) {
                self.relabel(episode, &[], &[label.key()])?;
                redone.labels.push(FoundLabel { episode_id, key: label.key().into() });
            }
        }
        Ok(())
    }
}

/// The positions of the leaves that restores took over, whose seals and tombstones the store lacks.
pub(crate) fn leaves_taken_over(db: &Db) -> Result<Vec<Range<u64>>> {
    let chain = db.chain_of_type(audit::STORE_CHAIN, CAUGHT_UP)?;
    let span = |record| Some(audit::number(record, "from")?..audit::number(record, "to")?);
    Ok(chain.iter().filter_map(span).collect())
}
