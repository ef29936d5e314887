//! Being killed, running out of disk, and sharing a store.

use std::{
    cell::Cell,
    fs,
    io::Write,
    os::unix::process::ExitStatusExt,
    process::{Command, Stdio},
    thread,
    time::Instant,
};

use ctxseal_store::{Kind, Store, Uuid, tlog::Checkpoint};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::json;

use crate::sandbox::{ERASE, Sandbox, text};

const EPISODE: &str = "00000000-0000-4000-8000-000000000001";
const ENTRIES: usize = 40;

/// A command to interrupt, and whether the store shows all of it done or none. Anything else fails.
struct Job {
    sandbox: Sandbox,
    arguments: String,
    is_done: fn(&Store, Uuid) -> bool,
    original: Vec<u8>,
    /// How many attempts died with the store open and their work not done.
    cut_short: Cell<u32>,
    /// A checkpoint that was signed during the attempt, just before the kill.
    signed: Cell<Option<Checkpoint>>,
}

impl Job {
    /// The job on a store with one open episode, which has been acknowledged.
    fn new(arguments: &str, is_done: fn(&Store, Uuid) -> bool) -> Self {
        let sandbox = Sandbox::new();
        let turns = (0..ENTRIES)
            .map(|n| json!({"role": "user", "content": "secret! ".repeat(1 + n * n * 4)}));
        sandbox.write("log.json", json!(Vec::from_iter(turns)).to_string());
        sandbox.ok(format!("record log.json --episode {EPISODE}"));
        sandbox.ok("log key");
        assert!(sandbox.store_holds("secret!"));
        let found = sandbox.json("find secret!");
        let entries =
            found["entries"].as_array().unwrap().iter().map(|entry| text(&entry["entry_id"]));
        let arguments = arguments.replace("ENTRIES", &Vec::from_iter(entries).join(" "));
        let original = fs::read(sandbox.path(".ctxseal/ctxseal.db")).unwrap();
        Self {
            sandbox,
            arguments,
            is_done,
            original,
            cut_short: Cell::new(0),
            signed: Cell::new(None),
        }
    }

    fn record() -> Self {
        Self::new("record log.json log.json --seal none", |store, _| {
            let episodes = store.episodes().unwrap();
            assert!(
                episodes.len() != 2 && episodes[1..].iter().all(|episode| episode.seal.is_some())
            );
            episodes.len() == 3
        })
    }

    fn seal() -> Self {
        Self::new(&format!("seal {EPISODE} --posture none"), |store, id| {
            let episode = store.episode(id).unwrap();
            assert_eq!(episode.segments == 1, episode.seal.is_some());
            episode.seal.is_some()
        })
    }

    fn erase() -> Self {
        Self::new(&format!("{ERASE} ENTRIES"), |store, id| {
            let erased =
                store.entries(id).unwrap().iter().filter(|entry| entry.is_erased()).count();
            assert!(erased % ENTRIES == 0 && secrets(store) == ENTRIES - erased);
            erased > 0
        })
    }

    /// Runs it from the original store, checks what is left, and says whether it took effect.
    fn attempt(
        &self,
        mut command: Command,
        interrupt: impl FnOnce(&mut std::process::Child),
    ) -> bool {
        fs::write(self.sandbox.path(".ctxseal/ctxseal.db"), &self.original).unwrap();
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        interrupt(&mut child);
        let output = child.wait_with_output().unwrap();
        let was_killed = output.status.signal() == Some(9);
        assert!(was_killed || matches!(output.status.code(), Some(0 | 2)), "{output:?}");
        let was_open = was_killed && self.sandbox.path(".ctxseal/ctxseal.db-wal").exists();

        let store = Store::open_existing(self.sandbox.path(".ctxseal")).unwrap();
        let report =
            self.signed.take().map_or_else(|| store.check(), |signed| store.check_since(&signed));
        let report = report.unwrap();
        assert_eq!(report.failures, []);
        let erased = store
            .entries(EPISODE.parse().unwrap())
            .unwrap()
            .into_iter()
            .filter(|entry| entry.is_erased());
        assert_eq!(report.log_leaves, report.sealed + erased.count() as u64);
        assert!(store.episodes().unwrap().iter().all(|episode| episode.entries == ENTRIES as u64));
        let done = (self.is_done)(&store, store.resolve(Kind::Episode, EPISODE).unwrap());
        assert!(done || !output.status.success(), "an acknowledged write is lost");
        // An error means that nothing was written, unless it says otherwise.
        let admits = String::from_utf8_lossy(&output.stderr).contains("recorded but not finished");
        assert!(!done || output.status.code() != Some(2) || admits, "{output:?}");
        self.cut_short.update(|count| count + u32::from(was_open && !done));
        let is_gone = secrets(&store) == 0;
        drop(store);
        assert!(!(is_gone && self.sandbox.store_holds("secret!")));
        done
    }

    fn survives_200_kills(&self) {
        let (mut rng, mut duration) = (StdRng::seed_from_u64(1), Default::default());
        assert!(self.attempt(self.sandbox.command(&self.arguments), |child| {
            let start = Instant::now();
            child.wait().unwrap();
            duration = start.elapsed();
        }));
        for round in 0..200 {
            self.attempt(self.sandbox.command(&self.arguments), |child| {
                thread::sleep(duration.mul_f64(rng.random_range(0.0..1.1)));
                // Signing puts the kill off, so most rounds go without.
                if round % 4 == 1 {
                    let mut reader = Store::open_existing(self.sandbox.path(".ctxseal")).unwrap();
                    self.signed.set(Some(reader.log_checkpoint().unwrap()));
                }
                child.kill().unwrap();
            });
        }
        assert!(self.cut_short.get() > 0, "no kill landed while the store was open");
    }
}

#[test]
fn record_survives_being_killed() {
    Job::record().survives_200_kills();
}

#[test]
fn seal_survives_being_killed() {
    Job::seal().survives_200_kills();
}

#[test]
fn erase_survives_being_killed() {
    Job::erase().survives_200_kills();
}

#[test]
fn a_backup_or_a_restore_that_is_killed_is_whole_or_absent() {
    let Job { sandbox, arguments: erase, .. } = Job::erase();
    sandbox.ok("backup before");
    sandbox.ok(erase);
    sandbox.ok("log export log");
    let mut rng = StdRng::seed_from_u64(1);
    for arguments in ["backup copy", "--store copy restore before --log log"] {
        let (start, mut drafts) = (Instant::now(), 0);
        sandbox.ok(arguments);
        let duration = start.elapsed();
        for _ in 0..40 {
            // A draft stays, for the next attempt to replace.
            if sandbox.path("copy/ctxseal.db").exists() {
                let copy = Store::open_existing(sandbox.path("copy")).unwrap();
                assert_eq!(copy.check().unwrap().failures, []);
                assert_eq!(copy.erasures(None).unwrap().len(), ENTRIES);
                drop(copy);
                let bytes = fs::read(sandbox.path("copy/ctxseal.db")).unwrap();
                assert!(!String::from_utf8_lossy(&bytes).contains("secret!"));
                fs::remove_dir_all(sandbox.path("copy")).unwrap();
            }
            let mut child = sandbox.command(arguments).stdout(Stdio::null()).spawn().unwrap();
            thread::sleep(duration.mul_f64(rng.random_range(0.0..1.2)));
            child.kill().unwrap();
            let is_acknowledged = child.wait().unwrap().success();
            assert!(!is_acknowledged || sandbox.path("copy/ctxseal.db").exists());
            for file in fs::read_dir(sandbox.path("copy")).into_iter().flatten().flatten() {
                let is_a_key =
                    fs::read(file.path()).unwrap().starts_with(b"-----BEGIN PRIVATE KEY");
                assert!(!is_a_key || file.file_name() == "log.key", "{file:?}");
            }
            drafts += u32::from(sandbox.path("copy/ctxseal.db.new").exists());
        }
        assert!(drafts > 0, "no kill landed during {arguments}");
        let _never_made = fs::remove_dir_all(sandbox.path("copy"));
    }
}

/// A limit on the size of files stands in for a full disk, which would take privileges to make.
#[test]
fn each_survives_a_write_that_finds_no_room() {
    for job in [Job::record(), Job::seal(), Job::erase()] {
        let attempt = |blocks: u32| {
            job.attempt(job.sandbox.limited(&format!("-f {blocks}"), &job.arguments), |_| ())
        };
        let outcomes = Vec::from_iter((0..28).map(|step| attempt(1.4_f32.powi(step) as u32)));
        assert_eq!((outcomes[0], outcomes[27]), (false, true), "{}", job.arguments);
    }
}

#[test]
fn a_slow_pipe_does_not_hold_up_other_writers() {
    let sandbox = Sandbox::new();
    let mut slow = sandbox.command("add - --to agent");
    let mut slow = slow.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    // More than a pipe holds, so this returns only once the command is reading.
    slow.stdin.as_mut().unwrap().write_all(&[0; 2 << 20]).unwrap();
    sandbox.ok("add account.json --to agent");
    assert!(slow.wait().unwrap().success());
    assert_eq!(sandbox.json("check")["entries"], 2);
}

#[test]
fn eight_processes_share_one_new_store() {
    let sandbox = Sandbox::new();
    let write = |writer| {
        for round in 0..12 {
            let added =
                sandbox.json(format!("add refund-policy.md --to {writer} --episode {EPISODE}"));
            let episode = text(&sandbox.json("add account.json --to agent")["episode_id"]);
            sandbox.ok(format!("seal {episode} --posture none"));
            if round % 3 == 0 {
                sandbox.ok(format!("{ERASE} {}", text(&added["entries"][0]["entry_id"])));
            }
        }
    };
    thread::scope(|scope| (0..8).for_each(|writer| drop(scope.spawn(move || write(writer)))));
    let report = sandbox.json("check");
    assert_eq!(
        ["sealed", "entries", "contents_rehashed"].map(|count| &report[count]),
        [96, 192, 160]
    );
}

/// How many entries still hold the secret.
fn secrets(store: &Store) -> usize {
    let query = ctxseal_store::Query::new("secret!");
    store.search(&query, &ctxseal_store::Selector::default()).unwrap().entries.len()
}
