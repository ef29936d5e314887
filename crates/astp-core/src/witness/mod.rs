//! Witness records: signed statements that someone saw a sealed root (§16.4, G-11, G-12).
//!
//! Without one, whoever holds an episode can seal a different history under the same id.

mod flat;
mod record;
mod sign;
mod threshold;

pub use ed25519_dalek::{SigningKey, VerifyingKey};
pub use record::{Claim, CommitmentHash, Invalid, Record, Subject, Valid};
pub use sign::{Role, Witness};
pub use threshold::count_distinct;
