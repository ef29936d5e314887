//! Logs and calls into a store in a folder, judged by what it then holds.

mod fixture;
mod growing;
mod logs;
mod repeats;
#[cfg(feature = "writer")]
mod writer;
