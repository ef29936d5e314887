//! Recording calls: which conversation each belongs to, and what each reply had before it.
//!
//! A batch is recorded in three steps. `directory` and `conversation` load what it may concern, in a
//! few statements. `route` and `plan` decide, from that alone, what each call adds. `write` hands
//! the result to the batch, which stores it at its commit.

mod cache;
pub(crate) mod context;
pub(crate) mod conversation;
mod directory;
mod earlier;
mod episodes;
mod erased;
pub(crate) mod fingerprint;
pub(crate) mod history;
mod inherit;
pub(crate) mod intake;
pub(crate) mod journal;
pub(crate) mod keys;
mod matching;
mod plan;
mod recent_spans;
mod record;
mod recording;
mod repeats;
mod request;
mod route;
mod runs;
mod transcript;
mod unfinished;
mod write;
mod write_call;
mod write_excerpt;

/// A list that nearly always has one item, and then takes no allocation.
pub(crate) type Few<T> = smallvec::SmallVec<[T; 1]>;
