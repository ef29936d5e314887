//! The verifier on documents made here, with no store.

mod episodes;
mod fixture;
mod log;
mod protocol;
mod readings;
