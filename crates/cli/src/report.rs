//! `report`.

use anyhow::Result;
use ctxseal_verifier::Report as Page;

use crate::{
    app::{App, Status},
    input::Input,
    output::{self, Output},
    progress,
    verify::{self, Expected},
};

/// Verify a proof and write the outcome as one self-contained web page
///
/// The page has no script and loads nothing. A proof that fails gets a page that says so.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ctxseal report episode.json --key notary.pem.pub -o report.html"
)]
pub(crate) struct Report {
    /// The document
    file: Input,
    #[command(flatten)]
    expected: Expected,
    #[command(flatten)]
    output: Output,
}

impl Report {
    pub(crate) fn run(self, app: &App) -> Result<Status> {
        let report = self.expected.with(|expectations| {
            let examine = |file: &Input| {
                file.with_text(|text| Ok(ctxseal_verifier::report(text, &expectations)?))
            };
            progress::during("verifying", || self.file.named(examine))
        });
        let output = self.output.apart_from(&[&self.file])?;
        let write =
            |page: &Page| output.write(page.reveals_content(), |out| Ok(write!(out, "{page}")?));
        // An earlier page must not stay behind and be taken for this document's.
        if let (Err(error), true) = (&report, output.file().is_some_and(|file| file.exists())) {
            write(&Page::unreadable(format_args!("{error:#}")))?;
        }
        let report = report?;
        write(&report)?;
        if self.output.file().is_some() {
            return verify::show(app, &self.file, report.verdict());
        }
        for failure in report.verdict().failures() {
            output::note(format_args!("{}: FAILED: {}", self.file, failure.message));
        }
        Ok(Status::refused_if(!report.verdict().ok()))
    }
}
