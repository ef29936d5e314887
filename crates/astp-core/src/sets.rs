//! The three order-independent sets of an Episode root (§5.7).

use encoding::{Digest, Preimage};

/// `prefix ‖ u32be(n) ‖ h₁ ‖ … ‖ hₙ` over the distinct members, ascending (§5.1.1)
fn set(prefix: &str, members: &[Digest]) -> Preimage {
    let members = distinct(members);
    let count = u32::try_from(members.len()).unwrap_or(u32::MAX);
    members
        .iter()
        .fold(Preimage::new(prefix).raw(&count.to_be_bytes()), |set, member| set.raw(&member.0))
}

pub(crate) fn distinct(members: &[Digest]) -> Vec<Digest> {
    let mut members = members.to_vec();
    members.sort_unstable();
    members.dedup();
    members
}

macro_rules! sets {
    ($($(#[$doc:meta])* $name:ident = $prefix:literal;)*) => {$(
        encoding::digest_types! { $(#[$doc])* $name; }

        impl $name {
            #[doc = concat!("`\"", $prefix, "\" ‖ u32be(n) ‖` the distinct members, ascending (§5.1.1)")]
            pub fn preimage(members: &[Digest]) -> Preimage {
                set($prefix, members)
            }

            /// SHA3-256 of [`Self::preimage`].
            pub fn of(members: &[Digest]) -> Self {
                Self::preimage(members).finish()
            }
        }
    )*};
}

sets! {
    /// The set of the signals' content hashes.
    SignalManifestHash = "SIGNAL_MANIFEST:v2:";
    /// The set of the ephemeral segments' content hashes.
    ExclusionHash = "EXCLUSION:v2:";
    /// The set of the structural members' hashes (§5.7.1).
    StructuralManifestHash = "STRUCTURAL_MANIFEST:v1:";
}
