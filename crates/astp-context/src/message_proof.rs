//! `ctxseal-message-proof/1`: one message or plain segment, proven up to the Episode root (§9.2).

use astp_core::{anchor::Logged, protocol::InclusionProof, spine_path, witness};
use encoding::{Uuid, sha3};
use serde::{Deserialize, Serialize};

use crate::{
    Findings, Member, Message, MessageTombstone, ProvenRun, Salt, Seal, Segment, Violation,
    commit_message,
};

encoding::vocabulary! {
    /// The `format` member.
    Format {
        V1 = "ctxseal-message-proof/1",
    }
}

/// One segment and its path to the Episode root. It discloses no other turn, but for its context
/// if that is asked for.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct MessageProof {
    format: Format,
    /// The episode.
    pub episode_id: Uuid,
    /// The episode's author, who may not witness it (G-12). No hash covers this.
    pub authored_by: Option<String>,
    /// The episode's seal.
    pub seal: Seal,
    /// The fields of the leaf.
    pub segment: Segment,
    /// The payload that the segment's content hash stands for. A plain segment has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<Message>,
    /// The leaf's path to the spine root.
    pub proof: InclusionProof,
    /// The message's salt, if disclosed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub salt: Option<Salt>,
    /// The text, if disclosed; base64 in JSON.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "astp_core::as_base64")]
    pub content: Option<Vec<u8>>,
    /// The message's tombstone, if erased. The root does not bind it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tombstone: Option<MessageTombstone>,
    /// What the reply had before it, if disclosed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<Vec<ProvenRun>>,
    /// The witnesses of the Episode root.
    #[serde(default)]
    pub witnesses: Vec<witness::Record>,
    /// Its place in a transparency log. [`Self::check`] does not read it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<Logged>,
}

impl MessageProof {
    /// The value of the `format` member.
    pub const FORMAT: &str = Format::V1.as_str();

    /// A proof of the segment `node_id`, given every segment of the spine. `None` if it is no member.
    ///
    /// The proof of a message is whole once [`Self::message`] is set.
    pub fn new(episode_id: Uuid, seal: Seal, segments: &[Segment], node_id: Uuid) -> Option<Self> {
        Some(Self {
            format: Format::V1,
            episode_id,
            authored_by: None,
            seal,
            segment: segments.iter().find(|segment| segment.node_id == node_id)?.clone(),
            message: None,
            proof: spine_path(segments, node_id)?,
            salt: None,
            content: None,
            tombstone: None,
            context: None,
            witnesses: Vec::new(),
            log: None,
        })
    }

    /// Recomputes every hash from the segment, or from its text, up to the Episode root.
    pub fn check(&self) -> Findings {
        let (seal, segment, proof) = (&self.seal, &self.segment, &self.proof);
        let mut findings = Findings::new();
        findings.require(
            segment.parent_node_id.is_none_or(|parent| parent == self.episode_id),
            Violation::ForeignSegment(segment.node_id),
        );
        match &self.message {
            Some(message) => self.check_message(message, &mut findings),
            None => self.check_plain(&mut findings),
        }
        if let Some(runs) = &self.context {
            self.check_context(runs, &mut findings);
        }
        let subject = seal.subject(self.episode_id, self.authored_by.as_deref());
        findings.check_witnesses(Some(subject), &self.witnesses);

        let leaf_hash = findings.compare(Member::LeafHash, proof.leaf_hash, segment.hash());
        findings.compare_count("leaf_count", Some(proof.leaf_count), seal.leaf_count);
        if let Some(&[.., reached]) = findings.note(proof.nodes(leaf_hash)).as_deref() {
            let reached = findings.compare(Member::SpineRoot, proof.spine_root, reached.into());
            if seal.spine_root != proof.spine_root {
                findings.compare(Member::SpineRoot, seal.spine_root, reached);
            }
            seal.check_root(self.episode_id, reached, seal.context_manifest_hash, &mut findings);
        }
        findings
    }

    fn check_message(&self, message: &Message, findings: &mut Findings) {
        let id = message.message_id;
        match (&self.salt, &self.content) {
            (Some(salt), Some(text)) => {
                if let Some(computed) = findings.note(commit_message(salt, text)) {
                    findings.compare(Member::TextHash, message.text_hash, computed);
                }
            }
            (None, Some(_)) => findings.fail(Violation::Missing("salt")),
            (_, None) => {}
        }
        if message.is_sealed_by(&self.segment, self.episode_id) {
            findings.compare(Member::MessageHash, self.segment.content_hash, message.hash().0);
        } else {
            findings.fail(Violation::UnsealedMessage(id));
        }
        if let Some(tombstone) = &self.tombstone {
            findings.require(self.salt.is_none(), Violation::HalfErased(id));
            findings.require(
                tombstone.witnesses(self.episode_id, message),
                Violation::StrayTombstone(tombstone.tombstone_id),
            );
        }
    }

    fn check_plain(&self, findings: &mut Findings) {
        let is_plain = !Message::is_schema(&self.segment.schema_version);
        findings.require(is_plain, Violation::MissingMessage(self.segment.node_id));
        findings.require(self.salt.is_none(), Violation::Unexpected("salt"));
        findings.require(self.tombstone.is_none(), Violation::Unexpected("tombstone"));
        if let Some(content) = &self.content {
            findings.compare(Member::ContentHash, self.segment.content_hash, sha3(content));
        }
    }
}
