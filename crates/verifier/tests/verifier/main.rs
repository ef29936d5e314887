//! The verifier on documents made here, with no store.

mod episodes;
mod fixture;
mod log;
#[cfg(feature = "report")]
mod pages;
mod protocol;
mod readings;
