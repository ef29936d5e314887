//! A store in a scratch folder, and ways to look at its files.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use ctxseal_store::*;
use rusqlite::Connection;
use tempfile::TempDir;

pub(crate) struct Folder(TempDir);

/// A new store, with one open episode by `agent`.
pub(crate) fn open() -> (Folder, Store, Uuid) {
    let folder = Folder::new();
    let mut store = Store::open(folder.path()).unwrap();
    let episode = store.begin("agent").unwrap();
    (folder, store, episode)
}

pub(crate) fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

impl Folder {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// One that holds the first release's store: a sealed episode, then an open one.
    pub(crate) fn of_schema_1() -> Self {
        let folder = Self::new();
        fs::copy(fixture("schema-1.db"), folder.database()).unwrap();
        folder
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn database(&self) -> PathBuf {
        self.path().join("ctxseal.db")
    }

    /// The database, as another program would open it.
    pub(crate) fn sql(&self) -> Connection {
        Connection::open(self.database()).unwrap()
    }

    /// Every file's bytes. Another process reads them: closing a file here would drop SQLite's locks on it.
    pub(crate) fn bytes(&self) -> Vec<u8> {
        let files = fs::read_dir(self.path()).unwrap().map(|file| file.unwrap().path());
        Command::new("cat").args(files).output().unwrap().stdout
    }

    pub(crate) fn holds(&self, marker: impl AsRef<[u8]>) -> bool {
        memchr::memmem::find(&self.bytes(), marker.as_ref()).is_some()
    }
}

pub(crate) fn given() -> Provision {
    Provision::new(EntryType::External, "agent")
}

pub(crate) fn given_at(time: &str) -> Provision {
    let mut provision = given();
    provision.provided_at = Some(time.parse().unwrap());
    provision
}

pub(crate) fn entry(content: &str) -> Prepared {
    Prepared::captured(given(), content).unwrap()
}

pub(crate) fn erasure() -> Erasure {
    Erasure::under("GDPR-Art17").request("dsr-1").by("desk")
}

pub(crate) fn failures(store: &Store) -> Vec<&'static str> {
    store.check().unwrap().failures.iter().map(|failure| failure.code).collect()
}

#[track_caller]
pub(crate) fn assert_sound(store: &Store) {
    assert_eq!(store.check().unwrap().failures, []);
}

/// The text of each turn; `-` where it is not held.
pub(crate) fn texts(store: &Store, episode: Uuid) -> Vec<String> {
    let text = |turn: Turn| store.content(turn.id).unwrap().unwrap_or("-".into());
    let turns = store.conversation(episode).unwrap();
    turns.into_iter().map(|turn| String::from_utf8(text(turn)).unwrap()).collect()
}
