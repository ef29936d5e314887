//! The spine-position binding (§4.8.2).

use std::collections::HashMap;

use encoding::nfc;

/// Where each agent wrote, to find the first thing that it wrote after a provision.
#[derive(Debug, Clone, Default)]
pub struct Positions(HashMap<String, Vec<u64>>);

impl Positions {
    /// From the author and sequence index of each non-ephemeral segment.
    pub fn new<'a>(segments: impl IntoIterator<Item = (&'a str, u64)>) -> Self {
        let mut by_author = HashMap::<_, Vec<_>>::new();
        for (author, index) in segments {
            by_author.entry(nfc(author).into_owned()).or_default().push(index);
        }
        by_author.values_mut().for_each(|indices| indices.sort_unstable());
        Self(by_author)
    }

    /// `provided_before_sequence_index` for content given to `agent` when the next segment of the
    /// episode was to have the index `next_index`.
    pub fn provided_before(&self, agent: &str, next_index: u64) -> Option<u64> {
        let indices = self.0.get(&*nfc(agent))?;
        indices.get(indices.partition_point(|&index| index < next_index)).copied()
    }
}
