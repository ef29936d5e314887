//! One connection, made again when it is lost between transactions. No wait for it is unbounded.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    error::Error as _,
    io, iter, panic,
    sync::Arc,
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use tokio::runtime::{self, Runtime};
use tokio_postgres::{
    Client, Statement,
    error::{Severity, SqlState},
};

use super::address::{Address, describe};
use crate::{Error, Result, db::DEFAULT_TIMEOUT};

/// How long after losing the server a caller waits for it. Later ones try once, and so fail quickly.
const RECONNECT_FOR: Duration = Duration::from_secs(5);
const RETRY_AFTER: Duration = Duration::from_millis(100);
/// How much longer than for a lock we wait for an answer, so that the server can say why it gave up.
const GRACE: Duration = Duration::from_millis(500);
/// How long a connection that gives no answer is kept. A commit that waits for a standby occupies its
/// server process, so a new connection for each try would use them all up.
const KEEP_STALLED: Duration = Duration::from_secs(60);

/// Every query has an index, but one that is planned while a table is small would scan it for as long
/// as the connection lasts. The keepalives free the locks of a host that vanishes.
const SESSION: &str = "
    SET enable_seqscan = off; SET plan_cache_mode = force_generic_plan; SET jit = off;
    SET tcp_keepalives_idle = 20; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 4;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum State {
    Idle,
    Reading,
    Writing,
    /// A statement failed, after which the server would answer `COMMIT` by rolling back in silence.
    Failed,
}

pub(super) struct Connection {
    address: Address,
    schema: &'static str,
    session: RefCell<Option<Session>>,
    /// The thread that has borrowed the session, to wait for an answer.
    borrower: RefCell<Option<Borrower>>,
    runtime: Arc<Runtime>,
    timeout: Cell<Duration>,
    lost_at: Cell<Option<Instant>>,
    stalled_at: Cell<Option<Instant>>,
    /// Whether the server refused a write. After a failover its name may lead to another by now.
    was_read_only: Cell<bool>,
    may_reconnect: bool,
    pub state: Cell<State>,
    /// Whether the last transaction met a deadlock, or a row that another had just added.
    pub lost_a_race: Cell<bool>,
}

pub(super) struct Session {
    pub client: Client,
    pub statements: HashMap<String, Statement>,
}

pub(super) type Answer<T> = Result<T, tokio_postgres::Error>;
type Borrower = JoinHandle<(Session, Option<Answer<()>>)>;

impl Session {
    /// Prepares a statement the first time that it is used.
    pub(super) async fn prepared(&mut self, sql: &str) -> Answer<Statement> {
        if !self.statements.contains_key(sql) {
            self.statements.insert(sql.into(), self.client.prepare(&sql.replace('?', "$")).await?);
        }
        Ok(self.statements[sql].clone())
    }
}

fn lost() -> Error {
    Error::Unreachable("it was lost".into())
}

fn no_answer() -> Error {
    Error::Unreachable("the server gave no answer in time".into())
}

fn lock_timeout(timeout: Duration) -> String {
    format!("SET lock_timeout = {}", timeout.as_millis().clamp(1, i32::MAX as u128))
}

fn within<T>(runtime: &Runtime, timeout: Duration, future: impl Future<Output = T>) -> Option<T> {
    runtime.block_on(async { tokio::time::timeout(timeout, future).await.ok() })
}

impl Connection {
    pub(super) fn open(address: Address, schema: &'static str) -> Result<Self> {
        let connection = Self {
            address,
            schema,
            session: None.into(),
            borrower: None.into(),
            runtime: runtime::Builder::new_current_thread().enable_all().build()?.into(),
            timeout: DEFAULT_TIMEOUT.into(),
            lost_at: None.into(),
            stalled_at: None.into(),
            was_read_only: false.into(),
            may_reconnect: true,
            state: State::Idle.into(),
            lost_a_race: false.into(),
        };
        connection.session.replace(Some(connection.connect()?));
        Ok(connection)
    }

    fn connect(&self) -> Result<Session> {
        let lock_timeout = lock_timeout(self.timeout.get());
        let settings = format!("SET search_path = {}; {lock_timeout}; {SESSION}", self.schema);
        let connected = within(&self.runtime, self.timeout.get(), async {
            let client = self.address.connect().await?;
            client.batch_execute(&settings).await?;
            Ok(Session { client, statements: HashMap::new() })
        });
        match connected.ok_or_else(no_answer)? {
            Err(Error::Database(refusal)) => Err(Error::Unreachable(refusal.to_string())),
            session => session,
        }
    }

    /// The same, never to be made again, since a lock depends on it.
    pub(super) fn for_good(self) -> Self {
        Self { may_reconnect: false, ..self }
    }

    /// Fails if it is known to be lost, or to give no answer.
    pub(super) fn require(&self) -> Result<()> {
        self.wait()?;
        if self.stalled_at.get().is_some() {
            return Err(no_answer());
        }
        self.session.borrow().as_ref().map(drop).ok_or_else(lost)
    }

    pub(super) fn timeout(&self) -> Duration {
        self.timeout.get()
    }

    pub(super) fn set_timeout(&self, timeout: Duration) -> Result<()> {
        self.timeout.set(timeout);
        self.script(&lock_timeout(timeout))
    }

    /// Runs statements that have no parameters. Unless they begin a transaction, they are one.
    pub(super) fn script(&self, sql: &str) -> Result<()> {
        self.run(async |session| session.client.batch_execute(sql).await)
    }

    /// Ends the transaction. To a server that gives no answer, this is only sent.
    pub(super) fn roll_back(&self) {
        let _will_be_undone = self.wait();
        if self.stalled_at.get().is_none() {
            // It fails only if the connection is lost, and then the server rolls back.
            let _lost = self.script("ROLLBACK");
        } else if let Some(session) = &*self.session.borrow() {
            within(
                &self.runtime,
                Duration::from_millis(1),
                session.client.batch_execute("ROLLBACK"),
            );
        }
        self.state.set(State::Idle);
    }

    /// Outside a transaction a request only reads or begins one, so it is safe to send it again.
    pub(super) fn run<T>(
        &self,
        mut request: impl AsyncFnMut(&mut Session) -> Answer<T>,
    ) -> Result<T> {
        let may_retry = self.may_reconnect && self.state.get() == State::Idle;
        let has_stalled_long =
            self.stalled_at.get().is_some_and(|then| then.elapsed() >= KEEP_STALLED);
        if may_retry && (self.was_read_only.take() || has_stalled_long) {
            self.session.take();
        }
        loop {
            if may_retry && self.session.borrow().is_none() {
                self.stalled_at.set(None);
                match self.connect() {
                    Err(Error::Unreachable(_)) if self.wait_to_retry() => continue,
                    session => self.session.replace(Some(session?)),
                };
            }
            let result = self.run_once(&mut request);
            if !may_retry || self.session.borrow().is_some() || !self.wait_to_retry() {
                return result;
            }
        }
    }

    fn wait_to_retry(&self) -> bool {
        let lost_at = self.lost_at.get().unwrap_or_else(Instant::now);
        self.lost_at.set(Some(lost_at));
        let is_worth_it = lost_at.elapsed() < RECONNECT_FOR.min(self.timeout.get());
        if is_worth_it {
            thread::sleep(RETRY_AFTER);
        }
        is_worth_it
    }

    /// As [`Self::run`], for what cannot be repeated.
    pub(super) fn run_once<T>(
        &self,
        request: impl AsyncFnOnce(&mut Session) -> Answer<T>,
    ) -> Result<T> {
        let mut session = self.take_session()?;
        let answer = within(&self.runtime, self.answer_timeout(), request(&mut session));
        self.conclude(session, answer)
    }

    /// Sends a request of the open transaction from another thread. The next request waits for it, and
    /// fails if it did.
    pub(super) fn start(
        &self,
        request: impl AsyncFnOnce(&mut Session) -> Answer<()> + Send + 'static,
    ) -> Result<()> {
        let mut session = self.take_session()?;
        let runtime = self.runtime.clone();
        let timeout = self.answer_timeout();
        self.borrower.replace(Some(thread::spawn(move || {
            let answer = within(&runtime, timeout, request(&mut session));
            (session, answer)
        })));
        Ok(())
    }

    /// Waits for the request that was started, if one was.
    pub(super) fn wait(&self) -> Result<()> {
        let Some(thread) = self.borrower.take() else { return Ok(()) };
        let (session, answer) = thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause));
        self.conclude(session, answer)
    }

    fn take_session(&self) -> Result<Session> {
        self.wait()?;
        self.session.take().ok_or_else(lost)
    }

    fn answer_timeout(&self) -> Duration {
        self.timeout.get().saturating_add(GRACE)
    }

    /// Puts the session back, and notes what its answer says of the connection.
    fn conclude<T>(&self, session: Session, answer: Option<Answer<T>>) -> Result<T> {
        self.session.replace(Some(session));
        if !matches!(answer, Some(Ok(_))) && self.state.get() != State::Idle {
            self.state.set(State::Failed);
        }
        let Some(answer) = answer else {
            self.stalled_at.update(|then| then.or(Some(Instant::now())));
            return Err(no_answer());
        };
        self.stalled_at.set(None);
        if answer.as_ref().is_err_and(is_a_race) {
            self.lost_a_race.set(true);
        }
        let result = answer.map_err(Error::from);
        match &result {
            Err(Error::Unreachable(_)) => drop(self.session.take()),
            Err(Error::ReadOnly) => self.was_read_only.set(true),
            _ => self.lost_at.set(None),
        }
        result
    }
}

fn is_a_race(error: &tokio_postgres::Error) -> bool {
    matches!(error.code(), Some(&SqlState::T_R_DEADLOCK_DETECTED | &SqlState::UNIQUE_VIOLATION))
}

#[doc(hidden)]
impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        let mut causes = iter::successors(error.source(), |cause| (*cause).source());
        let severity = error.as_db_error().and_then(|refusal| refusal.parsed_severity());
        let is_fatal = matches!(severity, Some(Severity::Fatal | Severity::Panic));
        if is_fatal || error.is_closed() || causes.any(|cause| cause.is::<io::Error>()) {
            return Self::Unreachable(describe(&error));
        }
        match error.code() {
            _ if is_a_race(&error) => Self::Busy,
            Some(&SqlState::LOCK_NOT_AVAILABLE) => Self::Busy,
            Some(&SqlState::READ_ONLY_SQL_TRANSACTION) => Self::ReadOnly,
            _ => Self::Database(describe(&error).into()),
        }
    }
}
