//! Running the built command as a server.

use std::{
    fs,
    io::{BufRead, BufReader},
    net::{SocketAddr, TcpStream},
    process::{Child, Command, Stdio},
    thread,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use nix::sys::resource::UsageWho;

use crate::process::{Run, timed};

/// A process that listens on loopback, until this is dropped.
#[derive(Debug)]
pub struct Server {
    process: Child,
    /// What it announced.
    pub url: String,
}

impl Server {
    /// Starts `command`, and waits until it listens.
    pub fn start(command: &mut Command) -> Result<Self> {
        let process = command.stderr(Stdio::piped()).spawn()?;
        let mut server = Self { process, url: String::new() };
        let mut line = String::new();
        let errors = server.process.stderr.as_mut().context("no stderr")?;
        BufReader::new(errors).read_line(&mut line)?;
        let url = line.split_whitespace().find(|word| word.starts_with("http://"));
        server.url = url.context(line.clone())?.into();
        Ok(server)
    }

    /// Starts a command that announces nothing, and waits until it listens at `address`.
    pub fn start_at(command: &mut Command, address: SocketAddr) -> Result<Self> {
        let mut server = Self { process: command.spawn()?, url: format!("http://{address}") };
        while TcpStream::connect(address).is_err() {
            ensure!(server.process.try_wait()?.is_none(), "{command:?} ended");
            thread::sleep(Duration::from_millis(100));
        }
        Ok(server)
    }

    /// What it costs to start `command`, until it listens.
    pub fn starting(command: &mut Command) -> Result<Run> {
        let (run, mebibytes) =
            timed(UsageWho::RUSAGE_CHILDREN, || Self::start(command)?.peak_mebibytes())?;
        Ok(Run { mebibytes, ..run })
    }

    /// The seconds of CPU that it has used so far.
    pub fn cpu(&self) -> Result<f64> {
        cpu_of_family(self.process.id())
    }

    /// The most memory that it has held so far.
    pub fn peak_mebibytes(&self) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id()))?;
        let peak = status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1);
        Ok(peak.context("no peak memory")?.parse::<f64>()? / 1024.0)
    }
}

/// The seconds of CPU that a running process and its children, living or not, have used so far.
pub fn cpu_of_family(id: u32) -> Result<f64> {
    const TICKS_A_SECOND: f64 = 100.0;
    let mut ticks = 0;
    for process in fs::read_dir("/proc")? {
        // Not all of these are processes, and one may end at any time.
        let Ok(stat) = fs::read_to_string(process?.path().join("stat")) else { continue };
        let Some((name, rest)) = stat.rsplit_once(')') else { continue };
        // proc(5): the parent is field 4, and 14 to 17 are its times and its ended children's.
        let field = |number: usize| rest.split_whitespace().nth(number - 3)?.parse::<u32>().ok();
        if name.starts_with(&format!("{id} ")) || field(4) == Some(id) {
            ticks += (14..=17).filter_map(field).sum::<u32>();
        }
    }
    Ok(f64::from(ticks) / TICKS_A_SECOND)
}

impl Drop for Server {
    fn drop(&mut self) {
        let _already_gone = self.process.kill().and_then(|()| self.process.wait());
    }
}
