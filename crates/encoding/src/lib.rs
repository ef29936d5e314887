#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

pub mod canonical;
mod digest;
mod escape;
mod finite;
mod invisible;
pub mod json;
mod parse;
mod timestamp;

pub use digest::Digest;
pub use escape::{Escaped, Visible, is_invisible, is_steering};
pub use finite::Finite;
pub use invisible::{Run, runs};
pub use parse::ParseError;
pub use timestamp::Timestamp;

#[cfg(feature = "decode")]
mod decode;
#[cfg(feature = "decode")]
pub use decode::decode;

#[cfg(feature = "astp")]
mod batch;
#[cfg(feature = "astp")]
mod field;
#[cfg(feature = "astp")]
mod macros;
#[cfg(feature = "astp")]
pub mod ordered;
#[cfg(feature = "astp")]
mod preimage;

#[cfg(feature = "astp")]
pub use {
    batch::{sha3_batch, sha3_into},
    field::{Bytes, Field, List, nfc},
    preimage::{Preimage, sha3},
    uuid::Uuid,
};

/// A string that stays off the heap when short, as most names in a record are.
#[cfg(feature = "astp")]
pub type Text = compact_str::CompactString;

/// What the exported macros expand to. Not part of the public API.
#[doc(hidden)]
pub mod __private {
    pub use crate::parse::deserialize_parsed;
    pub use serde;
}
