use std::path::Path;

use crate::Result;

pub trait Copies {
    /// Writes one snapshot of the store into `file`, which is empty, as a SQLite store's database.
    fn write_copy(&self, file: &Path) -> Result<()>;
}
