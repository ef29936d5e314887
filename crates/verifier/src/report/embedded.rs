//! The evidence page: a report with its proof inside, from which it can be drawn again.

use std::fmt::Write;

use encoding::is_steering;

use super::{
    conversation::Conversation,
    heading::{self, Standing},
    page::{Maker, Page},
};
use crate::{Error, Evidence, Expectations, Verdict, evidence};

const OPENING: &str = r#"<script type="application/json" id="ctxseal-evidence">"#;
const CLOSING: &str = "</script>";

impl Evidence {
    /// The page to hand over. It shows the conversations, and [`verify`](crate::verify) takes it.
    pub fn page(&self) -> String {
        let json = serde_json::to_string(self).expect("every key of a proof is a string");
        let mut proof = String::with_capacity(json.len());
        for character in json.chars() {
            // With no `<`, nothing in the proof can end its element.
            if character == '<' || is_steering(character) {
                write!(proof, "\\u{:04x}", u32::from(character)).expect("a string takes any text");
            } else {
                proof.push(character);
            }
        }
        self.page_around(&proof)
    }

    /// The verdict that the sender's page claims, and the options that would repeat it.
    fn own_verdict(&self, expectations: &Expectations) -> (Verdict, Vec<String>) {
        let mut verdict = Verdict::new(false);
        verdict.format = Self::FORMAT;
        evidence::check(self, expectations, &mut verdict).expect("no content is given to read");
        (verdict.conclude(), heading::options(expectations))
    }

    fn page_around(&self, proof: &str) -> String {
        let policy = self.policy.as_ref().and_then(|text| text.parse().ok());
        let under_it =
            policy.as_ref().map(|policy| self.own_verdict(&Expectations::new().policy(policy)));
        // An episode that the witnesses have yet to cosign is still the recorder's word.
        let (verdict, options) = under_it
            .filter(|(verdict, _)| Standing::of(verdict) == Standing::Witnessed)
            .unwrap_or_else(|| self.own_verdict(&Expectations::new()));
        let conversations = self.episodes.iter().map(Conversation::of_transcript).collect();
        let maker = Maker::Sender { proof: [OPENING, proof, CLOSING] };
        Page::new(maker, &verdict, conversations, &options, &self.file, Some(self.made_at))
            .to_string()
    }
}

/// The JSON inside an evidence page.
pub(crate) fn proof_inside(page: &str) -> Result<&str, Error> {
    let (_, rest) = page.split_once(OPENING).ok_or(Error::NoProofInside)?;
    Ok(rest.split_once(CLOSING).ok_or(Error::NoProofInside)?.0)
}

/// Holds all of `page` to what `evidence`, which was read from `proof` inside it, draws.
pub(crate) fn compare_text(page: &str, proof: &str, evidence: &Evidence, verdict: &mut Verdict) {
    // Mail and version control may change the line endings, which a reader cannot see.
    let is_as_drawn = || page.trim().lines().eq(evidence.page_around(proof).trim().lines());
    if evidence.made_by != evidence::THIS_VERSION {
        let message = format!(
            "the page's text was not compared with its proof, since another version made it \
             ({:.40}); read it through `ctxseal report`, which draws it afresh",
            evidence.made_by
        );
        verdict.warn("text_not_compared", &message);
        verdict.skip(
            "text_not_compared",
            "the page's visible text: only the proof inside was checked",
        );
    } else if !proof.contains('<') && is_as_drawn() {
        verdict.pass("page_text", "the page shows exactly what the proof inside it holds");
    } else {
        verdict.broken("page_altered", "the page's text is not what the proof inside it holds");
    }
}
