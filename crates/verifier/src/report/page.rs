//! What the templates are given.

use std::collections::{BTreeSet, HashMap};

use askama::Template;
use encoding::{Digest, Escaped, Timestamp, Uuid};

use super::{
    content::SHOWN,
    conversation::{Conversation, Extent},
    failure::failures,
    heading::{self, Standing},
    receipt::{Receipt, tally},
    text::{Marked, Name, date, day, time},
    turn::Body,
};
use crate::{Finding, Verdict, Voucher, VoucherKind, evidence::THIS_VERSION};

/// A longer page leaves the layout of each part of this many turns until it is scrolled to.
const PART: usize = 200;

/// Who made the page, which decides how far its reader may believe it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Maker<'a> {
    /// With the element that holds the proof.
    Sender {
        proof: [&'a str; 3],
    },
    Reporter,
    Reader,
}

#[derive(Template)]
#[template(path = "page.html", blocks = ["main"])]
pub(super) struct Page<'a> {
    maker: Maker<'a>,
    verdict: &'a Verdict,
    standing: Standing,
    /// Empty if the document failed, so that nothing in it is taken for fact.
    conversations: Vec<Conversation<'a>>,
    pub receipt: Option<Receipt<'a>>,
    /// The id of the one episode that the document is about.
    episode_id: Option<String>,
    /// Each turn's conversation and place in it, from 1.
    places: HashMap<Uuid, (usize, usize)>,
    options: &'a [String],
    file: &'a str,
    made_at: Option<Timestamp>,
}

impl<'a> Page<'a> {
    pub(super) fn new(
        maker: Maker<'a>,
        verdict: &'a Verdict,
        mut conversations: Vec<Conversation<'a>>,
        options: &'a [String],
        file: &'a str,
        made_at: Option<Timestamp>,
    ) -> Self {
        let episode_id = if let [only] = &*conversations { Some(only.id.clone()) } else { None };
        conversations.retain(|_| verdict.ok());
        let mut places = HashMap::new();
        for (number, conversation) in (1..).zip(&conversations) {
            let turns = (1..).zip(&conversation.turns);
            places.extend(turns.filter_map(|(place, turn)| Some((turn.id?, (number, place)))));
        }
        let standing = Standing::of(verdict);
        Self {
            maker,
            verdict,
            standing,
            conversations,
            receipt: None,
            episode_id,
            places,
            options,
            file,
            made_at,
        }
    }

    pub(super) fn title(&self) -> String {
        let kind = match (self.standing, self.maker) {
            (Standing::Failed, _) => "FAILED",
            (_, Maker::Sender { .. }) => "Evidence",
            _ if self.receipt.is_some() => "Erasure receipt",
            _ => "Report",
        };
        let subject = match (&self.episode_id, self.conversations.len()) {
            (Some(id), _) => format!("conversation {id:.8} in {}", self.file),
            (None, 0) => self.file.into(),
            (None, number) => format!("{number} conversations in {}", self.file),
        };
        let made = self.made_at.map(|at| format!(", {}", date(&at))).unwrap_or_default();
        format!("{kind}: {}{made}", Escaped(subject))
    }

    fn is_evidence(&self) -> bool {
        matches!(self.maker, Maker::Sender { .. })
    }

    fn is_long(&self) -> bool {
        self.conversations.iter().map(|own| own.turns.len()).sum::<usize>() > 5 * PART
    }

    /// Those who signed as witnesses, where no key was given to tell who they are.
    fn unconfirmed_names(&self) -> String {
        let all_have_one = self.conversations.iter().all(|own| !own.witnesses.is_empty());
        let records =
            self.conversations.iter().flat_map(|own| &own.witnesses).filter(|_| all_have_one);
        heading::listed(records.map(|record| &*record.claim.witness_id))
    }

    /// Each name and key of theirs, once.
    fn unconfirmed_keys(&self) -> BTreeSet<(&str, Digest)> {
        let confirmed =
            BTreeSet::from_iter(self.verdict.vouchers().iter().flat_map(|own| &own.key));
        let records = self.conversations.iter().flat_map(|own| &own.witnesses);
        let keys = records.map(|record| (&*record.claim.witness_id, record.public_key_fingerprint));
        keys.filter(|(_, key)| !confirmed.contains(&key.to_string())).collect()
    }

    /// The turns that hold invisible characters.
    fn flagged(&self) -> Vec<(usize, usize)> {
        let turns = self
            .conversations
            .iter()
            .flat_map(|own| &own.turns)
            .filter(|turn| turn.has_invisible());
        turns.filter_map(|turn| self.place_of(&turn.id)).collect()
    }

    /// The turns that hold the file given for comparison, if there was one.
    fn compared(&self) -> Option<Vec<(usize, usize)>> {
        let found = self.verdict.checks().iter().find(|check| check.code == "content_matches")?;
        let ids = found.entries.iter().chain(&found.messages);
        let mut places = Vec::from_iter(ids.filter_map(|id| self.places.get(id).copied()));
        places.sort_unstable();
        Some(places)
    }

    fn place_of(&self, id: &Option<Uuid>) -> Option<(usize, usize)> {
        self.places.get(id.as_ref()?).copied()
    }

    /// The root of the conversation at `index`, and who vouches for it.
    fn outcome(&self, index: &usize) -> (Option<Digest>, &[Voucher]) {
        let of_the_document = (self.verdict.root(), self.verdict.vouchers());
        self.verdict.episodes().get(*index).map_or(of_the_document, |own| (own.root, &own.vouchers))
    }

    /// The command that checks the document against its roots. It needs no other file.
    fn command(&self) -> String {
        let roots = (0..self.conversations.len().max(1)).filter_map(|index| self.outcome(&index).0);
        let roots = String::from_iter(roots.map(|root| format!(" \\\n  --root {root}")));
        format!("ctxseal verify {}{roots}", heading::shell_word(self.file))
    }

    /// The command that checks its signatures, if it is known to have any.
    fn command_with_keys(&self) -> Option<String> {
        let options = match self.options {
            [] if self.receipt.is_some() => "--policy policy.txt".into(),
            [] if self.unconfirmed_names().is_empty() => return None,
            [] => "--key signer.pub".into(),
            given => given.join(" "),
        };
        Some(format!("ctxseal verify {} {options}", heading::shell_word(self.file)))
    }

    fn findings(&self) -> [(&'static str, &'a [Finding]); 4] {
        let verdict = self.verdict;
        [
            ("Failures", verdict.failures()),
            ("Warnings", verdict.warnings()),
            ("Checked", verdict.checks()),
            ("Not checked", verdict.not_checked()),
        ]
    }

    /// What a document that is not about an episode is, in plain words.
    fn subject(&self) -> &'static str {
        match self.verdict.format() {
            "attested-context/L0" => "a signed answer that a server gave to an agent",
            "arp-envelope/0" => "one record of a knowledge base",
            "ctxseal-arp-proof/1" => "the proof that one record is part of a knowledge base",
            "ctxseal-records/1" => "a list of links between conversations, and of their groups",
            "ctxseal-chain-proof/1" | crate::chain::BARE => "a chain of sealed conversations",
            _ => "a proof",
        }
    }
}
