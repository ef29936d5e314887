//! `keys rotate` and `keys destroy`.

use std::io::{self, IsTerminal};

use ctxseal_store::Store;

use crate::{
    app::App,
    error::{Result, Status},
    output::{self, count},
    progress,
};

/// Make erasures final in PostgreSQL, by replacing the master key
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  ctxseal keys rotate")]
pub(crate) enum Keys {
    /// Make a new master key, and move the store under it
    ///
    /// Hosts go on writing meanwhile. If it is interrupted, run it again.
    #[command(after_help = "Example:\n  ctxseal keys rotate")]
    Rotate,
    /// Remove the old master keys, which makes the erasures before the last rotation final
    ///
    /// The server's backups from before that rotation lose all their content, so take a new one first.
    #[command(after_help = "Example:\n  ctxseal keys destroy --yes")]
    Destroy {
        /// Do not ask first. It is needed when there is no terminal
        #[arg(short, long)]
        yes: bool,
    },
}

const LOSS: &str = "the server's backups from before the last rotation will lose all their content";

impl Keys {
    pub(crate) fn run(self, app: &App) -> Result<Status> {
        let mut store = app.store()?;
        match self {
            Self::Rotate => rotate(app, &mut store)?,
            Self::Destroy { yes } => {
                // With no keys to destroy, the store's own refusal says more.
                if !yes && store.is_shared() {
                    if !io::stdin().is_terminal() {
                        return Err(format!("{LOSS}; take a new one, then give --yes").into());
                    }
                    if !output::confirm(format_args!("Destroy the old keys, though {LOSS}?")) {
                        output::note("no key was destroyed");
                        return Ok(Status::Refused);
                    }
                }
                destroy(app, &mut store)?;
            }
        }
        Ok(Status::Done)
    }
}

fn rotate(app: &App, store: &mut Store) -> Result<()> {
    let rotation = progress::during("rotating", || store.rotate_keys())?;
    app.report(&rotation, |report| {
        let how = if rotation.resumed { "from an interrupted rotation" } else { "new" };
        report.field("master key", format_args!("{}, {how}", rotation.master_key));
        report.field("rewrapped", count(rotation.rewrapped, "episode", "episodes"));
        report.line("Next, back up the new key and the server, and run `keys destroy`.");
    })
}

fn destroy(app: &App, store: &mut Store) -> Result<()> {
    let done = store.destroy_keys()?;
    for name in &done.other_keys {
        output::note(format_args!(
            "warning: the key folder still holds {name}; if it is a copy, or the key of a store that \
             this one was restored from, delete it to make erasures final"
        ));
    }
    app.report(&done, |report| {
        report.field("destroyed", count(done.destroyed.len(), "key", "keys"));
        report.field("now final", count(done.made_final, "erasure", "erasures"));
        report.field("still pending", count(done.still_pending, "erasure", "erasures"));
    })
}

/// Says, after something was destroyed, what is still to do before it is gone for good.
pub(crate) fn note_pending(store: &Store) {
    if store.is_shared() {
        output::note(
            "pending: the server's old files can still yield what was removed, until `keys rotate` \
             and `keys destroy`",
        );
    }
}
