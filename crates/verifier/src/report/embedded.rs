//! The evidence page: a report with its proof inside, from which it can be drawn again.

use std::fmt::Write;

use encoding::is_steering;

use super::{
    conversation::Conversation,
    heading::{self, Standing},
    page::{Maker, Page},
};
use crate::{Error, Evidence, Expectations, Verdict, Voucher, VoucherKind, evidence};

const OPENING: &str = r#"<script type="application/json" id="ctxseal-evidence">"#;
const CLOSING: &str = "</script>";

/// The verdict that the sender's page shows, and the options that would repeat it.
struct Claim {
    verdict: Verdict,
    options: Vec<String>,
}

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
        self.page_around(&proof, &self.claim())
    }

    fn claim_under(&self, expectations: &Expectations) -> Claim {
        let mut verdict = Verdict::new(false);
        verdict.format = Self::FORMAT;
        evidence::check(self, expectations, &mut verdict).expect("no content is given to read");
        Claim { verdict: verdict.conclude(), options: heading::options(expectations) }
    }

    fn claim(&self) -> Claim {
        let policy = self.policy.as_ref().and_then(|text| text.parse().ok());
        let under_it =
            policy.as_ref().map(|policy| self.claim_under(&Expectations::new().policy(policy)));
        // An episode that the witnesses have yet to cosign is still the recorder's word.
        under_it
            .filter(|claim| Standing::of(&claim.verdict) == Standing::Witnessed)
            .unwrap_or_else(|| self.claim_under(&Expectations::new()))
    }

    fn page_around(&self, proof: &str, Claim { verdict, options }: &Claim) -> String {
        let conversations = self.episodes.iter().map(Conversation::of_transcript).collect();
        let maker = Maker::Sender { proof: [OPENING, proof, CLOSING] };
        Page::new(maker, verdict, conversations, options, &self.file, Some(self.made_at))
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
        return;
    }
    let claim = evidence.claim();
    let drawn = evidence.page_around(proof, &claim);
    // Mail and version control may change the line endings, which a reader cannot see.
    if proof.contains('<') || !page.trim().lines().eq(drawn.trim().lines()) {
        let message = "the page's text is not what the proof inside it holds";
        return verdict.broken("page_altered", message);
    }
    verdict.pass("page_text", "the page shows exactly what the proof inside it holds");

    // The sender chose the policy behind the page's heading, and may have made its witnesses up.
    let is_unconfirmed = |claimed: &&Voucher| {
        claimed.kind == VoucherKind::Witness
            && verdict.vouchers().iter().all(|own| own.key != claimed.key)
    };
    let unconfirmed = claim.verdict.vouchers().iter().filter(is_unconfirmed);
    let names = heading::listed(unconfirmed.filter_map(|witness| witness.name.as_deref()));
    if verdict.ok() && !names.is_empty() {
        let message = format!(
            "the page says that it is vouched for by {names}, under keys that its sender chose; \
             confirm that with a policy from elsewhere"
        );
        verdict.warn("heading_unconfirmed", message);
    }
}
