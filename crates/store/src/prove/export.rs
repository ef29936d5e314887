//! Writing a proof of record without holding its entries.

use std::{
    cell::Cell,
    io::{self, Write},
};

use astp_context::{ContextLeaves, ProofOfRecord, Uuid, proof_of_record::Profile};
use astp_core::protocol::audit::verify_chain;
use ctxseal_db::{Db, EpisodeRow};
use serde::{
    Serialize, Serializer,
    ser::{self, SerializeSeq},
};

use crate::{Error, Result, Store, prove::without_entries, read::episode::Loaded};

/// An episode with up to this many entries is held, and so checked by every rule, before it is written.
const MOST_HELD: u64 = 4096;

impl Store {
    /// Writes what [`Self::export`] gives as indented JSON, in many small writes.
    ///
    /// A large episode is read twice from one snapshot: to recompute its root and audit chain, and
    /// then to write it. No erasure can finish until `out` has taken it all.
    pub fn export_to(&self, episode_id: Uuid, profile: Profile, out: impl Write) -> Result<()> {
        let seal = self.read(|db| EpisodeRow::get(db, episode_id)?.sealed())?;
        if profile != Profile::Full || seal.context_entry_count <= MOST_HELD {
            let proof = self.export(episode_id, profile)?;
            return Ok(serde_json::to_writer_pretty(out, &proof).map_err(io::Error::from)?);
        }
        self.read_log(|db| {
            let row = EpisodeRow::get(db, episode_id)?;
            let mut proof = recomputed(db, &row)?;
            proof.log = self.logged(&row, proof.codicils.as_deref().unwrap_or_default())?;
            let entries = StoredEntries { db, episode: &row, failure: Cell::new(None) };
            let written = serde_json::to_writer_pretty(out, &proof.with_entries(&entries));
            written.map_err(|error| {
                entries.failure.take().unwrap_or_else(|| io::Error::from(error).into())
            })
        })
    }
}

/// The proof with no entries, once its rows are seen to give its root.
fn recomputed(db: &Db, row: &EpisodeRow) -> Result<ProofOfRecord> {
    let seal = row.sealed()?;
    let (loaded, hashes) = Loaded::hashed(db, row, |_, _| Ok(()))?;
    let proof = without_entries(db, row, &loaded, &hashes)?;
    let manifest = ContextLeaves::new(hashes).manifest(seal.capture_posture);
    if loaded.episode.seal_with(manifest, seal.sealed_at)? != seal {
        return Err(row.not_as_sealed());
    }
    verify_chain(&proof.episode_id, proof.audit.iter().flatten())
        .map_err(|error| Error::Damaged(error.to_string()))?;
    Ok(proof)
}

/// An episode's entries, which are read as they are serialized.
struct StoredEntries<'a> {
    db: &'a Db,
    episode: &'a EpisodeRow,
    /// Why the store could not read one. A serializer's error carries only text.
    failure: Cell<Option<Error>>,
}

impl Serialize for StoredEntries<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(None)?;
        let mut unwritten = None;
        let read = Loaded::visiting(self.db, self.episode, |mut entry, kept| {
            kept.describe(self.db, &mut entry)?;
            super::locate_source(&mut entry);
            unwritten = list.serialize_element(&entry).err();
            if unwritten.is_some() {
                Err(io::Error::other("the entry was not written").into())
            } else {
                Ok(())
            }
        });
        match (unwritten, read) {
            (Some(error), _) => Err(error),
            (None, Err(failure)) => {
                self.failure.set(Some(failure));
                Err(ser::Error::custom("an entry cannot be read"))
            }
            (None, Ok(_)) => list.end(),
        }
    }
}
