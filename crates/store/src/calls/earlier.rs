//! What a store of version 0.1.0 knew of calls and sessions.

use std::collections::HashSet;

use astp_context::Call;
use ctxseal_db::{CallKey, EpisodeRow, Place};

use super::{
    fingerprint::Hasher,
    intake,
    journal::{self, Event, NotedErasure, Record},
    keys,
};
use crate::{Batch, Result};

/// The ids of those `calls` that 0.1.0 recorded. It kept a hash of each.
pub(super) fn recorded_calls(batch: &Batch, calls: &[&Call]) -> Result<HashSet<String>> {
    let ids = Vec::from_iter(calls.iter().filter_map(|call| call.id.as_ref()));
    let key = |id: &&String| {
        let hash = encoding::sha3([&b"c"[..], &[0; 16], id.as_bytes()].concat()).0;
        std::array::from_fn(|index| hash[index])
    };
    let notes = batch.recall_all(&Vec::from_iter(ids.iter().map(key)))?;
    Ok(ids
        .into_iter()
        .zip(notes)
        .filter(|(_, note)| note.is_some())
        .map(|(id, _)| id.clone())
        .collect())
}

impl Batch<'_> {
    /// Lets the sessions of a migrated store find their episodes, and know what was erased in them.
    pub(crate) fn adopt_sessions(&self) -> Result<()> {
        const PAGE: usize = 256;
        let db = self.db;
        let hasher = Hasher::new(db.secret()?);
        let episode_ids =
            Vec::from_iter(db.labels_with_key("session")?.into_iter().map(|(id, _)| id));
        for (index, &episode_id) in episode_ids.iter().enumerate() {
            if index % PAGE == 0 {
                self.load(&episode_ids[index..episode_ids.len().min(index + PAGE)])?;
            }
            let episode = EpisodeRow::get(db, episode_id)?.key;
            let Some(key) = keys::session(&hasher, &intake::names(&self.labels(episode_id)?))
            else {
                continue;
            };
            db.insert_call_key(&CallKey {
                place: Place { episode, position: 0 },
                key: key.into_bytes(),
                expires_at: None,
            })?;

            let erased_at = db.erasures(episode)?.iter().map(|row| row.erased_at).max();
            if erased_at.is_some() {
                let erasure = NotedErasure {
                    calls_until: erased_at,
                    turns_until: erased_at,
                    ..NotedErasure::default()
                };
                journal::append(
                    db,
                    episode,
                    &Record::new(Vec::new(), Event::Erasure(erasure))?,
                    &[],
                )?;
            }
        }
        Ok(())
    }
}
