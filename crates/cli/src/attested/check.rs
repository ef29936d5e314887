//! `attested check`.

use std::path::{Path, PathBuf};

use attested_context::suite::{self, ASSERTIONS, Transcript};
use encoding::json::{self, Value};
use serde_json::json;

use crate::{
    app::{App, now},
    error::{Result, Status},
    input::Input,
    options::Extension,
    output::or_dash,
};

/// Run the twelve L0 assertions on a transcript, with no network
///
/// This is ctxseal's own suite under its own wire profile, not the upstream runner.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal attested check --transcripts transcript")]
#[command(group = clap::ArgGroup::new("mode").required(true))]
pub(crate) struct Check {
    /// The folder that holds the seven documents
    #[arg(long, value_name = "DIR", group = "mode")]
    transcripts: Option<PathBuf>,
    /// Check the suite itself against its controls
    #[arg(long, group = "mode")]
    self_test: bool,
    /// List the assertions
    #[arg(long, group = "mode")]
    list: bool,
    #[command(flatten)]
    extension: Extension,
}

impl Check {
    pub(super) fn run(self, app: &App) -> Result<Status> {
        match &self.transcripts {
            Some(folder) => return self.evaluate(app, folder),
            None if self.list => app.report(&json!({"assertions": ASSERTIONS}), |report| {
                for assertion in ASSERTIONS {
                    report.row(&[&assertion.fixture, &assertion.id, &assertion.holds_when]);
                }
            }),
            None => self_test(app),
        }
        .map(|()| Status::Done)
    }

    fn evaluate(&self, app: &App, folder: &Path) -> Result<Status> {
        let mut documents = <[Value; 7]>::default();
        for (document, name) in documents.iter_mut().zip(Transcript::FILES) {
            *document =
                Input::file(folder.join(name)).named(|file| Ok(json::parse(&file.text()?)?))?;
        }
        let transcript = Transcript::new(documents, &self.extension.extension_id);
        let outcomes = suite::check(&transcript)?;
        let [server, version] = transcript.server();
        let date = now()?;
        let passed = outcomes.iter().filter(|outcome| outcome.ok).count();
        let ok = passed == outcomes.len();
        let json = json!({
            "ok": ok, "assertions": outcomes, "transcript": folder.display().to_string(), "date": date,
            "issued_at": transcript.issued_at(), "server": {"name": server, "version": version},
        });
        app.report(&json, |report| {
            for outcome in &outcomes {
                let word = match (outcome.ok, outcome.cannot_evaluate) {
                    (true, _) => "ok",
                    (_, true) => "CANNOT EVALUATE",
                    _ => "FAILED",
                };
                let file = outcome.file.map(|file| format!("{file}: ")).unwrap_or_default();
                report.row(&[&word, &outcome.id, &(file + &outcome.reason)]);
            }
            report.line("");
            report.line(format_args!("{passed}/{} under ctxseal's L0 profile", outcomes.len()));
            report.field("  transcript", folder.display());
            report.field(
                "  server",
                format_args!("{}, version {}", or_dash(server), or_dash(version)),
            );
            report.field("  signed", or_dash(transcript.issued_at()));
            report.field("  checked", date);
        })?;
        Ok(if outcomes.iter().any(|outcome| outcome.cannot_evaluate) {
            Status::CouldNotRun
        } else {
            Status::refused_if(!ok)
        })
    }
}

fn self_test(app: &App) -> Result<()> {
    let controls = suite::self_test()?;
    let assertions = ASSERTIONS.iter().map(|assertion| {
        let tripping = controls.iter().filter(|control| control.trips.contains(&assertion.id));
        let names = Vec::from_iter(tripping.map(|control| control.name)).join(", ");
        json!({"id": assertion.id, "ok": true, "reason": format!("tripped by {names}")})
    });
    let json = json!({
        "ok": true,
        "assertions": Vec::from_iter(assertions),
        "controls": Vec::from_iter(controls.iter().map(|control| control.manifest())),
    });
    app.report(&json, |report| {
        report.heading(&["CONTROL", "TRIPS"]);
        for control in &controls {
            report.field(control.name, control.trips.join(", "));
        }
        report.line("");
        report.line(
"The self-test passed: RFC 8032 test 1 holds, and each control trips exactly what it declares.",
);
    })
}
