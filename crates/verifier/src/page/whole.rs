//! A whole page: what its templates are given.

use std::collections::{BTreeSet, HashMap};

use askama::Template;
use astp_context::ErasureReceipt;
use encoding::{Digest, Escaped, Timestamp, Uuid};

use super::{
    STYLE,
    conversation::Conversation,
    difference::{Difference, How},
    episode::Extent,
    failure::{failures, unmatched_roots},
    placed::{LISTED, Placed},
    reader::{Supplied, shell_word},
    receipt::{Receipt, tally},
    standing::Standing,
    text::{Marked, Name, date, day, time},
};
use crate::{
    Evidence, Finding, Verdict, VoucherKind, chain,
    evidence::THIS_VERSION,
    proof::Proof,
    words::{count, listed},
};

/// A longer page leaves the layout of each part of this many turns until it is scrolled to.
const PART: usize = 200;

/// Who made the page, which decides how far its reader may believe it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Maker<'a> {
    /// With the element that holds the proof.
    Sender {
        proof: [&'a str; 3],
    },
    Reporter,
    Reader,
}

#[derive(Template)]
#[template(path = "page.html", blocks = ["main"])]
pub(crate) struct Page<'a> {
    maker: Maker<'a>,
    /// On the proof alone. If it failed, the page shows nothing of it, so that nothing is taken for fact.
    verdict: &'a Verdict,
    supplied: &'a Supplied,
    file: &'a str,
    pub made_at: Option<Timestamp>,
    /// What failed though the proof holds: the reader's copy, or the comparison of the sender's page.
    pub objections: &'a [Finding],
    pub difference: Option<&'a Difference>,
    conversations: Vec<Conversation<'a>>,
    evidence: Option<&'a Evidence>,
    receipt: Option<Receipt<'a>>,
}

impl<'a> Page<'a> {
    /// A page that shows only a verdict.
    pub(crate) fn new(
        maker: Maker<'a>,
        verdict: &'a Verdict,
        supplied: &'a Supplied,
        file: &'a str,
    ) -> Self {
        Self {
            maker,
            verdict,
            supplied,
            file,
            made_at: None,
            objections: &[],
            difference: None,
            conversations: Vec::new(),
            evidence: None,
            receipt: None,
        }
    }

    pub(crate) fn show(&mut self, proof: &'a Proof) {
        match proof {
            Proof::Evidence(evidence) => self.show_evidence(evidence),
            Proof::Receipt(receipt) => self.show_receipt(receipt),
            _ if self.verdict.ok() => self.conversations = Conversation::all_in(proof),
            _ => {}
        }
    }

    pub(crate) fn show_evidence(&mut self, evidence: &'a Evidence) {
        if self.verdict.ok() {
            self.conversations = Conversation::of_evidence(evidence);
            self.evidence = Some(evidence);
        }
    }

    pub(crate) fn show_receipt(&mut self, receipt: &'a ErasureReceipt) {
        if self.verdict.ok() {
            self.receipt = Some(Receipt::of(receipt));
        }
    }

    pub(crate) fn title(&self) -> String {
        let kind = match self.maker {
            _ if self.is_no_proof() => "Not a proof",
            _ if !self.verdict.ok() => "FAILED",
            _ if self.receipt.is_some() => "Erasure receipt",
            Maker::Sender { .. } => "Evidence",
            _ => "Report",
        };
        let subject = match (self.senders_title(), &*self.conversations) {
            (Some(title), _) => format!("“{title}” in {}", self.file),
            (None, []) => self.file.into(),
            (None, [only]) => {
                format!("conversation {} in {}", only.episodes[0].reference(), self.file)
            }
            (None, all) => format!("{} conversations in {}", all.len(), self.file),
        };
        let made = self.made_at.map(|at| format!(", {}", date(&at))).unwrap_or_default();
        format!("{kind}: {}{made}", Escaped(subject))
    }

    fn senders_title(&self) -> Option<&'a str> {
        self.evidence?.title.as_deref()
    }

    fn is_senders(&self) -> bool {
        matches!(self.maker, Maker::Sender { .. })
    }

    fn is_no_proof(&self) -> bool {
        self.verdict.failures().iter().any(|failure| failure.code == "unreadable")
    }

    fn objects(&self, code: &str) -> bool {
        self.objections.iter().any(|objection| objection.code == code)
    }

    fn copy_differs(&self) -> bool {
        self.objects("content_mismatch") || self.objects("salt_needed")
    }

    /// Anyone can sign with the test key, so that earns no green.
    fn is_green(&self) -> bool {
        let has_test_key = self.verdict.warnings().iter().any(|warning| warning.code == "test_key");
        Standing::of(self.verdict, &self.conversations).is_independent()
            && self.objections.is_empty()
            && !has_test_key
    }

    fn has_unknown_stamp(&self) -> bool {
        self.verdict.not_checked().iter().any(|finding| finding.code == "unknown_time_root")
    }

    fn is_long(&self) -> bool {
        self.conversations.iter().flat_map(Conversation::turns).count() > 5 * PART
    }

    /// A conversation's turns, with those that an evidence page folds into one together.
    fn groups<'b>(&self, conversation: &'b Conversation<'a>) -> Vec<&'b [Placed<'a>]> {
        let fold_together = |left: &Placed, right: &Placed| {
            self.evidence.is_some()
                && left.folds_as().is_some()
                && left.folds_as() == right.folds_as()
        };
        conversation
            .episodes
            .iter()
            .flat_map(|episode| episode.turns.chunk_by(fold_together))
            .collect()
    }

    /// The name and key of each who signed as a witness, where no key was given to tell who they are.
    fn unconfirmed(&self) -> BTreeSet<(&str, Digest)> {
        let confirmed =
            BTreeSet::from_iter(self.verdict.vouchers().iter().flat_map(|voucher| &voucher.key));
        let episodes = self.conversations.iter().flat_map(|conversation| &conversation.episodes);
        let records = episodes.flat_map(|episode| &episode.witnesses);
        let keys = records.map(|record| (&*record.claim.witness_id, record.public_key_fingerprint));
        keys.filter(|(_, key)| !confirmed.contains(&key.to_string())).collect()
    }

    fn unconfirmed_names(&self) -> String {
        listed(self.unconfirmed().into_iter().map(|(name, _)| name))
    }

    /// Links to the first few turns that are `wanted`, as HTML.
    fn links_to(&self, wanted: impl Fn(&Placed) -> bool) -> String {
        let mut links = Vec::new();
        for conversation in &self.conversations {
            for placed in conversation.turns().filter(|placed| wanted(placed)) {
                let number = placed.turn.number;
                let mut words =
                    if number == 0 { "the turn below".into() } else { format!("turn {number}") };
                if self.conversations.len() > 1 {
                    words += &format!(" of conversation {}", conversation.links.0);
                }
                links.push(format!(
                    "<a href=\"#{}\">{words}</a>",
                    conversation.links.anchor(number)
                ));
            }
        }
        match links.len().saturating_sub(LISTED) {
            0 => links.join(", "),
            more => format!("{} and {more} more", links[..LISTED].join(", ")),
        }
    }

    fn flagged(&self) -> String {
        self.links_to(|placed| placed.turn.has_hidden_text())
    }

    fn link_to(&self, id: &Uuid) -> String {
        self.links_to(|placed| placed.turn.id == Some(*id))
    }

    /// Links to the turns that hold the reader's copy, if it was found.
    fn compared(&self) -> Option<String> {
        let found = self.verdict.checks().iter().find(|check| check.code == "content_matches")?;
        let ids = BTreeSet::from_iter(found.entries.iter().chain(&found.messages));
        Some(self.links_to(|placed| placed.turn.id.is_some_and(|id| ids.contains(&id))))
    }

    /// Each root, by the id of its episode.
    fn roots(&self) -> HashMap<&str, Digest> {
        let episodes = self.verdict.episodes().iter();
        episodes.filter_map(|episode| Some((&*episode.episode_id, episode.root?))).collect()
    }

    /// The command that checks the document against its roots. It needs no other file.
    fn command(&self) -> String {
        let roots = match self.verdict.episodes() {
            [] => vec![self.verdict.root()],
            episodes => episodes.iter().map(|episode| episode.root).collect(),
        };
        let roots = roots.into_iter().flatten().map(|root| format!(" \\\n  --root {root}"));
        format!("ctxseal verify {}{}", shell_word(self.file), String::from_iter(roots))
    }

    /// The command that checks its signatures, if it is known to have any.
    fn command_with_keys(&self) -> Option<String> {
        let options = match &*self.supplied.options {
            [] if self.receipt.is_some() => "--policy policy.txt".into(),
            [] if self.unconfirmed().is_empty() => return None,
            [] => "--key signer.pub".into(),
            given => given.join(" "),
        };
        Some(format!("ctxseal verify {} {options}", shell_word(self.file)))
    }

    /// The sender's page lists none, so that their wording can change without a new layout.
    fn findings(&self) -> Vec<(&'static str, &'a [Finding])> {
        let mut lists = vec![
            ("Failures", self.verdict.failures()),
            ("Failures outside the proof", self.objections),
            ("Warnings", self.verdict.warnings()),
            ("Checked", self.verdict.checks()),
            ("Not checked", self.verdict.not_checked()),
        ];
        lists.retain(|(_, findings)| !findings.is_empty() && !self.is_senders());
        lists
    }

    /// What a document that is not about an episode is, in plain words.
    fn subject(&self) -> &'static str {
        match self.verdict.format() {
            "attested-context/L0" => "a signed answer that a server gave to an agent",
            "arp-envelope/0" => "one record of a knowledge base",
            "ctxseal-arp-proof/1" => "the proof that one record is part of a knowledge base",
            "ctxseal-records/1" => "a list of links between conversations, and of their groups",
            "ctxseal-chain-proof/1" | chain::BARE => "a chain of sealed conversations",
            _ => "a proof",
        }
    }
}
