//! The link health state machine (§20 →6, LH-001).

use crate::Violation;

encoding::vocabulary! {
    /// How a link stands.
    Health {
        /// Every link starts here.
        Valid = "VALID",
        /// The target has advanced by a minor or patch version.
        Stale = "STALE",
        /// The target was sealed after the link was made. There is no way out.
        Frozen = "FROZEN",
        /// The target is gone, or the link was dissolved.
        Broken = "BROKEN",
        /// Under review, and left out of traversal.
        Quarantined = "QUARANTINED",
    }
}

encoding::vocabulary! {
    /// What became of a quarantine (§20 →11.3.1).
    Resolution {
        Confirmed = "CONFIRMED",
        Dissolved = "DISSOLVED",
        /// It goes on, and awaits a person.
        Escalated = "ESCALATED",
    }
}

encoding::vocabulary! {
    /// What can happen to a link.
    Trigger {
        /// By a minor or patch version.
        MinorAdvance = "MINOR_ADVANCE",
        MajorAdvance = "MAJOR_ADVANCE",
        TargetSealed = "TARGET_SEALED",
        TargetUnreachable = "TARGET_UNREACHABLE",
        /// For review: as an orphan, for its integrity, or to be evaluated again.
        Flagged = "FLAGGED",
        Confirmed = "CONFIRMED",
        Dissolved = "DISSOLVED",
        Escalated = "ESCALATED",
    }
}

impl Health {
    /// The state after `trigger`. Whatever is not listed here is refused.
    pub fn after(self, trigger: Trigger) -> Result<Self, Violation> {
        use {Health::*, Trigger::*};
        match (self, trigger) {
            (Valid, MinorAdvance) => Ok(Stale),
            // It goes to a person for review, and never breaks by itself.
            (Valid | Stale, MajorAdvance) => Ok(self),
            (Valid, TargetSealed) => Ok(Frozen),
            (Valid | Stale, TargetUnreachable) => Ok(Broken),
            (Valid | Stale | Broken, Flagged) => Ok(Quarantined),
            (Quarantined, Confirmed) => Ok(Valid),
            (Quarantined, Dissolved) => Ok(Broken),
            (Quarantined, Escalated) => Ok(Quarantined),
            _ => Err(Violation::IllegalTransition(self, trigger)),
        }
    }

    /// Whether resumption may follow a link in this state.
    pub fn is_traversable(self) -> bool {
        !matches!(self, Self::Broken | Self::Quarantined)
    }
}
