//! Calls that have arrived in part, kept in memory and in a file in the store's folder.
//!
//! The file has one call a line, and a later line replaces an earlier one of the same call.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use ctxseal_agent_logs::otel::{Awaited, Call};
use ctxseal_store::Store;

use crate::{
    Error,
    waiting::{MAX_BYTES, Waiting, patience},
};

const FILE: &str = "waiting.jsonl";
const DRAFT: &str = "waiting.jsonl.new";

struct Waiter {
    line: String,
    awaits: Awaited,
    since: Instant,
}

pub(crate) struct WaitingFile {
    folder: PathBuf,
    calls: HashMap<String, Waiter>,
    bytes: usize,
    /// Whether the file holds more than `calls`.
    is_stale: bool,
}

impl WaitingFile {
    /// Takes up what an earlier run left in `folder`.
    pub(crate) fn open(folder: &Path) -> io::Result<Self> {
        let mut waiting =
            Self { folder: folder.into(), calls: HashMap::new(), bytes: 0, is_stale: false };
        let bytes = missing_is_fine(fs::read(folder.join(FILE)))?;
        // A line with no end was cut by a crash, and so was never acknowledged.
        for line in
            bytes.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n"))
        {
            let line = str::from_utf8(line).map_err(io::Error::other)?;
            waiting.insert(&Call::from_line(line).map_err(io::Error::other)?, line.into());
        }
        waiting.rewrite().map(|()| waiting)
    }

    fn get(&self, id: &str) -> Option<Call> {
        Call::from_line(&self.calls.get(id)?.line).ok()
    }

    /// Keeps `calls` durably, each in place of what was known of it.
    fn keep(&mut self, calls: &[&Call]) -> io::Result<()> {
        if calls.is_empty() {
            return Ok(());
        }
        let path = self.folder.join(FILE);
        let length = missing_is_fine(path.metadata().map(|file| file.len()))?;
        let (lines, mut file) = (
            Vec::from_iter(calls.iter().map(|call| call.to_line())),
            private().append(true).open(path)?,
        );
        if let Err(error) =
            file.write_all(lines.concat().as_bytes()).and_then(|()| file.sync_data())
        {
            return file.set_len(length).and(Err(error));
        }
        if length == 0 {
            sync_folder(&self.folder)?;
        }
        calls.iter().zip(lines).for_each(|(call, line)| self.insert(call, line));
        Ok(())
    }

    fn insert(&mut self, call: &Call, line: String) {
        self.remove(call.id());
        self.bytes += line.len();
        let awaits = call.awaits().unwrap_or(Awaited::Content);
        self.calls.insert(call.id().into(), Waiter { line, awaits, since: Instant::now() });
    }

    fn in_order<'a>(&self, ids: impl Iterator<Item = &'a String>) -> Vec<Call> {
        let mut calls = Vec::from_iter(ids.filter_map(|id| self.get(id)));
        calls.sort_by_key(Call::started);
        calls
    }

    /// The draft has a fixed name, so that one left by a crash does not keep content for ever.
    fn rewrite(&mut self) -> io::Result<()> {
        let (path, draft) = (self.folder.join(FILE), self.folder.join(DRAFT));
        if self.calls.is_empty() {
            missing_is_fine(fs::remove_file(draft)).and(missing_is_fine(fs::remove_file(path)))?;
        } else {
            let mut file = private().write(true).truncate(true).open(&draft)?;
            file.write_all(
                String::from_iter(self.calls.values().map(|waiter| &*waiter.line)).as_bytes(),
            )?;
            file.sync_data()?;
            fs::rename(draft, path)?;
            sync_folder(&self.folder)?;
        }
        self.is_stale = false;
        Ok(())
    }
}

impl Waiting for WaitingFile {
    fn join(&mut self, _: &mut Store, parts: &mut [&mut Call], _: Duration) -> Result<(), Error> {
        for part in parts.iter_mut() {
            self.get(part.id()).into_iter().for_each(|known| part.absorb(known));
        }
        let partial = parts.iter().map(|part| &**part).filter(|call| call.awaits().is_some());
        self.keep(&Vec::from_iter(partial)).map_err(unwritten)
    }

    fn remove(&mut self, id: &str) {
        if let Some(waiter) = self.calls.remove(id) {
            (self.bytes, self.is_stale) = (self.bytes - waiter.line.len(), true);
        }
    }

    fn overdue(&mut self, _: &mut Store, idle: Duration) -> Result<Vec<Call>, Error> {
        let mut by_age = Vec::from_iter(&self.calls);
        by_age.sort_by_key(|(_, waiter)| waiter.since);
        let mut excess = if self.is_full() { self.bytes - MAX_BYTES / 2 } else { 0 };
        by_age.retain(|(_, waiter)| {
            let is_due =
                excess > 0 || waiter.since.elapsed() >= patience(Some(waiter.awaits), idle);
            excess = excess.saturating_sub(waiter.line.len());
            is_due
        });
        Ok(self.in_order(by_age.into_iter().map(|(id, _)| id)))
    }

    fn ended(&self) -> Vec<Call> {
        self.in_order(
            self.calls
                .iter()
                .filter(|(_, waiter)| waiter.awaits == Awaited::Content)
                .map(|(id, _)| id),
        )
    }

    fn tidy(&mut self, _: &mut Store) -> Result<(), Error> {
        if self.is_stale { self.rewrite().map_err(unwritten) } else { Ok(()) }
    }

    fn len(&self) -> usize {
        self.calls.len()
    }

    fn is_full(&self) -> bool {
        self.bytes > MAX_BYTES
    }
}

fn unwritten(error: io::Error) -> Error {
    Error::Io("write waiting.jsonl", error)
}

fn missing_is_fine<T: Default>(result: io::Result<T>) -> io::Result<T> {
    result.or_else(|error| {
        if error.kind() == io::ErrorKind::NotFound { Ok(T::default()) } else { Err(error) }
    })
}

/// Options that create a file which only its owner can read.
fn private() -> fs::OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true);
    options
}

/// Makes a file's name durable, where a folder can be opened to do so.
fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}
