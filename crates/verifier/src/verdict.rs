mod gather;

use astp_context::{Member, Violation};
use astp_core::witness::{Subject, Valid};
use encoding::{Digest, Uuid};
use serde::{Serialize, Serializer, ser::SerializeMap};

pub use gather::EpisodeVerdict;

use crate::{Expectations, Voucher, VoucherKind};

/// One thing that was checked, left unchecked, or found wrong.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// A stable name for its kind.
    pub code: &'static str,
    /// The same in words. It may hold text from the document, so escape it for where it is shown.
    pub message: String,
    /// The entries that it is about, where they are few by nature.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub entries: Vec<Uuid>,
    /// The messages or plain segments that it is about.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub messages: Vec<Uuid>,
    /// For `not_covered`: JSON pointers of what no hash covers, with `*` for any index.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
    /// The episode that it is about, in a document that can hold several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub episode_id: Option<String>,
    /// For `hash_mismatch`: which hash.
    #[serde(skip)]
    pub(crate) member: Option<Member>,
    /// Where a root is wrong: those that were expected, and the one that was found.
    #[serde(skip)]
    pub(crate) roots: Option<(Vec<Digest>, Digest)>,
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
    intact: bool,
    vouchers: Vec<Voucher>,
    pub(crate) root: Option<Digest>,
    pub(crate) subject: Option<Subject>,
    pub(crate) witnesses: Vec<Valid>,
    checks: Vec<Finding>,
    not_checked: Vec<Finding>,
    warnings: Vec<Finding>,
    failures: Vec<Finding>,
    explanation: Vec<Step>,
    episodes: Vec<EpisodeVerdict>,
}

impl Verdict {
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
        let (checks, not_checked, warnings, failures, explanation) = Default::default();
        Self {
            format: "unknown",
            explains,
            intact: true,
            vouchers: Vec::new(),
            root: None,
            subject: None,
            witnesses: Vec::new(),
            checks,
            not_checked,
            warnings,
            failures,
            explanation,
            episodes: Vec::new(),
        }
    }

    pub(crate) fn pass(&mut self, code: &'static str, message: impl ToString) -> &mut Finding {
        add(&mut self.checks, code, message)
    }

    pub(crate) fn skip(&mut self, code: &'static str, message: impl ToString) -> &mut Finding {
        add(&mut self.not_checked, code, message)
    }

    pub(crate) fn warn(&mut self, code: &'static str, message: impl ToString) -> &mut Finding {
        add(&mut self.warnings, code, message)
    }

    /// The document contradicts itself or a rule.
    pub(crate) fn broken(&mut self, code: &'static str, message: impl ToString) {
        self.intact = false;
        self.unmet(code, message);
    }

    /// The document breaks a rule of ASTP.
    pub(crate) fn violated(&mut self, violation: &Violation) {
        self.intact = false;
        let finding = add(&mut self.failures, violation.code(), violation);
        if let Violation::Mismatch { member, stated, computed, .. } = *violation {
            finding.member = Some(member);
            finding.roots = (member == Member::EpisodeRootHash).then(|| (vec![stated], computed));
        }
    }

    /// The document is not what the verifier expected.
    pub(crate) fn unmet(&mut self, code: &'static str, message: impl ToString) {
        add(&mut self.failures, code, message);
    }

    /// The document agrees with something that the verifier brought.
    pub(crate) fn vouch(&mut self, voucher: Voucher) {
        self.vouchers.push(voucher);
    }

    pub(crate) fn step(&mut self, name: impl ToString, hash: impl Into<Digest>) {
        self.explanation
            .extend(self.explains.then(|| Step { name: name.to_string(), hash: hash.into() }));
    }

    /// Runs `check`, and starts each of its findings with the name of the `part` that it checks.
    pub(crate) fn about(&mut self, part: &str, check: impl FnOnce(&mut Self)) {
        let before = self.lists().map(|list| list.len());
        check(self);
        for (list, before) in self.lists().into_iter().zip(before) {
            list[before..]
                .iter_mut()
                .for_each(|own| own.message = format!("{part}: {}", own.message));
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

    /// Compares the recomputed root with the expected one.
    pub(crate) fn expect_root(&mut self, expectations: &Expectations) {
        let few = Vec::from_iter(expectations.roots.iter().take(3).copied());
        match (&*expectations.roots, self.root()) {
            ([], _) => {}
            (expected, Some(root)) if expected.contains(&root) => {
                self.vouch(Voucher::new(VoucherKind::Root));
                self.pass("trusted_root", "the root is the one given");
            }
            (expected, Some(root)) => {
                let message = match expected {
                    [only] => format!("the root is {root}, not the {only} that was given"),
                    _ => format!("the root is {root}, which is none of those given"),
                };
                add(&mut self.failures, "root_mismatch", message).roots = Some((few, root));
            }
            (_, None) => {
                // What the reader expects counts for more than what a broken document states.
                let compared = self.failures.iter_mut().flat_map(|failure| &mut failure.roots);
                compared.for_each(|(expected, _)| expected.clone_from(&few));
                self.unmet("root_mismatch", "no root was recomputed to compare with the one given")
            }
        }
    }

    /// Says so if nothing ties an otherwise sound document to the world outside it.
    pub(crate) fn conclude(mut self) -> Self {
        self.vouchers.sort();
        if self.ok() && !self.trusted() {
            let message = "origin: no trusted root or key vouches for this, and anyone can make \
                           hashes that agree";
            self.skip("untrusted", message);
        }
        self
    }
}

pub(crate) fn add<'a>(
    list: &'a mut Vec<Finding>,
    code: &'static str,
    message: impl ToString,
) -> &'a mut Finding {
    list.push_mut(Finding {
        code,
        message: message.to_string(),
        entries: Vec::new(),
        messages: Vec::new(),
        fields: Vec::new(),
        episode_id: None,
        member: None,
        roots: None,
    })
}

/// `1 entry`, `2 entries`.
pub(crate) fn count(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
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
        map.serialize_entry("format", self.format)?;
        map.serialize_entry("root", &self.root())?;
        map.serialize_entry("vouchers", self.vouchers())?;
        if !self.episodes.is_empty() {
            map.serialize_entry("episodes", &self.episodes)?;
        }
        if !self.explanation.is_empty() {
            map.serialize_entry("explanation", &self.explanation)?;
        }
        map.end()
    }
}
