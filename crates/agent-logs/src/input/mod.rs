//! From a file's bytes to its JSON values.

mod lines;
mod source;

pub use lines::MAX_LINE_LENGTH;
pub(crate) use lines::{Lines, Next};
