//! `init`, `config` and `reset-clock`.

use ctxseal_store::{Error, Setting, Settings, Store};
use serde_json::json;

use crate::{
    app::App,
    error::{About, Result},
    options::{Actor, one_of},
    output::or_dash,
};

/// Create a store, and show its settings
///
/// The first write does the same. This is for setting a store up beforehand.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal init")]
pub(crate) struct Init {}

impl Init {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        match Store::init(&app.store) {
            Ok(store) => show(app, &store.settings()?),
            Err(error @ Error::StoreExists(_)) => Err(error.into()),
            Err(error) => Err(error).about(&app.store),
        }
    }
}

/// Show the store's settings, or change one
///
/// A change is audited, so keep personal data out of it. It does not alter what is stored already.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal config retention 180d")]
pub(crate) struct Config {
    /// The setting [default: show them all]
    #[arg(value_parser = one_of!(Setting))]
    key: Option<Setting>,
    /// Its new value; '' for its default
    value: Option<String>,
    /// Who changes it
    #[arg(long, value_name = "WHO", default_value = "operator", requires = "value")]
    by: String,
}

impl Config {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let mut store = app.store()?;
        let Some(setting) = self.key else { return show(app, &store.settings()?) };
        if let Some(value) = &self.value {
            store.configure(setting, Some(value), &self.by).about(setting)?;
        }
        let settings = store.settings()?;
        app.report(&json!({setting.as_str(): json!(settings)[setting.as_str()]}), |report| {
            for line in settings.get(setting).unwrap_or_default().lines() {
                report.line(line);
            }
        })
    }
}

fn show(app: &App, settings: &Settings) -> Result<()> {
    app.report(settings, |report| {
        for setting in Setting::ALL {
            report.field(setting, or_dash(settings.get(*setting)));
        }
    })
}

/// Set the store's clock back to this machine's, after a write was dated to the future
///
/// No record changes. Each audit chain that is ahead gains a record of the reset.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal reset-clock --by ops")]
pub(crate) struct ResetClock {
    #[command(flatten)]
    actor: Actor,
}

impl ResetClock {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let from = app.store()?.reset_clock(&self.actor.by)?;
        app.report(&json!({"reset_from": from}), |report| match from {
            Some(from) => report.line(format_args!("The store's clock was set back from {from}.")),
            None => report.line("The store's clock is not ahead; nothing was changed."),
        })
    }
}
