use crate::Result;

/// Legal holds, each of which is an erasable value.
pub trait Holds {
    fn insert_hold(&self, name: &str, hold: &[u8]) -> Result<()>;
    /// As [`super::Secrets::destroy`].
    fn destroy_hold(&self, name: &str) -> Result<()>;
    /// Oldest first.
    fn holds(&self) -> Result<Vec<Vec<u8>>>;
}
