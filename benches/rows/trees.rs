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

/// Times both sides on one construction, with a target each for one thread and for two.
fn race(
    bench: &mut Bench,
    (tree, hash): (&str, &str),
    our_root: impl Fn() -> Option<Digest> + Sync,
    their_root: impl Fn() -> Option<Digest>,
    [on_one, on_two]: [Target; 2],
) {
    assert_eq!(our_root(), their_root());
    let id = tree.to_lowercase();
    let theirs = bench.time(&format!("{id} root, rs_merkle"), their_root);
    for (threads, name, target) in [(1, "one thread", on_one), (2, "two threads", on_two)] {
        let ours = bench.time(&format!("{id} root, {name}"), || on_threads(threads, &our_root));
        let work = format!("{tree} root over 1M leaves, {name}");
        compare(&work, ours, &format!("`rs_merkle` with {hash}"), theirs, target);
    }
}

pub(crate) fn run() -> anyhow::Result<()> {
    let mut bench = Bench::default();
    let leaves: Vec<_> = (0..1_000_000_u32).map(|n| sha3(n.to_be_bytes())).collect();
    race(
        &mut bench,
        ("ASTP", "SHA3-256"),
        || merkle::root::<Astp>(&leaves),
        || their_astp_root(&leaves),
        [Faster(3.5), Faster(6.0)],
    );

    let bytes: Vec<_> = leaves.iter().map(|leaf| leaf.0).collect();
    race(
        &mut bench,
        ("ARP", "SHA-256"),
        || merkle::root::<Arp>(&leaves),
        || MerkleTree::<ArpNodes>::from_leaves(&bytes).root().map(Digest),
        [Target::None, Faster(3.0)],
    );
    Ok(())
}
