//! What each failure means and what to do about it, in plain words.

use astp_context::Member;

// What a reader can do about a failure.
pub(super) const ASK: &str =
    "Do not rely on it. Keep this file, and ask the sender for the original.";
pub(super) const CHECK_ROOT: &str = "Check that the root you gave is this conversation's. If it is, this is \
    another record: do not rely on it.";
pub(super) const GIVE_EACH_ROOT: &str = "The file holds several conversations, so give the root of each. If you \
    did, this is another record: do not rely on it.";
pub(super) const GIVE_THE_POLICY: &str = "A receipt has no root, and no witness signs it with a key. Remove \
    those, and give the policy of the recorder's log.";
const CHECK_KEY: &str = "Check that you gave the right key or policy. If you did, ask the sender for a copy that \
    is signed as you require.";
const CHECK_COPY: &str =
    "Check that you gave the right file. Even a changed line ending makes it different.";
const NEWER: &str = "Try the newest verifier. If that fails too, ask the sender for another copy.";

/// Each failure's code, what it means, and what to do.
const SENTENCES: &[(&str, &str, &str)] = &[
    // What the reader brought.
    (
        "root_mismatch",
        "This is not the record that was expected: its root is another one.",
        CHECK_ROOT,
    ),
    ("content_mismatch", "The file given for comparison is not in this record.", CHECK_COPY),
    (
        "salt_needed",
        "This proof lacks the secret that is needed to compare your file with the record.",
        "Ask the sender for a proof of that turn with its salt. After an erasure there is none.",
    ),
    ("unsigned", "A signature was expected, and the document has none.", CHECK_KEY),
    ("unknown_signer", "It is signed, but by nobody whose key was given.", CHECK_KEY),
    ("too_few_witnesses", "Fewer witnesses signed it than were required.", CHECK_KEY),
    ("wrong_issuer", "It is signed under another name than the key belongs to.", CHECK_KEY),
    ("stale", "It was not signed as recently as was required.", "Ask for a fresh one."),
    // The file.
    (
        "unreadable",
        "The file could not be read as a proof.",
        "Check that it is the right file, and that it arrived whole.",
    ),
    ("malformed", "A part of the proof is missing, or is not of the kind that belongs there.", ASK),
    (
        "duplicate_key",
        "The file says one thing twice, so two programs could read it differently.",
        ASK,
    ),
    ("two_readings", "The file holds a signed answer and another one beside it.", ASK),
    ("missing_member", "A part that the check needs was left out.", ASK),
    ("unexpected_member", "It has a part that nothing would check.", ASK),
    ("unknown_version", "It was made in a way that this verifier does not know.", NEWER),
    (
        "unsupported_audit_record",
        "Its history is in an old form that cannot be checked.",
        "Ask the sender for the file without that history.",
    ),
    (
        "page_altered",
        "What the sender's page shows is not what its proof holds: it was changed after it was made.",
        "Do not rely on it. Ask the sender for the original file, not a copy saved from a browser.",
    ),
    (
        "page_not_compared",
        "The sender's page has a layout that this verifier cannot compare with its proof.",
        "Do not rely on what that page shows.",
    ),
    (
        "disguised_file",
        "The file is a proof made to open as a page, where it can show anything at all.",
        "Trust nothing that you saw in it. Ask the sender for the original file.",
    ),
    // The seal.
    ("hash_mismatch", "Something in it was changed after it was sealed or signed.", ASK),
    ("count_mismatch", "The number of turns is not the number that was sealed.", ASK),
    ("missing_posture", "The seal does not say whether the record claims to be complete.", ASK),
    ("sealed_before_closed", "The seal is dated before the conversation ended.", ASK),
    ("invalid_spine", "The agent's replies are missing, or two of them claim the same place.", ASK),
    ("invalid_path", "The steps that tie this item to the seal do not fit together.", ASK),
    ("NO_CRYSTAL", "It claims to be sealed, but has no seal.", ASK),
    (
        "too_many_signals",
        "This old seal can only be checked by trying more orders of its parts than is practical.",
        "Ask the sender for a copy that states the order of its signals.",
    ),
    ("broken_chain", "The conversations of this chain do not follow each other as it claims.", ASK),
    ("broken_audit_chain", "The record's own history was changed, or has a hole.", ASK),
    // Turns.
    ("foreign_segment", "A reply from another conversation was put in.", ASK),
    ("foreign_entry", "An input from another conversation was put in.", ASK),
    ("duplicate_entry", "An input is listed twice.", ASK),
    ("unsealed_message", "The author, time or place of a reply was changed after sealing.", ASK),
    ("missing_message", "A reply, a working note or a signal was taken out.", ASK),
    ("wrong_inputs", "The inputs before a reply were reordered or changed after sealing.", ASK),
    (
        "wrong_context",
        "What a reply had before it was cut, reordered or swapped after sealing.",
        ASK,
    ),
    ("wrong_opening", "The text of a turn was changed after sealing.", ASK),
    ("bad_resolution", "An input claims to fill a gap that is not there.", ASK),
    (
        "unsalted_personal_data",
        "Personal data was sealed in a way that lets it be guessed.",
        "Do not pass this file on, and tell the sender.",
    ),
    // Erasure.
    ("nothing_to_erase", "Something is marked as erased that was never captured.", ASK),
    ("half_erased", "Something is marked as erased, but a part of it is still here.", ASK),
    (
        "missing_tombstone",
        "Something is marked as erased, with no record of who erased it and why.",
        ASK,
    ),
    ("stray_tombstone", "A record of an erasure matches nothing that was erased.", ASK),
    ("unchained_codicil", "A record of an erasure was changed or added afterwards.", ASK),
    ("missing_codicil", "A record of an erasure was taken out.", ASK),
    // Signatures.
    (
        "bad_signature",
        "A signature does not match what it is said to sign, or the key given.",
        CHECK_KEY,
    ),
    ("self_witness", "A witness is the conversation's own author, and so no witness.", ASK),
    ("foreign_witness", "A witness's signature was taken from another record.", ASK),
    ("text_mismatch", "The text that a model would read is not the text that was signed.", ASK),
    ("bad_provenance", "A value does not say where it came from.", ASK),
    // The log.
    ("bad_log_proof", "The steps that tie this record to the public log do not fit together.", ASK),
    (
        "bad_stamp",
        "Its time stamp is damaged, is of another record, or is by someone who may not stamp.",
        ASK,
    ),
    ("foreign_log_leaf", "Its place in the public log was taken from another record.", ASK),
    ("not_logged", "It is not shown to be in the public log.", CHECK_KEY),
    ("unknown_log", "It is in a log that the policy does not name.", CHECK_KEY),
    ("bad_log_signature", "A signature of the log or of a witness is false.", ASK),
    (
        "too_few_cosignatures",
        "Fewer witnesses have signed the log than the policy requires.",
        "Ask the sender for a new copy, made after the witnesses have signed.",
    ),
    (
        "hidden_erasure",
        "The log says that something here was erased, and the document does not.",
        "The copy may be older than the erasure. Ask the sender for a new one.",
    ),
    ("unlogged_erasure", "Something is shown as erased, but the log has no such erasure.", ASK),
    (
        "sealed_twice",
        "The log has two different records of this conversation.",
        "Rely on neither, and ask the recorder to explain.",
    ),
    (
        "log_forked",
        "The recorder has shown two different versions of its log.",
        "Keep both, and tell the log's witnesses.",
    ),
    ("altered_receipt", "The list of erasures was changed after it was made.", ASK),
    // Links and groups.
    ("self_link", "A link leads from a conversation to itself.", ASK),
    ("out_of_range", "A link has a strength that no link can have.", ASK),
    ("no_signals", "A link is said to be inferred, but from nothing.", ASK),
    ("wrong_root", "A link that was added later does not say which record it starts from.", ASK),
    ("exclusive_links", "Two links contradict each other.", ASK),
    ("reused_id", "Two records go by one name.", ASK),
    ("broken_succession", "A record in a line of versions is missing or out of place.", ASK),
    ("audit_disagrees", "A record is not as its own history says.", ASK),
    // ARP.
    ("ambiguous_leaf", "A record is written so that it could be mistaken for another.", ASK),
    ("duplicate_ref", "Two records go by one reference.", ASK),
    ("duplicate_id", "Two records go by one identifier.", ASK),
    (
        "one_sided_lineage",
        "A record names another as its earlier or later version, which does not agree.",
        ASK,
    ),
    ("lineage_cycle", "A record claims to replace itself.", ASK),
];

pub(super) fn of_code(code: &str) -> Option<(&'static str, &'static str)> {
    let &(_, sentence, advice) = SENTENCES.iter().find(|(known, ..)| *known == code)?;
    Some((sentence, advice))
}

/// What it means that this hash does not recompute.
pub(super) fn of_member(member: Member) -> &'static str {
    match member {
        Member::ContentHash | Member::TextHash => {
            "The text or file shown was changed after sealing."
        }
        Member::EntryHash => {
            "The kind, recipient, time or place of an input was changed after sealing."
        }
        Member::TombstoneHash => "A record of an erasure was changed afterwards.",
        Member::ContextTreeRoot | Member::ContextManifestHash => {
            "The list of inputs was changed after sealing."
        }
        Member::SpineRoot | Member::LeafHash | Member::MessageHash => {
            "The agent's replies were changed after sealing."
        }
        Member::PlaceHash => "What a reply had before it was changed after sealing.",
        Member::SignalManifestHash | Member::ExclusionHash => {
            "The agent's signals or working notes were changed after sealing."
        }
        Member::StructuralManifestHash => {
            "The structure of the conversation was changed after sealing."
        }
        _ => "The seal does not belong to these contents.",
    }
}

#[cfg(test)]
mod tests {
    /// The codes in the first column of the tables of `page`, from `heading` on.
    fn documented(page: &str, heading: &str) -> Vec<String> {
        let path = format!("{}/../../docs/{page}", env!("CARGO_MANIFEST_DIR"));
        let text = std::fs::read_to_string(path).unwrap();
        let rows = text.split_once(heading).unwrap().1.lines();
        let cells = rows.filter_map(|row| Some(row.strip_prefix("| ")?.split_once('|')?.0));
        cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(Into::into).collect()
    }

    #[test]
    fn every_failure_code_has_a_plain_sentence() {
        let codes =
            [documented("formats/verdict.md", "## `failures`"), documented("arp.md", "## Faults")]
                .concat();
        let unexplained =
            Vec::from_iter(codes.iter().filter(|code| super::of_code(code).is_none()));
        assert!(unexplained.is_empty(), "add these to SENTENCES: {unexplained:?}");
        for (code, sentence, _) in super::SENTENCES {
            assert!(
                codes.iter().any(|listed| listed == code),
                "add `{code}` to docs/formats/verdict.md"
            );
            assert!(
                !sentence.contains(['`', '§', '_']) && !sentence.contains("hash"),
                "{sentence}"
            );
        }
    }
}
