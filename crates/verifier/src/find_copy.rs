//! Finding the reader's copy among the turns of whole episodes.

use std::collections::HashSet;

use astp_context::{Outline, ProofOfRecord, Transcript};
use encoding::{Digest, Uuid, sha3};

use crate::{Error, Verdict, content::Content, episode::ids};

/// Names the turns that hold `content`: those shown, and any other that was sealed without a salt.
pub(crate) fn in_transcripts(
    transcripts: &[Transcript],
    content: Content,
    verdict: &mut Verdict,
) -> Result<(), Error> {
    let hash = content.plain_hash()?;
    let unsalted = content.commit(None)?;
    let mut names = Vec::new();
    let mut entries = Vec::new();
    let mut messages = Vec::new();
    let mut lacks_a_salt = false;
    for Transcript { record, openings, .. } in transcripts {
        let same = openings.iter().filter(|opening| sha3(&opening.content) == hash);
        let shown = HashSet::<_>::from_iter(same.map(|opening| opening.id));
        for entry in record.sealed_entries() {
            if shown.contains(&entry.entry_id) || entry.capture.content_hash() == Some(unsalted) {
                names.push(format!("turn {}", entry.entry_id));
                entries.push(entry.entry_id);
            }
        }
        for message in record.messages.iter().filter(|message| shown.contains(&message.message_id))
        {
            names.push(format!("turn {}", message.message_id));
            messages.push(message.message_id);
        }
        let (plain_names, plain_ids) = written_as(record, hash);
        names.extend(plain_names);
        messages.extend(plain_ids);

        let salted = record.sealed_entries().iter().filter(|entry| entry.capture.salted()).count();
        let salts = openings.iter().filter(|opening| opening.salt.is_some()).count();
        lacks_a_salt |= salts < salted + message_count(record);
    }
    if !names.is_empty() {
        let message = format!("the content given is that of {}", names.join(", "));
        let finding = verdict.pass("content_matches", message);
        finding.entries = entries;
        finding.messages = messages;
    } else if lacks_a_salt {
        let message = "the content given is that of no turn shown here, and a salt is needed to \
                       try those that are withheld, erased or not kept";
        verdict.unmet("salt_needed", message);
    } else {
        verdict.unmet("content_mismatch", "the content given is that of no turn here");
    }
    Ok(())
}

/// Names every entry, plain segment and signal whose hash `content` gives without a salt.
pub(crate) fn in_record(
    proof: &ProofOfRecord,
    all: &[Outline],
    content: Content,
    verdict: &mut Verdict,
) -> Result<(), Error> {
    let plain = content.commit(None)?;
    let opened = ids(all
        .iter()
        .filter(|entry| !entry.capture.salted() && entry.capture.content_hash() == Some(plain)));
    let (written, node_ids) = written_as(proof, content.plain_hash()?);
    let names = Vec::from_iter(opened.iter().map(|id| format!("entry {id}")).chain(written));

    let mut salted = all.iter().filter(|entry| entry.capture.salted()).peekable();
    let messages = message_count(proof);
    let any_is_salted = salted.peek().is_some() || messages > 0;
    let a_salt_remains =
        salted.any(|entry| !entry.is_erased) || messages > proof.message_tombstones().count();
    if !names.is_empty() {
        let message = format!("the content given is that of {}", names.join(", "));
        let finding = verdict.pass("content_matches", message);
        finding.entries = opened;
        finding.messages = node_ids;
    } else if a_salt_remains {
        let message = "the content given matches nothing unsalted, and a salt is needed to try the \
                       rest; ask for `ctxseal prove ID --salt`";
        verdict.unmet("salt_needed", message);
    } else if any_is_salted {
        let message = "the content given matches nothing unsalted, and erasure destroyed the salts \
                       needed to try the rest";
        verdict.unmet("salt_needed", message);
    } else {
        verdict.unmet("content_mismatch", "the content given matches nothing in this proof");
    }
    Ok(())
}

/// How many messages the episode is known to have, even if their payloads were left out.
fn message_count(proof: &ProofOfRecord) -> usize {
    let segments = proof.stored.iter().flat_map(|stored| &stored.segments);
    segments.filter(|segment| segment.is_message()).count().max(proof.messages.len())
}

/// The names of the plain segments and signals with this hash, and the ids of those that have one.
fn written_as(proof: &ProofOfRecord, hash: Digest) -> (Vec<String>, Vec<Uuid>) {
    let Some(stored) = &proof.stored else { return Default::default() };
    let mut segments = Vec::from_iter(
        stored
            .segments
            .iter()
            .filter(|segment| segment.content_hash == hash && !segment.is_message()),
    );
    segments.sort_by_key(|segment| segment.position());
    let mut names = Vec::new();
    let mut node_ids = Vec::new();
    for segment in segments {
        // Older seals bind neither a segment's id nor its index.
        match (proof.seal.spine_algorithm_version, segment.position(), segment.node_id()) {
            (2.., Some(index), Some(id)) => {
                names.push(format!("segment {index} ({id})"));
                node_ids.push(id);
            }
            _ => names.push("a segment".into()),
        }
    }
    let has_sets = proof.seal.episode_root_hash.is_some();
    if has_sets && stored.excluded_content_hashes.contains(&hash) {
        names.push("an ephemeral segment".into());
    }
    if (has_sets || proof.seal.ordering_version == 1)
        && stored.signal_content_hashes.contains(&hash)
    {
        names.push("a signal".into());
    }
    (names, node_ids)
}
