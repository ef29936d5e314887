//! The outcome of verifying one document.

use astp_context::{ErasureReceipt, Member, Outcome, SeenBy, Violation};
use astp_core::witness::{Subject, Valid};
use encoding::Digest;
use serde::{Serialize, Serializer, ser::SerializeMap};

use crate::{
    Finding, Voucher, VoucherKind,
    dating::{self, Dates, Dating},
};

/// One of the episodes of a document that can hold several.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct EpisodeVerdict {
    /// Its id, as the document writes it.
    pub episode_id: String,
    /// Its recomputed root, if it is intact.
    pub root: Option<Digest>,
    /// Who or what vouches for it.
    pub vouchers: Vec<Voucher>,
    /// See [`Verdict::existed_by`].
    pub existed_by: Option<Dating>,
}

/// What the proof of one reply says of the call that it answered.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ContextVerdict {
    /// The model's name. It is text from the document, so escape it.
    pub model: Option<String>,
    /// How the call ended.
    pub outcome: Outcome,
    /// How it was seen.
    pub seen_by: SeenBy,
    /// Whether the proof shows the whole context, and so that any other text was not sent.
    pub shows_absence: bool,
}

/// One hash on the way from content to root.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// What it is the hash of.
    pub name: String,
    /// The hash.
    pub hash: Digest,
}

/// The outcome of verifying one document. Only the verifier builds one.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct Verdict {
    pub(crate) format: &'static str,
    explains: bool,
    pub(crate) intact: bool,
    pub(crate) vouchers: Vec<Voucher>,
    pub(crate) root: Option<Digest>,
    pub(crate) subject: Option<Subject>,
    pub(crate) witnesses: Vec<Valid>,
    /// One for each episode or receipt that was checked.
    pub(crate) dates: Vec<Dates>,
    pub(crate) checks: Vec<Finding>,
    pub(crate) not_checked: Vec<Finding>,
    pub(crate) warnings: Vec<Finding>,
    pub(crate) failures: Vec<Finding>,
    pub(crate) explanation: Vec<Step>,
    pub(crate) episodes: Vec<EpisodeVerdict>,
    pub(crate) context: Option<ContextVerdict>,
}

/// The format of a document that could not be read.
const UNKNOWN: &str = "unknown";

impl Verdict {
    /// The failed verdict on a file that could not be read as a document, for this reason.
    pub fn unreadable(reason: impl ToString) -> Self {
        let mut verdict = Self::new(false);
        verdict.broken("unreadable", reason);
        verdict
    }

    /// Whether the document is intact and met every expectation.
    pub fn ok(&self) -> bool {
        self.failures.is_empty()
    }

    /// Whether its hashes agree with each other. Anyone can make a document of which that is true.
    pub fn intact(&self) -> bool {
        self.intact
    }

    /// Whether it is [ok](Self::ok) and agrees with a root or key that the verifier brought.
    pub fn trusted(&self) -> bool {
        !self.vouchers().is_empty()
    }

    /// Who or what makes it trusted. Empty if it is not.
    pub fn vouchers(&self) -> &[Voucher] {
        if self.ok() { &self.vouchers } else { &[] }
    }

    /// By when a time-stamping authority under a trusted root says that all of it existed.
    ///
    /// Anyone can have anything stamped, so this never makes a document trusted.
    pub fn existed_by(&self) -> Option<Dating> {
        dating::of_all(self.dates.iter().map(|dates| dates.stamped.as_ref())).filter(|_| self.ok())
    }

    /// As [`Self::existed_by`], but by the word of the log's witnesses where that came first.
    pub fn dating(&self) -> Option<Dating> {
        dating::of_all(self.dates.iter().map(|dates| dates.earliest.as_ref())).filter(|_| self.ok())
    }

    /// The kind of document.
    pub fn format(&self) -> &'static str {
        self.format
    }

    /// The recomputed root of an intact document that has one.
    pub fn root(&self) -> Option<Digest> {
        self.root.filter(|_| self.intact)
    }

    /// Each episode of an evidence page. Empty for any other document.
    pub fn episodes(&self) -> &[EpisodeVerdict] {
        &self.episodes
    }

    /// The call behind the reply that an intact proof is about.
    pub fn context(&self) -> Option<&ContextVerdict> {
        self.context.as_ref().filter(|_| self.intact)
    }

    /// The witnesses of an intact proof, whether or not their keys were given.
    pub fn witnesses(&self) -> &[Valid] {
        &self.witnesses
    }

    /// What was recomputed and held.
    pub fn checks(&self) -> &[Finding] {
        &self.checks
    }

    /// What this document gives no way to check.
    pub fn not_checked(&self) -> &[Finding] {
        &self.not_checked
    }

    /// What a reader should know, though nothing failed by it.
    pub fn warnings(&self) -> &[Finding] {
        &self.warnings
    }

    /// Every failure.
    pub fn failures(&self) -> &[Finding] {
        &self.failures
    }

    /// The hashes from content to root, if they were asked for.
    pub fn explanation(&self) -> &[Step] {
        &self.explanation
    }

    pub(crate) fn new(explains: bool) -> Self {
        Self {
            format: UNKNOWN,
            explains,
            intact: true,
            vouchers: Vec::new(),
            root: None,
            subject: None,
            witnesses: Vec::new(),
            dates: Vec::new(),
            checks: Vec::new(),
            not_checked: Vec::new(),
            warnings: Vec::new(),
            failures: Vec::new(),
            explanation: Vec::new(),
            episodes: Vec::new(),
            context: None,
        }
    }

    pub(crate) fn pass(&mut self, code: &'static str, message: impl ToString) -> &mut Finding {
        self.checks.push_mut(Finding::new(code, message))
    }

    pub(crate) fn skip(&mut self, code: &'static str, message: impl ToString) -> &mut Finding {
        self.not_checked.push_mut(Finding::new(code, message))
    }

    pub(crate) fn warn(&mut self, code: &'static str, message: impl ToString) -> &mut Finding {
        self.warnings.push_mut(Finding::new(code, message))
    }

    /// The document contradicts itself or a rule.
    pub(crate) fn broken(&mut self, code: &'static str, message: impl ToString) {
        self.intact = false;
        self.unmet(code, message);
    }

    /// The document breaks a rule of ASTP.
    pub(crate) fn violated(&mut self, violation: &Violation) {
        self.intact = false;
        let finding = self.failures.push_mut(Finding::new(violation.code(), violation));
        if let Violation::Mismatch { member, computed, .. } = *violation {
            finding.member = Some(member);
            finding.found_root = (member == Member::EpisodeRootHash).then_some(computed);
        }
    }

    /// The document is not what the verifier expected.
    pub(crate) fn unmet(&mut self, code: &'static str, message: impl ToString) {
        self.failures.push(Finding::new(code, message));
    }

    /// The document agrees with something that the verifier brought.
    pub(crate) fn vouch(&mut self, voucher: Voucher) {
        self.vouchers.push(voucher);
    }

    pub(crate) fn step(&mut self, name: impl ToString, hash: impl Into<Digest>) {
        if self.explains {
            self.explanation.push(Step { name: name.to_string(), hash: hash.into() });
        }
    }

    /// Runs `check`, and starts each of its findings with the name of the `part` that it checks.
    pub(crate) fn about(&mut self, part: &str, check: impl FnOnce(&mut Self)) {
        let before = self.lists().map(|list| list.len());
        check(self);
        for (list, before) in self.lists().into_iter().zip(before) {
            for finding in &mut list[before..] {
                finding.message = format!("{part}: {}", finding.message);
            }
        }
    }

    fn lists(&mut self) -> [&mut Vec<Finding>; 4] {
        [&mut self.checks, &mut self.not_checked, &mut self.warnings, &mut self.failures]
    }

    /// The nodes of a path through a tree, bottom first.
    pub(crate) fn levels(&mut self, nodes: Vec<Digest>) {
        for (level, node) in nodes.into_iter().enumerate() {
            self.step(format_args!("tree level {level}"), node);
        }
    }

    /// Lists the fields that could be changed with no hash noticing.
    pub(crate) fn not_covered(&mut self, fields: Vec<String>) {
        if fields.is_empty() {
            return;
        }
        let mut names: Vec<_> =
            fields.iter().filter_map(|field| field.rsplit('/').find(|name| *name != "*")).collect();
        names.sort_unstable();
        names.dedup();
        let message = format!("no hash covers {}", names.join(", "));
        self.skip("not_covered", message).fields = fields;
    }

    /// Compares the recomputed root with the `expected` ones, if there are any.
    pub(crate) fn expect_root(&mut self, expected: &[Digest]) {
        if expected.is_empty() {
            return;
        }
        let message = match (expected, self.root()) {
            (_, Some(root)) if expected.contains(&root) => {
                self.vouch(Voucher::new(VoucherKind::Root));
                self.pass("trusted_root", "the root is the one given");
                return;
            }
            ([only], Some(root)) => format!("the root is {root}, not the {only} that was given"),
            (_, Some(root)) => format!("the root is {root}, which is none of those given"),
            _ if self.format == ErasureReceipt::FORMAT => {
                "a receipt has no root; give its log's policy".into()
            }
            (_, None) => "no root was recomputed to compare with the one given".into(),
        };
        let found_root = self.root();
        self.failures.push(Finding { found_root, ..Finding::new("root_mismatch", message) });
    }

    /// Says so if nothing ties an otherwise sound document to the world outside it.
    pub(crate) fn conclude(mut self) -> Self {
        self.vouchers.sort();
        if self.ok() && !self.trusted() {
            let message = "who made it: no root, key or policy of yours vouches for it, and anyone \
                           can make a document that is intact";
            self.skip("untrusted", message);
        }
        self
    }
}

impl Serialize for Verdict {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("ok", &self.ok())?;
        map.serialize_entry("checks", &self.checks)?;
        map.serialize_entry("not_checked", &self.not_checked)?;
        map.serialize_entry("warnings", &self.warnings)?;
        map.serialize_entry("failures", &self.failures)?;
        map.serialize_entry("intact", &self.intact)?;
        map.serialize_entry("trusted", &self.trusted())?;
        map.serialize_entry("format", &(self.format != UNKNOWN).then_some(self.format))?;
        map.serialize_entry("root", &self.root())?;
        map.serialize_entry("vouchers", self.vouchers())?;
        map.serialize_entry("existed_by", &self.existed_by())?;
        if let Some(context) = self.context() {
            map.serialize_entry("context", context)?;
        }
        if !self.episodes.is_empty() {
            map.serialize_entry("episodes", &self.episodes)?;
        }
        if !self.explanation.is_empty() {
            map.serialize_entry("explanation", &self.explanation)?;
        }
        map.end()
    }
}
