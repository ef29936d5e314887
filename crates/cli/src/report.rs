//! `report`.

use crate::{
    app::{App, now},
    error::{Result, Status},
    input::Input,
    output,
    output_file::Output,
    progress,
    verify::{self, Expected},
};

/// Verify a proof and write the outcome as one self-contained web page
///
/// The page has no script and loads nothing. A proof that fails gets a page that says so. An evidence
/// page from another version is drawn afresh from its proof.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ctxseal report episode.json --key notary.pem.pub -o report.html"
)]
pub(crate) struct Report {
    /// The document, or an evidence page
    file: Input,
    #[command(flatten)]
    expected: Expected,
    #[command(flatten)]
    output: Output,
}

impl Report {
    pub(crate) fn run(self, app: &App) -> Result<Status> {
        let name = self.file.name_on_disk();
        let report = self.expected.with(|expectations| {
            let expectations = expectations.file_name(&name);
            let examine =
                |file: &Input| Ok(ctxseal_verifier::report(&file.text()?, &expectations)?);
            progress::during("verifying", || self.file.named(examine))
        })?;
        let report = report.of_file(&self.file.to_string(), now()?);
        self.output.write(report.reveals_content(), |out| Ok(write!(out, "{report}")?))?;
        if self.output.file().is_some() {
            return verify::show(app, &self.file, report.verdict(), false);
        }
        for failure in report.verdict().failures() {
            output::note(format_args!("{}: FAILED: {}", self.file, failure.message));
        }
        Ok(Status::refused_if(!report.verdict().ok()))
    }
}
