#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

pub mod audit;
pub mod legacy;
mod root;
mod segment;
mod sets;
#[cfg(feature = "witness")]
pub mod witness;

pub use encoding::{self, Digest, Text, Timestamp, Uuid};
pub use root::{Components, EpisodeRoot};
pub use segment::{LeafHash, Segment, SpineError, SpineRoot, spine_root};
pub use sets::{ExclusionHash, SignalManifestHash, StructuralManifestHash};
