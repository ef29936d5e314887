//! The store in PostgreSQL. Each trait of [`crate::rows`] has the file of the same name here.
//!
//! The server never sees an erasable value: `cipher.rs` has the construction. Transactions that write
//! run at once, and lock the row of each episode that they name: see `work.rs`.

mod address;
mod audit;
mod cipher;
mod columns;
mod connection;
mod episodes;
mod erasures;
mod groups;
mod holds;
mod key_folder;
mod keyring;
mod labels;
mod ledger;
mod links;
mod log;
mod queries;
mod receipts;
mod rotation;
mod schema;
mod secrets;
mod settings;
mod shared;
mod tls;
mod transactions;
mod trees;
mod turns;
mod unsent;
mod witnesses;
mod work;

use std::{cell::RefCell, fmt, sync::Arc};

use self::{connection::Connection, key_folder::KeyFolder, keyring::Keyring, work::Work};
use crate::rows::{Backend, Shared};

pub use self::schema::{create, open};

pub(crate) struct Postgres {
    connection: Connection,
    key_folder: KeyFolder,
    /// The master keys as last read, so that their files are read only when they change.
    keyring: RefCell<Option<Arc<Keyring>>>,
    work: RefCell<Work>,
    read_only: bool,
}

impl Postgres {
    fn new(connection: Connection, key_folder: KeyFolder, read_only: bool) -> Self {
        let (keyring, work) = Default::default();
        Self { connection, key_folder, keyring, work, read_only }
    }
}

impl Backend for Postgres {
    fn shared(&self) -> Option<&dyn Shared> {
        Some(self)
    }
}

impl fmt::Debug for Postgres {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Postgres").finish_non_exhaustive()
    }
}
