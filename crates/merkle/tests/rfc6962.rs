//! The RFC 6962 tree against a transcription of §2.1, at every small size.

use std::cell::Cell;

use merkle::{
    encoding::Digest,
    rfc6962::{Frontier, Head, Nodes, ProofError, Subtree, Tree, leaf_hash, node_hash},
};

const LARGEST: usize = 34;

fn leaves() -> Vec<Digest> {
    (0..LARGEST).map(|n| leaf_hash(&[n as u8])).collect()
}

fn split(leaves: &[Digest]) -> (&[Digest], &[Digest]) {
    leaves.split_at(leaves.len().next_power_of_two() / 2)
}

fn mth(leaves: &[Digest]) -> Digest {
    match (leaves, split(leaves)) {
        ([], _) => {
            "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855".parse().unwrap()
        }
        ([leaf], _) => *leaf,
        (_, (left, right)) => node_hash(mth(left), mth(right)),
    }
}

fn path(m: usize, leaves: &[Digest]) -> Vec<Digest> {
    match split(leaves) {
        ([], _) => Vec::new(),
        (left, right) if m < left.len() => [path(m, left), vec![mth(right)]].concat(),
        (left, right) => [path(m - left.len(), right), vec![mth(left)]].concat(),
    }
}

fn subproof(m: usize, leaves: &[Digest], whole: bool) -> Vec<Digest> {
    match split(leaves) {
        _ if m == leaves.len() => Vec::from_iter((!whole).then(|| mth(leaves))),
        (left, right) if m <= left.len() => [subproof(m, left, whole), vec![mth(right)]].concat(),
        (left, right) => [subproof(m - left.len(), right, false), vec![mth(left)]].concat(),
    }
}

/// Each way to spoil a proof, with the error that it must give.
fn spoiled(proof: &[Digest]) -> Vec<(Vec<Digest>, ProofError)> {
    let mut all = vec![([proof, &[Digest::default()]].concat(), ProofError::Length)];
    for at in 0..proof.len() {
        let (mut changed, mut shorter) = (proof.to_vec(), proof.to_vec());
        changed[at].0[0] ^= 1;
        shorter.remove(at);
        all.extend([(changed, ProofError::Root), (shorter, ProofError::Length)]);
    }
    all
}

#[test]
fn roots_and_appends_are_those_of_the_rfc() {
    let (leaves, mut frontier) = (leaves(), Frontier::default());
    let tree = Tree::from_iter(leaves.clone());
    for (size, &leaf) in leaves.iter().enumerate() {
        let head = Head { size: size as u64, root: mth(&leaves[..size]) };
        assert_eq!((tree.head(head.size), frontier.head()), (Ok(head), head));
        let mut completed = Vec::new();
        frontier.push(leaf, |_, node| completed.push(node));
        assert_eq!(tree.completed_by(head.size, leaf), Ok(completed));
    }
    assert_eq!(tree.head(tree.size() + 1), Err(ProofError::OutOfRange));
}

#[test]
fn inclusion_proofs_are_those_of_the_rfc_and_no_other_holds() {
    let (leaves, tree) = (leaves(), Tree::from_iter(leaves()));
    for size in 1..=LARGEST {
        let head = tree.head(size as u64).unwrap();
        for (index, &leaf) in (0..head.size).zip(&leaves) {
            let proof = tree.inclusion(index, head.size).unwrap();
            assert_eq!(proof, path(index as usize, &leaves[..size]));
            assert_eq!(head.includes(index, leaf, &proof), Ok(()));
            assert!(head.includes(index ^ 1, leaf, &proof).is_err());
            assert_eq!(head.includes(index, leaf_hash(b"other"), &proof), Err(ProofError::Root));
            for (proof, error) in spoiled(&proof) {
                assert_eq!(head.includes(index, leaf, &proof), Err(error));
            }
        }
        assert_eq!(tree.inclusion(head.size, head.size), Err(ProofError::OutOfRange));
    }
}

#[test]
fn consistency_proofs_are_those_of_the_rfc_and_no_other_holds() {
    let (leaves, tree) = (leaves(), Tree::from_iter(leaves()));
    let forked = |head| Head { root: leaf_hash(b"fork"), ..head };
    for size in 0..=LARGEST {
        let now = tree.head(size as u64).unwrap();
        for old in 0..=now.size {
            let (then, proof) = (tree.head(old).unwrap(), tree.consistency(old, now.size).unwrap());
            if old > 0 {
                assert_eq!(proof, subproof(old as usize, &leaves[..size], true));
            }
            assert_eq!(now.extends(then, &proof), Ok(()));
            assert_eq!(now.extends(forked(then), &proof), Err(ProofError::Root));
            // Every tree with leaves extends the empty one.
            assert_eq!(forked(now).extends(then, &proof).is_ok(), old == 0 && size > 0);
            for (proof, error) in spoiled(&proof) {
                assert_eq!(now.extends(then, &proof), Err(error));
            }
        }
        assert_eq!(
            now.extends(Head { size: now.size + 1, ..now }, &[]),
            Err(ProofError::OutOfRange)
        );
    }
}

/// A tree of any size whose leaves are all alike, which counts its reads.
#[derive(Default)]
struct Uniform(Cell<u32>);

impl Nodes for Uniform {
    type Error = ProofError;

    fn node(&self, subtree: Subtree) -> Result<Digest, ProofError> {
        self.0.update(|reads| reads + 1);
        Ok((0..subtree.height).fold(leaf_hash(b""), |node, _| node_hash(node, node)))
    }
}

#[test]
fn the_largest_tree_costs_two_reads_a_level_at_most() {
    let (tree, size) = (Uniform::default(), u64::MAX);
    let now = tree.head(size).unwrap();
    for index in [0, 12345, 1 << 63, size - 1] {
        let then = tree.head(index).unwrap();
        tree.0.take();
        assert_eq!(
            now.includes(index, leaf_hash(b""), &tree.inclusion(index, size).unwrap()),
            Ok(())
        );
        assert!(tree.0.take() <= 128);
        assert_eq!(now.extends(then, &tree.consistency(index, size).unwrap()), Ok(()));
        assert!(tree.0.take() <= 128);
    }
}
