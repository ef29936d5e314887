//! One connection, made again when it is lost between transactions.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    error::Error as _,
    io, iter, thread,
    time::{Duration, Instant},
};

use postgres::{
    Client, Row, Statement, error::SqlState, fallible_iterator::FallibleIterator, types::ToSql,
};

use super::address::Address;
use crate::{Error, Result};

/// How long after losing the server a caller waits for it. Later ones try once, and so fail quickly.
const PATIENCE: Duration = Duration::from_secs(5);
const RETRY_AFTER: Duration = Duration::from_millis(100);

/// Every query has an index, but one that is planned while a table is small would scan it for as long
/// as the connection lasts. The keepalives free the locks of a host that vanishes.
const SESSION: &str = "
    SET enable_seqscan = off; SET plan_cache_mode = force_generic_plan; SET jit = off;
    SET lock_timeout = '10min';
    SET tcp_keepalives_idle = 20; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 4;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

pub(super) type Values<'a> = [&'a (dyn ToSql + Sync)];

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
    lost_at: Cell<Option<Instant>>,
    /// Whether the server refused a write. After a failover its name may lead to another by now.
    was_read_only: Cell<bool>,
    may_reconnect: bool,
    pub state: Cell<State>,
}

struct Session {
    client: Client,
    statements: HashMap<String, Statement>,
}

impl Session {
    fn open(address: &Address, schema: &str) -> Result<Self> {
        let mut client = address.config.connect(address.tls.clone()).map_err(|error| {
            match Error::from(error) {
                Error::Database(refusal) => Error::Unreachable(refusal.to_string()),
                error => error,
            }
        })?;
        client.batch_execute(&format!("SET search_path = {schema}; {SESSION}"))?;
        Ok(Self { client, statements: HashMap::new() })
    }

    fn prepared(&mut self, sql: &str) -> Result<Statement> {
        if !self.statements.contains_key(sql) {
            self.statements.insert(sql.into(), self.client.prepare(sql)?);
        }
        Ok(self.statements[sql].clone())
    }
}

fn lost() -> Error {
    Error::Unreachable("it was lost".into())
}

impl Connection {
    pub(super) fn open(address: Address, schema: &'static str) -> Result<Self> {
        let session = Some(Session::open(&address, schema)?).into();
        let (lost_at, was_read_only, state) = (None.into(), false.into(), State::Idle.into());
        Ok(Self { address, schema, session, lost_at, was_read_only, may_reconnect: true, state })
    }

    /// The same, never to be made again, since a lock depends on it.
    pub(super) fn for_good(self) -> Self {
        Self { may_reconnect: false, ..self }
    }

    /// Fails if it is known to be lost.
    pub(super) fn require(&self) -> Result<()> {
        self.session.borrow().as_ref().map(drop).ok_or_else(lost)
    }

    /// Runs statements that have no parameters. Unless they begin a transaction, they are one.
    pub(super) fn script(&self, sql: &str) -> Result<()> {
        self.run(|session| Ok(session.client.batch_execute(sql)?))
    }

    pub(super) fn rows(&self, sql: &str, values: &Values) -> Result<Vec<Row>> {
        self.run(|session| {
            let statement = session.prepared(sql)?;
            Ok(session.client.query(&statement, values)?)
        })
    }

    /// Visits rows as they arrive, within a transaction. `visit` cannot use this connection.
    pub(super) fn each(&self, sql: &str, mut visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        self.run(|session| {
            let mut rows = session.client.query_raw(sql, iter::empty::<i64>())?;
            while let Some(row) = rows.next()? {
                if let Err(error) = visit(&row) {
                    return Ok(Err(error));
                }
            }
            Ok(Ok(()))
        })?
    }

    /// Outside a transaction a statement only reads or begins one, so it is safe to send it again.
    fn run<T>(&self, mut statement: impl FnMut(&mut Session) -> Result<T>) -> Result<T> {
        let mut session = self.session.borrow_mut();
        let may_retry = self.may_reconnect && self.state.get() == State::Idle;
        if may_retry && self.was_read_only.take() {
            *session = None;
        }
        loop {
            let result = match &mut *session {
                Some(session) => statement(session),
                None if may_retry => Session::open(&self.address, self.schema)
                    .and_then(|new| statement(session.insert(new))),
                None => Err(lost()),
            };
            if result.is_err() && self.state.get() != State::Idle {
                self.state.set(State::Failed);
            }
            if matches!(result, Err(Error::ReadOnly)) {
                self.was_read_only.set(true);
            }
            if !matches!(result, Err(Error::Unreachable(_))) {
                self.lost_at.set(None);
                return result;
            }
            *session = None;
            let lost_at = self.lost_at.get().unwrap_or_else(Instant::now);
            self.lost_at.set(Some(lost_at));
            if !may_retry || lost_at.elapsed() >= PATIENCE {
                return result;
            }
            thread::sleep(RETRY_AFTER);
        }
    }
}

#[doc(hidden)]
impl From<postgres::Error> for Error {
    fn from(error: postgres::Error) -> Self {
        let causes = iter::successors(error.source(), |cause| (*cause).source());
        let described = || match error.as_db_error() {
            // Its detail may quote a row.
            Some(refusal) => refusal.message().to_owned(),
            None => causes.clone().fold(error.to_string(), |all, cause| format!("{all}: {cause}")),
        };
        let is_fatal = error.as_db_error().is_some_and(|own| {
            use postgres::error::Severity::{Fatal, Panic};
            matches!(own.parsed_severity(), Some(Fatal | Panic))
        });
        if is_fatal || error.is_closed() || causes.clone().any(|cause| cause.is::<io::Error>()) {
            return Self::Unreachable(described());
        }
        match error.code() {
            Some(&SqlState::T_R_DEADLOCK_DETECTED | &SqlState::LOCK_NOT_AVAILABLE) => Self::Busy,
            Some(&SqlState::READ_ONLY_SQL_TRANSACTION) => Self::ReadOnly,
            _ => Self::Database(described().into()),
        }
    }
}
