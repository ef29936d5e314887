#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod config;
mod error;
mod events;
mod intake;
mod otlp;
mod refusal;
mod routes;
mod service;

pub use config::Config;
pub use error::Error;
pub use service::Receiver;
