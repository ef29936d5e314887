use encoding::{Digest, sha3_into};

use crate::scheme::{Rules, Scheme, joined};

/// The ASTP version 2 tree (§5.4). An odd last node is carried up unchanged.
///
/// ```text
/// level 0   SHA3-256("TREE_LEAF:v2:" ‖ leaf)
/// interior  SHA3-256("TREE_NODE:v2:" ‖ left ‖ right)
/// ```
#[derive(Debug, Clone, Copy)]
pub enum Astp {}

impl Scheme for Astp {}

impl Rules for Astp {
    const ALLOWS_TWINS: bool = true;

    fn leaves(leaves: &[Digest], out: &mut [Digest]) {
        sha3_into(leaves.iter().map(|leaf| joined::<45>(b"TREE_LEAF:v2:", &[*leaf])), out);
    }

    fn parents(pairs: &[[Digest; 2]], out: &mut [Digest]) {
        sha3_into(pairs.iter().map(|pair| joined::<77>(b"TREE_NODE:v2:", pair)), out);
    }

    fn unpaired(node: Digest) -> Digest {
        node
    }
}

/// The tree of ASTP's seal versions 0 and 1 (§5.3), in which every hash enters as lower-case hex.
///
/// ```text
/// level 0   SHA3-256("LEAF:" ‖ leaf)
/// interior  SHA3-256("NODE:" ‖ left ‖ right)
/// ```
#[derive(Debug, Clone, Copy)]
pub enum AstpLegacy {}

impl Scheme for AstpLegacy {}

impl Rules for AstpLegacy {
    const ALLOWS_TWINS: bool = true;

    fn leaves(leaves: &[Digest], out: &mut [Digest]) {
        sha3_into(leaves.iter().map(|leaf| format!("LEAF:{leaf}")), out);
    }

    fn parents(pairs: &[[Digest; 2]], out: &mut [Digest]) {
        sha3_into(pairs.iter().map(|[left, right]| format!("NODE:{left}{right}")), out);
    }

    fn unpaired(node: Digest) -> Digest {
        node
    }
}
