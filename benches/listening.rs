//! Running the built command as a server.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use anyhow::{Context, Result};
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
        let (mut server, mut line) = (Self { process, url: String::new() }, String::new());
        let errors = server.process.stderr.as_mut().context("no stderr")?;
        BufReader::new(errors).read_line(&mut line)?;
        let url = line.split_whitespace().find(|word| word.starts_with("http://"));
        server.url = url.context(line.clone())?.into();
        Ok(server)
    }

    /// What it costs to start `command`, until it listens.
    pub fn starting(command: &mut Command) -> Result<Run> {
        let (run, mebibytes) =
            timed(UsageWho::RUSAGE_CHILDREN, || Self::start(command)?.peak_mebibytes())?;
        Ok(Run { mebibytes, ..run })
    }

    /// The most memory that it has held so far.
    pub fn peak_mebibytes(&self) -> Result<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.id()))?;
        let peak = status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1);
        Ok(peak.context("no peak memory")?.parse::<f64>()? / 1024.0)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _already_gone = self.process.kill().and_then(|()| self.process.wait());
    }
}
