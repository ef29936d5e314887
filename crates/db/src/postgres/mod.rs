//! The store in PostgreSQL.
//!
//! The server never sees an erasable value: `cipher.rs` has the construction. Transactions that write
//! run at once, and lock the row of each episode that they load.

mod address;
mod certificates;
mod cipher;
mod connection;
mod driver;
mod inserts;
mod key_folder;
mod keyring;
mod keys;
mod labels;
mod locks;
mod options;
mod password_file;
mod rotation;
mod schema;
mod secrets;
mod statements;
mod tls;
mod vault;
mod work;

use std::{cell::RefCell, sync::Arc};

pub(crate) use self::schema::{create, open};
use self::{connection::Connection, key_folder::KeyFolder, keyring::Keyring, work::Work};

struct Postgres {
    connection: Connection,
    key_folder: KeyFolder,
    /// The master keys as last read, so that their files are read only when they change.
    keyring: RefCell<Option<Arc<Keyring>>>,
    work: RefCell<Work>,
    read_only: bool,
}

impl Postgres {
    fn new(connection: Connection, key_folder: KeyFolder, read_only: bool) -> Self {
        Self {
            connection,
            key_folder,
            keyring: RefCell::default(),
            work: RefCell::default(),
            read_only,
        }
    }
}
