//! The body of a request and that of its response, as a call. The APIs' members hardly clash, so one
//! reader serves them all.

pub(crate) mod chunks;
mod draft;
mod members;
pub(crate) mod request;
pub(crate) mod response;
mod sse;
pub(crate) mod stream;

pub use draft::Reading;
pub(crate) use draft::{Answer, Draft};
pub(crate) use members::SETTINGS;
