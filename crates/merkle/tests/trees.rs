//! Both trees against plain transcriptions of their rules.
#![cfg(all(feature = "astp", feature = "arp"))]

use encoding::{Digest, sha3};
use merkle::{Arp, Astp, Path, PathError, RightEdge, Scheme, Tree};
use sha2::{Digest as _, Sha256};

fn leaves(count: usize) -> Vec<Digest> {
    (0..count).map(|index| sha3(index.to_be_bytes())).collect()
}

fn plain_root(mut level: Vec<Digest>, parent: fn(&[Digest]) -> Digest) -> Digest {
    while level.len() > 1 {
        level = level.chunks(2).map(parent).collect();
    }
    level[0]
}

fn plain_astp(leaves: &[Digest]) -> Digest {
    let bottom = leaves.iter().map(|leaf| sha3([&b"TREE_LEAF:v2:"[..], &leaf.0].concat()));
    plain_root(bottom.collect(), |nodes| match nodes {
        [left, right] => sha3([&b"TREE_NODE:v2:"[..], &left.0, &right.0].concat()),
        _ => nodes[0],
    })
}

fn plain_arp(leaves: &[Digest]) -> Digest {
    plain_root(leaves.to_vec(), |nodes| {
        Digest(Sha256::digest([&[1][..], &nodes[0].0, &nodes[nodes.len() - 1].0].concat()).into())
    })
}

fn agrees<S: Scheme>(plain: fn(&[Digest]) -> Digest) {
    assert!(merkle::root::<S>(&[]).is_none() && Tree::<S>::new(&[]).is_none());
    for count in (1..=40).chain([2047, 2048, 2049, 4096, 4097, 6150]) {
        let leaves = leaves(count);
        let (tree, expected) = (Tree::<S>::new(&leaves).unwrap(), plain(&leaves));
        assert_eq!(
            (tree.root(), merkle::root::<S>(&leaves)),
            (expected, Some(expected)),
            "{count}"
        );
        for (index, leaf) in leaves.iter().enumerate().rev().take(40) {
            assert_eq!(tree.path(index).unwrap().root::<S>(*leaf), Ok(expected));
        }
        assert_eq!(tree.path(count), None);
        let mut edge = RightEdge::<S>::default();
        edge.extend(leaves);
        let resumed = RightEdge::<S>::resume(edge.leaf_count(), edge.peaks().into()).unwrap();
        assert_eq!(resumed.root(), Some(expected), "{count}");
    }
}

#[test]
fn the_astp_tree_agrees_with_its_transcription() {
    agrees::<Astp>(plain_astp);
}

#[test]
fn the_arp_tree_agrees_with_its_transcription() {
    agrees::<Arp>(plain_arp);
}

#[test]
fn misshapen_paths_are_refused() {
    let leaves = leaves(7);
    let tree = Tree::<Astp>::new(&leaves).unwrap();
    let changed = |change: fn(&mut Path)| {
        let mut path = tree.path(1).unwrap();
        change(&mut path);
        path.root::<Astp>(leaves[1])
    };
    assert_eq!(changed(|path| path.leaf_index = 9), Err(PathError::IndexOutOfRange));
    assert_eq!(changed(|path| path.siblings.truncate(2)), Err(PathError::TooFewSiblings));
    assert_eq!(changed(|path| path.siblings.push(sha3(""))), Err(PathError::TooManySiblings));
    assert_eq!(changed(|path| path.leaf_count = u64::MAX), Err(PathError::TooFewSiblings));
    assert_ne!(changed(|path| path.leaf_index = 0), Ok(tree.root()));
}

#[test]
fn an_interior_node_is_no_leaf() {
    let leaves = leaves(4);
    let tree = Tree::<Astp>::new(&leaves).unwrap();
    let path = tree.path(0).unwrap();
    let interior = path.nodes::<Astp>(leaves[0]).unwrap()[1];
    let shorter = Path { leaf_index: 0, leaf_count: 2, siblings: path.siblings[1..].to_vec() };
    assert_ne!(shorter.root::<Astp>(interior), Ok(tree.root()));
}

#[test]
fn the_phantom_twin_of_an_odd_last_node_is_refused() {
    for (count, repeated) in [(3, 1), (6, 2)] {
        let mut leaves = leaves(count);
        let root = merkle::root::<Arp>(&leaves).unwrap();
        leaves.extend_from_within(count - repeated..);
        let padded = Tree::<Arp>::new(&leaves).unwrap();
        assert_eq!(padded.root(), root);
        assert_eq!(
            padded.path(count).unwrap().root::<Arp>(leaves[count]),
            Err(PathError::PhantomTwin)
        );
    }
}
