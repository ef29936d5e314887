#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![cfg_attr(not(feature = "postgres"), allow(dead_code, reason = "SQLite has no keys or locks"))]

mod cache;
mod compression;
mod copy;
mod db;
mod driver;
mod error;
mod formats;
mod kept;
mod label;
mod location;
mod migration;
mod open;
#[cfg_attr(not(feature = "postgres"), path = "no_postgres.rs")]
mod postgres;
pub mod private;
pub mod random;
mod rows;
mod sql;
mod sqlite;
mod types;

pub use compression::{CONTENT_PHRASES, compress};
pub use db::{Db, Transaction};
pub use driver::Lock;
pub use error::{Error, Kind};
pub use formats::{from_binary, from_json, to_binary, to_json};
pub use kept::{Compressed, Content, Kept};
pub use label::Label;
pub use location::Location;
pub use rows::*;
pub use types::*;

type Result<T, E = Error> = std::result::Result<T, E>;
