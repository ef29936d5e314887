use astp_core::protocol::audit::ChainError;
use encoding::Uuid;

use crate::{Bump, Health, LinkType, Trigger, Version};

/// A rule of §20 that an operation or a record breaks. Each message names its rule.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Violation {
    /// A link from an episode to itself.
    #[error("an episode cannot link to itself (§20 →2)")]
    SelfLink,
    /// The episode named here does not exist.
    #[error("episode {0} does not exist, and no record may be an orphan (CEL-006)")]
    MissingEpisode(String),
    /// An id that another record has.
    #[error("the id {0} is already used (§20 →2)")]
    ReusedId(Uuid),
    /// The new type, and the existing one that it excludes.
    #[error("{0} and {1} are mutually exclusive between the same two episodes (CEL-005)")]
    Exclusive(LinkType, LinkType),
    /// This link's roots are not those of its ends when it was made.
    #[error("link {0} does not bind the roots that its ends had when it was made (§20 →2)")]
    WrongRoot(Uuid),
    /// A strength, score or threshold outside its range.
    #[error("{0} must lie between 0 and 1 (§20 →1, →2)")]
    OutOfRange(&'static str),
    /// An inferred link with nothing to infer it from.
    #[error("an inferred link needs the signals that it was inferred from (SG-001)")]
    NoSignals,
    /// A score that does not allow this step.
    #[error("the score is on the wrong side of its threshold for this (SG-002, SG-003)")]
    WrongSideOfThreshold,
    /// No proposal has this id.
    #[error("there is no proposal {0} to decide (SG-004)")]
    UnknownProposal(String),
    /// This proposal was decided before.
    #[error("proposal {0} is already decided (SG-004)")]
    AlreadyDecided(Uuid),
    /// A step that the health state machine does not have.
    #[error("a {0} link has no transition on {1} (LH-001)")]
    IllegalTransition(Health, Trigger),
    /// A second escalation of one quarantine.
    #[error("the quarantine is already escalated, and awaits a person (LH-002)")]
    AlreadyEscalated,
    /// An escalation for a deadline that has not passed.
    #[error("the quarantine's deadline has not passed (LH-004)")]
    NotDue,
    /// A version observed for a link that recorded none.
    #[error("the link recorded no target version to compare with (§20 →6)")]
    NoTargetVersion,
    /// This record is already the active one.
    #[error(
        "the episode already has an active membership of this group, {0}; supersede that one (MR-003)"
    )]
    AlreadyMember(Uuid),
    /// No membership record has this id.
    #[error("there is no membership record {0} to supersede (MR-003)")]
    UnknownRecord(String),
    /// This record has a successor.
    #[error("record {0} is already superseded (MR-003, §20 →8)")]
    AlreadySuperseded(Uuid),
    /// A succession from this record across groups or episodes.
    #[error("record {0} is of another episode or group, so this cannot supersede it (MR-003)")]
    ForeignSuccession(Uuid),
    /// Not strict SemVer.
    #[error("a version must be strict major.minor.patch, with no leading zero or suffix (CD-002)")]
    LooseVersion,
    /// A version that is not above this one.
    #[error("the new version must be above {0} (CD-003)")]
    NotAnAdvance(Version),
    /// A bump from something other than this stored version.
    #[error("the declared version is {0}, so a bump must start from it (CD-004)")]
    StaleVersion(Version),
    /// A change that needs at least this bump.
    #[error("that change needs a {0} bump (CD-005)")]
    BumpTooSmall(Bump),
    /// A first declaration for a group that has one.
    #[error("the group already has a declaration; bump it instead (CD-004)")]
    AlreadyDeclared,
    /// A bump for a group that has no declaration.
    #[error("the group has no declaration to bump (CD-004)")]
    Undeclared,
    /// This record's hash does not recompute.
    #[error("the hash of record {0} does not recompute from its fields (§20 →11.2)")]
    HashMismatch(Uuid),
    /// The succession around this record is not one unbroken line.
    #[error("the succession that holds record {0} is not one unbroken line (MR-004, §20 →8)")]
    BrokenSuccession(Uuid),
    /// The audit chain with this key is broken.
    #[error("chain {0}: {1}")]
    Audit(String, ChainError),
    /// This record's audit events are missing, or tell another story.
    #[error("record {0} is not as its audit events say, or one of them is missing (§20 →11.2.5)")]
    AuditDisagrees(Uuid),
    /// A fault in this link.
    #[error("link {0}: {1}")]
    InLink(Uuid, Box<Violation>),
}

impl Violation {
    /// A stable name for the kind of violation.
    pub fn code(&self) -> &'static str {
        match self {
            Self::SelfLink => "self_link",
            Self::MissingEpisode(_) => "missing_episode",
            Self::ReusedId(_) => "reused_id",
            Self::Exclusive(..) => "exclusive_links",
            Self::WrongRoot(_) => "wrong_root",
            Self::OutOfRange(_) => "out_of_range",
            Self::NoSignals => "no_signals",
            Self::WrongSideOfThreshold => "wrong_side_of_threshold",
            Self::UnknownProposal(_) => "unknown_proposal",
            Self::AlreadyDecided(_) => "already_decided",
            Self::IllegalTransition(..) => "illegal_transition",
            Self::AlreadyEscalated => "already_escalated",
            Self::NotDue => "not_due",
            Self::NoTargetVersion => "no_target_version",
            Self::AlreadyMember(_) => "already_member",
            Self::UnknownRecord(_) => "unknown_record",
            Self::AlreadySuperseded(_) => "already_superseded",
            Self::ForeignSuccession(_) => "foreign_succession",
            Self::LooseVersion => "loose_version",
            Self::NotAnAdvance(_) => "not_an_advance",
            Self::StaleVersion(_) => "stale_version",
            Self::BumpTooSmall(_) => "bump_too_small",
            Self::AlreadyDeclared => "already_declared",
            Self::Undeclared => "undeclared",
            Self::HashMismatch(_) => "hash_mismatch",
            Self::BrokenSuccession(_) => "broken_succession",
            Self::Audit(..) => "broken_audit_chain",
            Self::AuditDisagrees(_) => "audit_disagrees",
            Self::InLink(_, violation) => violation.code(),
        }
    }
}

pub(crate) fn require(holds: bool, otherwise: Violation) -> Result<(), Violation> {
    holds.then_some(()).ok_or(otherwise)
}
