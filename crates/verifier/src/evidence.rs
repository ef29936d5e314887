//! `ctxseal-evidence/1`: the conversations that an evidence page shows, and the verdict on them.

use std::collections::HashSet;

use astp_context::{Entry, Transcript};
use encoding::{Timestamp, sha3};
use serde::{Deserialize, Serialize};

use crate::{Error, Expectations, Verdict, expectations::Content, proof_of_record, verdict::count};

encoding::vocabulary! {
    /// The `format` member.
    Format {
        V1 = "ctxseal-evidence/1",
    }
}

/// The program whose pages this one can draw again, to compare their text.
pub(crate) const THIS_VERSION: &str = concat!("ctxseal ", env!("CARGO_PKG_VERSION"));

/// Sealed episodes with some of their turns opened, and all else that their page is drawn from.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Evidence {
    format: Format,
    pub(crate) made_by: String,
    pub(crate) made_at: Timestamp,
    pub(crate) file: String,
    /// It only names the witnesses on the sender's own page, and no verdict trusts it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) policy: Option<String>,
    pub(crate) episodes: Vec<Transcript>,
}

impl Evidence {
    /// The value of the `format` member.
    pub const FORMAT: &str = Format::V1.as_str();

    /// Evidence of `episodes`, made at the time `at`, whose page is to be saved as `file`.
    pub fn new(episodes: Vec<Transcript>, at: Timestamp, file: &str) -> Self {
        Self {
            format: Format::V1,
            made_by: THIS_VERSION.into(),
            made_at: at,
            file: file.into(),
            policy: None,
            episodes,
        }
    }

    /// The same evidence, whose page names those who vouch for it under the sender's own log policy.
    #[must_use]
    pub fn under_policy(self, policy: Option<String>) -> Self {
        Self { policy, ..self }
    }
}

/// Holds each episode to the expectations, as if it were a document of its own.
pub(crate) fn check(
    evidence: &Evidence,
    expectations: &Expectations,
    verdict: &mut Verdict,
) -> Result<(), Error> {
    let of_each = Expectations { content: None, ..expectations.clone() };
    let (mut parts, mut seen) = (Vec::new(), HashSet::new());
    for transcript in &evidence.episodes {
        let id = &transcript.record.episode_id;
        if !seen.insert(id.parse::<encoding::Uuid>().map_err(|_| id)) {
            verdict.broken("malformed", format_args!("episode {id:.64} is listed twice"));
        }
        parts.push((&**id, check_episode(transcript, &of_each)));
    }
    if parts.is_empty() {
        verdict.broken("malformed", "it holds no episode");
    }
    verdict.gather(parts, "/episodes/*/record");
    verdict.not_covered(["/made_by", "/made_at", "/file", "/policy"].map(Into::into).into());

    let reached = HashSet::<_>::from_iter(verdict.episodes().iter().map(|episode| episode.root));
    let absent = expectations.roots.iter().filter(|root| !reached.contains(&Some(**root))).count();
    if absent > 0 && verdict.ok() {
        let roots = count(absent, "root that was given is", "roots that were given are");
        verdict.warn("root_absent", format_args!("{roots} not that of any episode here"));
    }
    let content = expectations.content.filter(|_| verdict.intact());
    content.map_or(Ok(()), |content| find(evidence, content, verdict))
}

fn check_episode(transcript: &Transcript, expectations: &Expectations) -> Verdict {
    let (record, mut verdict) = (&transcript.record, Verdict::new(expectations.explain));
    proof_of_record::judge(record, &transcript.check(), expectations, &mut verdict);
    verdict.expect_root(expectations);
    if verdict.intact() {
        let entries = record.sealed_entries().iter();
        let captured = entries.filter(|entry| entry.capture.content_hash().is_some()).count();
        let opened = transcript.openings.len();
        if opened > 0 {
            verdict.pass("openings", "each turn that is shown is the one that was sealed");
        }
        if opened < captured + record.messages.len() {
            verdict.skip("content", "content: some turns are withheld, erased or were not kept");
        }
    }
    verdict
}

/// Names the turns that hold `content`: those shown, and any other that was sealed without a salt.
fn find(evidence: &Evidence, content: Content, verdict: &mut Verdict) -> Result<(), Error> {
    let (hash, unsalted) = (content.plain_hash()?, content.commit(None)?);
    let (mut plain, mut entries, mut messages) = (Vec::new(), Vec::new(), Vec::new());
    let mut lacks_a_salt = false;
    for Transcript { record, openings, .. } in &evidence.episodes {
        let same = openings.iter().filter(|opening| sha3(&opening.content) == hash);
        let shown = HashSet::<_>::from_iter(same.map(|opening| opening.id));
        let holds_it = |entry: &&Entry| {
            shown.contains(&entry.entry_id) || entry.capture.content_hash() == Some(unsalted)
        };
        entries.extend(record.sealed_entries().iter().filter(holds_it).map(|own| own.entry_id));
        let ids = record.messages.iter().map(|message| message.message_id);
        messages.extend(ids.filter(|id| shown.contains(id)));
        plain.push(proof_of_record::written_as(record, hash));

        let salted = record.sealed_entries().iter().filter(|entry| entry.capture.salted()).count();
        let salts = openings.iter().filter(|opening| opening.salt.is_some()).count();
        lacks_a_salt |= salts < salted + proof_of_record::message_count(record);
    }
    let mut names = Vec::from_iter(entries.iter().chain(&messages).map(|id| format!("turn {id}")));
    for (written, ids) in plain {
        names.extend(written);
        messages.extend(ids);
    }
    if !names.is_empty() {
        let message = format!("the content given is that of {}", names.join(", "));
        let finding = verdict.pass("content_matches", message);
        (finding.entries, finding.messages) = (entries, messages);
    } else if lacks_a_salt {
        let message = "the content given is that of no turn shown here, and a salt is needed to \
                       try those that are withheld, erased or not kept";
        verdict.unmet("salt_needed", message);
    } else {
        verdict.unmet("content_mismatch", "the content given is that of no turn here");
    }
    Ok(())
}
