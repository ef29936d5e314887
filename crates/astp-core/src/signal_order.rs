//! Finding the order in which a seal of `ordering_version` 1 took its signals (§5.8.1).

use encoding::Digest;
use merkle::{AstpLegacy, RightEdge};

use crate::{SpineError, legacy::Spine, protocol::SpineRoot};

/// The most signals whose orders are searched. A proof gives no times, so all of them may be tied.
pub const MAX_SEARCHED_SIGNALS: usize = 8;

/// What became of trying to reproduce a spine root.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct SignalOrder {
    /// The sealed root if some order gives it, else the root under the stored order.
    pub root: SpineRoot,
    /// Whether `resolved_signal_order` was admissible, if there was one.
    pub annotation_is_admissible: Option<bool>,
    /// Whether there were too many signals to search, so that the right order may exist unfound.
    pub gave_up: bool,
}

impl Spine<'_> {
    /// Looks for an order of the signals that gives `sealed`: `annotation`, if it lists exactly the
    /// stored signals, and otherwise each order in turn, from the stored one.
    pub fn resolve(
        &self,
        sealed: SpineRoot,
        annotation: Option<&[Digest]>,
    ) -> Result<SignalOrder, SpineError> {
        let (leaves, mut segments) = (self.leaves()?, RightEdge::<AstpLegacy>::default());
        segments.extend(leaves[..leaves.len() - self.signals.len()].iter().copied());
        let root_with = |signals: &[Digest]| {
            let mut spine = segments.clone();
            spine.extend(signals.iter().copied());
            spine.root().map(SpineRoot)
        };
        let annotation_is_admissible = annotation
            .map(|order| sorted(order) == sorted(self.signals) && root_with(order) == Some(sealed));
        let reproduced = SignalOrder { root: sealed, annotation_is_admissible, gave_up: false };
        if annotation_is_admissible == Some(true) {
            return Ok(reproduced);
        }
        let stored = root_with(self.signals).ok_or(SpineError::Empty)?;
        let gave_up = self.signals.len() > MAX_SEARCHED_SIGNALS;
        if stored == sealed || (!gave_up && some_order_gives(sealed, &segments, self.signals)) {
            return Ok(reproduced);
        }
        Ok(SignalOrder { root: stored, annotation_is_admissible, gave_up })
    }
}

fn some_order_gives(sealed: SpineRoot, spine: &RightEdge<AstpLegacy>, signals: &[Digest]) -> bool {
    if signals.is_empty() {
        return spine.root() == Some(sealed.0);
    }
    (0..signals.len()).any(|next| {
        let (mut spine, mut rest) = (spine.clone(), signals.to_vec());
        spine.push(rest.remove(next));
        some_order_gives(sealed, &spine, &rest)
    })
}

fn sorted(hashes: &[Digest]) -> Vec<Digest> {
    let mut hashes = hashes.to_vec();
    hashes.sort_unstable();
    hashes
}
