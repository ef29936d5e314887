//! Waiting for the command, which gets the terminal and the signals.

use std::{
    io,
    process::{self, Child, Command, ExitStatus},
};

use signal_hook::consts::signal::*;

use crate::error::Error;

fn start(mut command: Command) -> Result<Child, Error> {
    command
        .spawn()
        .map_err(|error| Error::Start(command.get_program().display().to_string(), error))
}

fn cannot_wait(error: io::Error) -> Error {
    Error::Io("wait for the command", error)
}

#[cfg(unix)]
pub(super) fn run(command: Command) -> Result<ExitStatus, Error> {
    use nix::{
        sys::signal::{Signal, kill},
        unistd::Pid,
    };
    use signal_hook::{
        iterator::{SignalsInfo, exfiltrator::WithOrigin},
        low_level::siginfo::Cause,
    };

    let mut signals = SignalsInfo::<WithOrigin>::new([SIGCHLD, SIGTERM, SIGUSR1, SIGUSR2])
        .map_err(cannot_wait)?;
    let mut child = start(command)?;
    // Caught only now, so that the command goes on ignoring those that `nohup` or a shell had us ignore.
    for signal in [SIGINT, SIGQUIT, SIGHUP] {
        signals.add_signal(signal).map_err(cannot_wait)?;
    }
    loop {
        if let Some(status) = child.try_wait().map_err(cannot_wait)? {
            return Ok(status);
        }
        for origin in signals.wait() {
            // What is typed at the terminal has reached the command too, and a second Ctrl-C means more to some.
            let was_typed = matches!(origin.signal, SIGINT | SIGQUIT)
                && !matches!(origin.cause, Cause::Sent(_));
            if origin.signal != SIGCHLD && !was_typed {
                let _it_has_just_ended = kill(
                    Pid::from_raw(child.id().cast_signed()),
                    Signal::try_from(origin.signal).ok(),
                );
            }
        }
    }
}

#[cfg(not(unix))]
pub(super) fn run(command: Command) -> Result<ExitStatus, Error> {
    // The console gives Ctrl-C to the command too.
    signal_hook::flag::register(SIGINT, std::sync::Arc::default()).map_err(cannot_wait)?;
    start(command)?.wait().map_err(cannot_wait)
}

/// Ends this process as one that ended with `status` did.
pub fn exit_as(status: ExitStatus) -> ! {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        // A shell stops its script only if the signal itself ended us. The others would dump our core.
        if matches!(signal, SIGHUP | SIGINT | SIGKILL | SIGPIPE | SIGTERM) {
            let _exits_below = signal_hook::low_level::emulate_default_handler(signal);
        }
        process::exit(128 + signal);
    }
    process::exit(status.code().unwrap_or(1))
}
