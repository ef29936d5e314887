//! The verdict on a `ctxseal-message-proof/1`.

use astp_context::{Findings, Member, MessageProof, ProvenTurn, Role, TurnProof};
use encoding::{Digest, Uuid};

use crate::{
    Error, Expectations, Verdict,
    content::Content,
    contexts, entry_proof, episode,
    log::{self, Shown},
    pointers::under,
    times::Times,
};

pub(crate) fn check(
    proof: &MessageProof,
    expectations: &Expectations,
    verdict: &mut Verdict,
) -> Result<(), Error> {
    let findings = proof.check();
    let id = proof.segment.node_id;
    episode::report(&findings, expectations, verdict);

    let opened = proof.content.is_some() || expectations.content.is_some();
    if let Some(content) = expectations.content {
        open(proof, content, verdict)?;
    } else if !opened {
        verdict.skip("content", "content: this proof holds the commitment, not the text");
    }
    let shown = Shown::only(proof.log.as_ref(), &tombstones(proof), times(proof));
    let is_logged = log::check(&shown, expectations, verdict);
    if verdict.intact() {
        if proof.message.is_none() {
            verdict.skip("author", "who wrote it, and when: a plain segment binds neither");
        }
        if proof.tombstone.is_some() {
            let message = "the message is recorded as erased: still sealed, but its text is gone";
            verdict.skip("erased", message).messages = vec![id];
        }
        contexts::report_reply(proof, verdict);
        verdict.skip("stored_nodes", "the other turns: this proof withholds them");
    }

    let mut fields = under("", &["authored_by"]);
    fields.extend(under("/seal", &episode::UNSEALED));
    if proof.salt.is_some() && !opened {
        fields.push("/salt".into());
    }
    if proof.tombstone.is_some() && !is_logged {
        fields.push("/tombstone".into());
    }
    fields.extend(not_covered_in_context(proof));
    verdict.not_covered(fields);
    if expectations.explain {
        explain(proof, &findings, verdict);
    }
    Ok(())
}

/// The reply and each turn of its context, with the hash of its tombstone if it is erased.
fn tombstones(proof: &MessageProof) -> Vec<(Uuid, Option<Digest>)> {
    let of_message =
        |proof: &MessageProof| proof.tombstone.as_ref().map(|tombstone| tombstone.hash().0);
    let mut turns = vec![(proof.segment.node_id, of_message(proof))];
    for ProvenTurn { place, turn } in proof.context_turns() {
        let hash = match turn {
            TurnProof::Entry(turn) => turn.tombstone.as_ref().map(|hashed| hashed.tombstone_hash.0),
            TurnProof::Message(turn) => of_message(turn),
        };
        turns.push((place.turn_id, hash));
    }
    turns
}

/// The span of the reply and of its context. A plain segment has no time.
fn times(proof: &MessageProof) -> Option<Times> {
    let mut entries = Vec::new();
    let mut messages = vec![proof.message.clone()?];
    for proven in proof.context_turns() {
        match &proven.turn {
            TurnProof::Entry(turn) => entries.push(turn.entry.outline()),
            TurnProof::Message(turn) => messages.push(turn.message.clone()?),
        }
    }
    Times::of_turns(&entries, &messages)
}

/// What no hash covers in the proofs of the context's turns.
fn not_covered_in_context(proof: &MessageProof) -> Vec<String> {
    let mut fields = Vec::new();
    for proven in proof.context_turns() {
        let (at, mut members, is_bare_salt) = match &proven.turn {
            TurnProof::Entry(turn) => {
                let side = episode::side_channel(&[turn.entry.outline()]);
                let unsealed = side.into_iter().filter(|&member| member != "role");
                let mut members = Vec::from_iter(unsealed.map(|member| format!("entry/{member}")));
                if turn.entry.resolves.is_some() {
                    members.push("entry/resolves".into());
                }
                ("entry", members, turn.salt.is_some() && turn.content.is_none())
            }
            TurnProof::Message(turn) => {
                let members = Vec::from_iter(turn.tombstone.iter().map(|_| "tombstone".to_owned()));
                ("message", members, turn.salt.is_some() && turn.content.is_none())
            }
        };
        if is_bare_salt {
            members.push("salt".into());
        }
        for member in members {
            let field = format!("/context/*/turns/*/turn/{at}/{member}");
            if !fields.contains(&field) {
                fields.push(field);
            }
        }
    }
    fields
}

/// Whether `content` is the message's text. There is no telling without its salt.
fn holds(proof: &MessageProof, content: Content) -> Result<Option<bool>, Error> {
    Ok(match (&proof.message, &proof.salt) {
        (None, _) => Some(content.plain_hash()? == proof.segment.content_hash),
        (Some(message), Some(salt)) => Some(content.commit_message(salt)? == message.text_hash),
        (Some(_), None) => None,
    })
}

/// Looks for `content` in the reply, and in the turns of its context.
fn open(proof: &MessageProof, content: Content, verdict: &mut Verdict) -> Result<(), Error> {
    let mut tried = vec![(proof.segment.node_id, Role::Assistant, holds(proof, content)?)];
    for ProvenTurn { place, turn } in proof.context_turns() {
        let outcome = match turn {
            TurnProof::Entry(turn) => entry_proof::holds(turn, content)?,
            TurnProof::Message(turn) => holds(turn, content)?,
        };
        tried.push((place.turn_id, place.role, outcome));
    }
    match tried.iter().find(|(.., outcome)| *outcome == Some(true)) {
        Some(&(id, role, _)) => {
            let finding =
                verdict.pass("content_matches", format!("the content given is that of turn {id}"));
            let ids =
                if role == Role::Assistant { &mut finding.messages } else { &mut finding.entries };
            ids.push(id);
        }
        None if tried.iter().any(|(.., outcome)| outcome.is_none()) => {
            episode::salt_needed("turn", proof.tombstone.is_some(), verdict);
        }
        None => {
            verdict.unmet("content_mismatch", "the content given is no text that this proof seals")
        }
    }
    Ok(())
}

fn explain(proof: &MessageProof, findings: &Findings, verdict: &mut Verdict) {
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
