#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod content;
mod diff;
mod envelope;
mod error;
mod lineage;
mod proof;
mod proposal;
mod review;
mod row;
mod snapshot;

pub use content::Content;
pub use diff::Diff;
pub use encoding::{self, Digest};
pub use envelope::Envelope;
pub use error::Error;
pub use lineage::Lineage;
pub use merkle::PathError;
pub use proof::RecordProof;
pub use proposal::Proposal;
pub use review::{Findings, Review, is_envelope, record_ref};
pub use row::{HashSource, Row};
pub use snapshot::Snapshot;

fn sha256(bytes: impl AsRef<[u8]>) -> Digest {
    Digest(<sha2::Sha256 as sha2::Digest>::digest(bytes).into())
}
