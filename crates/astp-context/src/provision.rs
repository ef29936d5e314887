//! What a writer states about content as it hands it to an agent.

use encoding::{Digest, Text, Timestamp, Uuid};

use crate::{EntryType, Role, Violation};

encoding::vocabulary! {
    /// How sensitive content is (§4.9.1). The caller classifies; nothing here detects.
    Classification {
        /// Personal and guessable, such as a date of birth. It must be salted (G-42).
        LowEntropyPersonal = "low_entropy_personal",
        /// Personal, and too long to guess.
        HighEntropyPersonal = "high_entropy_personal",
        NotPersonal = "not_personal",
    }
}

/// The makings of an [`Entry`](crate::Entry), apart from the content. Salted and retained by default.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Provision {
    /// What is provided.
    pub entry_type: EntryType,
    /// The agent that receives it.
    pub provided_to: Text,
    /// What it is to the model.
    pub role: Option<Role>,
    /// The entry's identifier; a random one if absent.
    pub entry_id: Option<Uuid>,
    /// When it was provided; the time of recording if absent.
    pub provided_at: Option<Timestamp>,
    /// The IANA media type of the bytes.
    pub media_type: Option<Text>,
    /// Where the content came from.
    pub source_ref: Option<Text>,
    /// A name for people, such as a tool's or a file's. It is unsealed, and erased with the content.
    pub title: Option<Text>,
    /// The version of the source. It is unsalted and outlives erasure.
    pub source_version_hash: Option<Digest>,
    /// The declared-incomplete entry that this one fills.
    pub resolves: Option<Uuid>,
    /// How sensitive the content is.
    pub pii_classification: Option<Classification>,
    /// Whether the commitment is salted.
    pub salted: bool,
    /// Whether a copy is kept.
    pub retain: bool,
}

impl Provision {
    /// A provision of `entry_type` to the agent `provided_to`.
    pub fn new(entry_type: EntryType, provided_to: &str) -> Self {
        Self {
            entry_type,
            provided_to: provided_to.into(),
            role: None,
            entry_id: None,
            provided_at: None,
            media_type: None,
            source_ref: None,
            title: None,
            source_version_hash: None,
            resolves: None,
            pii_classification: None,
            salted: true,
            retain: true,
        }
    }

    /// Refuses a plain commitment to low-entropy personal data (G-42).
    pub fn check(&self) -> Result<(), Violation> {
        match self.pii_classification {
            Some(Classification::LowEntropyPersonal) if !self.salted => Err(Violation::Unsalted),
            _ => Ok(()),
        }
    }

    /// What ASTP forbids a writer, though a seal over it still verifies. A gap has no content.
    pub fn forbidden(&self, has_content: bool) -> impl Iterator<Item = Violation> {
        let is_unversioned = matches!(self.entry_type, EntryType::Attachment | EntryType::External);
        let is_unclassified = has_content && !self.salted && self.pii_classification.is_none();
        [
            self.entry_id.and_then(|id| check_random(id).err()),
            self.source_version_hash
                .filter(|_| is_unversioned)
                .map(|_| Violation::UnversionedSource),
            is_unclassified.then_some(Violation::Unclassified),
        ]
        .into_iter()
        .flatten()
    }
}

/// Refuses an identifier that is not a version 4 UUID (§5.2).
pub fn check_random(id: Uuid) -> Result<(), Violation> {
    let is_random = id.get_version_num() == 4 && id.as_bytes()[8] >> 6 == 0b10;
    is_random.then_some(()).ok_or(Violation::GuessableId(id))
}
