//! `init` and `config`.

use anyhow::{Context, Result};
use ctxseal_store::{Error, Setting, Settings, Store};
use serde_json::json;

use crate::{
    app::{App, one_of},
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
        let store = match Store::init(&app.store) {
            Err(error @ Error::StoreExists(_)) => Err(error.into()),
            made => made.with_context(|| app.store.to_string()),
        };
        show(app, &store?.settings()?)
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
            store.configure(setting, Some(value), &self.by).context(setting)?;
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
            report.row(&[setting, &or_dash(settings.get(*setting))]);
        }
    })
}
