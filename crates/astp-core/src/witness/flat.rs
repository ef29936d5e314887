//! How a [`Record`] is read. Through serde's `flatten`, unknown members would pass unnoticed.

use encoding::{Digest, Timestamp, Uuid};
use serde::{Deserialize, Deserializer, de::Error};

use super::{Claim, CommitmentHash, Record};

#[derive(Deserialize)]
pub(super) struct Flat {
    witness_id: String,
    node_id: Uuid,
    node_type: String,
    root: Digest,
    root_version: u64,
    sequence_index: u64,
    logical_clock: u64,
    witnessed_at: Timestamp,
    role: String,
    role_detail: Option<String>,
    commitment_hash: CommitmentHash,
    signature_scheme: String,
    #[serde(deserialize_with = "hex")]
    signature: Vec<u8>,
    #[serde(deserialize_with = "hex")]
    public_key: Vec<u8>,
    public_key_fingerprint: Digest,
}

/// The errors of `const_hex`'s own adapter quote the text.
fn hex<'de, D: Deserializer<'de>>(hex: D) -> Result<Vec<u8>, D::Error> {
    const_hex::decode(String::deserialize(hex)?)
        .map_err(|_| D::Error::custom("expected hexadecimal digits"))
}

impl From<Flat> for Record {
    fn from(flat: Flat) -> Self {
        Self {
            claim: Claim {
                witness_id: flat.witness_id,
                node_id: flat.node_id,
                node_type: flat.node_type,
                root: flat.root,
                root_version: flat.root_version,
                sequence_index: flat.sequence_index,
                logical_clock: flat.logical_clock,
                witnessed_at: flat.witnessed_at,
                role: flat.role,
                role_detail: flat.role_detail,
            },
            commitment_hash: flat.commitment_hash,
            signature_scheme: flat.signature_scheme,
            signature: flat.signature,
            public_key: flat.public_key,
            public_key_fingerprint: flat.public_key_fingerprint,
        }
    }
}
