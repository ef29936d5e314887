#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod adapter;
pub mod audit;
pub mod chain;
mod delta;
mod gate;
#[cfg(feature = "keys")]
pub mod keys;
mod leaf;
pub mod ledger;
mod node;
mod spine;

pub use adapter::{Adapter, AnchorReceipt, TransparencyLog};
pub use delta::ContentDelta;
pub use encoding::{self, Digest, Text, Timestamp, Uuid};
pub use gate::{History, Tampering};
pub use leaf::{Leaf, LeafHash};
pub use node::{
    CognitiveEdge, CognitiveNode, InvalidPayload, NodePayload, Registry, UnregisteredType,
};
pub use spine::{InclusionProof, SpineRoot, SpineTip};
