//! The verdict on a `ctxseal-message-proof/1`.

use astp_context::{Findings, Member, MessageProof};

use crate::{
    Error, Expectations, Verdict, episode,
    expectations::Content,
    log::{self, Shown},
    pointers::under,
};

pub(crate) fn check(
    proof: &MessageProof,
    expectations: &Expectations,
    verdict: &mut Verdict,
) -> Result<(), Error> {
    let (findings, id) = (proof.check(), proof.segment.node_id);
    episode::report(&findings, expectations, verdict);

    let opened = proof.content.is_some() || expectations.content.is_some();
    if let Some(content) = expectations.content {
        open(proof, content, verdict)?;
    } else if !opened {
        verdict.skip("content", "content: this proof holds the commitment, not the text");
    }
    let tombstone = proof.tombstone.as_ref().map(|tombstone| tombstone.hash().into());
    let is_logged =
        log::check(&Shown::one(proof.log.as_ref(), id, tombstone), expectations, verdict);
    if verdict.intact() {
        if proof.message.is_none() {
            verdict.skip("author", "who wrote it, and when: a plain segment binds neither");
        }
        if proof.tombstone.is_some() {
            let message = "the message is recorded as erased: still sealed, but its text is gone";
            verdict.skip("erased", message).messages = vec![id];
        }
        verdict.skip("stored_nodes", "the other turns: this proof withholds them");
    }

    let mut fields = under("", &["authored_by"]);
    let of_the_seal =
        ["sealed_at", "closed_at", "leaf_count", "capture_posture", "context_entry_count"];
    fields.extend(under("/seal", &of_the_seal));
    fields.extend((proof.salt.is_some() && !opened).then(|| "/salt".into()));
    fields.extend((proof.tombstone.is_some() && !is_logged).then(|| "/tombstone".into()));
    verdict.not_covered(fields);
    if expectations.explain {
        explain(proof, &findings, verdict);
    }
    Ok(())
}

fn open(proof: &MessageProof, content: Content, verdict: &mut Verdict) -> Result<(), Error> {
    let segment = &proof.segment;
    let opens = match (&proof.message, &proof.salt) {
        (None, _) => content.plain_hash()? == segment.content_hash,
        (Some(message), Some(salt)) => content.commit_message(salt)? == message.text_hash,
        (Some(_), None) => {
            episode::salt_needed("message", proof.tombstone.is_some(), verdict);
            return Ok(());
        }
    };
    if opens {
        let (index, id) = (segment.sequence_index, segment.node_id);
        let message = format!("the content given is the text of segment {index} ({id})");
        verdict.pass("content_matches", message).messages = vec![id];
    } else {
        verdict
            .unmet("content_mismatch", "the content given is not the text that this proof seals");
    }
    Ok(())
}

pub(crate) fn explain(proof: &MessageProof, findings: &Findings, verdict: &mut Verdict) {
    match &proof.message {
        Some(message) => {
            verdict.step(Member::TextHash, message.text_hash);
            verdict.step(Member::MessageHash, message.hash());
        }
        None => verdict.step(Member::ContentHash, proof.segment.content_hash),
    }
    let leaf_hash = proof.segment.hash();
    verdict.step(Member::LeafHash, leaf_hash);
    verdict.levels(proof.proof.nodes(leaf_hash).unwrap_or_default());
    for (member, hash) in findings.reproduced() {
        if matches!(member, Member::SpineRoot | Member::EpisodeRootHash) {
            verdict.step(member, *hash);
        }
    }
}
