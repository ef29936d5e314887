//! A verdict and what it is about as one web page, with no script and nothing to load.

mod content;
mod conversation;
mod embedded;
mod failure;
mod heading;
mod indent;
mod page;
mod receipt;
mod reply;
mod sentences;
mod text;
mod turn;

use std::fmt;

pub(crate) use embedded::{compare_text, proof_inside};
use encoding::Timestamp;
use page::{Maker, Page};

use crate::{
    Error, Expectations, Verdict,
    document::{Episodic, examine},
};

/// A verdict and what it is about. `Display` writes it as HTML.
#[derive(Debug)]
pub struct Report {
    verdict: Verdict,
    proof: Option<Episodic>,
    /// The options with which `verify` would repeat the check, apart from roots.
    options: Vec<String>,
    file: String,
    made_at: Option<Timestamp>,
}

/// Verifies a document as [`verify`](crate::verify) does, for a reader who does not read JSON.
pub fn report(document: &str, expectations: &Expectations) -> Result<Report, Error> {
    let (verdict, proof) = examine(document, expectations)?;
    Ok(Report { proof, options: heading::options(expectations), ..Report::of(verdict) })
}

impl Report {
    fn of(verdict: Verdict) -> Self {
        Self { verdict, proof: None, options: Vec::new(), file: "proof.json".into(), made_at: None }
    }

    /// The page for a document that gave no verdict, for this reason. It shows a failure.
    pub fn unreadable(reason: impl fmt::Display) -> Self {
        let mut verdict = Verdict::new(false);
        verdict.broken("unreadable", reason);
        Self::of(verdict)
    }

    /// The same report, naming the file that was checked, and the time.
    #[must_use]
    pub fn of_file(self, name: &str, checked_at: Timestamp) -> Self {
        Self { file: name.into(), made_at: Some(checked_at), ..self }
    }

    /// The verdict.
    pub fn verdict(&self) -> &Verdict {
        &self.verdict
    }

    /// Whether the page shows an entry's content, which a later erasure cannot reach.
    pub fn reveals_content(&self) -> bool {
        self.verdict.ok()
            && match &self.proof {
                Some(Episodic::Entry(proof)) => proof.content.is_some(),
                Some(Episodic::Message(proof)) => proof.content.is_some(),
                Some(Episodic::Evidence(_)) => true,
                _ => false,
            }
    }

    /// The page's title as text, and its main part as HTML, for a reader who ran the check themselves.
    pub fn for_its_reader(&self) -> (String, String) {
        let page = self.page(Maker::Reader);
        (page.title(), page.as_main().to_string())
    }

    fn page(&self, maker: Maker<'static>) -> Page<'_> {
        let subject = self.proof.as_ref().map(Episodic::conversations).unwrap_or_default();
        let mut page =
            Page::new(maker, &self.verdict, subject, &self.options, &self.file, self.made_at);
        if let Some(Episodic::Receipt(receipt)) = self.proof.as_ref().filter(|_| self.verdict.ok())
        {
            page.receipt = Some(receipt::Receipt::of(receipt));
        }
        page
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.page(Maker::Reporter).fmt(f)
    }
}
