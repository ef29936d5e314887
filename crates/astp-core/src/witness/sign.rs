//! Making a witness record.

use ed25519_dalek::{Signer, SigningKey};
use encoding::{Timestamp, sha3};

use super::{Claim, Invalid, Record, Subject, record::ED25519};
use crate::episode::EPISODE;

encoding::vocabulary! {
    /// What a witness attests to (§16.4.4).
    Role {
        /// The content's accuracy.
        Reviewer = "REVIEWER",
        /// Its compliance or correctness.
        Auditor = "AUDITOR",
        /// The seal.
        SealWitness = "SEAL_WITNESS",
        /// The integrity of a chain of nodes.
        ChainAnchor = "CHAIN_ANCHOR",
        /// What [`Witness::detail`] says.
        Custom = "CUSTOM",
    }
}

/// Someone who signs roots. It keeps no state, so it would sign a second root of one episode.
#[derive(Debug, Clone)]
#[must_use]
pub struct Witness {
    name: String,
    key: SigningKey,
    role: Role,
    detail: Option<String>,
}

impl Witness {
    /// A [`Role::SealWitness`] called `name`.
    pub fn new(name: &str, key: SigningKey) -> Self {
        Self { name: name.into(), key, role: Role::SealWitness, detail: None }
    }

    /// The same witness, in another role.
    pub fn role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    /// The same witness, saying more of its role.
    pub fn detail(self, detail: &str) -> Self {
        Self { detail: Some(detail.into()), ..self }
    }

    /// Signs for `subject` at the time `at`.
    ///
    /// It refuses the episode's author, a blank name, and [`Role::Custom`] with no detail.
    pub fn sign(&self, subject: &Subject, at: Timestamp) -> Result<Record, Invalid> {
        let is_blank = |text: &str| text.trim().is_empty();
        if is_blank(&self.name) {
            return Err(Invalid::Nameless);
        }
        if self.role == Role::Custom && self.detail.as_deref().is_none_or(is_blank) {
            return Err(Invalid::MissingDetail);
        }
        let claim = Claim {
            witness_id: self.name.clone(),
            node_id: subject.episode_id,
            node_type: EPISODE.into(),
            root: subject.root,
            root_version: subject.root_version,
            sequence_index: subject.leaf_count,
            logical_clock: 0,
            witnessed_at: at,
            role: self.role.to_string(),
            role_detail: self.detail.clone(),
        };
        let record = Record::signed(claim, &self.key);
        record.check(subject).map(|_| record)
    }
}

impl Record {
    /// `Ed25519(key, the 32 raw bytes of the commitment)` (§16.4.2), for a node of any type.
    pub fn signed(claim: Claim, key: &SigningKey) -> Self {
        let (commitment_hash, public_key) = (claim.hash(), key.verifying_key().to_bytes());
        Self {
            claim,
            commitment_hash,
            signature_scheme: ED25519.into(),
            signature: key.sign(&commitment_hash.0.0).to_bytes().into(),
            public_key: public_key.into(),
            public_key_fingerprint: sha3(public_key),
        }
    }
}
