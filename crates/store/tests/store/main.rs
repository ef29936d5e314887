//! The store, through its public interface.

mod batches;
mod clock;
mod damage;
mod files;
mod fixture;
mod labels;
mod large;
mod ledger;
mod messages;
mod migration;
mod privacy;
mod restore;
mod search;
mod settings;
mod strict;
mod trust;
