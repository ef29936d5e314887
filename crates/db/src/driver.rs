//! What differs between the two databases: transactions, locks, and the way of erasing.

use std::{
    ops::Range,
    path::{Path, PathBuf},
    time::Duration,
};

use encoding::{Digest, Timestamp, Uuid};

use crate::{
    EpisodeKey, EpisodeRow, Error, KeysDestroyed, Label, Progress, Result, Rotation, Secret,
    sql::{Statements, Value},
};

/// The version of the schema that this code reads and writes.
pub(crate) const VERSION: u32 = 3;

/// What a transaction may do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    /// Read one snapshot.
    Read,
    Write,
    /// Write, but fail at once where it would have to wait.
    WriteIfFree,
}

/// What only one transaction at a time may change.
#[derive(Debug, Clone, Copy)]
pub enum Lock {
    /// What belongs to no one episode, such as settings, holds, links and groups; and erasing.
    Records,
    /// The numbered leaves of the log, and its identity.
    Log,
}

/// Some positions of one episode.
pub(crate) type Span = (EpisodeKey, Range<u64>);

/// The three parameters of [`Driver::within`].
pub(crate) fn span_params(spans: &[Span]) -> [Value<'static>; 3] {
    // Positions have 32 bits.
    let position = |position: u64| position.min(1 << 32).cast_signed();
    let list = |part: &dyn Fn(&Span) -> i64| {
        Value::List(spans.iter().map(part).map(Value::Integer).collect())
    };
    [
        list(&|span| span.0.0),
        list(&|span| position(span.1.start)),
        list(&|span| position(span.1.end)),
    ]
}

pub(crate) type KeepWaiting<'a> = dyn Fn(Digest, Vec<u8>, Timestamp) -> Result<()> + 'a;

/// A connection. The defaults are those of a database whose writers take turns.
pub(crate) trait Driver: Statements + Vault + Send {
    /// Runs statements that have no parameters.
    fn script(&self, sql: &str) -> Result<()>;
    /// What follows `FROM` to read the rows of `table` within [`span_params`], in order of position.
    fn within(&self, table: &str) -> String;

    /// Calls `waiting` once if other writers keep it waiting.
    fn begin(&self, access: Access, waiting: &dyn Fn()) -> Result<()>;
    fn commit(&self) -> Result<()>;
    fn roll_back(&self);
    /// Undoes what was written since the savepoint `attempt`, and forgets that.
    fn undo_attempt(&self) -> Result<()>;
    fn set_timeout(&self, timeout: Duration) -> Result<()>;
    fn is_writable(&self) -> bool;

    /// Keys for new episodes, which no other transaction will get.
    fn reserve_episode_keys(&self) -> Result<Range<i64>>;
    /// The version of the schema, which no other transaction can then migrate.
    fn version(&self) -> Result<u32>;
    /// Runs the scripts that precede the tables which both databases share.
    fn begin_migration(&self, from: u32, progress: &dyn Fn(Progress)) -> Result<()>;
    /// Creates tables from SQL with the types that `schema/3.sql` explains.
    fn create_tables(&self, sql: &str) -> Result<()>;
    /// Hands over the calls that waited under schema 2, each as its name, bytes and due time, and sets
    /// the version.
    fn end_migration(&self, keep_waiting: &KeepWaiting) -> Result<()>;

    /// What the database's integrity check finds wrong with it.
    fn integrity_faults(&self) -> Result<Vec<String>>;
    /// The folder of the log's private key, unless a setting names another place.
    fn folder(&self) -> &Path;

    /// Makes sure that every commit that can be read would survive a loss of power.
    fn sync(&self) -> Result<()> {
        Ok(())
    }

    /// A local file that the commit will sync, which a long write may start syncing early.
    fn file_to_sync(&self) -> Option<PathBuf> {
        None
    }

    /// Writes the snapshot that this transaction reads into `file`, page by page. Only a database that
    /// is not shared can.
    fn write_copy(&self, _file: &Path) -> Result<()> {
        Err(Error::BadValue("this database is not a file"))
    }

    /// Whether many transactions write at once.
    fn is_shared(&self) -> bool {
        false
    }

    /// Fails if the connection was lost, and with it the transaction.
    fn require_connection(&self) -> Result<()> {
        Ok(())
    }

    /// Whether the last transaction gave way to another, and would likely succeed now.
    fn lost_a_race(&self) -> bool {
        false
    }

    /// Takes a lock until the transaction ends. Unless it `waits`, it may say that it did not.
    fn lock(&self, _lock: Lock, _waits: bool) -> Result<bool> {
        Ok(true)
    }

    fn lock_keys(&self, _keys: &[[u8; 16]]) -> Result<()> {
        Ok(())
    }

    /// Waits for the transactions that write, and lets no other connection begin one.
    fn pause_writers(&self) -> Result<()> {
        Ok(())
    }

    fn resume_writers(&self) {}
}

/// An erasable value of no episode, as its row holds it: in PostgreSQL encrypted under the key
/// `master`, and in SQLite as the number of a slot and the value's length.
#[derive(Debug, Clone)]
pub(crate) struct Sealed {
    pub master: i64,
    pub sealed: Vec<u8>,
}

const NO_KEYS: Error = Error::BadValue("this is only for a store in PostgreSQL");

/// Erasable values. SQLite overwrites them in place; PostgreSQL gets them only encrypted.
pub(crate) trait Vault {
    /// Keeps chunk `number` of a value. The first chunk may get another handle than the one proposed.
    fn keep(&self, proposed: Secret, number: usize, bytes: &[u8]) -> Result<Secret>;
    fn chunk(&self, secret: Secret, number: usize) -> Result<Option<Vec<u8>>>;
    /// Puts a value beyond any query. Copies may remain until [`Self::finish_erasures`], or under a
    /// key that is still to be destroyed.
    fn destroy(&self, secret: Secret, chunks: usize) -> Result<()>;

    fn insert_label(&self, episode: EpisodeKey, label: &Label) -> Result<()>;
    fn destroy_label(&self, episode: EpisodeKey, label: &Label) -> Result<()>;
    fn labels(&self, episodes: &[EpisodeKey]) -> Result<Vec<(EpisodeKey, Label)>>;
    /// The episodes that have this label, oldest first.
    fn episodes_labelled(&self, label: &Label) -> Result<Vec<EpisodeKey>>;
    /// Visits every label, oldest first, each with its episode's id.
    fn each_label(&self, visit: &mut dyn FnMut(Uuid, Label)) -> Result<()>;

    fn insert_hold(&self, name: &str, hold: &[u8]) -> Result<()>;
    fn destroy_hold(&self, name: &str) -> Result<()>;
    fn holds(&self) -> Result<Vec<Vec<u8>>>;

    /// Keeps the value of the row that has this `name` in `table`.
    fn seal(&self, table: &str, name: Digest, bytes: &[u8]) -> Result<Sealed>;
    fn open(&self, table: &str, name: Digest, value: &Sealed) -> Result<Vec<u8>>;
    /// Destroys a value whose row was deleted.
    fn discard(&self, value: &Sealed) -> Result<()>;

    /// For each place where values are kept, how many belong to nothing and were not destroyed.
    fn strays(&self) -> Result<Vec<(&'static str, u64)>>;

    // What only SQLite has to do.

    /// Notes, in the transaction that destroys values, that there is an erasure to finish.
    fn note_erasure(&self) -> Result<()> {
        Ok(())
    }

    fn has_unfinished_erasure(&self) -> Result<bool> {
        Ok(false)
    }

    /// Removes the last copies of what was destroyed, waiting up to `timeout` for readers.
    fn finish_erasures(&self, _timeout: Duration) -> Result<()> {
        Ok(())
    }

    fn has_space_to_give_back(&self) -> Result<bool> {
        Ok(false)
    }

    fn compact(&self, _timeout: Duration) -> Result<()> {
        Ok(())
    }

    // What only PostgreSQL has to do.

    /// Makes the key of a new episode.
    fn new_key(&self, _episode: EpisodeKey, _episode_id: Uuid) -> Result<Option<Sealed>> {
        Ok(None)
    }

    /// Takes note of the key in a row that this transaction holds.
    fn note_key(&self, _row: &EpisodeRow) {}

    /// Lets go of the keys that were noted.
    fn forget_keys(&self) {}

    /// Fetches the first chunks of these values together, for [`Self::chunk`] to give.
    fn read_ahead(&self, _secrets: &[Secret]) -> Result<()> {
        Ok(())
    }

    /// The master key whose destruction makes final what this transaction erased in `episode`.
    fn erased_under(&self, _episode: EpisodeKey) -> Result<Option<i64>> {
        Ok(None)
    }

    /// The lowest number of a master key that may still exist.
    fn oldest_master(&self) -> Result<i64> {
        Ok(i64::MAX)
    }

    /// This and the next begin and commit their transactions.
    fn rotate_keys(&self) -> Result<Rotation> {
        Err(NO_KEYS)
    }

    fn destroy_keys(&self) -> Result<KeysDestroyed> {
        Err(NO_KEYS)
    }
}
