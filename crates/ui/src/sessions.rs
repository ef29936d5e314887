//! Who is signed in, and what each is in the middle of. It is all in memory, so a restart signs everyone out.

use std::{
    collections::{BTreeSet, VecDeque},
    io,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use axum::http::{HeaderMap, header};
use ctxseal_store::{SearchProgress, Uuid};
use encoding::{Digest, sha3};

use crate::form::Form;

const LIFETIME: Duration = Duration::from_secs(12 * 3600);
const SESSIONS_FOR_EACH_TOKEN: usize = 20;
const TASKS_FOR_EACH_SESSION: usize = 100;

#[derive(Default)]
pub(crate) struct Sessions(Mutex<Vec<Arc<Session>>>);

pub(crate) struct Session {
    /// Only digests are compared, so the time that takes says nothing of a cookie.
    cookie_digest: Digest,
    /// It is checked again for each request, so a change to its line holds at once.
    pub token: String,
    began: Instant,
    tasks: Mutex<VecDeque<(String, SharedTask)>>,
}

pub(crate) type SharedTask = Arc<Mutex<Task>>;

/// A form that was sent, and the work done on it since. Its pages name it by a random id, which keeps search
/// text and labels out of URLs. It holds nothing that was recorded, so no erasure has to reach it.
#[derive(Default)]
pub(crate) struct Task {
    pub form: Form,
    /// How far a search has got.
    pub search: Option<SearchProgress>,
    /// The conversations to hand over.
    pub episodes: Vec<Uuid>,
    /// The turns to leave out of them.
    pub withheld: BTreeSet<Uuid>,
    /// The title of their evidence.
    pub title: String,
}

pub(crate) fn random_id() -> io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(io::Error::other)?;
    Ok(const_hex::encode(bytes))
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Browsers share cookies among a host's ports, and two stores may be open side by side.
pub(crate) fn cookie_name(port: u16) -> String {
    format!("ctxseal-{port}")
}

impl Sessions {
    /// Begins a session, and gives the value of its cookie.
    pub(crate) fn begin(&self, token: &str) -> io::Result<String> {
        let cookie = random_id()?;
        let mut sessions = lock(&self.0);
        let earlier =
            Vec::from_iter((0..sessions.len()).filter(|&index| sessions[index].token == token));
        if earlier.len() >= SESSIONS_FOR_EACH_TOKEN {
            sessions.remove(earlier[0]);
        }
        sessions.push(Arc::new(Session {
            cookie_digest: sha3(&cookie),
            token: token.into(),
            began: Instant::now(),
            tasks: Mutex::default(),
        }));
        Ok(cookie)
    }

    pub(crate) fn find(&self, headers: &HeaderMap, port: u16) -> Option<Arc<Session>> {
        let prefix = format!("{}=", cookie_name(port));
        let lines = headers.get_all(header::COOKIE).iter();
        let mut cookies = lines.flat_map(|line| line.as_bytes().split(|&byte| byte == b';'));
        let digest =
            sha3(cookies.find_map(|cookie| cookie.trim_ascii().strip_prefix(prefix.as_bytes()))?);
        let mut sessions = lock(&self.0);
        sessions.retain(|session| session.began.elapsed() < LIFETIME);
        sessions.iter().find(|session| session.cookie_digest == digest).cloned()
    }

    pub(crate) fn end(&self, ended: &Session) {
        lock(&self.0).retain(|session| session.cookie_digest != ended.cookie_digest);
    }
}

impl Session {
    /// Keeps `task` under the path of its page, in place of the longest unused if there are many.
    pub(crate) fn add_task(&self, path: &str, task: Task) {
        let mut tasks = lock(&self.tasks);
        tasks.truncate(TASKS_FOR_EACH_SESSION - 1);
        tasks.push_front((path.into(), Arc::new(Mutex::new(task))));
    }

    pub(crate) fn task(&self, path: &str) -> Option<SharedTask> {
        let mut tasks = lock(&self.tasks);
        let index = tasks.iter().position(|entry| entry.0 == path)?;
        let entry = tasks.remove(index)?;
        tasks.push_front(entry.clone());
        Some(entry.1)
    }
}
