#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod chain;
mod delivery;
mod error;
mod feed;
mod files;
mod hint;
mod history;
mod join;
mod live;
mod options;
mod passage;
mod peers;
mod print;
mod receipts;
mod recording;
mod repeats;
mod replay;
mod run;
mod scribe;
mod source;
mod threads;

pub use ctxseal_agent_logs as logs;
pub use ctxseal_store as store;
pub use delivery::{Delivery, Receipt};
pub use error::Error;
pub use files::Files;
pub use live::{Live, LiveOptions};
pub use options::{Options, Outcome, Recorded};
pub use recording::Recording;
pub use scribe::{SERVICE, SESSION, SUBJECT};
pub use source::Source;

type Result<T, E = Error> = std::result::Result<T, E>;
