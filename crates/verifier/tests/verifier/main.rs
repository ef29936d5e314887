//! The verifier on documents made here, with no store.

#[cfg(feature = "report")]
mod content;
#[cfg(feature = "report")]
mod contexts;
mod episodes;
mod fixture;
#[cfg(feature = "report")]
mod forgeries;
mod log;
#[cfg(feature = "report")]
mod pages;
mod protocol;
mod readings;
mod recorder;
mod roots;
mod time;
