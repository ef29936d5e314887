//! Seal versions 0 and 1, kept to verify seals already made (§5.3, §5.6, §5.7.2).
//!
//! Every hash enters these constructions as its 64 characters of lower-case hex.

use encoding::{Digest, sha3};
use merkle::AstpLegacy;

pub use crate::signal_order::{MAX_SEARCHED_SIGNALS, SignalOrder};
use crate::{
    EpisodeRoot, ExclusionHash, SignalManifestHash, SpineError, protocol::SpineRoot,
    segment::in_order, sets::distinct,
};

/// The leaves of a version 0 or 1 spine.
#[derive(Debug, Clone, Copy)]
pub struct Spine<'a> {
    /// Under version 1, the episode's identifier, whose SHA3-256 is the first leaf.
    pub episode_id: Option<&'a str>,
    /// Each segment's position and content hash.
    pub segments: &'a [(u64, Digest)],
    /// Under `ordering_version` 1, the signals' content hashes in order of arrival.
    pub signals: &'a [Digest],
}

impl Spine<'_> {
    /// The root of the [`AstpLegacy`] tree, with the signals in the order given.
    pub fn root(&self) -> Result<SpineRoot, SpineError> {
        merkle::root::<AstpLegacy>(&self.leaves()?).map(SpineRoot).ok_or(SpineError::Empty)
    }

    pub(crate) fn leaves(&self) -> Result<Vec<Digest>, SpineError> {
        if self.segments.is_empty() && self.signals.is_empty() {
            return Err(SpineError::Empty);
        }
        let segments = in_order(self.segments.to_vec(), |(index, _)| *index)?;
        let contents = segments.iter().map(|(_, hash)| *hash).chain(self.signals.iter().copied());
        Ok(self.episode_id.map(sha3).into_iter().chain(contents).collect())
    }
}

/// `SHA3-256("SIGNAL_MANIFEST:v1:" ‖ the distinct hashes, sorted and joined by "|")`, or `EMPTY`
pub fn signal_manifest_hash(members: &[Digest]) -> SignalManifestHash {
    set("SIGNAL_MANIFEST:v1:", members).into()
}

/// `SHA3-256("EXCLUSION:v1:" ‖ the distinct hashes, sorted and joined by "|")`, or `EMPTY`
pub fn exclusion_hash(members: &[Digest]) -> ExclusionHash {
    set("EXCLUSION:v1:", members).into()
}

fn set(prefix: &str, members: &[Digest]) -> Digest {
    let hex: Vec<_> = distinct(members).iter().map(Digest::to_string).collect();
    sha3([prefix, &if hex.is_empty() { "EMPTY".into() } else { hex.join("|") }].concat())
}

/// `SHA3-256("NODE:" ‖ spine_root ‖ signal_manifest_hash ‖ exclusion_hash)`
pub fn episode_root(
    spine: SpineRoot,
    signals: SignalManifestHash,
    exclusions: ExclusionHash,
) -> EpisodeRoot {
    sha3(format!("NODE:{spine}{signals}{exclusions}")).into()
}
