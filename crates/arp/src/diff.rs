use serde::Serialize;

use crate::Snapshot;

/// How one snapshot differs from an earlier one, as refs in leaf order. A record that changed in
/// several ways is in several lists.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diff<'a> {
    /// Only in the new one.
    pub added: Vec<&'a str>,
    /// Only in the old one.
    pub removed: Vec<&'a str>,
    /// With another hash.
    pub content_changed: Vec<&'a str>,
    /// With another privacy.
    pub privacy_changed: Vec<&'a str>,
    /// With another trust tier.
    pub tier_changed: Vec<&'a str>,
}

impl Snapshot {
    /// What changed from this snapshot to `new`.
    pub fn diff<'a>(&'a self, new: &'a Self) -> Diff<'a> {
        let (mut diff, mut new_rows) = (Diff::default(), new.rows().peekable());
        for old in self.rows() {
            let record_ref = old.record_ref();
            diff.added.extend(
                std::iter::from_fn(|| new_rows.next_if(|new| new.record_ref() < record_ref))
                    .map(|new| new.record_ref()),
            );
            let Some(new) = new_rows.next_if(|new| new.record_ref() == record_ref) else {
                diff.removed.push(record_ref);
                continue;
            };
            diff.content_changed.extend((old.hash() != new.hash()).then_some(record_ref));
            diff.privacy_changed.extend((old.privacy() != new.privacy()).then_some(record_ref));
            diff.tier_changed.extend((old.trust_tier() != new.trust_tier()).then_some(record_ref));
        }
        diff.added.extend(new_rows.map(|new| new.record_ref()));
        diff
    }
}
