//! `completions` and `manual`, both made from the argument definitions.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use clap::Command;
use clap_complete::Shell;

use crate::{
    error::{About, Result},
    output::Stdout,
    output_file::Output,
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
    pub(crate) fn run(self, mut command: Command) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "ctxseal", &mut script);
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
    pub(crate) fn run(self, command: Command) -> Result<()> {
        let Some(folder) = self.output else {
            return Ok(clap_mangen::Man::new(command).render(&mut Stdout)?);
        };
        std::fs::create_dir_all(&folder).about(folder.display())?;
        let mut command = command.disable_help_subcommand(true);
        command.build();
        write_pages(&command, &folder)
    }
}

fn write_pages(command: &Command, folder: &Path) -> Result<()> {
    let page = clap_mangen::Man::new(command.clone());
    Output::to(folder.join(page.get_filename())).write(false, |out| Ok(page.render(out)?))?;
    for subcommand in command.get_subcommands() {
        write_pages(subcommand, folder)?;
    }
    Ok(())
}
