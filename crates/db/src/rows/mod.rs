//! What the rules ask of a database: typed operations on rows, one small trait for each concern.
//!
//! Nothing above these traits knows SQL, and nothing below them knows a rule of the protocol.

mod audit;
mod copies;
mod episodes;
mod erasures;
mod groups;
mod holds;
mod labels;
mod ledger;
mod links;
mod log;
mod messages;
mod receipts;
mod secrets;
mod settings;
mod shared;
mod transactions;
mod trees;
mod turns;
mod witnesses;

pub use self::{
    audit::*, copies::*, episodes::*, erasures::*, groups::*, holds::*, labels::*, ledger::*,
    links::*, log::*, receipts::*, secrets::*, settings::*, shared::*, transactions::*, trees::*,
    turns::*, witnesses::*,
};

/// A database that can hold a store.
pub trait Backend:
    Transactions
    + Episodes
    + Turns
    + Trees
    + Ledger
    + Secrets
    + Erasures
    + Audit
    + Labels
    + Settings
    + Receipts
    + Witnesses
    + Links
    + Log
    + Groups
    + Holds
    + std::fmt::Debug
    + Send
{
    /// Present if many transactions write at once. Otherwise they take turns.
    fn shared(&self) -> Option<&dyn Shared> {
        None
    }

    /// Present if the database is a file that can be copied as it is.
    fn copies(&self) -> Option<&dyn Copies> {
        None
    }
}

pub type Db = dyn Backend;
