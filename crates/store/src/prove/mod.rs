//! Documents for someone without the store.

pub(crate) mod chain;
mod context;
pub(crate) mod export;
pub(crate) mod handover;
pub(crate) mod transcripts;
pub(crate) mod trees;

use astp_context::{
    Entry, EntryHash, EntryProof, Findings, MessageProof, ProofOfRecord, SideChannel, Text,
    Tombstone, Uuid, entry_hashes, proof_of_record::Profile,
};
use ctxseal_db::{Db, EpisodeRow, ErasureRow, NodeRow, Track};

use crate::{
    Error, Kind, Result, Store,
    calls::context::Calls,
    read::{entry::Binder, episode::Loaded},
};

/// What a proof discloses beyond the sealed fields of its entry or message.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Disclosure {
    /// Nothing.
    Commitment,
    /// The salt, for an auditor who holds the content already.
    Salt,
    /// The salt, the content, and an entry's `source_ref` and title.
    Content,
}

const SALT_IS_GONE: &str = "was erased, and its salt with it";

impl Store {
    /// The proof of one entry of a sealed episode.
    pub fn prove(&self, entry_id: Uuid, disclosure: Disclosure) -> Result<EntryProof> {
        self.proving(|db, paths| {
            let found = db.find_entry(entry_id)?.ok_or_else(|| Kind::Entry.not_found(entry_id))?;
            let row = EpisodeRow::at(db, found.place.episode)?;
            let seal = row.final_seal()?;
            let kept = found.kept();
            let mut binder = Binder::new(db, &row);
            let inclusion = paths.of_entry(db, (&row, &seal), &found)?;
            let entry = &binder.entry(&found)?;
            let entry_hash = inclusion.entry_hash;

            let mut proof = EntryProof::new(seal, entry.clone(), inclusion);
            proof.resolves_entry_hash = binder.resolved(&found)?;
            if entry.is_erased() {
                let erasure = ErasureRow::get(db, Track::Entries, found.place)?;
                proof.tombstone =
                    Some(erasure.of_entry(row.episode_id, entry_id, entry_hash).into());
            }
            if disclosure >= Disclosure::Salt {
                if entry.is_erased() {
                    return Err(Error::NoContent(entry_id, SALT_IS_GONE));
                }
                proof.salt = kept.salt(db)?;
            }
            if disclosure >= Disclosure::Content {
                proof.content = Some(kept.retained(entry)?.bytes(db)?);
                kept.describe(db, &mut proof.entry)?;
            }
            proof.witnesses = db.witnesses(row.episode_id)?;
            proof.authored_by = Some(row.authored_by.clone());
            intact(&proof.check())?;
            let codicil = proof.tombstone.as_ref().map(|hashed| hashed.tombstone.codicil());
            proof.log = self.logged(&row, codicil.as_slice())?;
            Ok(proof)
        })
    }

    /// The proof of one message of a sealed episode, or of a plain segment, which has no salt.
    pub fn prove_message(&self, message_id: Uuid, disclosure: Disclosure) -> Result<MessageProof> {
        self.proving(|db, paths| {
            let node =
                db.find_node(message_id)?.ok_or_else(|| Kind::Message.not_found(message_id))?;
            let row = EpisodeRow::at(db, node.place.episode)?;
            let seal = row.final_seal()?;
            let leaf =
                if node.signal { Vec::new() } else { row.spine(std::slice::from_ref(&node)) };
            let mut proof = MessageProof::new(row.episode_id, seal.clone(), &leaf, message_id)
                .ok_or(Error::NotInSpine(message_id))?;
            proof.proof = paths.of_segment(db, (&row, &seal), &leaf[0])?;
            proof.message = node.text_hash.map(|_| node.message()).transpose()?;
            if node.erased {
                if disclosure >= Disclosure::Salt {
                    return Err(Error::NoContent(message_id, SALT_IS_GONE));
                }
                let erasure = ErasureRow::get(db, Track::Segments, node.place)?;
                proof.tombstone = Some(erasure.of_message(row.episode_id, &node));
            }
            if disclosure >= Disclosure::Salt {
                proof.salt = node.kept().salt(db)?;
            }
            if disclosure >= Disclosure::Content {
                proof.content = Some(node.retained()?.bytes(db)?);
            }
            proof.witnesses = db.witnesses(row.episode_id)?;
            proof.authored_by = Some(row.authored_by.clone());
            intact(&proof.check())?;
            let codicil = proof.tombstone.as_ref().map(|tombstone| tombstone.codicil());
            proof.log = self.logged(&row, codicil.as_slice())?;
            Ok(proof)
        })
    }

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
}

pub(crate) fn full_proof(db: &Db, row: &EpisodeRow, mut loaded: Loaded) -> Result<ProofOfRecord> {
    let mut entries = std::mem::take(&mut loaded.episode.entries);
    let has_tombstones = !loaded.erased_entries.is_empty();
    let hashes = if has_tombstones { entry_hashes(row.episode_id, &entries)? } else { Vec::new() };
    let mut proof = without_entries(db, row, &loaded, &hashes)?;
    entries.iter_mut().zip(loaded.kept).try_for_each(|(entry, kept)| kept.describe(db, entry))?;
    for entry in &mut entries {
        locate_source(entry);
    }
    proof.stored.get_or_insert_default().context_entries = entries;
    Ok(proof)
}

/// The full proof of an episode that was `loaded` without its entries, which have these `hashes`.
pub(crate) fn without_entries(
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
    (proof.messages, proof.codicils) = (messages, Some(codicils));
    let calls = proof.messages.iter().filter_map(|message| message.call());
    proof.places =
        Calls::of(db, row)?.places.bound_by(calls.flat_map(|call| call.context.iter().copied()));
    proof.audit = Some(db.chain(&row.episode_id.to_string())?);
    with_witnesses(db, row, proof)
}

/// Adds the witnesses, and the author whom none of them may be.
fn with_witnesses(db: &Db, row: &EpisodeRow, mut proof: ProofOfRecord) -> Result<ProofOfRecord> {
    proof.witnesses = db.witnesses(row.episode_id)?;
    proof.authored_by = Some(row.authored_by.clone());
    proof.notes =
        row.awaits_witnesses.then(|| "SEALING: the root is fixed, and awaits witnesses".into());
    Ok(proof)
}

/// No proof leaves the store that would fail in an auditor's hands.
pub(crate) fn intact(findings: &Findings) -> Result<()> {
    findings
        .violations()
        .first()
        .map_or(Ok(()), |violation| Err(Error::Damaged(violation.to_string())))
}

/// Puts a gap's source behind a fixed locator, so that forgetting it changes no field of ASTP's
/// entry (G-41). The text is then shown in the title, which is ours.
pub(crate) fn locate_source(entry: &mut Entry) {
    if entry.capture.content_hash().is_none() {
        let source = entry.side.source_ref.replace(Text::const_new(SideChannel::SOURCE_LOCATOR));
        entry.side.title = match (entry.side.title.take(), source) {
            (Some(title), Some(source)) if title != source => {
                Some(format!("{title} ({source})").into())
            }
            (title, source) => title.or(source),
        };
    }
}
