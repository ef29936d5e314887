use encoding::Digest;

/// What distinguishes one tree from another. Only this crate implements it.
pub trait Scheme: Rules {}

mod sealed {
    use super::Digest;

    pub trait Rules {
        /// Fills `out` with the bottom node of each leaf.
        fn leaves(leaves: &[Digest], out: &mut [Digest]);

        /// Fills `out` with the parent of each pair.
        fn parents(pairs: &[[Digest; 2]], out: &mut [Digest]);

        /// What the unpaired last node of a level becomes on the next.
        fn unpaired(node: Digest) -> Digest;

        /// Whether a node may have a sibling equal to itself.
        const ALLOWS_TWINS: bool;
    }
}

pub(crate) use sealed::Rules;

/// `prefix ‖ left ‖ right`, or `prefix ‖ leaf`, in an array of exactly that length.
#[cfg(any(feature = "astp", feature = "arp", feature = "rfc6962"))]
#[inline(always)]
pub(crate) fn joined<const N: usize>(prefix: &[u8], digests: &[Digest]) -> [u8; N] {
    let mut bytes = [0; N];
    let (head, tail) = bytes.split_at_mut(prefix.len());
    head.copy_from_slice(prefix);
    for (slot, digest) in tail.as_chunks_mut().0.iter_mut().zip(digests) {
        *slot = digest.0;
    }
    bytes
}
