use astp_context::Timestamp;
use astp_core::protocol::audit::Record;

use crate::Result;

/// The audit chains, and the store's clock. Chain keys are given in NFC.
pub trait Audit {
    /// The latest time that the store has handed out.
    fn clock(&self) -> Result<Timestamp>;
    fn set_clock(&self, time: Timestamp) -> Result<()>;

    fn insert_record(&self, chain_key: &str, record: &Record) -> Result<()>;
    fn last_record(&self, chain_key: &str) -> Result<Option<Record>>;
    fn chain(&self, chain_key: &str) -> Result<Vec<Record>>;
    /// Every chain's key, ascending.
    fn chain_keys(&self) -> Result<Vec<String>>;
    /// The keys of the chains with a record of one of these types, ascending.
    fn chain_keys_with(&self, delta_types: &[&str]) -> Result<Vec<String>>;
    /// Visits every record of every chain, in the order written. Those of transactions that
    /// overlapped come in the order of their times.
    fn each_record(&self, visit: &mut dyn FnMut(Record)) -> Result<()>;
}
