//! The body of a request and that of its response, as a call. The APIs' members hardly clash, so one
//! reader serves them all.

mod members;

pub(crate) mod request;
pub(crate) mod response;
pub(crate) mod stream;

pub(crate) mod answer;
mod draft;

pub use draft::Reading;
pub(crate) use draft::{BROKEN_OFF, Draft};
pub(crate) use members::SETTINGS;
