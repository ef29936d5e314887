#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod asn1;
mod authorities;
mod certificate;
mod error;
mod request;
mod roots;
mod signature;
mod token;
mod verify;

pub use authorities::{AUTHORITIES, Authority};
pub use encoding::Timestamp;
pub use error::Error;
pub use request::{Request, imprint};
pub use roots::Roots;
pub use token::{MAX_TOKEN_LENGTH, Token};
pub use verify::Stamp;
