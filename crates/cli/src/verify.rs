//! `verify`.

use std::{num::NonZeroUsize, path::PathBuf, time::Duration};

use ctxseal_verifier::{Digest, Expectations, Finding, Verdict, Voucher, parse_roots, tlog::Key};
use serde::Serialize;

use crate::{
    app::{App, now},
    error::{Error, Result, Status},
    input::Input,
    keys,
    options::Extension,
    output::{self, Report},
    progress,
    trusted::{self, TimeRootFiles},
};

/// Verify documents offline, with no store
///
/// A document is intact if its hashes agree with each other, and trusted only if they also agree
/// with a root, key or policy that you give.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ctxseal verify proof.json --root 2267…0e88 --content policy.pdf"
)]
pub(crate) struct Verify {
    /// The documents or evidence pages
    #[arg(required = true, value_name = "FILE")]
    files: Vec<Input>,
    #[command(flatten)]
    expected: Expected,
    /// List all that was recomputed, and all that could not be
    #[arg(short, long)]
    verbose: bool,
    /// Show the hashes from content to root
    #[arg(long)]
    explain: bool,
}

/// What the person verifying brings.
#[derive(clap::Args)]
pub(crate) struct Expected {
    /// The root that the document must reach; repeat it for the episodes of an evidence page
    #[arg(long, value_name = "HEX", value_parser = root)]
    root: Vec<Digest>,
    /// A file whose bytes must be those of an input or a reply in the document
    #[arg(long, value_name = "FILE")]
    content: Option<Input>,
    /// The public key, as PEM or JWK, of an issuer or of an episode's witness (see `witness`); any one will do
    #[arg(long = "key", value_name = "FILE")]
    keys: Vec<Input>,
    /// How many of an episode's witnesses must have signed under those keys [default: 1]
    #[arg(long, value_name = "N", requires = "keys")]
    witnesses: Option<NonZeroUsize>,
    /// A tlog-policy: the log that must hold it, and the log's witnesses (see `log cosign`) who must have cosigned
    #[arg(long, value_name = "FILE")]
    policy: Option<Input>,
    /// An exported log, which must hold its seal and no erasure that it hides
    #[arg(long, value_name = "DIR")]
    log: Option<PathBuf>,
    /// How old an attested result may be, such as 5m
    #[arg(long, value_name = "AGE", requires = "keys", value_parser = humantime::parse_duration)]
    max_age: Option<Duration>,
    #[command(flatten)]
    time_roots: TimeRootFiles,
    #[command(flatten)]
    extension: Extension,
}

pub(crate) fn root(text: &str) -> Result<Digest> {
    match parse_roots(text)?[..] {
        [root] => Ok(root),
        _ => Err("these are several roots; give each by itself".into()),
    }
}

impl Expected {
    /// Runs `verify` with these expectations.
    pub(crate) fn with<T>(&self, verify: impl FnOnce(Expectations) -> Result<T>) -> Result<T> {
        let time_roots = self.time_roots.read()?;
        let mut expectations =
            Expectations::new().extension_id(&self.extension.extension_id).time_roots(&time_roots);
        let policy = self.policy.as_ref().map(trusted::policy).transpose()?;
        let exported = self.log.as_deref().map(trusted::exported).transpose()?;
        if let Some(policy) = &policy {
            expectations = expectations.policy(policy);
        }
        if let Some(log) = &exported {
            expectations = expectations.log(log);
        }
        for key in &self.keys {
            expectations = expectations.named_key(keys::public(key)?, &key.to_string());
        }
        if let Some(max_age) = self.max_age {
            expectations = expectations.max_age(max_age, now()?);
        }
        if let Some(count) = self.witnesses {
            expectations = expectations.witnesses(count);
        }
        expectations = expectations.roots(self.root.iter().copied());
        match &self.content {
            None => verify(expectations),
            Some(content) if let (Some(path), Some(_)) = (content.path(), content.length()) => {
                verify(expectations.content_file(path))
            }
            Some(content) => verify(expectations.content(&content.source()?.into_bytes()?)),
        }
    }
}

impl Verify {
    pub(crate) fn run(self, app: &App) -> Result<Status> {
        self.expected.with(|expectations| {
            let expectations = expectations.explain(self.explain);
            let mut worst = Status::Done;
            for file in &self.files {
                let name = file.name_on_disk();
                let expectations = expectations.clone().file_name(&name);
                let verify = || {
                    file.named(|file| {
                        let text = encoding::decode(file.open()?);
                        Ok(ctxseal_verifier::verify_reader(text, file.length(), &expectations)?)
                    })
                };
                worst = worst.max(match progress::during("verifying", verify) {
                    Ok(verdict) => show(app, file, &verdict, self.verbose)?,
                    Err(error) => unreadable(app, file, &error)?,
                });
            }
            Ok(worst)
        })
    }
}

#[derive(Serialize)]
struct Line<'a> {
    #[serde(flatten)]
    verdict: &'a Verdict,
    file: String,
}

pub(crate) fn show(app: &App, file: &Input, verdict: &Verdict, verbose: bool) -> Result<Status> {
    app.report(&Line { verdict, file: file.to_string() }, |report| {
        describe(file, verdict, verbose, report)
    })?;
    Ok(Status::refused_if(!verdict.ok()))
}

fn unreadable(app: &App, file: &Input, error: &Error) -> Result<Status> {
    output::note(format_args!("error: {error}"));
    let verdict = &Verdict::unreadable(error);
    app.report(&Line { verdict, file: file.to_string() }, |_| ())?;
    Ok(Status::CouldNotRun)
}

fn describe(file: &Input, verdict: &Verdict, verbose: bool, report: &mut Report) {
    let outcome = match (verdict.ok(), verdict.trusted()) {
        (true, true) => "intact and trusted",
        (true, false) => "intact",
        (false, _) => "FAILED",
    };
    report.line(format_args!("{file}: {outcome} ({})", verdict.format()));
    for (label, findings) in [("  FAILED", verdict.failures()), ("  warning", verdict.warnings())] {
        for finding in findings {
            report.field(label, &finding.message);
        }
    }
    // A line for each of many episodes would bury the verdict.
    let is_short = verbose || verdict.episodes().len() <= 3;
    let is_listed = |finding: &&Finding| {
        verbose
            || verdict.ok() && finding.is_essential() && (finding.episode_id.is_none() || is_short)
    };
    for (label, findings) in
        [("  checked", verdict.checks()), ("  not checked", verdict.not_checked())]
    {
        for finding in findings.iter().filter(is_listed) {
            report.field(label, &finding.message);
        }
    }
    list_keys(verdict.vouchers(), report);
    for record in verdict.witnesses().iter().map(|valid| valid.record()) {
        let fingerprint = record.public_key_fingerprint.to_string();
        if !verdict.vouchers().iter().any(|voucher| voucher.key.as_ref() == Some(&fingerprint)) {
            let name = &record.claim.witness_id;
            report.field(
                "  unconfirmed witness",
                format_args!("{name}, key fingerprint {fingerprint}"),
            );
        }
    }
    if let Some(root) = verdict.root() {
        report.field("  root", root);
    }
    for episode in verdict.episodes().iter().filter(|_| verdict.root().is_none() && is_short) {
        if let Some(root) = episode.root {
            report.field("  root", format_args!("{root} of episode {}", episode.episode_id));
        }
    }
    if !verdict.explanation().is_empty() {
        report.line("");
        for step in verdict.explanation() {
            report.field(format_args!("  {}", step.hash), &step.name);
        }
    }
}

/// A row for each key that vouches, with its fingerprint.
pub(crate) fn list_keys(vouchers: &[Voucher], report: &mut Report) {
    for Voucher { kind, name, key, .. } in vouchers {
        let (Some(name), Some(key)) = (name, key) else { continue };
        // The keys of a policy are given whole.
        let fingerprint =
            key.parse().map_or(key.clone(), |key: Key| keys::fingerprint(key.public()).to_string());
        report
            .field(format_args!("  {kind}"), format_args!("{name}, key fingerprint {fingerprint}"));
    }
}
