//! `completions` and `manual`, both made from the argument definitions.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use clap::CommandFactory;
use clap_complete::Shell;

use crate::{
    Cli,
    output::{Output, Stdout},
};

/// Print completions for a shell
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ctxseal completions bash > ~/.local/share/bash-completion/completions/ctxseal"
)]
pub(crate) struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub(crate) fn run(self) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "ctxseal", &mut script);
        Ok(Stdout.write_all(&script)?)
    }
}

/// Print the manual page
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal manual -o ~/.local/share/man/man1")]
pub(crate) struct Manual {
    /// Write it, and a page for each command, into this folder
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

impl Manual {
    pub(crate) fn run(self) -> Result<()> {
        let Some(folder) = self.output else {
            return Ok(clap_mangen::Man::new(Cli::command()).render(&mut Stdout)?);
        };
        std::fs::create_dir_all(&folder).with_context(|| folder.display().to_string())?;
        let mut command = Cli::command().disable_help_subcommand(true);
        command.build();
        write_pages(&command, &folder)
    }
}

fn write_pages(command: &clap::Command, folder: &Path) -> Result<()> {
    let page = clap_mangen::Man::new(command.clone());
    Output::to(folder.join(page.get_filename())).write(false, |out| Ok(page.render(out)?))?;
    command.get_subcommands().try_for_each(|command| write_pages(command, folder))
}
