#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod arp;
mod attested;
mod chain;
mod document;
mod entry_proof;
mod episode;
mod evidence;
mod expectations;
mod log;
mod message_proof;
mod order;
mod pointers;
mod proof_of_record;
mod records;
#[cfg(feature = "report")]
mod report;
mod stream;
mod verdict;
mod voucher;
mod witnesses;

pub use astp_core::{
    self, Timestamp,
    witness::{Role, SigningKey, Witness},
};
pub use attested_context::PublicKey;
pub use document::{Error, MAX_DOCUMENT_LENGTH, verify};
pub use encoding::Digest;
pub use evidence::Evidence;
pub use expectations::Expectations;
pub use log::{ErasedLeaf, ExportedLog, Fetch, LogError, LogVerdict, SealedLeaf, verify_log};
#[cfg(feature = "report")]
pub use report::{Report, report};
pub use stream::verify_reader;
pub use tlog::{self, Policy};
pub use verdict::{EpisodeVerdict, Finding, Step, Verdict};
pub use voucher::{Voucher, VoucherKind};
pub use witnesses::{WitnessError, Witnessed, witness};
