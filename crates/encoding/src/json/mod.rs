//! The strict JSON reader.
//!
//! It refuses duplicate keys, lone surrogates and nesting past [`MAX_DEPTH`], reads floats exactly
//! and keeps every digit of an integer. Its errors name a place and never quote a value.

mod deserialize;
mod error;
mod number;
mod object;
mod read;
mod runs;
mod sieve;
mod split;
mod token;
mod value;
mod window;
pub(crate) mod write;

pub use deserialize::{from_str, from_str_noting_unknown};
pub use error::{Error, ErrorKind};
pub use number::Number;
pub use object::Object;
pub use read::{Lenient, items, member, members, parse, parse_lenient};
pub use sieve::{Array, Sieve};
pub use split::{Piece, Split};
pub use value::Value;

/// The deepest nesting of arrays and objects that is read or written.
pub const MAX_DEPTH: usize = 128;

/// How many values any text may hold. A longer one may hold one for each [`BYTES_PER_VALUE`] bytes.
///
/// A value can take sixty times the room of its text, so this is what bounds the memory of reading.
const MAX_VALUES: usize = 1_000_000;
const BYTES_PER_VALUE: usize = 16;
