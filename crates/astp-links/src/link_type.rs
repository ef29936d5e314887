use crate::Violation;

encoding::vocabulary! {
    /// How a source episode stands to a target (§20 →3).
    LinkType {
        ContinuesFrom = "CONTINUES_FROM",
        Supersedes = "SUPERSEDES",
        BranchesFrom = "BRANCHES_FROM",
        InformedBy = "INFORMED_BY",
        References = "REFERENCES",
        SpawnedFrom = "SPAWNED_FROM",
        MergedInto = "MERGED_INTO",
        PeerReviewedBy = "PEER_REVIEWED_BY",
    }
}

impl LinkType {
    /// Refuses this type if one of the `existing` links between the same source and target
    /// excludes it (CEL-005).
    pub(crate) fn check_beside(self, existing: &[Self]) -> Result<(), Violation> {
        use LinkType::{BranchesFrom, ContinuesFrom, Supersedes};
        let excludes = |other: &&Self| {
            matches!(
                (self, **other),
                (ContinuesFrom, Supersedes | BranchesFrom)
                    | (Supersedes | BranchesFrom, ContinuesFrom)
            )
        };
        existing
            .iter()
            .find(excludes)
            .map_or(Ok(()), |other| Err(Violation::Exclusive(self, *other)))
    }
}
