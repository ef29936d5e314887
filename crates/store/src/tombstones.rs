//! Tombstones, made from an erasure's row and what it erased (§4.9.3).

use astp_context::{EntryHash, MessageTombstone, Tombstone, Uuid, entry_hashes};
use astp_core::audit::Event;

use crate::{
    Batch, Error, Result,
    episode::Loaded,
    ids,
    ledger::Written,
    rows::{Db, EpisodeRow, ErasureRow, NodeRow, Place, Track},
};

impl ErasureRow {
    /// The erasure of a row that is marked as erased.
    pub(crate) fn get(db: &Db, track: Track, place: Place) -> Result<Self> {
        let missing = || Error::Damaged("an erased entry or message has no erasure record".into());
        db.erasure(track, place)?.ok_or_else(missing)
    }

    pub(crate) fn of_entry(
        &self,
        episode_id: Uuid,
        entry_id: Uuid,
        entry_hash: EntryHash,
    ) -> Tombstone {
        Tombstone {
            tombstone_id: self.tombstone_id,
            episode_id,
            entry_id,
            entry_hash,
            erased_at: self.erased_at,
            erasure_authority: self.authority.clone(),
            erasure_request_id: self.request_id.clone(),
            erased_by: self.erased_by.clone(),
        }
    }

    pub(crate) fn of_message(&self, episode_id: Uuid, message: &NodeRow) -> MessageTombstone {
        MessageTombstone {
            tombstone_id: self.tombstone_id,
            episode_id,
            message_id: message.node_id,
            message_hash: message.content_hash.into(),
            erased_at: self.erased_at,
            erasure_authority: self.authority.clone(),
            erasure_request_id: self.request_id.clone(),
            erased_by: self.erased_by.clone(),
        }
    }
}

impl Loaded {
    /// The tombstones of the erased entries, which only the seal fixes.
    pub(crate) fn entry_tombstones(&self) -> Result<Vec<Tombstone>> {
        if self.entry_erasures.is_empty() {
            return Ok(Vec::new());
        }
        let (episode_id, entries) = (self.episode.episode_id, &self.episode.entries);
        let hashed = entries.iter().zip(entry_hashes(episode_id, entries)?);
        let erased = hashed.filter(|(entry, _)| entry.is_erased()).zip(&self.entry_erasures);
        Ok(erased
            .map(|((entry, hash), row)| row.of_entry(episode_id, entry.entry_id, hash))
            .collect())
    }

    /// The tombstones that entries got while the episode was open, and whether each was restated.
    pub(crate) fn first_tombstones(&self) -> impl Iterator<Item = (Tombstone, bool)> {
        let erased = self.episode.entries.iter().filter(|entry| entry.is_erased());
        erased.zip(&self.entry_erasures).filter_map(|(entry, row)| {
            let mut first = row.of_entry(entry.episode_id, entry.entry_id, row.entry_hash?.into());
            first.tombstone_id = row.earlier_tombstone_id.unwrap_or(row.tombstone_id);
            Some((first, row.earlier_tombstone_id.is_some()))
        })
    }

    pub(crate) fn message_tombstones(&self) -> impl Iterator<Item = MessageTombstone> {
        let erased =
            self.messages.iter().filter(|message| message.erased).zip(&self.message_erasures);
        erased.map(|(message, row)| row.of_message(self.episode.episode_id, message))
    }
}

impl Batch<'_> {
    /// Binds a tombstone to its episode's audit chain.
    pub(crate) fn append_codicil(
        &self,
        episode: &EpisodeRow,
        event: &Event,
        erased_by: &str,
    ) -> Result<()> {
        self.ledger_apart(episode, &[Written::codicil(&event.forward)])?;
        self.append(event, erased_by).map(drop)
    }

    /// Gives each erased entry a tombstone with the hash that the seal has fixed, if it has none.
    pub(crate) fn restate_tombstones(&self, episode: &EpisodeRow, loaded: &Loaded) -> Result<()> {
        for (mut tombstone, row) in
            loaded.entry_tombstones()?.into_iter().zip(&loaded.entry_erasures)
        {
            match row.entry_hash {
                Some(first) if first == tombstone.entry_hash.0 => continue,
                Some(_) => {
                    tombstone.tombstone_id = ids::random()?;
                    self.db.update_erasure(&ErasureRow {
                        tombstone_id: tombstone.tombstone_id,
                        earlier_tombstone_id: Some(row.tombstone_id),
                        ..row.clone()
                    })?;
                }
                // Schema 1 appended none to an open episode.
                None => {}
            }
            self.append_codicil(episode, &tombstone.append_event(), &tombstone.erased_by)?;
        }
        Ok(())
    }
}
