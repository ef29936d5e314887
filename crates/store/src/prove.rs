//! Documents for someone without the store.

use astp_context::{
    ContextTree, EntryProof, Findings, ProofOfRecord, Tombstone, Uuid, entry_hashes,
    proof_of_record::Profile,
};
use rusqlite::Connection;

use crate::{
    Error, Result, Store, audit,
    browse::retained,
    episode::{EpisodeRow, Loaded},
    erase, witnesses,
};

/// What a proof discloses beyond the entry's sealed fields.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Disclosure {
    /// Nothing.
    Commitment,
    /// The salt, for an auditor who holds the content already.
    Salt,
    /// The salt, the content and the `source_ref`.
    Content,
}

impl Store {
    /// The proof of one entry of a sealed episode.
    pub fn prove(&self, entry_id: Uuid, disclosure: Disclosure) -> Result<EntryProof> {
        self.read(|db| {
            let (row, position) = EpisodeRow::of_entry(db, entry_id)?;
            let seal = row.sealed()?;
            let Loaded { episode, places } = row.load(db)?;
            let (entry, place) = (&episode.entries[position], places[position]);
            let hashes = entry_hashes(episode.episode_id, &episode.entries)?;
            let inclusion = ContextTree::new(&hashes)
                .inclusion(hashes[position])
                .expect("a tree holds its own leaves");

            let mut proof = EntryProof::new(seal, entry.clone(), inclusion);
            let resolved =
                episode.entries.iter().position(|other| Some(other.entry_id) == entry.resolves);
            proof.resolves_entry_hash = resolved.map(|position| hashes[position]);
            if entry.is_erased() {
                let mut tombstones = erase::tombstones(db, &row, &episode)?.into_iter();
                proof.tombstone =
                    tombstones.find(|tombstone| tombstone.entry_id == entry_id).map(Into::into);
            }
            if disclosure >= Disclosure::Salt {
                if entry.is_erased() {
                    return Err(Error::NoContent(entry_id, "was erased, and its salt with it"));
                }
                proof.salt = place.salt(db)?;
            }
            if disclosure >= Disclosure::Content {
                proof.content =
                    Some(retained(entry, place)?.chunks(db).collect::<Result<Vec<_>>>()?.concat());
                proof.entry.side.source_ref = place.source(db)?;
            }
            proof.witnesses = witnesses::of(db, row.episode_id)?;
            proof.authored_by = Some(row.authored_by);
            intact(&proof.check()).map(|()| proof)
        })
    }

    /// The proof of record of a sealed episode.
    pub fn export(&self, episode_id: Uuid, profile: Profile) -> Result<ProofOfRecord> {
        let proof = self.read(|db| {
            let row = EpisodeRow::get(db, episode_id)?;
            match profile {
                Profile::Full => full_proof(db, &row, row.load(db)?),
                _ => with_witnesses(db, &row, ProofOfRecord::attested(episode_id, row.sealed()?)),
            }
        })?;
        intact(&proof.check()).map(|()| proof)
    }
}

pub(crate) fn full_proof(
    db: &Connection,
    row: &EpisodeRow,
    loaded: Loaded,
) -> Result<ProofOfRecord> {
    let seal = row.sealed()?;
    let tombstones = erase::tombstones(db, row, &loaded.episode)?;
    let mut proof = ProofOfRecord::full(loaded.with_sources(db)?, seal);
    proof.codicils = Some(tombstones.iter().map(Tombstone::codicil).collect());
    proof.audit = Some(audit::chain(db, &row.episode_id.to_string())?);
    with_witnesses(db, row, proof)
}

/// Adds the witnesses, and the author whom none of them may be.
fn with_witnesses(
    db: &Connection,
    row: &EpisodeRow,
    mut proof: ProofOfRecord,
) -> Result<ProofOfRecord> {
    proof.witnesses = witnesses::of(db, row.episode_id)?;
    proof.authored_by = Some(row.authored_by.clone());
    Ok(proof)
}

/// No proof leaves the store that would fail in an auditor's hands.
fn intact(findings: &Findings) -> Result<()> {
    findings
        .violations()
        .first()
        .map_or(Ok(()), |violation| Err(Error::Damaged(violation.to_string())))
}
