#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

pub mod anchor;
#[doc(hidden)]
pub mod as_base64;
mod crystallization;
pub mod episode;
pub mod legacy;
mod root;
mod segment;
mod sets;
mod signal_order;
pub mod structural;
#[cfg(feature = "witness")]
pub mod witness;

pub use astp_protocol as protocol;
pub use crystallization::Crystallization;
pub use encoding::{self, Digest, Text, Timestamp, Uuid};
pub use root::{Components, EpisodeRoot};
pub use segment::{Segment, SpineError, spine_path, spine_root};
pub use sets::{ExclusionHash, SignalManifestHash, StructuralManifestHash};
