#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod attestation;
mod bundle;
mod error;
mod issuer;
pub mod key;
mod pointer;
mod policy;
mod provenance;
mod reading;
pub mod suite;
mod verifier;
mod wire;

pub use bundle::{Bundle, Source};
pub use ed25519_dalek::{SigningKey, VerifyingKey};
pub use encoding::{self, Timestamp, json::Value};
pub use error::Error;
pub use issuer::Issuer;
pub use key::PublicKey;
pub use policy::Policy;
pub use reading::{check_one_reading, is_attested, tool_result};
pub use verifier::{Verified, Verifier, intact_bundle_hash, integrity_faults};
pub use wire::DEFAULT_EXTENSION_ID;

fn sha256(bytes: impl AsRef<[u8]>) -> encoding::Digest {
    encoding::Digest(<sha2::Sha256 as sha2::Digest>::digest(bytes).into())
}
