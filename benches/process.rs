//! Running the built command and its yardsticks as whole processes.

use std::{
    env,
    fs::File,
    io::{BufWriter, Write},
    path::PathBuf,
    process::Command,
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use nix::sys::{
    resource::{UsageWho, getrusage},
    time::TimeValLike,
};
use tempfile::TempDir;

use crate::median;

/// A scratch folder, and the programs that `cargo xtask bench` names in the environment.
#[derive(Debug)]
pub struct Lab {
    folder: TempDir,
    ctxseal: PathBuf,
    python: PathBuf,
}

/// What one run of a process cost, and what it printed.
#[derive(Debug, Clone, Default)]
pub struct Run {
    /// Wall-clock time.
    pub seconds: f64,
    /// Seconds of CPU, in all threads and in the kernel.
    pub cpu: f64,
    /// Peak resident memory.
    pub mebibytes: f64,
    /// Standard output.
    pub output: String,
}

impl Run {
    /// Times `work` in this process.
    pub fn of(work: impl FnOnce() -> Result<()>) -> Result<Self> {
        Ok(timed(UsageWho::RUSAGE_SELF, work)?.0)
    }

    /// The string at `pointer` in its output, which is JSON.
    pub fn text_at(&self, pointer: &str) -> Result<String> {
        let output: serde_json::Value = serde_json::from_str(&self.output)?;
        Ok(output.pointer(pointer).and_then(|text| text.as_str()).context("no such string")?.into())
    }
}

pub(crate) fn timed<T>(whose: UsageWho, work: impl FnOnce() -> Result<T>) -> Result<(Run, T)> {
    let cpu = || {
        let usage = getrusage(whose)?;
        anyhow::Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
    };
    let before = cpu()?;
    let start = Instant::now();
    let value = work()?;
    let seconds = start.elapsed().as_secs_f64();
    Ok((Run { seconds, cpu: cpu()? - before, ..Run::default() }, value))
}

impl Lab {
    /// `None`, with a note, under plain `cargo bench`.
    pub fn from_env() -> Result<Option<Self>> {
        let (Some(ctxseal), Some(python)) = (env::var_os("CTXSEAL"), env::var_os("CTXSEAL_PYTHON"))
        else {
            println!("skipped: this benchmark runs under `cargo xtask bench`");
            return Ok(None);
        };
        // Beside the binary, because the system's scratch folder may be memory, where syncing is free.
        let folder = TempDir::new_in(PathBuf::from(&ctxseal).with_file_name(""))?;
        Ok(Some(Self { folder, ctxseal: ctxseal.into(), python: python.into() }))
    }

    /// Another scratch folder, in which `ctxseal` is the earlier release that `--baseline` names.
    pub fn of_baseline() -> Result<Option<Self>> {
        let Some(baseline) = env::var_os("CTXSEAL_BASELINE") else {
            eprintln!("skipped: the rows that need --baseline");
            return Ok(None);
        };
        Ok(Self::from_env()?.map(|lab| Self { ctxseal: baseline.into(), ..lab }))
    }

    /// The bytes that the rows of the SQLite store in the folder `name` take.
    pub fn bytes_used(&self, name: &str) -> Result<f64> {
        let db = rusqlite::Connection::open(self.path(name).join("ctxseal.db"))?;
        Ok(db.query_one("SELECT sum(pgsize - unused) FROM dbstat", [], |row| row.get(0))?)
    }

    /// A path in the scratch folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Writes a file of lines, and syncs it so that no later timing pays for that.
    pub fn write(&self, name: &str, mut lines: impl Iterator<Item = String>) -> Result<()> {
        let mut file = BufWriter::new(File::create(self.path(name))?);
        lines.try_for_each(|line| writeln!(file, "{line}"))?;
        Ok(file.into_inner()?.sync_all()?)
    }

    /// `ctxseal` with the words of `arguments`, to be started by the caller.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(&self.ctxseal);
        command.current_dir(&self.folder).env_remove("CTXSEAL_STORE").args(arguments.split(' '));
        command
    }

    /// Runs `ctxseal` with the words of `arguments`.
    pub fn ctxseal(&self, arguments: &str) -> Result<Run> {
        self.run(&self.command(arguments))
    }

    /// Runs one job of the Python reference.
    pub fn reference(&self, arguments: &str) -> Result<Run> {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/reference.py");
        self.run(Command::new(&self.python).arg(script).args(arguments.split(' ')))
    }

    /// Runs `ctxseal` on input that it cannot take, and also gives what it said.
    pub fn refused(&self, arguments: &str) -> Result<(Run, String)> {
        self.ending_with(2, &self.command(arguments))
    }

    /// Runs a command that must succeed.
    pub fn run(&self, command: &Command) -> Result<Run> {
        self.ending_with(0, command).map(|(run, _)| run)
    }

    /// Runs a command under GNU `time`, since a child of ours would start out with our own peak.
    fn ending_with(&self, status: i32, command: &Command) -> Result<(Run, String)> {
        let mut time = Command::new("time");
        time.args(["-f", "%M"]).arg(command.get_program()).args(command.get_args());
        time.current_dir(&self.folder).env_remove("CTXSEAL_STORE");
        let (run, done) = timed(UsageWho::RUSAGE_CHILDREN, || time.output().context("GNU time"))?;
        let errors = String::from_utf8(done.stderr)?;
        ensure!(done.status.code() == Some(status), "{command:?}: {errors}");
        let kibibytes: f64 = errors.lines().last().unwrap_or_default().parse()?;
        let output = String::from_utf8(done.stdout)?;
        Ok((Run { mebibytes: kibibytes / 1024.0, output, ..run }, errors))
    }
}

/// Runs the jobs in turn, `rounds` times over, and gives each one's median times and highest memory.
///
/// Each counted run follows an uncounted one. A virtual machine hands idle memory back to its host,
/// so otherwise a job's time would depend on which job ran before it.
pub fn in_turn<const N: usize>(
    rounds: usize,
    jobs: [&dyn Fn() -> Result<Run>; N],
) -> Result<[Run; N]> {
    let mut runs = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (job, runs) in jobs.iter().zip(&mut runs) {
            job()?;
            runs.push(job()?);
        }
    }
    Ok(runs.map(|runs| Run {
        seconds: median(runs.iter().map(|run| run.seconds).collect()).unwrap_or_default(),
        cpu: median(runs.iter().map(|run| run.cpu).collect()).unwrap_or_default(),
        mebibytes: runs.iter().map(|run| run.mebibytes).fold(0.0, f64::max),
        ..runs[0].clone()
    }))
}

/// The 300 bytes of entry `n`.
pub fn content(n: usize) -> String {
    format!("{n:0>9} ").repeat(30)
}

/// An id for entry `n`, for a log that names its own.
pub fn entry_id(n: usize) -> String {
    format!("{n:08x}-0000-4000-8000-000000000000")
}

/// An event log of `entries` entries, with a segment after each thousand.
pub fn events(entries: usize) -> impl Iterator<Item = String> {
    (0..entries).flat_map(|n| {
        let entry = format!(r#"{{"kind":"context","entry_type":"tool_output","provided_to":"agent","media_type":"text/plain","text":"{}"}}"#, content(n));
        let segment = (n % 1000 == 999).then(|| format!(r#"{{"kind":"segment","author":"agent","text":"{n}"}}"#));
        [entry].into_iter().chain(segment)
    })
}
