use encoding::Digest;
use sha2::{Digest as _, Sha256};

use crate::scheme::{Rules, Scheme, joined};

/// The ARP snapshot tree. An odd last node is paired with itself.
///
/// ```text
/// level 0   the leaf as given: SHA-256(0x00 ‖ …), computed by the caller
/// interior  SHA-256(0x01 ‖ left ‖ right)
/// ```
///
/// A list and the same list with its last leaf repeated share a root. Leaves must therefore be
/// distinct, and a path on which a node meets its own twin is refused.
#[derive(Debug, Clone, Copy)]
pub enum Arp {}

impl Scheme for Arp {}

#[inline]
fn parent(pair: &[Digest; 2]) -> Digest {
    Digest(Sha256::digest(joined::<65>(&[0x01], pair)).into())
}

impl Rules for Arp {
    const ALLOWS_TWINS: bool = false;

    fn leaves(leaves: &[Digest], out: &mut [Digest]) {
        out.copy_from_slice(leaves);
    }

    fn parents(pairs: &[[Digest; 2]], out: &mut [Digest]) {
        for (slot, pair) in out.iter_mut().zip(pairs) {
            *slot = parent(pair);
        }
    }

    fn unpaired(node: Digest) -> Digest {
        parent(&[node, node])
    }
}
