//! A set of records under one root.

use encoding::Digest;
use merkle::{Arp, Tree};
#[cfg(feature = "rayon")]
use rayon::prelude::*;

use crate::{Error, RecordProof, Row, sha256};

/// Rows with distinct refs, ordered by the UTF-8 bytes of their refs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Snapshot {
    rows: Vec<Row>,
    /// Indexes into `rows`, in leaf order.
    order: Vec<usize>,
}

impl Snapshot {
    /// The snapshot of `rows`, in any order. A repeated ref is refused: repeating the last record
    /// would leave the root as it was.
    pub fn new(rows: Vec<Row>) -> Result<Self, Error> {
        let mut order = Vec::from_iter(0..rows.len());
        let key = |index: &usize| (rows[*index].record_ref(), *index);
        #[cfg(feature = "rayon")]
        order.par_sort_unstable_by_key(key);
        #[cfg(not(feature = "rayon"))]
        order.sort_unstable_by_key(key);
        match order
            .array_windows()
            .find(|[first, second]| rows[*first].record_ref() == rows[*second].record_ref())
        {
            Some(&positions) => Err(Error::DuplicateRef {
                record_ref: rows[positions[0]].record_ref().into(),
                positions,
            }),
            None => Ok(Self { rows, order }),
        }
    }

    /// The rows, in leaf order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &Row> {
        self.order.iter().map(|index| &self.rows[*index])
    }

    /// Their leaves.
    pub fn leaves(&self) -> Vec<Digest> {
        #[cfg(feature = "rayon")]
        let order = self.order.par_iter().with_min_len(1024);
        #[cfg(not(feature = "rayon"))]
        let order = self.order.iter();
        order.map(|index| self.rows[*index].leaf()).collect()
    }

    /// The root of the [`Arp`] tree over the leaves; SHA-256 of nothing if there are none.
    pub fn root(&self) -> Digest {
        merkle::root::<Arp>(&self.leaves()).unwrap_or_else(|| sha256([]))
    }

    /// The row with this ref.
    pub fn get(&self, record_ref: &str) -> Option<&Row> {
        self.position(record_ref).map(|position| &self.rows[self.order[position]])
    }

    /// The proof that the record with this ref is in the snapshot. It costs O(n).
    pub fn prove(&self, record_ref: &str) -> Option<RecordProof> {
        let position = self.position(record_ref)?;
        let tree = Tree::<Arp>::new(&self.leaves())?;
        Some(RecordProof::new(self.get(record_ref)?.clone(), tree.path(position)?, tree.root()))
    }

    fn position(&self, record_ref: &str) -> Option<usize> {
        self.order.binary_search_by_key(&record_ref, |index| self.rows[*index].record_ref()).ok()
    }
}
