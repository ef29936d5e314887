#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod checkpoint;
mod cosignature;
mod history;
mod key;
mod note;
mod policy;
mod proof;
mod text;
pub mod tiles;
mod trust;
mod untrusted;
pub mod witness;

pub use checkpoint::Checkpoint;
pub use cosignature::{Cosignature, Cosigner};
pub use ed25519_dalek::{SigningKey, VerifyingKey};
pub use history::{Divergence, extends};
pub use key::Key;
pub use merkle::{
    encoding::{Digest, Timestamp},
    rfc6962,
};
pub use note::{Note, Signature, Signer};
pub use policy::{Policy, PolicyError, Witness};
pub use proof::Proof;
pub use text::FormatError;
pub use trust::Vouched;
pub use untrusted::Untrusted;
