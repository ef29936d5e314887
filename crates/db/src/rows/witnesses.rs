use astp_context::Uuid;
use astp_core::witness::Record;

use crate::Result;

pub trait Witnesses {
    /// Adds a record, unless its episode has one with the same commitment and key.
    fn insert_witness(&self, record: &Record) -> Result<bool>;
    /// An episode's records, in the order taken in.
    fn witnesses(&self, episode_id: Uuid) -> Result<Vec<Record>>;
}
