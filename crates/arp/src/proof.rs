//! `ctxseal-arp-proof/1`: one record, proven in a snapshot. ARP itself defines no proof.

use encoding::Digest;
use merkle::{Arp, Path};
use serde::{Deserialize, Serialize};

use crate::{Error, Row};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Format {
    #[serde(rename = "ctxseal-arp-proof/1")]
    V1,
}

/// One record and its path to a snapshot's root.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecordProof {
    format: Format,
    /// The record.
    pub record: Row,
    /// Its position in leaf order.
    pub leaf_index: u64,
    /// The number of records. It only shapes the path: an ARP root binds no count.
    pub leaf_count: u64,
    /// The sibling at each level that has one, bottom first. A node paired with itself has none.
    pub siblings: Vec<Digest>,
    /// The root that the path is said to reach.
    pub root: Digest,
}

impl RecordProof {
    /// The value of the `format` member.
    pub const FORMAT: &str = "ctxseal-arp-proof/1";

    pub(crate) fn new(
        record: Row,
        Path { leaf_index, leaf_count, siblings }: Path,
        root: Digest,
    ) -> Self {
        Self { format: Format::V1, record, leaf_index, leaf_count, siblings, root }
    }

    /// The node at each level, from the record's leaf to the root that the path really reaches.
    pub fn nodes(&self) -> Result<Vec<Digest>, Error> {
        let path = Path {
            leaf_index: self.leaf_index,
            leaf_count: self.leaf_count,
            siblings: self.siblings.clone(),
        };
        Ok(path.nodes::<Arp>(self.record.leaf())?)
    }

    /// Recomputes the root, and returns it if it is the stated one. Compare it with one you trust.
    pub fn check(&self) -> Result<Digest, Error> {
        let computed = self.nodes()?.pop().unwrap_or_default();
        if computed == self.root {
            Ok(computed)
        } else {
            Err(Error::Mismatch { member: "root", stated: self.root, computed })
        }
    }
}
