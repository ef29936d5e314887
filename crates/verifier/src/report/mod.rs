//! The verdict as one web page, with no script and nothing to load.

mod path;
mod timeline;

use std::fmt;

use askama::Template;
use astp_context::{
    Entry, EntryProof, Posture, ProofOfRecord, Tombstone, proof_of_record::SealRecord,
};
use astp_core::witness::Record;
use encoding::Escaped;
use timeline::Timeline;

use crate::{
    Error, Expectations, Verdict,
    document::{Episodic, examine},
    episode::meaning,
    witnesses::is_under_a_key_given,
};

/// The most of a revealed text that is shown, in bytes.
const SHOWN_CONTENT: usize = 64 << 10;

/// A verdict and what it is about. `Display` writes it as HTML.
#[derive(Debug)]
pub struct Report {
    verdict: Verdict,
    /// Nothing is shown of a document that failed, so that none of it is taken for fact.
    proof: Option<Episodic>,
    /// For each witness, whether its key was given.
    known: Vec<bool>,
}

/// Verifies a document as [`verify`](crate::verify) does, for a reader who does not read JSON.
pub fn report(document: &str, expectations: &Expectations) -> Result<Report, Error> {
    let (verdict, proof) = examine(document, expectations)?;
    let known =
        verdict.witnesses().iter().map(|own| is_under_a_key_given(own, expectations)).collect();
    Ok(Report { proof: proof.filter(|_| verdict.ok()), verdict, known })
}

impl Report {
    /// The page for a document that gave no verdict, for this reason. It shows a failure.
    pub fn unreadable(reason: impl fmt::Display) -> Self {
        let mut verdict = Verdict::new(false);
        verdict.broken("unreadable", reason);
        Self { verdict, proof: None, known: Vec::new() }
    }

    /// The verdict.
    pub fn verdict(&self) -> &Verdict {
        &self.verdict
    }

    /// Whether the page shows an entry's content, which a later erasure cannot reach.
    pub fn reveals_content(&self) -> bool {
        matches!(&self.proof, Some(Episodic::Entry(proof)) if proof.content.is_some())
            || matches!(&self.proof, Some(Episodic::Message(proof)) if proof.content.is_some())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let witnesses = self.verdict.witnesses().iter().map(|valid| valid.record());
        let page = Page {
            verdict: &self.verdict,
            witnesses: witnesses.zip(self.known.iter().copied()).collect(),
            episode: self.proof.as_ref().and_then(|proof| match proof {
                Episodic::Record(proof) => Some(Episode::of_record(proof)),
                Episodic::Entry(proof) => Some(Episode::of_entry(proof)),
                Episodic::Message(_) => None,
            }),
        };
        page.fmt(f)
    }
}

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    verdict: &'a Verdict,
    witnesses: Vec<(&'a Record, bool)>,
    episode: Option<Episode<'a>>,
}

/// What the page says of a proof, of either kind.
struct Episode<'a> {
    id: String,
    /// What the document says of it, outside every hash.
    labels: Vec<(&'static str, &'a Option<String>)>,
    seal: SealRecord,
    /// Whether the posture and the count were recomputed, which the seal alone does not allow.
    manifest_checked: bool,
    timeline: Timeline<'a>,
    gaps: Vec<timeline::Gap<'a>>,
    erasures: Vec<(&'a Entry, Option<Tombstone>)>,
    only_entry: Option<&'a EntryProof>,
}

impl<'a> Episode<'a> {
    fn of_record(proof: &'a ProofOfRecord) -> Self {
        let entries = proof.sealed_entries();
        let tombstones = proof.codicils.iter().flatten().filter_map(|codicil| codicil.tombstone());
        Self {
            id: proof.episode_id.clone(),
            labels: vec![
                ("Title", &proof.title),
                ("Author", &proof.authored_by),
                ("Notes", &proof.notes),
            ],
            seal: proof.seal.clone(),
            manifest_checked: proof.stored.is_some(),
            timeline: Timeline::of(entries),
            gaps: timeline::gaps(entries),
            erasures: timeline::erasures(entries, tombstones),
            only_entry: None,
        }
    }

    /// The posture, what it means, and the number of entries.
    fn manifest(&self) -> Option<(Posture, &'static str, u64)> {
        let posture = self.seal.capture_posture?;
        Some((posture, meaning(posture), self.seal.context_entry_count?))
    }

    fn of_entry(proof: &'a EntryProof) -> Self {
        let entries = std::slice::from_ref(&proof.entry);
        let tombstone = proof.tombstone.iter().map(|hashed| hashed.tombstone.clone());
        Self {
            id: proof.episode_id.to_string(),
            labels: vec![("Author", &proof.authored_by)],
            seal: proof.seal.clone().into(),
            manifest_checked: true,
            timeline: Timeline::of(entries),
            gaps: timeline::gaps(entries),
            erasures: timeline::erasures(entries, tombstone),
            only_entry: Some(proof),
        }
    }
}

/// The lines of revealed content that is text, and whether more follows.
fn excerpt(content: &[u8]) -> Option<(std::str::Lines<'_>, bool)> {
    let text = str::from_utf8(content).ok()?;
    Some((text[..text.floor_char_boundary(SHOWN_CONTENT)].lines(), text.len() > SHOWN_CONTENT))
}

/// Text from the document. The template escapes its markup; this, what would reorder a line.
fn text<T: fmt::Display>(text: T) -> Escaped<T> {
    Escaped(text)
}
