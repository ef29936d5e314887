//! Tombstones, made from an erasure's row and what it erased (§4.9.3).

use astp_context::{EntryHash, MessageTombstone, Tombstone};
use astp_core::protocol::audit::Event;
use ctxseal_db::{EpisodeRow, ErasureRow, random};

use crate::{Batch, Result, ledger::Written, read::episode::Loaded};

impl Loaded {
    /// The tombstones of the erased entries, given the `hashes` of all, which only the seal fixes.
    pub(crate) fn entry_tombstones(&self, hashes: &[EntryHash]) -> Vec<Tombstone> {
        let tombstone = |(&entry_id, row): (_, &ErasureRow)| {
            row.of_entry(self.episode.episode_id, entry_id, hashes[row.place.position as usize])
        };
        self.erased_entries.iter().zip(&self.entry_erasures).map(tombstone).collect()
    }

    /// The tombstones that entries got while the episode was open, and whether each was restated.
    pub(crate) fn first_tombstones(&self) -> impl Iterator<Item = (Tombstone, bool)> {
        self.erased_entries.iter().zip(&self.entry_erasures).filter_map(|(&entry_id, row)| {
            let mut first = row.of_entry(self.episode.episode_id, entry_id, row.entry_hash?.into());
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
    pub(crate) fn restate_tombstones(
        &self,
        episode: &EpisodeRow,
        loaded: &Loaded,
        tombstones: Vec<Tombstone>,
    ) -> Result<()> {
        for (mut tombstone, row) in tombstones.into_iter().zip(&loaded.entry_erasures) {
            match row.entry_hash {
                Some(first) if first == tombstone.entry_hash.0 => continue,
                Some(_) => {
                    tombstone.tombstone_id = random::id();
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
