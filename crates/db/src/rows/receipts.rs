use crate::Result;

pub type ReceiptVisitor<'a> = dyn FnMut(&[u8; 16], &[u8]) -> Result<()> + 'a;

/// Notes that let a writer recognize a retry. They are never erased.
pub trait Receipts {
    /// Keeps `note` under `key`, in place of any other.
    fn set_receipt(&self, key: &[u8; 16], note: &[u8]) -> Result<()>;
    fn receipt(&self, key: &[u8; 16]) -> Result<Option<Vec<u8>>>;
    fn each_receipt(&self, visit: &mut ReceiptVisitor) -> Result<()>;
}
