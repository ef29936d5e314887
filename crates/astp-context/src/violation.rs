use astp_core::{
    SpineError,
    legacy::MAX_SEARCHED_SIGNALS,
    protocol::{audit::ChainError, chain::BrokenChain},
    witness,
};
use encoding::{Digest, Uuid};

use crate::Member;

/// A rule of ASTP that an episode or a document breaks.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Violation {
    /// Content too long for a `BYTES` field.
    #[error("the content is longer than the limit of 4 GiB − 1; split it (§5.1.1)")]
    ContentTooLong,
    /// Streamed content that was not as long as announced.
    #[error("the content changed length while it was read; try again once nothing writes to it")]
    ContentLength,
    /// The segments make no spine.
    #[error(transparent)]
    Spine(#[from] SpineError),
    /// This segment's parent is another episode.
    #[error("segment {0} belongs to another episode (§3.4.1)")]
    ForeignSegment(Uuid),
    /// This entry names another episode.
    #[error("entry {0} belongs to another episode (§4.8)")]
    ForeignEntry(Uuid),
    /// Two entries have this id.
    #[error("two entries have the id {0}; give each its own (§5.7.3)")]
    DuplicateEntry(Uuid),
    /// This entry resolves something that cannot be resolved.
    #[error(
        "entry {0} claims to fill a gap, but `resolves` names none; it must name a \
         declared-incomplete entry of the same episode that resolves nothing itself (§4.8.5)"
    )]
    BadResolution(Uuid),
    /// Low-entropy personal data with a plain commitment.
    #[error("low-entropy personal data must be salted, or its hash gives it away (G-42)")]
    Unsalted,
    /// A version 3 seal with no posture.
    #[error("a version 3 seal needs a capture posture (G-41)")]
    MissingPosture,
    /// An erasure of this entry, which has no content.
    #[error("entry {0} is a declared gap: it has no content to erase, and is never changed (G-41)")]
    NothingToErase(Uuid),
    /// This erased entry or message still has, or points to, its content or salt.
    #[error("{0} is marked erased, but its content, salt or title is still here (G-43)")]
    HalfErased(Uuid),
    /// This erased entry has no tombstone.
    #[error("entry {0} is marked erased, but no tombstone says who erased it and why (G-43)")]
    MissingTombstone(Uuid),
    /// This tombstone is not about an erased entry or message as it was sealed, or repeats another.
    #[error("tombstone {0} matches nothing erased in this episode, or repeats another (§4.9.3)")]
    StrayTombstone(Uuid),
    /// This codicil is altered, or it and the audit chain disagree.
    #[error("the erasure record {0} was altered, or the audit chain does not mention it (§4.9.3)")]
    UnchainedCodicil(Uuid),
    /// The audit record at this sequence number binds a codicil that is absent.
    #[error("audit record {0} tells of an erasure whose record is missing or altered (§4.9.3)")]
    MissingCodicil(u64),
    /// The audit chain is broken.
    #[error(transparent)]
    Audit(#[from] ChainError),
    /// The witness record at this index is not valid.
    #[error("at /witnesses/{0}: {1}")]
    Witness(usize, witness::Invalid),
    /// The seal predates the close.
    #[error("the seal is dated before the episode closed: `sealed_at` precedes `closed_at` (G-40)")]
    SealedBeforeClosed,
    /// Version identifiers that are unknown, or that do not go together.
    #[error(
        "the seal is of an unknown version; check its identifiers, or try a newer verifier (§5.8)"
    )]
    UnknownVersion,
    /// A member that this version or profile needs is absent or unusable.
    #[error("`{0}` is missing or malformed, and this kind of proof cannot be checked without it")]
    Missing(&'static str),
    /// A member that this version or profile does not have.
    #[error("`{0}` does not belong in this kind of proof, where nothing would check it")]
    Unexpected(&'static str),
    /// A stated count is not the real one.
    #[error("`{member}` is {stated}, but should be {actual}")]
    #[non_exhaustive]
    Count {
        /// Which count.
        member: &'static str,
        /// What the document says.
        stated: u64,
        /// What it must equal.
        actual: u64,
    },
    /// The inclusion path is misshapen.
    #[error("{0} (§9.2)")]
    Path(#[from] merkle::PathError),
    /// A stated hash is not the recomputed one.
    #[error("`{member}` is stated as {stated} but recomputes to {computed}")]
    #[non_exhaustive]
    Mismatch {
        /// Which hash.
        member: Member,
        /// What the document says.
        stated: Digest,
        /// What its inputs give.
        computed: Digest,
    },
    /// The seal holds no such message, or it is listed twice.
    #[error("message {0} was changed after sealing, or is listed twice")]
    UnsealedMessage(Uuid),
    /// This message's segment comes without its payload.
    #[error("message {0} is sealed, but its author and time were left out")]
    MissingMessage(Uuid),
    /// This many working notes or signals come without their payloads.
    #[error(
        "working notes or signals were left out: {0} sealed here, with no author, time or text"
    )]
    MissingAsides(usize),
    /// The entries before this message are not those that it binds.
    #[error("the inputs before message {0} were reordered or changed after sealing")]
    WrongInputs(Uuid),
    /// The context given for this message is not the one that it binds.
    #[error("what reply {0} had before it was shortened, reordered or changed after sealing")]
    WrongContext(Uuid),
    /// What is disclosed for this entry or message does not open its commitment, or comes twice.
    #[error("the content shown for {0} is not what was sealed, or is listed twice")]
    WrongOpening(Uuid),
    /// A seal of `ordering_version` 1 that the stored order of its many signals does not give.
    #[error(
        "the stored order of the signals does not give the spine root, and more than \
         {MAX_SEARCHED_SIGNALS} are too many to search; ask for a proof with \
         `resolved_signal_order` (§5.8.1)"
    )]
    TooManySignals,
    /// A claim to be sealed, with no root.
    #[error(
        "`sealed_at` is set, but there is no seal record, so nothing is fixed (NO_CRYSTAL, G-40)"
    )]
    NoCrystal,
    /// A chain proof is broken.
    #[error(transparent)]
    Chain(#[from] BrokenChain),
    /// This identifier was not drawn at random.
    #[error("the id {0} is not random; give a version 4 UUID, or none (§5.2)")]
    GuessableId(Uuid),
    /// An attachment or external entry with a source version.
    #[error(
        "an attachment or an external entry has no `source_version_hash`; leave it out (§4.8.1)"
    )]
    UnversionedSource,
    /// A plain commitment to content that nobody classified.
    #[error("content that is not salted needs a classification; give one, or salt it (§4.9.1)")]
    Unclassified,
    /// This entry's time and its place among its recipient's segments disagree.
    #[error("entry {0} is dated on the wrong side of a segment by its recipient (§4.8.2)")]
    OutOfTime(Uuid),
}

impl Violation {
    /// A stable name for the kind of violation.
    pub fn code(&self) -> &'static str {
        match self {
            Self::ContentTooLong => "content_too_long",
            Self::ContentLength => "content_length",
            Self::Spine(_) => "invalid_spine",
            Self::ForeignSegment(_) => "foreign_segment",
            Self::ForeignEntry(_) => "foreign_entry",
            Self::DuplicateEntry(_) => "duplicate_entry",
            Self::BadResolution(_) => "bad_resolution",
            Self::Unsalted => "unsalted_personal_data",
            Self::MissingPosture => "missing_posture",
            Self::NothingToErase(_) => "nothing_to_erase",
            Self::HalfErased(_) => "half_erased",
            Self::MissingTombstone(_) => "missing_tombstone",
            Self::StrayTombstone(_) => "stray_tombstone",
            Self::UnchainedCodicil(_) => "unchained_codicil",
            Self::MissingCodicil(_) => "missing_codicil",
            Self::Audit(_) => "broken_audit_chain",
            Self::Witness(_, why) => why.code(),
            Self::SealedBeforeClosed => "sealed_before_closed",
            Self::UnknownVersion => "unknown_version",
            Self::Missing(_) => "missing_member",
            Self::Unexpected(_) => "unexpected_member",
            Self::Count { .. } => "count_mismatch",
            Self::Path(_) => "invalid_path",
            Self::Mismatch { .. } => "hash_mismatch",
            Self::TooManySignals => "too_many_signals",
            Self::NoCrystal => "NO_CRYSTAL",
            Self::Chain(_) => "broken_chain",
            Self::GuessableId(_) => "guessable_id",
            Self::UnversionedSource => "unversioned_source",
            Self::Unclassified => "unclassified",
            Self::OutOfTime(_) => "out_of_time",
            Self::UnsealedMessage(_) => "unsealed_message",
            Self::MissingMessage(_) | Self::MissingAsides(_) => "missing_message",
            Self::WrongInputs(_) => "wrong_inputs",
            Self::WrongContext(_) => "wrong_context",
            Self::WrongOpening(_) => "wrong_opening",
        }
    }
}
