//! The rows by which keys lead to conversations, as one batch reads and changes them.

use std::{collections::HashMap, time::Duration};

use astp_context::{Timestamp, Uuid};
use ctxseal_db::{CallKey, Db, EpisodeKey, Place};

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
    leads: HashMap<Uuid, Vec<Lead>>,
    added: Vec<CallKey>,
    /// The context keys of each conversation's latest call in this batch. No earlier one is stored.
    latest: HashMap<EpisodeKey, (u64, Vec<Uuid>)>,
    /// The stored context keys that a call has gone on from.
    used_up: Vec<[u8; 16]>,
    expires_at: Timestamp,
}

impl Directory {
    pub(super) fn load(db: &Db, keys: &[Uuid], now: Timestamp) -> Result<Self> {
        let mut leads = HashMap::<_, Vec<_>>::new();
        for row in db.call_keys(&Vec::from_iter(keys.iter().map(|key| key.into_bytes())))? {
            if row.expires_at.is_none_or(|time| now < time) {
                let lead = Lead { conversation: row.place.episode, mark: row.place.position };
                leads.entry(Uuid::from_bytes(row.key)).or_default().push(lead);
            }
        }
        let expires_at = now.saturating_add(A_DAY);
        Ok(Self {
            leads,
            added: Vec::new(),
            latest: HashMap::new(),
            used_up: Vec::new(),
            expires_at,
        })
    }

    pub(super) fn leads(&self, key: Uuid) -> &[Lead] {
        self.leads.get(&key).map_or(&[], Vec::as_slice)
    }

    /// Adds a key that is kept for good.
    pub(super) fn add(&mut self, key: Uuid, lead: Lead) {
        let leads = self.leads.entry(key).or_default();
        if leads.last() != Some(&lead) {
            leads.push(lead);
            self.added.push(row(key, lead, None));
        }
    }

    /// Has `keys` stand for a conversation's latest call, in place of those that the call was found by.
    pub(super) fn move_on(&mut self, lead: Lead, found_by: &[Uuid], keys: &[Uuid]) {
        let earlier =
            self.latest.insert(lead.conversation, (lead.mark, keys.to_vec())).unwrap_or_default().1;
        for key in found_by.iter().chain(&earlier) {
            let Some(leads) = self.leads.get_mut(key) else { continue };
            let count = leads.len();
            leads.retain(|known| known.conversation != lead.conversation);
            if leads.len() < count && !earlier.contains(key) {
                self.used_up.push(key.into_bytes());
            }
        }
        for &key in keys {
            self.leads.entry(key).or_default().push(lead);
        }
    }

    pub(super) fn store(self, db: &Db) -> Result<()> {
        if !self.used_up.is_empty() {
            db.delete_call_keys(&self.used_up, &Vec::from_iter(self.latest.keys().copied()))?;
        }
        for (conversation, (mark, keys)) in self.latest {
            for key in keys {
                db.insert_call_key(&row(key, Lead { conversation, mark }, Some(self.expires_at)))?;
            }
        }
        self.added.iter().try_for_each(|row| db.insert_call_key(row))
    }
}

fn row(key: Uuid, lead: Lead, expires_at: Option<Timestamp>) -> CallKey {
    CallKey {
        place: Place { episode: lead.conversation, position: lead.mark },
        key: key.into_bytes(),
        expires_at,
    }
}
