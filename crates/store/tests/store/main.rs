//! The store, through its public interface.

mod batches;
mod browse;
mod calls;
mod clock;
mod damage;
mod episodes;
mod files;
mod fixture;
mod hosts;
mod labels;
mod large;
mod ledger;
mod links;
mod messages;
mod migration;
mod privacy;
mod receipts;
mod released;
mod restore;
mod search;
mod settings;
mod strict;
mod trust;
mod waiting_calls;
