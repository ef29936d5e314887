#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod config;
mod cosigner;
mod error;
mod metrics;
mod notes;
mod service;

mod events;
mod intake;
mod otlp;
mod routes;

mod chores;
mod pace;
mod parked;
mod queue;
mod waiting;
mod waiting_file;
mod writer;

pub use config::Config;
pub use ctxseal_http::Tokens;
pub use error::Error;
pub use service::Receiver;
