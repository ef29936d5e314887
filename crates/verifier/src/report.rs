//! A verdict and what it is about, as one web page.

use std::{fmt, io::Read};

use encoding::Timestamp;

use crate::{
    Error, Expectations, Finding, Verdict,
    content::Content,
    document::examine,
    page::{Difference, Maker, Page, Supplied},
    proof::Proof,
    words::base_name,
};

/// A longer copy is like no turn that a page shows.
const MAX_COPY_LENGTH: u64 = 64 << 20;

/// A verdict and what it is about. `Display` writes it as HTML.
#[derive(Debug)]
pub struct Report {
    verdict: Verdict,
    /// The same without the `objections`, where those are all that failed.
    of_the_proof: Verdict,
    objections: Vec<Finding>,
    difference: Option<Difference>,
    proof: Option<Proof>,
    supplied: Supplied,
    file: String,
    made_at: Option<Timestamp>,
}

/// Verifies a document as [`verify`](crate::verify) does, for a reader who does not read JSON.
pub fn report(document: &str, expectations: &Expectations) -> Result<Report, Error> {
    let (verdict, proof) = examine(document, expectations)?;
    let mut report = Report { proof, supplied: Supplied::of(expectations), ..Report::of(verdict) };
    if let (Some(copy), Some(proof)) = (expectations.content, &report.proof)
        && report.objections.iter().any(|objection| objection.code != "page_not_compared")
    {
        report.difference = Difference::find(&start_of(copy).map_err(Error::Content)?, proof);
    }
    Ok(report)
}

fn start_of(copy: Content) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    copy.open()?.1.take(MAX_COPY_LENGTH).read_to_end(&mut bytes)?;
    Ok(bytes)
}

impl Report {
    fn of(verdict: Verdict) -> Self {
        let leaves_the_proof_good = |failure: &Finding| {
            matches!(failure.code, "content_mismatch" | "salt_needed" | "page_not_compared")
        };
        let mut of_the_proof = verdict.clone();
        let mut objections = Vec::new();
        if verdict.failures().iter().all(leaves_the_proof_good) {
            objections = std::mem::take(&mut of_the_proof.failures);
        }
        Self {
            verdict,
            of_the_proof,
            objections,
            difference: None,
            proof: None,
            supplied: Supplied::default(),
            file: "proof.json".into(),
            made_at: None,
        }
    }

    /// The page for a file that gave no verdict, for this reason.
    pub fn unreadable(reason: impl fmt::Display) -> Self {
        Self::of(Verdict::unreadable(reason))
    }

    /// The same report, with the name of the file that was checked but not its folder, and the time.
    #[must_use]
    pub fn of_file(self, path: &str, checked_at: Timestamp) -> Self {
        Self { file: base_name(path).into(), made_at: Some(checked_at), ..self }
    }

    /// The verdict.
    pub fn verdict(&self) -> &Verdict {
        &self.verdict
    }

    /// Whether the page shows a turn's content, which a later erasure cannot reach.
    pub fn reveals_content(&self) -> bool {
        self.of_the_proof.ok()
            && match &self.proof {
                Some(Proof::Entry(proof)) => proof.content.is_some(),
                Some(Proof::Message(proof)) => proof.content.is_some() || proof.context.is_some(),
                Some(Proof::Evidence(_)) => true,
                _ => false,
            }
    }

    /// The page's title as text, and its main part as HTML, for a reader who ran the check themselves.
    pub fn for_its_reader(&self) -> (String, String) {
        let page = self.page(Maker::Reader);
        (page.title(), page.as_main().to_string())
    }

    fn page(&self, maker: Maker<'static>) -> Page<'_> {
        let mut page = Page::new(maker, &self.of_the_proof, &self.supplied, &self.file);
        page.made_at = self.made_at;
        page.objections = &self.objections;
        page.difference = self.difference.as_ref();
        if let Some(proof) = &self.proof {
            page.show(proof);
        }
        page
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.page(Maker::Reporter).fmt(f)
    }
}
