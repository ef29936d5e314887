//! The connection, which another thread borrows to insert rows while the writer works out the next ones.

use std::{
    cell::{Cell, Ref, RefCell},
    ops::Range,
    panic,
    sync::{
        Arc,
        mpsc::{self, SyncSender},
    },
    thread::{self, JoinHandle},
};

use rusqlite::types::ValueRef;

use crate::{Error, Result};

/// Rows go to the other thread once they hold this many bytes, so a small write never starts it.
const HANDED_OVER_AT: usize = 64 << 10;
/// How many such lots may wait for it.
const MOST_WAITING: usize = 8;

pub(super) struct Connection {
    /// None while the other thread has it.
    here: RefCell<Option<rusqlite::Connection>>,
    inserter: RefCell<Option<Inserter>>,
    rows: RefCell<Rows>,
    /// Whether a row could not be inserted. Nothing more is run then, or it might be committed without that.
    has_failed: Cell<bool>,
}

struct Inserter {
    lots: SyncSender<Rows>,
    thread: JoinHandle<(rusqlite::Connection, Result<()>)>,
}

/// Rows that are still to be inserted, in order.
#[derive(Default)]
struct Rows {
    /// Each row's statement, and its values.
    statements: Vec<(Arc<str>, Range<usize>)>,
    values: Vec<Value>,
    bytes: Vec<u8>,
}

enum Value {
    Null,
    Integer(i64),
    Text(Range<usize>),
    Blob(Range<usize>),
}

impl Connection {
    pub(super) fn new(db: rusqlite::Connection) -> Self {
        Self {
            here: Some(db).into(),
            inserter: None.into(),
            rows: RefCell::default(),
            has_failed: false.into(),
        }
    }

    /// The connection, once every row so far is inserted.
    pub(super) fn get(&self) -> Result<Ref<'_, rusqlite::Connection>> {
        if self.has_failed.get() {
            return Err(Error::BatchFailed);
        }
        let inserted = self.wait().and_then(|()| self.rows.take().insert(&self.here()));
        self.has_failed.set(inserted.is_err());
        inserted.map(|()| self.here())
    }

    /// The connection, for a caller who is about to undo the rows so far.
    pub(super) fn get_to_undo(&self) -> Ref<'_, rusqlite::Connection> {
        let _will_be_undone = self.wait();
        self.rows.take();
        self.has_failed.set(false);
        self.here()
    }

    /// Runs `sql` with these values, some time before the next [`Self::get`] returns.
    pub(super) fn insert<'a>(
        &self,
        sql: Arc<str>,
        values: impl Iterator<Item = ValueRef<'a>>,
    ) -> Result<()> {
        if self.has_failed.get() {
            return Err(Error::BatchFailed);
        }
        self.rows.borrow_mut().push(sql, values);
        if self.rows.borrow().bytes.len() < HANDED_OVER_AT {
            return Ok(());
        }
        // It cannot leave while a query's rows are being read.
        if let Some(db) = self.here.try_borrow_mut().ok().and_then(|mut here| here.take()) {
            self.inserter.replace(Some(Inserter::start(db)));
        }
        let send = |inserter: &Inserter| inserter.lots.send(self.rows.take()).is_ok();
        let is_sent = self.inserter.borrow().as_ref().is_some_and(send);
        // A thread that takes no more has an error to give.
        if is_sent { Ok(()) } else { self.get().map(drop) }
    }

    fn wait(&self) -> Result<()> {
        let Some(Inserter { lots, thread }) = self.inserter.take() else { return Ok(()) };
        drop(lots);
        let (db, inserted) = thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause));
        self.here.replace(Some(db));
        inserted
    }

    fn here(&self) -> Ref<'_, rusqlite::Connection> {
        Ref::map(self.here.borrow(), |db| db.as_ref().expect("the other thread was waited for"))
    }
}

impl Inserter {
    fn start(db: rusqlite::Connection) -> Self {
        let (lots, received) = mpsc::sync_channel::<Rows>(MOST_WAITING);
        let thread = thread::spawn(move || {
            let inserted = received.iter().try_for_each(|rows| rows.insert(&db));
            (db, inserted)
        });
        Self { lots, thread }
    }
}

impl Rows {
    fn push<'a>(&mut self, sql: Arc<str>, values: impl Iterator<Item = ValueRef<'a>>) {
        let first = self.values.len();
        for value in values {
            let start = self.bytes.len();
            if let ValueRef::Text(bytes) | ValueRef::Blob(bytes) = value {
                self.bytes.extend_from_slice(bytes);
            }
            self.values.push(match value {
                ValueRef::Integer(number) => Value::Integer(number),
                ValueRef::Text(_) => Value::Text(start..self.bytes.len()),
                ValueRef::Blob(_) => Value::Blob(start..self.bytes.len()),
                ValueRef::Null | ValueRef::Real(_) => Value::Null,
            });
        }
        self.statements.push((sql, first..self.values.len()));
    }

    fn insert(self, db: &rusqlite::Connection) -> Result<()> {
        for (sql, values) in self.statements {
            let mut statement = db.prepare_cached(&sql)?;
            for (number, value) in (1..).zip(&self.values[values]) {
                let value = match value {
                    Value::Null => ValueRef::Null,
                    Value::Integer(number) => ValueRef::Integer(*number),
                    Value::Text(range) => ValueRef::Text(&self.bytes[range.clone()]),
                    Value::Blob(range) => ValueRef::Blob(&self.bytes[range.clone()]),
                };
                statement.raw_bind_parameter::<usize, _>(number, value)?;
            }
            statement.raw_execute()?;
        }
        Ok(())
    }
}
