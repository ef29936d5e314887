//! `ctxseal-evidence/1`: the conversations that an evidence page shows, and the verdict on them.

use std::collections::{BTreeMap, HashSet};

use astp_context::Transcript;
use encoding::{Timestamp, Uuid};
use serde::{Deserialize, Serialize};

use crate::{
    Error, Expectations, Verdict, find_copy,
    pointers::under,
    proof_of_record,
    words::{base_name, count, without_local_folders},
};

encoding::vocabulary! {
    /// The `format` member.
    Format {
        V1 = "ctxseal-evidence/1",
    }
}

pub(crate) const THIS_VERSION: &str = concat!("ctxseal ", env!("CARGO_PKG_VERSION"));

/// The version of the pages that this program draws, and so can compare. The first had no number.
pub(crate) const LAYOUT: u32 = 2;

/// Sealed episodes with some of their turns opened, and all else that their page is drawn from.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Evidence {
    format: Format,
    pub(crate) layout: Option<u32>,
    made_by: String,
    pub(crate) made_at: Timestamp,
    pub(crate) file: String,
    /// The sender's log policy. It only names the witnesses on the sender's page, and no verdict trusts it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy: Option<String>,
    /// What the page is about, as the sender's word.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// The labels by which the episodes were chosen, likewise.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
    /// For each episode that continues another, that other.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub continues: BTreeMap<Uuid, Uuid>,
    pub(crate) episodes: Vec<Transcript>,
}

impl Evidence {
    /// The value of the `format` member.
    pub const FORMAT: &str = Format::V1.as_str();

    /// Evidence of `episodes`, made at the time `at`, whose page is to be saved as `file`.
    ///
    /// Of that and any other local path, only the file's name is kept.
    pub fn new(mut episodes: Vec<Transcript>, at: Timestamp, file: &str) -> Self {
        let stored = episodes.iter_mut().flat_map(|transcript| &mut transcript.record.stored);
        for entry in stored.flat_map(|stored| &mut stored.context_entries) {
            for name in entry.side.source_ref.iter_mut().chain(&mut entry.side.title) {
                *name = without_local_folders(name).into();
            }
        }
        Self {
            format: Format::V1,
            layout: Some(LAYOUT),
            made_by: THIS_VERSION.into(),
            made_at: at,
            file: base_name(file).into(),
            policy: None,
            title: None,
            labels: Vec::new(),
            continues: BTreeMap::new(),
            episodes,
        }
    }
}

/// Holds each episode to the expectations, as if it were a document by itself.
pub(crate) fn check(
    evidence: &Evidence,
    expectations: &Expectations,
    verdict: &mut Verdict,
) -> Result<(), Error> {
    let of_each = Expectations { content: None, ..expectations.clone() };
    let parts = evidence.episodes.iter().map(|transcript| check_episode(transcript, &of_each));
    gather(evidence, parts, verdict);

    let reached = HashSet::<_>::from_iter(verdict.episodes().iter().map(|episode| episode.root));
    let absent = expectations.roots.iter().filter(|root| !reached.contains(&Some(**root))).count();
    if absent > 0 && verdict.ok() {
        let roots = count(absent, "root that was given is", "roots that were given are");
        verdict.warn("root_absent", format_args!("{roots} not that of any episode here"));
    }
    match expectations.content {
        Some(content) if verdict.intact() => {
            find_copy::in_transcripts(&evidence.episodes, content, verdict)
        }
        _ => Ok(()),
    }
}

/// Makes one verdict of the `parts`, which are those on each episode.
pub(crate) fn gather(
    evidence: &Evidence,
    parts: impl Iterator<Item = Verdict>,
    verdict: &mut Verdict,
) {
    let ids = evidence.episodes.iter().map(|transcript| &*transcript.record.episode_id);
    let mut seen = HashSet::new();
    for id in ids.clone() {
        if !seen.insert(id.parse::<Uuid>().map_err(|_| id)) {
            verdict.broken("malformed", format_args!("episode {id:.64} is listed twice"));
        }
    }
    if evidence.episodes.is_empty() {
        verdict.broken("malformed", "it holds no episode");
    }
    verdict.gather(ids.zip(parts).collect(), "/episodes/*/record");
    let senders_word =
        ["layout", "made_by", "made_at", "file", "policy", "title", "labels", "continues"];
    verdict.not_covered(under("", &senders_word));
}

pub(crate) fn check_episode(transcript: &Transcript, expectations: &Expectations) -> Verdict {
    let record = &transcript.record;
    let mut verdict = Verdict::new(expectations.explain);
    let findings = transcript.check();
    proof_of_record::judge(record, &findings, &transcript.openings, expectations, &mut verdict);
    verdict.expect_root(&expectations.roots);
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
