//! Recognizing a document and handing it to its checker.

use std::collections::BTreeSet;

use arp::RecordProof;
use astp_context::{
    ChainProof, EntryProof, ErasureReceipt, MessageProof, ProofOfRecord, Violation,
};
use astp_links::{Link, Records};
use encoding::json::{self, ErrorKind, Value};
use serde::{Deserialize, de::DeserializeOwned};

#[cfg(feature = "report")]
use crate::sent;
use crate::{
    Error, Evidence, Expectations, MAX_DOCUMENT_LENGTH, PublicKey, Verdict, attested, chain,
    disguise, entry_proof, evidence, message_proof, proof::Proof, proof_of_record, records,
};

const CHAIN: &str = ChainProof::<Link>::FORMAT;
const ATTESTED: &str = "attested-context/L0";

/// The members that make a document a tool result, or wrap one.
const RESULT: [&str; 3] = ["structuredContent", "result", "response"];

/// Verifies one document of any kind that ctxseal knows.
pub fn verify(document: &str, expectations: &Expectations) -> Result<Verdict, Error> {
    examine(document, expectations).map(|(verdict, _)| verdict)
}

pub(crate) fn examine(
    document: &str,
    expectations: &Expectations,
) -> Result<(Verdict, Option<Proof>), Error> {
    if document.len() as u64 > MAX_DOCUMENT_LENGTH {
        return Err(Error::TooLong);
    }
    let mut verdict = Verdict::new(expectations.explain);
    let judged = judge(document, expectations, &mut verdict);
    conclude(judged, document, expectations, verdict)
}

/// Holds what was `judged` of `document` to the expectations that apply to every kind.
pub(crate) fn conclude(
    judged: Result<Option<Proof>, Error>,
    document: &str,
    expectations: &Expectations,
    mut verdict: Verdict,
) -> Result<(Verdict, Option<Proof>), Error> {
    let proof = judged.or_else(|error| match error {
        Error::Json(error) => refuse(error, document, &mut verdict).map(|()| None),
        other => Err(other),
    })?;
    disguise::check(document, expectations.file_name, &mut verdict);
    // Each episode of an evidence page has been held to the roots already.
    if verdict.episodes().is_empty() {
        verdict.expect_root(&expectations.roots);
    }
    let attested = verdict.format == ATTESTED;
    if proof.is_none() && verdict.intact() {
        refuse_what_it_cannot_meet(expectations, &mut verdict);
    }
    if expectations.keys.iter().any(PublicKey::is_test_key) {
        let message = "a key given is the conformance suite's test key, with which anyone can sign";
        verdict.warn("test_key", message);
    }
    if expectations.freshness.is_some() && (!attested || expectations.keys.is_empty()) {
        let message = "a maximum age was given, but only an attested result under a key has a signed \
                       time to hold to it";
        verdict.unmet("stale", message);
    }
    Ok((verdict.conclude(), proof))
}

/// A document that is not about turns has no content to compare and, unless it is a chain, no log or witness.
fn refuse_what_it_cannot_meet(expectations: &Expectations, verdict: &mut Verdict) {
    if expectations.content.is_some() {
        let message = "this kind of document has no entry for the content given to open";
        verdict.unmet("content_mismatch", message);
    }
    if verdict.format == CHAIN {
        return;
    }
    if expectations.policy.is_some() || expectations.log.is_some() {
        let message = "a policy or log was given, but no log holds this kind of document";
        verdict.unmet("not_logged", message);
    }
    if !expectations.keys.is_empty() && verdict.format != ATTESTED {
        verdict.unmet("unsigned", "a key was given, but this document carries no signature");
    } else if expectations.witnesses.is_some() {
        verdict.unmet("unsigned", "witnesses were asked for, but this kind of document has none");
    }
}

fn judge(
    document: &str,
    expectations: &Expectations,
    verdict: &mut Verdict,
) -> Result<Option<Proof>, Error> {
    #[cfg(feature = "report")]
    if disguise::is_page(document) {
        let inside = sent::Inside::of(document)?;
        let proof = judge_json(inside.json, expectations, verdict)?;
        inside.compare(document, proof.as_ref(), verdict);
        return Ok(proof);
    }
    judge_json(document, expectations, verdict)
}

fn judge_json(
    document: &str,
    expectations: &Expectations,
    verdict: &mut Verdict,
) -> Result<Option<Proof>, Error> {
    let format =
        json::member(document, "format")?.map(json::parse).transpose()?.unwrap_or_default();
    match format.as_str() {
        Some(ProofOfRecord::FORMAT) => {
            let proof: ProofOfRecord = typed(ProofOfRecord::FORMAT, document, verdict)?;
            proof_of_record::check(&proof, &proof.check(), expectations, verdict)?;
            return Ok(Some(Proof::Record(proof.into())));
        }
        Some(EntryProof::FORMAT) => {
            let proof = typed(EntryProof::FORMAT, document, verdict)?;
            entry_proof::check(&proof, expectations, verdict)?;
            return Ok(Some(Proof::Entry(proof.into())));
        }
        Some(MessageProof::FORMAT) => {
            let proof = typed(MessageProof::FORMAT, document, verdict)?;
            message_proof::check(&proof, expectations, verdict)?;
            return Ok(Some(Proof::Message(proof.into())));
        }
        Some(CHAIN) => chain::check(&typed(CHAIN, document, verdict)?, expectations, verdict),
        Some(Evidence::FORMAT) => {
            let evidence = typed(Evidence::FORMAT, document, verdict)?;
            evidence::check(&evidence, expectations, verdict)?;
            return Ok(Some(Proof::Evidence(evidence.into())));
        }
        Some(ErasureReceipt::FORMAT) => {
            let receipt = typed(ErasureReceipt::FORMAT, document, verdict)?;
            crate::log::receipt::check(&receipt, expectations, verdict);
            return Ok(Some(Proof::Receipt(receipt.into())));
        }
        Some(Records::FORMAT) => match typed(Records::FORMAT, document, verdict) {
            Ok(parsed) => records::check(&parsed, verdict),
            Err(error) => {
                records::refuse_legacy_audit(document, verdict)?;
                if verdict.ok() {
                    return Err(error.into());
                }
            }
        },
        Some(RecordProof::FORMAT) => {
            crate::arp::check_proof(&typed(RecordProof::FORMAT, document, verdict)?, verdict)
        }
        // These are other people's formats, which have no `format` member.
        None if json::member(document, "chain_root")?.is_some() => {
            chain::check_bare(&typed(chain::BARE, document, verdict)?, verdict)
        }
        _ if may_be_foreign(document)? => {
            judge_foreign(json::parse(document)?, expectations, verdict)?
        }
        _ => return Err(Error::Unrecognized),
    }
    Ok(None)
}

/// Whether it has a member that an envelope or a tool result would have. Nothing is built to find out.
fn may_be_foreign(document: &str) -> Result<bool, json::Error> {
    #[derive(Deserialize)]
    struct NoMembers {}

    match json::from_str_noting_unknown::<NoMembers>(document) {
        Ok((_, names)) => {
            Ok(RESULT.into_iter().chain(["arp", "_meta"]).any(|name| names.contains(name)))
        }
        Err(error) if matches!(error.kind(), ErrorKind::Shape(_)) => Ok(false),
        Err(error) => Err(error),
    }
}

fn judge_foreign(
    document: Value,
    expectations: &Expectations,
    verdict: &mut Verdict,
) -> Result<(), Error> {
    if arp::is_envelope(&document) {
        verdict.format = "arp-envelope/0";
        refuse_second_reading(RESULT.into_iter().find(|&name| !document[name].is_null()))?;
        crate::arp::check_envelope(document, expectations, verdict);
        return Ok(());
    }
    let result = attested_context::tool_result(&document);
    let extension_id = expectations.extension();
    if result["structuredContent"].is_null()
        && !attested_context::is_attested(result, extension_id)
        && attested_context::check_one_reading(&document, extension_id).is_ok()
    {
        return Err(Error::Unrecognized);
    }
    verdict.format = ATTESTED;
    attested::check(&document, expectations, verdict)
}

/// Refuses a document with a `member` by which another reader would take it for another kind.
fn refuse_second_reading(member: Option<&str>) -> Result<(), json::Error> {
    let Some(member) = member else { return Ok(()) };
    Err(json::Error::shape(format_args!(
        "it also has `{member}`, so another reader would take it for something else; remove that"
    )))
}

fn typed<T: DeserializeOwned>(
    format: &'static str,
    document: &str,
    verdict: &mut Verdict,
) -> Result<T, json::Error> {
    accept(format, json::from_str_noting_unknown(document), verdict)
}

/// Takes what was `read` as this `format`, unless its unknown members make it something else too.
pub(crate) fn accept<T>(
    format: &'static str,
    read: Result<(T, BTreeSet<String>), json::Error>,
    verdict: &mut Verdict,
) -> Result<T, json::Error> {
    verdict.format = format;
    let (parsed, unknown) = read?;
    refuse_second_reading(RESULT.into_iter().chain(["arp"]).find(|&name| unknown.contains(name)))?;
    if !unknown.is_empty() {
        let shown: Vec<_> =
            unknown.iter().take(8).map(|name| &name[..name.floor_char_boundary(64)]).collect();
        verdict.warn(
            "unknown_members",
            format_args!("unknown members were ignored, among them {}", shown.join(", ")),
        );
    }
    Ok(parsed)
}

/// Fails the verdict for JSON that says something wrong, and passes on any other error.
fn refuse(error: json::Error, document: &str, verdict: &mut Verdict) -> Result<(), Error> {
    match error.kind() {
        ErrorKind::Shape(_) if is_sealed_with_no_record(document) => {
            verdict.broken(Violation::NoCrystal.code(), Violation::NoCrystal)
        }
        ErrorKind::Shape(_) => verdict.broken("malformed", error),
        ErrorKind::DuplicateKey => verdict.broken("duplicate_key", error),
        _ => return Err(error.into()),
    }
    Ok(())
}

/// Whether a proof has a time of sealing, but no root that was fixed then (G-40).
fn is_sealed_with_no_record(document: &str) -> bool {
    let member = |name| json::parse(json::member(document, name).ok()??).ok();
    let [seal, sealed_at] = ["seal", "sealed_at"].map(|name| member(name).unwrap_or_default());
    seal["spine_root"].is_null() && !(seal["sealed_at"].is_null() && sealed_at.is_null())
}
