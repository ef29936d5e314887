//! The pages that a sender hands over. Each has its proof inside, from which it can be drawn again.

use std::{collections::HashSet, fmt::Write};

use astp_context::ErasureReceipt;
use encoding::{is_steering, json};

use crate::{
    Error, Evidence, Expectations, Verdict, VoucherKind,
    evidence::{self, LAYOUT},
    log,
    page::{Maker, Page, Supplied},
    proof::Proof,
    words::listed,
};

const EVIDENCE: &str = r#"<script type="application/json" id="ctxseal-evidence">"#;
/// A receipt has no member for the layout, so its element goes on with that number and `">`.
const RECEIPT: &str = r#"<script type="application/json" id="ctxseal-receipt" data-layout=""#;
const CLOSING: &str = "</script>";

impl Evidence {
    /// The page to hand over. It shows the conversations, and [`verify`](crate::verify) takes it.
    pub fn page(&self) -> String {
        let json = serde_json::to_string(self).expect("every key of a proof is a string");
        self.draw(&without_markup(&json)).0
    }

    /// The page around `json`, and the verdict that it claims.
    fn draw(&self, json: &str) -> (String, Verdict) {
        let policy = self.policy.as_ref().and_then(|text| text.parse().ok());
        let alone = Expectations::new().any_time_root();
        let under_policy = policy.as_ref().map(|policy| alone.clone().policy(policy));
        let mut supplied = Supplied::default();
        // An episode that the witnesses have yet to cosign is still the recorder's word.
        let parts = self.episodes.iter().map(|transcript| {
            if let Some(expectations) = &under_policy {
                let verdict = evidence::check_episode(transcript, expectations);
                if verdict.vouchers().iter().any(|voucher| voucher.kind == VoucherKind::Witness) {
                    supplied = Supplied::of(expectations);
                    return verdict;
                }
            }
            evidence::check_episode(transcript, &alone)
        });
        let mut claim = Verdict::new(false);
        claim.format = Self::FORMAT;
        evidence::gather(self, parts, &mut claim);
        let claim = claim.conclude();

        let maker = Maker::Sender { proof: [EVIDENCE, json, CLOSING] };
        let mut page = Page::new(maker, &claim, &supplied, &self.file);
        page.made_at = Some(self.made_at);
        page.show_evidence(self);
        (page.to_string(), claim)
    }
}

/// One page that shows the erasure receipt `json` and has it inside. [`verify`](crate::verify) takes it.
pub fn receipt_page(json: &str) -> Result<String, Error> {
    let receipt: ErasureReceipt = json::from_str(json)?;
    let json = serde_json::to_string(&receipt).map_err(json::Error::shape)?;
    Ok(draw_receipt(&receipt, &without_markup(&json)).0)
}

fn draw_receipt(receipt: &ErasureReceipt, json: &str) -> (String, Verdict) {
    let mut claim = Verdict::new(false);
    claim.format = ErasureReceipt::FORMAT;
    log::receipt::check(receipt, &Expectations::new().any_time_root(), &mut claim);
    let claim = claim.conclude();

    let opening = format!("{RECEIPT}{LAYOUT}\">");
    let supplied = Supplied::default();
    let maker = Maker::Sender { proof: [&opening, json, CLOSING] };
    let mut page = Page::new(maker, &claim, &supplied, "receipt.html");
    page.show_receipt(receipt);
    (page.to_string(), claim)
}

/// The same JSON with no `<`, so that nothing in it can end its element.
fn without_markup(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        if character == '<' || is_steering(character) {
            write!(escaped, "\\u{:04x}", u32::from(character)).expect("a string takes any text");
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// The proof inside a page.
pub(crate) struct Inside<'a> {
    pub json: &'a str,
    receipt_layout: Option<u32>,
}

impl<'a> Inside<'a> {
    pub(crate) fn of(page: &'a str) -> Result<Self, Error> {
        let in_receipt = || page.split_once(RECEIPT)?.1.split_once("\">");
        let in_evidence = page.split_once(EVIDENCE).map(|(_, rest)| ("", rest));
        let (layout, rest) = in_evidence.or_else(in_receipt).ok_or(Error::NoProofInside)?;
        let (json, _) = rest.split_once(CLOSING).ok_or(Error::NoProofInside)?;
        Ok(Self { json, receipt_layout: layout.parse().ok() })
    }

    /// Holds all of `page` to what `proof`, which was read from inside it, draws.
    pub(crate) fn compare(&self, page: &str, proof: Option<&Proof>, verdict: &mut Verdict) {
        let (drawn, claim) = match proof {
            _ if !verdict.intact() => return,
            Some(Proof::Evidence(evidence)) if evidence.layout == Some(LAYOUT) => {
                evidence.draw(self.json)
            }
            Some(Proof::Receipt(receipt)) if self.receipt_layout == Some(LAYOUT) => {
                draw_receipt(receipt, self.json)
            }
            Some(Proof::Evidence(_) | Proof::Receipt(_)) => {
                let message = "the page's text was not compared with its proof, since it has the layout \
                               of another version; read it through `ctxseal report` or verify.html, \
                               which draw it from the proof";
                return verdict.unmet("page_not_compared", message);
            }
            _ => return verdict.broken("page_altered", "no page of ours holds this kind of proof"),
        };
        // Mail and version control may change the line endings, which a reader cannot see.
        if self.json.contains('<') || !page.trim().lines().eq(drawn.trim().lines()) {
            let message = "the page's text is not what the proof inside it holds";
            return verdict.broken("page_altered", message);
        }
        verdict.pass("page_text", "the page shows exactly what the proof inside it holds");
        warn_of_unconfirmed(&claim, verdict);
    }
}

/// The sender chose the policy and the authority behind the page's heading, and may have made them up.
fn warn_of_unconfirmed(claim: &Verdict, verdict: &mut Verdict) {
    let mut names = Vec::new();
    let confirmed = HashSet::<_>::from_iter(verdict.vouchers().iter().map(|voucher| &voucher.key));
    for claimed in claim.episodes().iter().flat_map(|episode| &episode.vouchers) {
        if claimed.kind == VoucherKind::Witness && !confirmed.contains(&claimed.key) {
            names.extend(claimed.name.clone());
        }
    }
    let stamps =
        |verdict: &Verdict| Vec::from_iter(verdict.dates.iter().map(|dates| dates.stamped.clone()));
    for (claimed, confirmed) in stamps(claim).into_iter().zip(stamps(verdict)) {
        if let Some(claimed) = claimed
            && confirmed.is_none_or(|confirmed| confirmed.time() != claimed.time())
        {
            names.push(claimed.authority());
        }
    }
    if verdict.ok() && !names.is_empty() {
        let message = format!(
            "the page says that it is vouched for by {}, under keys that its sender chose; confirm that \
             with a policy or a time root from elsewhere",
            listed(names.iter().map(String::as_str))
        );
        verdict.warn("heading_unconfirmed", message);
    }
}
