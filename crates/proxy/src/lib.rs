#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod access;
mod coding;
mod config;
mod connect;
mod downstream;
mod draft;
mod ending;
mod endpoint;
mod error;
mod exchange;
mod headers;
mod identity;
mod keys;
mod metrics;
mod refusal;
mod relay;
mod route;
mod run;
mod service;
mod upstream;

pub use config::Config;
pub use error::Error;
pub use run::{Finished, Run, exit_as};
pub use service::Proxy;
pub use upstream::Upstream;
