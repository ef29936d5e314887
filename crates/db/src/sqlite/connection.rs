//! The connection, which another thread borrows to insert rows while the writer works out the next ones.

use std::{
    cell::{Cell, Ref, RefCell},
    panic,
    sync::mpsc::{self, SyncSender},
    thread::{self, JoinHandle},
};

use super::statements::insert_all;
use crate::{
    Error, Result,
    sql::{Insert, Unsent, Value},
};

/// Rows go to the other thread once they hold this many bytes, so a small write never starts it.
const HANDED_OVER_AT: usize = 128 << 10;
/// How many such lots may wait for it.
const MOST_WAITING: usize = 8;

pub(super) struct Connection {
    /// None while the other thread has it.
    here: RefCell<Option<rusqlite::Connection>>,
    inserter: RefCell<Option<Inserter>>,
    unsent: RefCell<Unsent>,
    /// Whether a row could not be inserted. Nothing more is run then, or it might be committed without that.
    has_failed: Cell<bool>,
}

struct Inserter {
    lots: SyncSender<Unsent>,
    thread: JoinHandle<(rusqlite::Connection, Result<()>)>,
}

impl Connection {
    pub(super) fn new(db: rusqlite::Connection) -> Self {
        Self {
            here: Some(db).into(),
            inserter: None.into(),
            unsent: RefCell::default(),
            has_failed: false.into(),
        }
    }

    /// The connection, once every row so far is inserted.
    pub(super) fn get(&self) -> Result<Ref<'_, rusqlite::Connection>> {
        if self.has_failed.get() {
            return Err(Error::BatchFailed);
        }
        let inserted = self.wait().and_then(|()| insert_all(&self.here(), self.unsent.take()));
        self.has_failed.set(inserted.is_err());
        inserted.map(|()| self.here())
    }

    /// The connection, for a caller who is about to undo the rows so far.
    pub(super) fn get_to_undo(&self) -> Ref<'_, rusqlite::Connection> {
        let _will_be_undone = self.wait();
        self.unsent.take();
        self.has_failed.set(false);
        self.here()
    }

    /// Adds a row, some time before the next [`Self::get`] returns.
    pub(super) fn insert(&self, insert: Insert, values: &[Value]) -> Result<()> {
        if self.has_failed.get() {
            return Err(Error::BatchFailed);
        }
        self.unsent.borrow_mut().add(insert, values);
        if self.unsent.borrow().size() < HANDED_OVER_AT {
            return Ok(());
        }
        // It cannot leave while a query's rows are being read.
        if let Some(db) = self.here.try_borrow_mut().ok().and_then(|mut here| here.take()) {
            self.inserter.replace(Some(Inserter::start(db)));
        }
        let send = |inserter: &Inserter| inserter.lots.send(self.unsent.take()).is_ok();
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
        let (lots, received) = mpsc::sync_channel(MOST_WAITING);
        let thread = thread::spawn(move || {
            let inserted = received.iter().try_for_each(|lot| insert_all(&db, lot));
            (db, inserted)
        });
        Self { lots, thread }
    }
}
