//! The proof of record of a whole episode.

use std::io::Write;

use astp_context::{
    ContextLeaves, Entry, EntryHash, ProofOfRecord, SideChannel, Text, Tombstone, Uuid,
    entry_hashes, proof_of_record::Profile,
};
use astp_core::protocol::audit::verify_chain;
use ctxseal_db::{Db, EpisodeRow, Kept, NodeRow};

use super::intact;
use crate::{
    Error, Result, Store, calls::context::Calls, json_writer::JsonWriter, read::episode::Loaded,
};

/// An episode with up to this many entries is held, and so checked by every rule, before it is written.
const MOST_HELD: u64 = 4096;

impl Store {
    /// The proof of record of a sealed episode.
    pub fn export(&self, episode_id: Uuid, profile: Profile) -> Result<ProofOfRecord> {
        let (row, mut proof) = self.read(|db| {
            let row = EpisodeRow::get(db, episode_id)?;
            let proof = match profile {
                Profile::Full => full_proof(db, &row, Loaded::of(db, &row)?),
                _ => with_witnesses(db, &row, ProofOfRecord::attested(episode_id, row.sealed()?)),
            };
            proof.map(|proof| (row, proof))
        })?;
        intact(&proof.check())?;
        let codicils = proof.codicils.as_deref().unwrap_or_default();
        proof.log = self.read_log(|_| self.logged(&row, codicils))?;
        Ok(proof)
    }

    /// Writes what [`Self::export`] gives as indented JSON, in many small writes.
    ///
    /// A large episode is read twice from one snapshot: to recompute its root and audit chain, and
    /// then to write it. No erasure can finish until `out` has taken it all.
    pub fn export_to(&self, episode_id: Uuid, profile: Profile, out: impl Write) -> Result<()> {
        let seal = self.read(|db| EpisodeRow::get(db, episode_id)?.sealed())?;
        let json = JsonWriter::default();
        if profile != Profile::Full || seal.context_entry_count <= MOST_HELD {
            return json.write(out, &self.export(episode_id, profile)?);
        }
        self.read_log(|db| {
            let row = EpisodeRow::get(db, episode_id)?;
            let mut proof = recomputed(db, &row)?;
            proof.log = self.logged(&row, proof.codicils.as_deref().unwrap_or_default())?;
            let entries = json.list(|push| {
                Loaded::visiting(db, &row, |entry, kept| push(exported(db, entry, kept)?)).map(drop)
            });
            json.write(out, &proof.with_entries(&entries))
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

pub(crate) fn full_proof(db: &Db, row: &EpisodeRow, mut loaded: Loaded) -> Result<ProofOfRecord> {
    let entries = std::mem::take(&mut loaded.episode.entries);
    let has_tombstones = !loaded.erased_entries.is_empty();
    let hashes = if has_tombstones { entry_hashes(row.episode_id, &entries)? } else { Vec::new() };
    let mut proof = without_entries(db, row, &loaded, &hashes)?;
    let entries =
        entries.into_iter().zip(loaded.kept).map(|(entry, kept)| exported(db, entry, kept));
    proof.stored.get_or_insert_default().context_entries = entries.collect::<Result<_>>()?;
    Ok(proof)
}

/// The full proof of an episode that was `loaded` without its entries, which have these `hashes`.
fn without_entries(
    db: &Db,
    row: &EpisodeRow,
    loaded: &Loaded,
    hashes: &[EntryHash],
) -> Result<ProofOfRecord> {
    let seal = row.sealed()?;
    let restated = loaded.first_tombstones().filter(|&(_, is_restated)| is_restated);
    let mut codicils = Vec::from_iter(restated.map(|(first, _)| first.codicil()));
    codicils.extend(loaded.entry_tombstones(hashes).iter().map(Tombstone::codicil));
    codicils.extend(loaded.message_tombstones().map(|tombstone| tombstone.codicil()));
    let messages = loaded.messages.iter().map(NodeRow::message).collect::<Result<_>>()?;
    let mut proof = ProofOfRecord::full(loaded.episode.clone(), seal);
    proof.messages = messages;
    proof.codicils = Some(codicils);
    let calls = proof.messages.iter().filter_map(|message| message.call());
    proof.places =
        Calls::of(db, row)?.places.bound_by(calls.flat_map(|call| call.context.iter().copied()));
    proof.audit = Some(db.chain(&row.episode_id.to_string())?);
    with_witnesses(db, row, proof)
}

/// Adds the witnesses, and the author whom none of them may be.
fn with_witnesses(db: &Db, row: &EpisodeRow, mut proof: ProofOfRecord) -> Result<ProofOfRecord> {
    proof.witnesses = db.witnesses(row.episode_id)?;
    proof.authored_by = Some(row.authored_by.to_string());
    proof.notes =
        row.awaits_witnesses.then(|| "SEALING: the root is fixed, and awaits witnesses".into());
    Ok(proof)
}

/// The entry with its source and title. A gap's source is put behind a fixed locator, so that forgetting
/// it changes no field of ASTP's entry (G-41). The text is then shown in the title, which is ours.
fn exported(db: &Db, mut entry: Entry, kept: Kept) -> Result<Entry> {
    kept.describe(db, &mut entry)?;
    if entry.capture.content_hash().is_none() {
        let source = entry.side.source_ref.replace(Text::const_new(SideChannel::SOURCE_LOCATOR));
        entry.side.title = match (entry.side.title.take(), source) {
            (Some(title), Some(source)) if title != source => {
                Some(format!("{title} ({source})").into())
            }
            (title, source) => title.or(source),
        };
    }
    Ok(entry)
}
