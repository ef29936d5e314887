#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod add_witness;
mod arp;
mod attested;
mod chain;
mod content;
mod contexts;
mod dating;
mod disguise;
mod document;
mod entry_proof;
mod episode;
mod error;
mod evidence;
mod expectations;
mod exported_log;
mod find_copy;
mod finding;
mod gather;
mod log;
mod message_proof;
mod not_covered;
mod order;
#[cfg(feature = "report")]
pub mod page;
mod pointers;
mod proof;
mod proof_of_record;
mod records;
#[cfg(feature = "report")]
mod report;
mod roots;
#[cfg(feature = "report")]
mod sent;
mod stream;
mod times;
mod verdict;
mod voucher;
mod witnesses;
mod words;

pub use add_witness::{WitnessError, Witnessed, witness};
pub use astp_core::{
    self, Timestamp,
    witness::{Role, SigningKey, Witness},
};
pub use attested_context::PublicKey;
pub use dating::Dating;
pub use document::verify;
pub use encoding::Digest;
pub use error::{Error, MAX_DOCUMENT_LENGTH};
pub use evidence::Evidence;
pub use expectations::Expectations;
pub use exported_log::{ExportedLog, Fetch, LogError};
pub use finding::Finding;
pub use log::{LeafCounts, ListedLeaf, LogAudit, LogVerdict, verify_log};
#[cfg(feature = "report")]
pub use report::{Report, report};
pub use roots::{RootError, parse_roots};
#[cfg(feature = "report")]
pub use sent::receipt_page;
pub use stream::verify_reader;
pub use timestamp::Roots as TimeRoots;
pub use tlog::{self, Policy};
pub use verdict::{ContextVerdict, EpisodeVerdict, Step, Verdict};
pub use voucher::{Voucher, VoucherKind};
