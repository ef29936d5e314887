#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod arp;
mod attested;
mod document;
mod entry_proof;
mod episode;
mod expectations;
mod proof_of_record;
mod records;
mod verdict;

pub use attested_context::PublicKey;
pub use document::{Error, MAX_DOCUMENT_LENGTH, verify};
pub use encoding::Digest;
pub use expectations::Expectations;
pub use verdict::{Finding, Step, Verdict};
