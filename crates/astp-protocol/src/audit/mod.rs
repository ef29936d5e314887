//! The version 2 audit chain (§8).
//!
//! A chain is unkeyed and outside every root. It shows an edit, an insertion or a deletion, but not
//! a chain that was rewritten whole or cut short at its tail.

mod chain;
mod record;

pub use chain::{Break, CLOCK_RESET, ChainError, verify_chain, verify_clocks};
pub use record::{Event, Record, RecordHash, Stamp};
