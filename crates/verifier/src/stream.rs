//! Verifying a document as it is read. Of a proof of record or a receipt, only an outline is held.

use std::io::Read;

use astp_context::{Entry, ErasureReceipt, Outlines, ProofOfRecord};
use encoding::{
    Uuid,
    json::{self, Array, Sieve},
};
use serde::de::DeserializeOwned;

use crate::{
    Error, Expectations, MAX_DOCUMENT_LENGTH, Verdict,
    document::{accept, conclude},
    log::{ReceiptOutline, receipt},
    proof::Proof,
    proof_of_record, verify,
};

/// How much is read at once. It fits the processor's cache, and gives each thread several runs.
const WINDOW: usize = 1 << 20;

/// Gives the verdict that [`verify`](crate::verify) gives for the UTF-8 text of `document`.
///
/// A proof of record whose `format` and `episode_id` come in its first MiB may be of any length, and so
/// may a receipt. Any other document is held whole, and refused at once if its `length` is known to be too great.
pub fn verify_reader(
    document: impl Read,
    length: Option<u64>,
    expectations: &Expectations,
) -> Result<Verdict, Error> {
    let mut sieve = Sieve::new(document, WINDOW, MAX_DOCUMENT_LENGTH as usize)?;
    let format = text_member(sieve.text(), "format");
    let episode_id = text_member(sieve.text(), "episode_id").and_then(|id| id.parse().ok());
    let mut verdict = Verdict::new(expectations.explain);
    let judged = match (format.as_deref(), episode_id) {
        (Some(ProofOfRecord::FORMAT), Some(id)) => {
            record(&mut sieve, id, expectations, &mut verdict)
        }
        (Some(ErasureReceipt::FORMAT), _) => receipt(&mut sieve, expectations, &mut verdict),
        _ if length > Some(MAX_DOCUMENT_LENGTH) => return Err(Error::TooLong),
        _ => return verify(&sieve.whole()?, expectations),
    };
    conclude(judged, sieve.text(), expectations, verdict).map(|(verdict, _)| verdict)
}

fn text_member(head: &str, name: &str) -> Option<String> {
    json::from_str(json::member(head, name).ok()??).ok()
}

fn receipt(
    sieve: &mut Sieve<impl Read>,
    expectations: &Expectations,
    verdict: &mut Verdict,
) -> Result<Option<Proof>, Error> {
    let mut outline = ReceiptOutline::default();
    let mut conversations = Vec::new();
    let mut pending = Vec::new();
    let rest = sieve.read(|array| {
        let keep = |run| outline.append(run);
        match array.path()[..] {
            ["entries"] => array.take(|run: Vec<_>| ReceiptOutline::of_entries(&run), keep),
            ["messages"] => array.take(|run: Vec<_>| ReceiptOutline::of_messages(&run), keep),
            ["log", "erasures"] => array.take(|run: Vec<_>| ReceiptOutline::of_proofs(&run), keep),
            ["conversations"] => gather(array, &mut conversations),
            ["pending"] => gather(array, &mut pending),
            _ => {}
        }
    });
    let mut rest: ErasureReceipt = accept(ErasureReceipt::FORMAT, rest, verdict)?;
    put_back(conversations, Some(&mut rest.conversations));
    put_back(pending, Some(&mut rest.pending));
    receipt::check_after(outline, &rest, expectations, verdict);
    Ok(Some(Proof::Receipt(rest.into())))
}

fn record(
    sieve: &mut Sieve<impl Read>,
    episode_id: Uuid,
    expectations: &Expectations,
    verdict: &mut Verdict,
) -> Result<Option<Proof>, Error> {
    let mut entries = Outlines::default();
    let mut segments = Vec::new();
    let mut messages = Vec::new();
    let mut places = Vec::new();
    let mut codicils = Vec::new();
    let mut audit = Vec::new();
    let mut logged = Vec::new();
    let rest = sieve.read(|array| match array.path()[..] {
        ["stored", "context_entries"] => {
            array.take(|run: Vec<Entry>| Outlines::of(episode_id, &run), |run| entries.append(run))
        }
        ["stored", "segments"] => gather(array, &mut segments),
        ["messages"] => gather(array, &mut messages),
        ["places"] => gather(array, &mut places),
        ["codicils"] => gather(array, &mut codicils),
        ["audit"] => gather(array, &mut audit),
        ["log", "erasures"] => gather(array, &mut logged),
        _ => {}
    });
    let mut proof: ProofOfRecord = accept(ProofOfRecord::FORMAT, rest, verdict)?;
    put_back(segments, proof.stored.as_mut().map(|stored| &mut stored.segments));
    put_back(messages, Some(&mut proof.messages));
    put_back(places, Some(&mut proof.places));
    put_back(codicils, proof.codicils.as_mut());
    put_back(audit, proof.audit.as_mut());
    put_back(logged, proof.log.as_mut().map(|log| &mut log.erasures));

    proof_of_record::check(&proof, &proof.check_after(entries), expectations, verdict)?;
    Ok(Some(Proof::Record(proof.into())))
}

/// Keeps the items of `array`, which take less room than their text.
fn gather<T: DeserializeOwned + Send>(array: Array<impl Read>, taken: &mut Vec<T>) {
    array.take(|run| run, |run| taken.extend(run));
}

fn put_back<T>(mut taken: Vec<T>, array: Option<&mut Vec<T>>) {
    if let Some(array) = array {
        taken.append(array);
        *array = taken;
    }
}
