//! The append-only tree of a transparency log (RFC 6962 §2.1).
//!
//! ```
//! use merkle::rfc6962::{Nodes, Tree, leaf_hash};
//!
//! let tree = Tree::from_iter([b"a", b"b", b"c"].map(|entry| leaf_hash(entry)));
//! let (then, now) = (tree.head(2)?, tree.head(3)?);
//! now.includes(1, leaf_hash(b"b"), &tree.inclusion(1, 3)?)?;
//! now.extends(then, &tree.consistency(2, 3)?)?;
//! # Ok::<_, merkle::rfc6962::ProofError>(())
//! ```

mod frontier;
mod nodes;
mod proof;

use encoding::Digest;
use sha2::{Digest as _, Sha256};

pub use frontier::Frontier;
pub use nodes::{Nodes, Subtree, Tree};
pub use proof::{Head, ProofError};

use crate::scheme::joined;

/// `SHA-256(0x00 ‖ entry)`
pub fn leaf_hash(entry: &[u8]) -> Digest {
    Digest(Sha256::new().chain_update([0x00]).chain_update(entry).finalize().into())
}

/// `SHA-256(0x01 ‖ left ‖ right)`
pub fn node_hash(left: Digest, right: Digest) -> Digest {
    Digest(Sha256::digest(joined::<65>(&[0x01], &[left, right])).into())
}

/// The root over complete subtrees that stand side by side, largest first. Over none, `SHA-256("")`.
fn root_over(peaks: &[Digest]) -> Digest {
    let root = peaks.iter().copied().rev().reduce(|right, left| node_hash(left, right));
    root.unwrap_or_else(|| Digest(Sha256::digest([]).into()))
}
