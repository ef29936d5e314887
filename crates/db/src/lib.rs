#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![allow(missing_docs)]

mod error;
mod json;
mod kept;
mod kind;
mod label;
mod location;
#[cfg_attr(not(feature = "postgres"), path = "no_postgres.rs")]
pub mod postgres;
pub mod private;
pub mod random;
mod rows;
mod sqlite;

pub use error::Error;
pub use json::{from_json, to_json};
pub use kept::{Content, Kept, not_as_recorded};
pub use kind::Kind;
pub use label::Label;
pub use location::Location;
pub use rows::*;
pub use sqlite::Sqlite;

type Result<T, E = Error> = std::result::Result<T, E>;
