//! The store in PostgreSQL, on a server that shares this machine's cores: the figures for sizing one.

use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use benches::{
    Target::{self, Within},
    compare_wait,
    listening::cpu_of_family,
    process::{Lab, Run, content, in_turn},
    row,
};
use ctxseal_store::{
    Batch, EntryType, Label, Location, NewMessage, Posture, Prepared, Provision, Store, Uuid,
};
use postgres::{Client, NoTls};
use scratch_postgres::Database;

const WRITERS: usize = 8;
const EPISODES: usize = 2000;
const TURNS: usize = 30;

/// A server with its default settings, so each commit is synced.
pub(crate) struct Postgres(scratch_postgres::Server);

impl Postgres {
    pub(crate) fn start() -> Result<Self> {
        scratch_postgres::Server::new(&[]).map(Self)
    }

    pub(crate) fn database(&self) -> Result<Database> {
        Database::on(&self.0.admin_url())
    }

    /// The seconds of CPU that all its processes have used.
    pub(crate) fn cpu(&self) -> Result<f64> {
        let started = fs::read_to_string(self.0.folder().join("data/postmaster.pid"))?;
        cpu_of_family(started.lines().next().context("no process id")?.parse()?)
    }

    /// As [`Run::of`], with the server's CPU time added.
    fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Run> {
        let before = self.cpu()?;
        let run = Run::of(work)?;
        Ok(Run { cpu: run.cpu + self.cpu()? - before, ..run })
    }

    /// Times the writers as they share out the episodes.
    fn write<C: Send>(
        &self,
        connect: impl Fn() -> Result<C>,
        write: impl Fn(&mut C, usize) -> Result<()> + Sync,
    ) -> Result<Run> {
        let mut connections = (0..WRITERS).map(|_| connect()).collect::<Result<Vec<_>>>()?;
        let writer = |first: usize, connection: &mut C| {
            (first..EPISODES).step_by(WRITERS).try_for_each(|episode| write(connection, episode))
        };
        self.time(|| {
            thread::scope(|scope| {
                let start = |(first, connection)| scope.spawn(move || writer(first, connection));
                let writers = Vec::from_iter(connections.iter_mut().enumerate().map(start));
                writers.into_iter().try_for_each(|writer| writer.join().ok().context("a panic")?)
            })
        })
    }

    /// Times writers that only put the contents in a table with no index.
    fn bare(&self, insert: fn(&mut Inserter, Vec<Vec<u8>>) -> Result<()>) -> Result<Run> {
        let database = self.database()?;
        database.sql("CREATE TABLE contents (bytes bytea)")?;
        self.write(
            || Inserter::connect(&database),
            |inserter, episode| insert(inserter, contents(episode).map(Into::into).collect()),
        )
    }
}

struct Inserter {
    client: Client,
    one: postgres::Statement,
    many: postgres::Statement,
}

impl Inserter {
    fn connect(database: &Database) -> Result<Self> {
        let mut client = Client::connect(&database.url(), NoTls)?;
        let one = client.prepare("INSERT INTO contents VALUES ($1)")?;
        let many = client.prepare("INSERT INTO contents SELECT unnest($1::bytea[])")?;
        Ok(Self { client, one, many })
    }

    fn one_by_one(&mut self, contents: Vec<Vec<u8>>) -> Result<()> {
        let mut transaction = self.client.transaction()?;
        for content in contents {
            transaction.execute(&self.one, &[&content])?;
        }
        Ok(transaction.commit()?)
    }

    fn all_at_once(&mut self, contents: Vec<Vec<u8>>) -> Result<()> {
        Ok(self.client.execute(&self.many, &[&contents]).map(drop)?)
    }
}

fn contents(episode: usize) -> impl Iterator<Item = String> {
    (episode * TURNS..(episode + 1) * TURNS).map(content)
}

fn begin(batch: &Batch, number: usize) -> Result<Uuid> {
    let episode = batch.begin("agent", None)?;
    let session = Label::new("session", &Uuid::from_u128(number as u128).to_string())?;
    batch.label(episode, &[session], &[])?;
    Ok(episode)
}

/// Begins, labels, records and seals a conversation of questions and kept answers, in one commit.
fn record(store: &mut Store, number: usize) -> Result<()> {
    store.batch(|batch| {
        let episode = begin(batch, number)?;
        let mut recorder = batch.recorder(episode)?;
        for [question, answer] in Vec::from_iter(contents(number)).as_chunks().0 {
            let given = Provision::new(EntryType::External, "agent");
            recorder.provide(&Prepared::captured(given, question.as_bytes())?)?;
            recorder.message(&NewMessage::new("agent", answer))?;
        }
        Ok(batch.seal(episode, Posture::AllExternal).map(drop)?)
    })
}

fn new_store(lab: &Lab, database: &Database) -> Result<Location> {
    let keys = tempfile::tempdir_in(lab.path(""))?.keep();
    let location = Location::from(database.url()).with_keys(keys);
    Store::init(&location)?;
    Ok(location)
}

/// The bytes of the database's files, and of all that the server has put in its write-ahead log.
fn sizes(database: &Database) -> Result<[f64; 2]> {
    let files = database.sql("SELECT pg_database_size(current_database())")?;
    Ok([files.parse()?, database.sql("SELECT pg_current_wal_lsn() - '0/0'")?.parse()?])
}

fn writers(lab: &Lab, server: &Postgres) -> Result<()> {
    let ours = || {
        let database = server.database()?;
        let location = new_store(lab, &database)?;
        server.write(|| Ok(Store::open(&location)?), record)
    };
    let [ours, one_by_one, at_once] = in_turn(
        3,
        [&ours, &|| server.bare(Inserter::one_by_one), &|| server.bare(Inserter::all_at_once)],
    )?;
    let work = "PostgreSQL: 8 writers seal 2,000 episodes of 30 turns, one commit each";
    compare_wait(work, &ours, "a bare `INSERT` for each turn", &one_by_one, Within(5.0));
    compare_wait("The same", &ours, "one `INSERT` for each episode", &at_once, Target::None);
    Ok(())
}

fn room(lab: &Lab, server: &Postgres) -> Result<()> {
    let database = server.database()?;
    let location = new_store(lab, &database)?;
    let before = sizes(&database)?;
    server.write(|| Ok(Store::open(&location)?), record)?;
    let after = sizes(&database)?;
    for (index, work) in ["Its tables and indexes", "Its write-ahead log"].into_iter().enumerate() {
        let bytes = (after[index] - before[index]) / (EPISODES * TURNS) as f64;
        let ours = format!("{bytes:.0} bytes a turn");
        row(work, &ours, "the content: 300 bytes", bytes / 300.0, Target::None);
    }
    Ok(())
}

/// Times `keys rotate` and `keys destroy`. Neither reads a turn, so the episodes have only a label.
fn new_keys(lab: &Lab, server: &Postgres, episodes: usize) -> Result<[Run; 2]> {
    let database = server.database()?;
    let share = episodes / EPISODES;
    let location = new_store(lab, &database)?;
    let begin_some = |store: &mut Store, commit: usize| {
        let mut numbers = commit * share..(commit + 1) * share;
        store.batch(|batch| numbers.try_for_each(|number| begin(batch, number).map(drop)))
    };
    server.write(|| Ok(Store::open(&location)?), begin_some)?;

    let mut store = Store::open(&location)?;
    let rotating = server.time(|| {
        ensure!(store.rotate_keys()?.rewrapped == episodes as u64, "episodes were left out");
        Ok(())
    })?;
    Ok([rotating, server.time(|| Ok(store.destroy_keys().map(drop)?))?])
}

fn keys(lab: &Lab, server: &Postgres) -> Result<()> {
    let large = new_keys(lab, server, 100_000)?;
    let small = new_keys(lab, server, 10_000)?;
    for (index, name) in ["rotate", "destroy"].into_iter().enumerate() {
        let work = format!("`keys {name}`, 100,000 episodes");
        compare_wait(&work, &large[index], "10,000", &small[index], Within(15.0));
    }
    Ok(())
}

pub(crate) fn run() -> Result<()> {
    let Some(lab) = Lab::from_env()? else { return Ok(()) };
    let server = Postgres::start()?;
    writers(&lab, &server)?;
    room(&lab, &server)?;
    keys(&lab, &server)
}
