use crate::{Hold, Result};

/// Legal holds, each of which is an erasable value.
pub(crate) trait Holds {
    fn insert_hold(&self, hold: &Hold) -> Result<()>;
    /// As [`super::Secrets::destroy`].
    fn destroy_hold(&self, hold: &Hold) -> Result<()>;
    /// Oldest first.
    fn holds(&self) -> Result<Vec<Hold>>;
}
