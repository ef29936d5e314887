//! The tables. Each file has the rows of one concern, and the SQL that reads and writes them.

mod audit;
mod browse;
mod calls;
mod entries;
mod episodes;
mod erasures;
mod groups;
mod heads;
mod holding;
mod labels;
mod ledger;
mod links;
mod log;
mod nodes;
mod retry_notes;
mod secret;
mod settings;
mod stamps;
mod trees;
mod turns;
mod values;
mod waiting;
mod witnesses;

pub use self::{
    audit::ChainEnd, browse::ErasureRequest, calls::*, entries::*, episodes::*, log::*, stamps::*,
    turns::*, waiting::*,
};
pub(crate) use self::{
    audit::{AuditRow, chain_hash},
    groups::group_hash,
    ledger::Run,
    retry_notes::RetryNote,
};
