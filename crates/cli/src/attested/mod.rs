//! `attested`: Attested Context L0.

mod capture;
mod check;
mod serve;
mod sign;

use crate::{
    app::App,
    error::{Result, Status},
};

/// Sign, serve and check Attested Context, an MCP extension
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  ctxseal attested check --self-test")]
pub(crate) enum Attested {
    Sign(sign::Sign),
    Serve(serve::Serve),
    Capture(capture::Capture),
    Check(check::Check),
}

impl Attested {
    pub(crate) fn run(self, app: &App) -> Result<Status> {
        match self {
            Self::Check(command) => return command.run(app),
            Self::Sign(command) => command.run(),
            Self::Serve(command) => command.run(),
            Self::Capture(command) => command.run(app),
        }
        .map(|()| Status::Done)
    }
}
