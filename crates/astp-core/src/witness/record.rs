//! The witness commitment (§16.4.2), its record (§16.4.3) and their validity (G-12).

use ed25519_dalek::{Signature, VerifyingKey};
use encoding::{Digest, Preimage, Timestamp, Uuid, nfc, sha3};
use serde::{Deserialize, Serialize};

use crate::episode::EPISODE;

pub(super) const ED25519: &str = "ed25519";

encoding::digest_types! {
    /// What a witness signs (§16.4.2).
    CommitmentHash;
}

/// A sealed episode, as a witness sees it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Subject {
    /// The episode.
    pub episode_id: Uuid,
    /// Its outermost sealed hash.
    pub root: Digest,
    /// The version of the construction that made `root`.
    pub root_version: u64,
    /// The number of leaves in its spine.
    pub leaf_count: u64,
    /// Its author, who may not witness it, where known.
    pub authored_by: Option<String>,
}

/// This witness saw this root of this node, at this time, in this role.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    /// The name that the witness gives itself.
    pub witness_id: String,
    /// The node.
    pub node_id: Uuid,
    /// `episode`.
    pub node_type: String,
    /// The node's outermost sealed hash.
    pub root: Digest,
    /// The version of the construction that made `root`.
    pub root_version: u64,
    /// The node's position. For an episode we write its seal's `leaf_count`.
    pub sequence_index: u64,
    /// The node's logical clock. For an episode we write 0.
    pub logical_clock: u64,
    /// When, by the witness's own clock.
    pub witnessed_at: Timestamp,
    /// A [`Role`](super::Role). G-12 does not limit it, so any text is read.
    pub role: String,
    /// What a custom role was.
    pub role_detail: Option<String>,
}

impl Claim {
    /// `"WITNESS_COMMITMENT:v2:" ‖ STRING(witness_id) ‖ UUID(node_id) ‖ STRING(node_type)
    /// ‖ HASH(root) ‖ UINT(root_version) ‖ UINT(sequence_index) ‖ UINT(logical_clock)
    /// ‖ TIMESTAMP(witnessed_at) ‖ STRING(role) ‖ STRING|NULL(role_detail)` (§16.4.2)
    pub fn preimage(&self) -> Preimage {
        Preimage::new("WITNESS_COMMITMENT:v2:")
            .field(&self.witness_id)
            .field(self.node_id)
            .field(&self.node_type)
            .field(self.root)
            .field(self.root_version)
            .field(self.sequence_index)
            .field(self.logical_clock)
            .field(self.witnessed_at)
            .field(&self.role)
            .field(&self.role_detail)
    }

    /// SHA3-256 of [`Self::preimage`].
    pub fn hash(&self) -> CommitmentHash {
        self.preimage().finish()
    }
}

/// A claim and its signature, not yet checked (§16.4.3). In JSON, bytes are hex.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "super::flat::Flat")]
pub struct Record {
    /// The claim.
    #[serde(flatten)]
    pub claim: Claim,
    /// Its stated hash.
    pub commitment_hash: CommitmentHash,
    /// `ed25519`, the one registered scheme.
    pub signature_scheme: String,
    /// 64 bytes, over the 32 raw bytes of the commitment.
    #[serde(serialize_with = "const_hex::serde::no_prefix::serialize")]
    pub signature: Vec<u8>,
    /// 32 bytes.
    #[serde(serialize_with = "const_hex::serde::no_prefix::serialize")]
    pub public_key: Vec<u8>,
    /// Plain SHA3-256 of `public_key`.
    pub public_key_fingerprint: Digest,
}

impl Record {
    /// Checks the conditions of G-12 in order, and then that the record is about `subject`.
    pub fn check(&self, subject: &Subject) -> Result<Valid, Invalid> {
        let (claim, require) = (&self.claim, |holds: bool, or| holds.then_some(()).ok_or(or));
        require(claim.hash() == self.commitment_hash, Invalid::Commitment)?;
        require(sha3(&self.public_key) == self.public_key_fingerprint, Invalid::Fingerprint)?;
        require(self.signature_scheme == ED25519, Invalid::Scheme)?;
        let key = self.signer().ok_or(Invalid::Signature)?;
        // Names are hashed in NFC, so two spellings of one are the same name.
        let author = subject.authored_by.as_deref().map(nfc);
        require(author != Some(nfc(&claim.witness_id)), Invalid::SelfWitness)?;
        require(
            (claim.node_id, &*claim.node_type, claim.root, claim.root_version)
                == (subject.episode_id, EPISODE, subject.root, subject.root_version),
            Invalid::Foreign,
        )?;
        Ok(Valid { record: self.clone(), key })
    }

    /// The record's own key, if strict Ed25519 finds that it signed the commitment.
    fn signer(&self) -> Option<VerifyingKey> {
        let key = VerifyingKey::try_from(&*self.public_key).ok()?;
        let signature = Signature::from_slice(&self.signature).ok()?;
        key.verify_strict(&self.commitment_hash.0.0, &signature).ok().map(|()| key)
    }
}

/// A record that passed [`Record::check`]. Anyone can make a key, so compare [`Self::key`] with
/// one that you trust.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Valid {
    record: Record,
    key: VerifyingKey,
}

impl Valid {
    /// The record.
    pub fn record(&self) -> &Record {
        &self.record
    }

    /// The key that signed it.
    pub fn key(&self) -> &VerifyingKey {
        &self.key
    }
}

/// The first condition that a witness record fails.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Invalid {
    /// Its fields were changed.
    #[error("`commitment_hash` does not recompute from the record's fields (G-12)")]
    Commitment,
    /// Its fingerprint is another key's.
    #[error("`public_key_fingerprint` is not that of `public_key` (G-12)")]
    Fingerprint,
    /// It names an unregistered scheme.
    #[error("`signature_scheme` is not ed25519 (G-12)")]
    Scheme,
    /// Its key did not sign it.
    #[error("the signature does not verify under the record's key (G-12)")]
    Signature,
    /// Its witness is the episode's author.
    #[error("an episode's author cannot witness it (G-12)")]
    SelfWitness,
    /// It is sound, but about something else.
    #[error("the record witnesses another episode or root (§16.4.2)")]
    Foreign,
    /// A witness with no name tried to sign.
    #[error("a witness needs a name; give one")]
    Nameless,
    /// A witness tried to sign in a custom role that it does not describe.
    #[error("the role CUSTOM needs a detail; say what the witness attests to (§16.4.4)")]
    MissingDetail,
}

impl Invalid {
    /// A stable name for the kind of fault.
    pub fn code(self) -> &'static str {
        match self {
            Self::Commitment | Self::Fingerprint | Self::Scheme | Self::Signature => {
                "bad_signature"
            }
            Self::SelfWitness => "self_witness",
            Self::Foreign => "foreign_witness",
            Self::Nameless | Self::MissingDetail => "incomplete_witness",
        }
    }
}
