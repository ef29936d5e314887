#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

#[cfg(feature = "arp")]
mod arp;
#[cfg(feature = "astp")]
mod astp;
mod edge;
mod path;
#[cfg(feature = "rfc6962")]
pub mod rfc6962;
mod scheme;
mod tree;

#[cfg(feature = "arp")]
pub use arp::Arp;
#[cfg(feature = "astp")]
pub use astp::{Astp, AstpLegacy};
pub use edge::RightEdge;
pub use encoding;
pub use path::{Path, PathError};
pub use scheme::Scheme;
pub use tree::{Tree, root};
