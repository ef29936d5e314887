//! The documents that a page can show the contents of.

use astp_context::{EntryProof, ErasureReceipt, MessageProof, ProofOfRecord};

use crate::Evidence;

/// A document about episodes, as far as it could be read.
#[derive(Debug)]
#[cfg_attr(not(feature = "report"), expect(dead_code, reason = "only pages read it"))]
pub(crate) enum Proof {
    Record(Box<ProofOfRecord>),
    Entry(Box<EntryProof>),
    Message(Box<MessageProof>),
    Evidence(Box<Evidence>),
    Receipt(Box<ErasureReceipt>),
}
