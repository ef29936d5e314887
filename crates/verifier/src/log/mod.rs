//! Trust and time through a transparency log.

mod audit;
mod calendar;
mod dates;
mod member;
pub(crate) mod receipt;
mod receipt_outline;
mod shown;
mod stamp;
mod vouching;

pub use audit::{LeafCounts, ListedLeaf, LogAudit, LogVerdict, verify_log};
pub(crate) use receipt_outline::ReceiptOutline;
pub(crate) use shown::{Shown, check};
