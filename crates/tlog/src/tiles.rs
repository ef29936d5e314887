//! A log as static files (c2sp.org/tlog-tiles).
//!
//! ```text
//! checkpoint                the one file that changes
//! tile/entries/N[.p/W]      up to 256 entries, each after its length as a u16be
//! tile/L/N[.p/W]            up to 256 hashes of subtrees of height 8 × L
//! ```

use std::{io, ops::Range};

use crate::rfc6962::{Frontier, Head, Nodes, Subtree, leaf_hash};

/// The path of the checkpoint.
pub const CHECKPOINT: &str = "checkpoint";
/// How many entries or hashes a full tile has.
pub const WIDTH: u64 = 1 << HEIGHT;
/// No file of a log is longer.
pub const MAX_FILE_LENGTH: u64 = WIDTH * (2 + u16::MAX as u64);
const HEIGHT: u32 = 8;
/// Enough for any size that fits in 64 bits.
const LEVELS: u32 = u64::BITS / HEIGHT;

/// What a tile holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Level {
    /// Entries.
    Entries,
    /// Hashes, of leaves at level 0, and at each level above of the full tiles below.
    Hashes(u32),
}

impl Level {
    /// How many entries or hashes this level has in a log of `size`.
    fn count(self, size: u64) -> u64 {
        match self {
            Self::Entries => size,
            Self::Hashes(level) => size.checked_shr(level.saturating_mul(HEIGHT)).unwrap_or(0),
        }
    }
}

/// One file under `tile/`. It never changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Tile {
    level: Level,
    index: u64,
    width: u64,
}

impl Tile {
    /// The tile at this place in a log of `size`, if that reaches it.
    pub fn at(level: Level, index: u64, size: u64) -> Option<Self> {
        let width = level.count(size).checked_sub(index.checked_mul(WIDTH)?)?.min(WIDTH);
        (width > 0).then_some(Self { level, index, width })
    }

    /// Every tile of a log of `size`.
    pub fn all(size: u64) -> impl Iterator<Item = Self> {
        let levels = [Level::Entries].into_iter().chain((0..LEVELS).map(Level::Hashes));
        levels.flat_map(move |level| (0..).map_while(move |index| Self::at(level, index, size)))
    }

    /// What it holds.
    pub fn level(self) -> Level {
        self.level
    }

    /// The positions, within its level, of what it holds.
    pub fn positions(self) -> Range<u64> {
        self.index * WIDTH..self.index * WIDTH + self.width
    }

    /// Whether a log of `size` has all that it holds.
    pub fn is_within(self, size: u64) -> bool {
        self.positions().end <= self.level.count(size)
    }

    /// Its path, such as `tile/0/x001/x234/067.p/8`.
    pub fn path(self) -> String {
        if self.width < WIDTH {
            format!("{}/{}", self.partials(), self.width)
        } else {
            self.full_path()
        }
    }

    /// The folder of the partial tiles that a full one replaces, and that may then be deleted.
    pub fn replaces(self) -> Option<String> {
        (self.width == WIDTH).then(|| self.partials())
    }

    fn partials(self) -> String {
        self.full_path() + ".p"
    }

    fn full_path(self) -> String {
        let mut index = format!("{:03}", self.index % 1000);
        let mut rest = self.index / 1000;
        while rest > 0 {
            index = format!("x{:03}/{index}", rest % 1000);
            rest /= 1000;
        }
        match self.level {
            Level::Entries => format!("tile/entries/{index}"),
            Level::Hashes(level) => format!("tile/{level}/{index}"),
        }
    }

    /// Its bytes, from a log's `nodes`, or from the `entries` that it has at some positions.
    ///
    /// # Panics
    ///
    /// If an entry is longer than 65,535 bytes.
    pub fn bytes<N: Nodes>(
        self,
        nodes: &N,
        entries: impl FnOnce(Range<u64>) -> Result<Vec<Vec<u8>>, N::Error>,
    ) -> Result<Vec<u8>, N::Error> {
        let mut bytes = Vec::new();
        if let Level::Hashes(level) = self.level {
            for index in self.positions() {
                bytes.extend(nodes.node(Subtree { height: level * HEIGHT, index })?.0);
            }
        } else {
            for entry in entries(self.positions())? {
                bytes.extend(
                    u16::try_from(entry.len()).expect("an entry fits a bundle").to_be_bytes(),
                );
                bytes.extend(entry);
            }
        }
        Ok(bytes)
    }
}

/// Why the files are not the log that a checkpoint describes.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// The file at this path is not there.
    #[error("{0} is missing")]
    Missing(String),
    /// The entry bundle at this path has too few bytes, or too many.
    #[error("{0} does not hold the number of entries that the checkpoint calls for")]
    Malformed(String),
    /// The hashes at this path are not those of the entries.
    #[error("{0} does not hold the hashes of the log's entries")]
    Hashes(String),
    /// The entries have another root.
    #[error("the entries do not make the checkpoint's root")]
    Root,
    /// The file at this path could not be read.
    #[error("{0}: {1}")]
    Io(String, io::Error),
}

/// Reads a whole log, one tile at a time, and checks its entries and hash tiles against `head`.
///
/// `fetch` gives the file at a path. `visit` gets each entry in order, with the tree that ends in
/// it. Believe none of them unless this returns `Ok`.
pub fn read(
    head: Head,
    mut fetch: impl FnMut(&str) -> io::Result<Vec<u8>>,
    mut visit: impl FnMut(&[u8], &Frontier),
) -> Result<(), ReadError> {
    let mut tree = Frontier::default();
    // By level: which tile comes next, and the hashes that it should hold.
    let mut pending = vec![(0, Vec::new()); LEVELS as usize];
    for bundle in (0..).map_while(|index| Tile::at(Level::Entries, index, head.size)) {
        let (bytes, is_longer) = fetch_tile(bundle, &mut fetch)?;
        let mut rest = &bytes[..];
        for _ in bundle.positions() {
            let entry = next_entry(&mut rest).ok_or_else(|| ReadError::Malformed(bundle.path()))?;
            tree.push(leaf_hash(entry), |height, node| {
                if height % HEIGHT == 0 {
                    pending[(height / HEIGHT) as usize].1.extend(node.0);
                }
            });
            visit(entry, &tree);
        }
        if !rest.is_empty() && !is_longer {
            return Err(ReadError::Malformed(bundle.path()));
        }
        for (level, (index, hashes)) in (0..).zip(&mut pending) {
            let tile = Tile::at(Level::Hashes(level), *index, head.size);
            let Some(tile) = tile.filter(|tile| tile.is_within(tree.size())) else { continue };
            let (bytes, is_longer) = fetch_tile(tile, &mut fetch)?;
            if bytes != *hashes && !(is_longer && bytes.starts_with(hashes)) {
                return Err(ReadError::Hashes(tile.path()));
            }
            hashes.clear();
            *index += 1;
        }
    }
    if tree.head() == head { Ok(()) } else { Err(ReadError::Root) }
}

/// A tile's bytes, and whether they are those of the full tile, which may have replaced a partial one.
fn fetch_tile(
    tile: Tile,
    fetch: &mut impl FnMut(&str) -> io::Result<Vec<u8>>,
) -> Result<(Vec<u8>, bool), ReadError> {
    let paths = [tile.path()].into_iter().chain((tile.width < WIDTH).then(|| tile.full_path()));
    for (path, is_longer) in paths.zip([false, true]) {
        match fetch(&path) {
            Ok(bytes) => return Ok((bytes, is_longer)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(ReadError::Io(path, error)),
        }
    }
    Err(ReadError::Missing(tile.path()))
}

fn next_entry<'a>(bundle: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (length, rest) = bundle.split_first_chunk()?;
    *bundle = rest;
    bundle.split_off(..usize::from(u16::from_be_bytes(*length)))
}
