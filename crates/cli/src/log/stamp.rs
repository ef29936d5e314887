//! `log stamp`.

use std::time::Duration;

use serde_json::json;

use crate::{app::App, error::Result, output::count, progress};

/// Have the authority of the timestamp_authority setting stamp the log, which dates every seal so far
///
/// Only a hash is sent. `serve` and `run` do this by themselves.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ctxseal config timestamp_authority digicert\n  ctxseal log stamp"
)]
pub(crate) struct Stamp {
    /// How long to wait for the answer
    #[arg(long, value_name = "AGE", default_value = "10s", value_parser = humantime::parse_duration)]
    timeout: Duration,
}

impl Stamp {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let mut store = app.store()?;
        let client = ctxseal_http::client(self.timeout);
        let stamp = || {
            store.stamp(|url, headers, body| ctxseal_http::post_bytes(&client, url, headers, body))
        };
        let is_new = progress::during("stamping", stamp)?.is_some();
        let Some(last) = store.last_stamp()? else {
            let json = json!({"is_new": false, "size": 0});
            return app.report(&json, |report| {
                report.line("Nothing is sealed yet, so nothing was stamped.")
            });
        };
        let mut json = json!(last);
        json["is_new"] = is_new.into();
        app.report(&json, |report| {
            let leaves = count(last.size, "leaf", "leaves");
            let nothing_new = if is_new { "" } else { "Nothing is new. " };
            report.line(format_args!(
                "{nothing_new}{} stamped the log of {leaves} at {}.",
                last.authority, last.time
            ));
            if !last.is_pinned {
                report.line(
                    "Whoever verifies needs that authority's root certificate, for --time-root.",
                );
            }
        })
    }
}
