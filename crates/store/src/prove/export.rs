//! Writing a proof of record without holding its entries.

use std::io::{self, Write};

use astp_context::{ContextLeaves, ProofOfRecord, Uuid, proof_of_record::Profile};
use astp_core::protocol::audit::verify_chain;
use ctxseal_db::{Db, EpisodeRow};
use serde::{Serializer, ser::SerializeSeq};
use serde_json::ser::{Formatter, PrettyFormatter};

use crate::{Error, Result, Store, prove::without_entries, read::episode::Loaded};

/// An episode with up to this many entries is held, and so checked by every rule, before it is written.
const MOST_HELD: u64 = 4096;

/// Where the entries go. No string can hold this, since its quotes would be escaped there.
const NO_ENTRIES: &str = "\"context_entries\": []";

impl Store {
    /// Writes what [`Self::export`] gives as indented JSON, in many small writes.
    ///
    /// A large episode is read twice from one snapshot: to recompute its root and audit chain, and
    /// then to write it. No erasure can finish until `out` has taken it all.
    pub fn export_to(&self, episode_id: Uuid, profile: Profile, mut out: impl Write) -> Result<()> {
        let seal = self.read(|db| EpisodeRow::get(db, episode_id)?.sealed())?;
        if profile != Profile::Full || seal.context_entry_count <= MOST_HELD {
            let proof = self.export(episode_id, profile)?;
            return Ok(serde_json::to_writer_pretty(out, &proof).map_err(io::Error::from)?);
        }
        self.read_log(|db| {
            let row = EpisodeRow::get(db, episode_id)?;
            let mut proof = recomputed(db, &row)?;
            proof.log = self.logged(&row, proof.codicils.as_deref().unwrap_or_default())?;
            let rest = serde_json::to_string_pretty(&proof).map_err(io::Error::from)?;
            let (before, after) = rest.split_once(NO_ENTRIES).expect("a full proof lists entries");
            write!(out, "{before}{}", NO_ENTRIES.trim_end_matches("[]"))?;
            write_entries(db, &row, &mut out)?;
            Ok(out.write_all(after.as_bytes())?)
        })
    }
}

/// The proof with no entries, once its rows are seen to give its root.
fn recomputed(db: &Db, row: &EpisodeRow) -> Result<ProofOfRecord> {
    let (seal, (loaded, hashes)) = (row.sealed()?, Loaded::hashed(db, row, |_, _| Ok(()))?);
    let proof = without_entries(db, row, &loaded, &hashes)?;
    let manifest = ContextLeaves::new(hashes).manifest(seal.capture_posture);
    if loaded.episode.seal_with(manifest, seal.sealed_at)? != seal {
        return Err(row.not_as_sealed());
    }
    verify_chain(&proof.episode_id, proof.audit.iter().flatten())
        .map_err(|error| Error::Damaged(error.to_string()))?;
    Ok(proof)
}

fn write_entries(db: &Db, row: &EpisodeRow, out: impl Write) -> Result<()> {
    let mut indented = PrettyFormatter::new();
    for _holder in ["the proof", "stored"] {
        indented.begin_object(&mut io::sink())?;
    }
    let mut serializer = serde_json::Serializer::with_formatter(out, indented);
    let mut list = serializer.serialize_seq(None).map_err(io::Error::from)?;
    Loaded::visiting(db, row, |mut entry, kept| {
        kept.describe(db, &mut entry)?;
        super::locate_source(&mut entry);
        Ok(list.serialize_element(&entry).map_err(io::Error::from)?)
    })?;
    Ok(list.end().map_err(io::Error::from)?)
}
