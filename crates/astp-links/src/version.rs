//! Strict SemVer, and what a bump means (§20 →8, Appendix A).

use std::{fmt, str::FromStr};

use crate::Violation;

/// `major.minor.patch`, with no leading zero, pre-release or build (CD-002).
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version([u64; 3]);

encoding::vocabulary! {
    /// The highest component that a new version changes. Only a major bump breaks.
    Bump {
        Patch = "patch",
        Minor = "minor",
        Major = "major",
    }
}

encoding::vocabulary! {
    /// The kinds of change that Appendix A classifies.
    Change {
        RenameHashedField = "rename_hashed_field",
        RetypeHashedField = "retype_hashed_field",
        RemoveHashedField = "remove_hashed_field",
        /// The algorithm, or the canonical serialization.
        ChangeHashing = "change_hashing",
        AddOptionalField = "add_optional_field",
        AddLinkType = "add_link_type",
        AddAuditEventType = "add_audit_event_type",
        AddHealthState = "add_health_state",
        Documentation = "documentation",
        ThresholdDefault = "threshold_default",
        Editorial = "editorial",
    }
}

impl Change {
    /// The least bump that this change needs (CD-005).
    pub fn bump(self) -> Bump {
        use Change::*;
        match self {
            RenameHashedField | RetypeHashedField | RemoveHashedField | ChangeHashing => {
                Bump::Major
            }
            AddOptionalField | AddLinkType | AddAuditEventType | AddHealthState => Bump::Minor,
            Documentation | ThresholdDefault | Editorial => Bump::Patch,
        }
    }
}

impl Version {
    /// Classifies the step to `new`, which must be a higher version (CD-003).
    pub fn bump_to(self, new: Self) -> Result<Bump, Violation> {
        match (self.0, new.0) {
            _ if new <= self => Err(Violation::NotAnAdvance(self)),
            ([major, ..], [new_major, ..]) if major != new_major => Ok(Bump::Major),
            ([_, minor, _], [_, new_minor, _]) if minor != new_minor => Ok(Bump::Minor),
            _ => Ok(Bump::Patch),
        }
    }
}

impl FromStr for Version {
    type Err = Violation;

    fn from_str(text: &str) -> Result<Self, Violation> {
        let version = semver::Version::parse(text)
            .ok()
            .filter(|version| version.pre.is_empty() && version.build.is_empty());
        version
            .map(|version| Self([version.major, version.minor, version.patch]))
            .ok_or(Violation::LooseVersion)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(f, "{major}.{minor}.{patch}")
    }
}

encoding::serde_as_text!(Version);
