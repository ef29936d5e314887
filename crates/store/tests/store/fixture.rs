//! A scratch store, and ways to look into it. `cargo xtask postgres` runs the same tests on a server.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use ctxseal_store::*;
use rand::RngExt;
use rusqlite::Connection;
use scratch_postgres::{Database, UNDER_TEST};
use tempfile::TempDir;

/// A scratch folder. With a database, it is that store's key folder.
pub(crate) struct Folder(TempDir, Option<Database>);

/// A new store in the back end under test, with one open episode by `agent`.
pub(crate) fn open() -> (Folder, Store, Uuid) {
    open_in(Folder::for_a_store())
}

/// The same, for a test of SQLite's own files or tables.
pub(crate) fn open_sqlite() -> (Folder, Store, Uuid) {
    open_in(Folder::new())
}

pub(crate) fn open_in(folder: Folder) -> (Folder, Store, Uuid) {
    let mut store = Store::open(folder.location()).unwrap();
    let episode = store.begin("agent").unwrap();
    (folder, store, episode)
}

pub(crate) fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

impl Folder {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap(), None)
    }

    /// A place for a store of the back end under test.
    pub(crate) fn for_a_store() -> Self {
        Self(Self::new().0, env::var(UNDER_TEST).ok().map(|url| Database::on(&url).unwrap()))
    }

    pub(crate) fn location(&self) -> Location {
        let in_postgres =
            |database: &Database| Location::from(database.url()).with_keys(self.path());
        self.1.as_ref().map_or_else(|| self.path().into(), in_postgres)
    }

    /// One that holds the first release's store: a sealed episode, then an open one.
    pub(crate) fn of_schema_1() -> Self {
        let folder = Self::new();
        fs::copy(fixture("schema-1.db"), folder.database()).unwrap();
        folder
    }

    /// One that holds the second release's store, in the back end under test, without the log's key.
    pub(crate) fn of_schema_2() -> Self {
        let folder = Self::for_a_store();
        if folder.1.is_some() {
            folder.load_dump("schema-2.sql", "schema-2-master.hex");
        } else {
            fs::copy(fixture("schema-2.db"), folder.database()).unwrap();
        }
        folder
    }

    /// Fills its database from one fixture, and takes its master key from another.
    pub(crate) fn load_dump(&self, dump: &str, master_key: &str) {
        let database = self.server_database().unwrap();
        database.sql(&format!("\\i '{}'", fixture(dump).display())).unwrap();
        let store_id = database.sql("SELECT store_id FROM ctxseal.state").unwrap();
        fs::copy(fixture(master_key), self.path().join(format!("master-{store_id}-1.key")))
            .unwrap();
    }

    /// Its database, if the back end under test is PostgreSQL.
    pub(crate) fn server_database(&self) -> Option<&Database> {
        self.1.as_ref()
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn database(&self) -> PathBuf {
        self.path().join("ctxseal.db")
    }

    /// The database, as another program would open it.
    pub(crate) fn sql(&self) -> Connection {
        assert!(self.1.is_none());
        Connection::open(self.database()).unwrap()
    }

    /// Runs a statement that both back ends understand, behind the store's back.
    pub(crate) fn edit(&self, sql: &str) {
        match &self.1 {
            Some(database) => {
                drop(database.sql(&format!("SET search_path = ctxseal; {sql}")).unwrap())
            }
            None => self.sql().execute_batch(sql).unwrap(),
        }
    }

    /// Every file's bytes. Another process reads them: closing a file here would drop SQLite's locks on it.
    pub(crate) fn bytes(&self) -> Vec<u8> {
        let files = fs::read_dir(self.path()).unwrap().map(|file| file.unwrap().path());
        Command::new("cat").args(files).output().unwrap().stdout
    }

    /// Whether `marker` is in the files, compressed or not. A database's are encrypted, so there it is what the keys yield.
    pub(crate) fn holds(&self, marker: impl AsRef<[u8]>) -> bool {
        if self.1.is_some() {
            let copy = Self::new();
            match Store::open_existing(self.location()) {
                Err(Error::NoStore(_)) => {}
                store => drop(store.unwrap().backup(copy.path()).unwrap()),
            }
            return copy.holds(marker);
        }
        memchr::memmem::find(&unpacked(self.bytes()), marker.as_ref()).is_some()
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

/// The entries whose content holds `text`.
pub(crate) fn entries_with(store: &Store, text: &str) -> Vec<Uuid> {
    let found = store.search(&Query::new(text), &Selector::default()).unwrap();
    found.entries.iter().map(|found| found.place.entry_id).collect()
}

pub(crate) fn note<'a>(author: &'a str, text: &'a str) -> NewMessage<'a> {
    let mut note = NewMessage::new(author, text);
    note.kind = MessageKind::Ephemeral;
    note
}

pub(crate) fn signal(text: &str) -> NewMessage<'_> {
    let mut signal = NewMessage::new("", text);
    signal.kind = MessageKind::Signal;
    signal
}

/// A message of which the store keeps only a commitment.
pub(crate) fn unkept<'a>(author: &'a str, text: &'a str) -> NewMessage<'a> {
    let mut message = NewMessage::new(author, text);
    message.keep = false;
    message
}

/// `bytes`, and then what each zstd frame among them holds.
fn unpacked(bytes: Vec<u8>) -> Vec<u8> {
    let mut all = bytes.clone();
    for start in memchr::memmem::find_iter(&bytes, &[0x28, 0xb5, 0x2f, 0xfd]) {
        let frame =
            zstd::Decoder::with_dictionary(&bytes[start..], ctxseal_db::CONTENT_PHRASES).unwrap();
        let _cut_short = std::io::Read::read_to_end(&mut frame.single_frame(), &mut all);
    }
    all
}

/// Bytes that do not compress.
pub(crate) fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    <rand::rngs::StdRng as rand::SeedableRng>::seed_from_u64(1).fill(&mut bytes[..]);
    bytes
}
