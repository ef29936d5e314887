//! The rows by which keys lead to conversations, as one batch reads and changes them.

use std::time::Duration;

use astp_context::{Timestamp, Uuid};
use ctxseal_db::{CallKey, Db, EpisodeKey, Place};
use hashbrown::{HashMap, HashSet};

use super::{Few, keys::ContextKeys};
use crate::Result;

/// How long a key that is made from a whole context is kept.
const A_DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// Where a key leads. `mark` is a call's start in milliseconds for a key of an id, and its number in the
/// conversation for a key of a context.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Lead {
    pub conversation: EpisodeKey,
    pub mark: u64,
}

pub(super) struct Directory {
    /// Oldest first.
    leads: HashMap<Uuid, Few<Lead>>,
    /// The keys whose stored rows are among the leads.
    read: HashSet<Uuid>,
    added: Vec<CallKey>,
    /// The keys of each conversation's latest replies in this batch. No earlier one is stored.
    latest: HashMap<EpisodeKey, (u64, Vec<Uuid>)>,
    /// The stored context keys that a call has gone on from.
    used_up: Vec<[u8; 16]>,
    now: Timestamp,
}

impl Directory {
    pub(super) fn load(db: &Db, keys: &[Uuid], now: Timestamp) -> Result<Self> {
        let mut directory = Self {
            leads: HashMap::new(),
            read: HashSet::new(),
            added: Vec::new(),
            latest: HashMap::new(),
            used_up: Vec::new(),
            now,
        };
        directory.look_up(db, keys)?;
        Ok(directory)
    }

    /// Reads where these keys lead, in one statement unless that is known.
    pub(super) fn look_up(&mut self, db: &Db, keys: &[Uuid]) -> Result<()> {
        let mut unread = Vec::new();
        for &key in keys {
            if self.read.insert(key) {
                unread.push(key.into_bytes());
            }
        }
        for rows in db.call_keys(&unread)?.chunk_by(|one, next| one.key == next.key) {
            let in_force =
                rows.iter().filter(|row| row.expires_at.is_none_or(|time| self.now < time));
            let stored = in_force
                .map(|row| Lead { conversation: row.place.episode, mark: row.place.position });
            self.leads.entry(Uuid::from_bytes(rows[0].key)).or_default().insert_many(0, stored);
        }
        Ok(())
    }

    pub(super) fn leads(&self, key: Uuid) -> &[Lead] {
        self.leads.get(&key).map_or(&[], Few::as_slice)
    }

    /// Adds a key that is kept for good.
    pub(super) fn add(&mut self, key: Uuid, lead: Lead) {
        let leads = self.leads.entry(key).or_default();
        if leads.last() != Some(&lead) {
            leads.push(lead);
            self.added.push(row(key, lead, None));
        }
    }

    /// Has a call's keys stand for its conversation, in place of those of the reply before it.
    pub(super) fn move_on(&mut self, lead: Lead, keys: &ContextKeys) {
        let earlier = self
            .latest
            .insert(lead.conversation, (lead.mark, keys.next.clone()))
            .unwrap_or_default()
            .1;
        for key in keys.previous.iter().chain(&earlier) {
            let Some(leads) = self.leads.get_mut(key) else { continue };
            let count = leads.len();
            leads.retain(|known| known.conversation != lead.conversation);
            if leads.len() < count && !earlier.contains(key) {
                self.used_up.push(key.into_bytes());
            }
        }
        for &key in keys.next.iter().chain(&keys.again) {
            self.leads.entry(key).or_default().push(lead);
        }
        if let Some(key) = keys.again {
            self.added.push(row(key, lead, Some(self.now.saturating_add(A_DAY))));
        }
    }

    /// Stores the keys that no later call of this batch can take back.
    pub(super) fn store_added(&mut self, db: &Db) -> Result<()> {
        self.added.drain(..).try_for_each(|row| db.insert_call_key(&row))
    }

    pub(super) fn store(mut self, db: &Db) -> Result<()> {
        self.store_added(db)?;
        if !self.used_up.is_empty() {
            db.delete_call_keys(&self.used_up, &Vec::from_iter(self.latest.keys().copied()))?;
        }
        for (conversation, (mark, keys)) in self.latest {
            for key in keys {
                db.insert_call_key(&row(
                    key,
                    Lead { conversation, mark },
                    Some(self.now.saturating_add(A_DAY)),
                ))?;
            }
        }
        Ok(())
    }
}

fn row(key: Uuid, lead: Lead, expires_at: Option<Timestamp>) -> CallKey {
    CallKey {
        place: Place { episode: lead.conversation, position: lead.mark },
        key: key.into_bytes(),
        expires_at,
    }
}
