//! A log written as tiles, and read back.

use std::{collections::BTreeMap, io};

use tlog::{
    rfc6962::{Head, Nodes, Tree, leaf_hash},
    tiles::{self, Level, ReadError, Tile},
};

type Files = BTreeMap<String, Vec<u8>>;

fn entry(index: u64) -> Vec<u8> {
    index.to_string().into()
}

fn written(size: u64) -> (Head, Files) {
    let tree = Tree::from_iter((0..size).map(|index| leaf_hash(&entry(index))));
    let bytes =
        |tile: Tile| tile.bytes(&tree, |positions| Ok(positions.map(entry).collect())).unwrap();
    (tree.head(size).unwrap(), Tile::all(size).map(|tile| (tile.path(), bytes(tile))).collect())
}

fn read(head: Head, files: &Files) -> Result<Vec<Vec<u8>>, ReadError> {
    let mut entries = Vec::new();
    let fetch = |path: &str| files.get(path).cloned().ok_or(io::ErrorKind::NotFound.into());
    tiles::read(head, fetch, |entry, _| entries.push(entry.into())).map(|()| entries)
}

#[test]
fn paths_and_widths_are_those_of_the_specification() {
    let paths = |size| Vec::from_iter(Tile::all(size).map(Tile::path));
    assert_eq!(paths(256), ["tile/entries/000", "tile/0/000", "tile/1/000.p/1"]);
    let large = paths(70_000);
    assert_eq!(large.len(), 2 * 274 + 3);
    assert_eq!(
        large[547..],
        ["tile/0/273.p/112", "tile/1/000", "tile/1/001.p/17", "tile/2/000.p/1"]
    );
    assert_eq!(
        Tile::at(Level::Hashes(0), 1_234_067, u64::MAX).unwrap().path(),
        "tile/0/x001/x234/067"
    );
    assert_eq!(Tile::at(Level::Entries, 1000, u64::MAX).unwrap().path(), "tile/entries/x001/000");
}

#[test]
fn a_log_reads_back_at_each_edge_of_a_tile() {
    for size in [0, 1, 255, 256, 257, 512, 65_536 + 257] {
        let (head, files) = written(size);
        assert!(read(head, &files).unwrap().into_iter().eq((0..size).map(entry)));
    }
}

#[test]
fn a_full_tile_stands_in_for_a_deleted_partial_one() {
    assert_eq!(read(written(100).0, &written(256).1).unwrap().len(), 100);
}

#[test]
fn every_file_is_needed_as_it_is() {
    let (head, files) = written(300);
    for (path, bytes) in &files {
        let mut changed = bytes.clone();
        *changed.last_mut().unwrap() ^= 1;
        for other in [changed, bytes[..bytes.len() - 1].into(), [&bytes[..], &[0, 0]].concat()] {
            let mut files = files.clone();
            files.insert(path.clone(), other);
            assert!(
                matches!(read(head, &files), Err(ReadError::Hashes(_) | ReadError::Malformed(_))),
                "{path}"
            );
        }
        let mut files = files.clone();
        files.remove(path);
        assert!(matches!(read(head, &files), Err(ReadError::Missing(missing)) if missing == *path));
    }
    assert!(matches!(read(Head { root: leaf_hash(b""), ..head }, &files), Err(ReadError::Root)));
}
