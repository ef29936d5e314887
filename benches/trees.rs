//! A root over a million leaves, against `rs_merkle` computing the same root.

use benches::{
    Bench,
    Target::{self, Faster},
    compare, on_threads,
};
use encoding::{Digest, sha3};
use merkle::{Arp, Astp};
use rs_merkle::{Hasher, MerkleTree};
use sha3::{Digest as _, Sha3_256};

#[derive(Clone)]
struct AstpNodes;

impl Hasher for AstpNodes {
    type Hash = [u8; 32];

    fn hash(pair: &[u8]) -> [u8; 32] {
        Sha3_256::new_with_prefix("TREE_NODE:v2:").chain_update(pair).finalize().into()
    }
}

fn their_astp_root(leaves: &[Digest]) -> Option<Digest> {
    let leaf = |leaf: &Digest| {
        Sha3_256::new_with_prefix("TREE_LEAF:v2:").chain_update(leaf.0).finalize().into()
    };
    MerkleTree::<AstpNodes>::from_leaves(&Vec::from_iter(leaves.iter().map(leaf)))
        .root()
        .map(Digest)
}

#[derive(Clone)]
struct ArpNodes;

impl Hasher for ArpNodes {
    type Hash = [u8; 32];

    fn hash(pair: &[u8]) -> [u8; 32] {
        sha2::Sha256::new_with_prefix([1]).chain_update(pair).finalize().into()
    }

    fn concat_and_hash(left: &[u8; 32], right: Option<&[u8; 32]>) -> [u8; 32] {
        Self::hash([*left, *right.unwrap_or(left)].as_flattened())
    }
}

fn main() {
    let mut bench = Bench::from_args();
    let leaves: Vec<_> = (0..1_000_000_u32).map(|n| sha3(n.to_be_bytes())).collect();

    assert_eq!(merkle::root::<Astp>(&leaves), their_astp_root(&leaves));
    let theirs = bench.time("astp root, rs_merkle", || their_astp_root(&leaves));
    for (threads, name, target) in [(1, "one thread", 3.5), (2, "two threads", 6.0)] {
        let ours = bench.time(&format!("astp root, {name}"), || {
            on_threads(threads, || merkle::root::<Astp>(&leaves))
        });
        compare(
            &format!("ASTP root over 1M leaves, {name}"),
            ours,
            "`rs_merkle` with SHA3-256",
            theirs,
            Faster(target),
        );
    }

    let bytes: Vec<_> = leaves.iter().map(|leaf| leaf.0).collect();
    let their_arp_root = || MerkleTree::<ArpNodes>::from_leaves(&bytes).root().map(Digest);
    assert_eq!(merkle::root::<Arp>(&leaves), their_arp_root());
    let theirs = bench.time("arp root, rs_merkle", their_arp_root);
    for (threads, name, target) in
        [(1, "one thread", Target::None), (2, "two threads", Faster(3.0))]
    {
        let ours = bench.time(&format!("arp root, {name}"), || {
            on_threads(threads, || merkle::root::<Arp>(&leaves))
        });
        compare(
            &format!("ARP root over 1M leaves, {name}"),
            ours,
            "`rs_merkle` with SHA-256",
            theirs,
            target,
        );
    }
}
