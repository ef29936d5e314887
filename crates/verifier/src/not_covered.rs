//! The members of a proof of record that no hash covers, which depend on its version and profile.

use astp_context::{Outline, ProofOfRecord};

use crate::{episode, pointers::under};

pub(crate) fn in_record(proof: &ProofOfRecord, all: &[Outline]) -> Vec<String> {
    let seal = &proof.seal;
    let full = proof.stored.is_some();
    let version = seal.spine_algorithm_version;
    let mut fields = under("", &["protocol_version", "authored_by", "title", "notes"]);
    fields.extend(under("/seal", &["sealed_at", "closed_at"]));
    if !full {
        fields.extend(under("/seal", &["leaf_count"]));
        if version == 3 {
            fields.extend(under("/seal", &["capture_posture", "context_entry_count"]));
        }
    } else if version == 3 {
        fields.extend(under("/stored/context_entries/*", &episode::side_channel(all)));
    } else {
        fields.extend(under("/stored", &["context_entries"]));
    }
    if full {
        fields.extend(under("/stored", &["resolved_signal_order"]));
        // A stated count is checked, but the reference may leave either out.
        if seal.leaf_count.is_none() {
            fields.push("/seal/leaf_count".into());
        }
        if version == 3 && seal.context_entry_count.is_none() {
            fields.push("/seal/context_entry_count".into());
        }
    }
    if version < 2 && full {
        // These seals bind only the order of content hashes (§5.6).
        fields.extend(under(
            "/stored/segments/*",
            &[
                "node_id",
                "node_type",
                "schema_version",
                "parent_node_id",
                "leaf_index",
                "sequence_index",
            ],
        ));
        fields.extend(under("/stored", &["structural_member_hashes"]));
        if seal.episode_root_hash.is_none() {
            fields.extend(under("/stored", &["excluded_content_hashes"]));
            // Under ordering version 1 the signals are leaves of the spine.
            if seal.ordering_version != 1 {
                fields.extend(under("/stored", &["signal_content_hashes"]));
            }
        }
    }
    if version == 0 || (version == 1 && !full) {
        fields.extend(under("", &["episode_id"]));
    }
    if version < 2 && !full {
        fields.extend(under("/seal", &["spine_algorithm_version", "ordering_version"]));
    }
    fields
}
