#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod error;
mod feed;
mod files;
mod options;
mod recording;
mod single;
mod source;
#[cfg(feature = "writer")]
mod writer;

pub use ctxseal_agent_logs as logs;
pub use ctxseal_store as store;
pub use error::{Error, with_causes};
pub use files::Files;
pub use options::{Options, Outcome, RecordedEpisode, Summary};
pub use recording::Recording;
pub use source::Source;
#[cfg(feature = "writer")]
pub use writer::{
    Appended, Events, Handle, Refused, Telemetry, Writer, WriterOptions, adopt_waiting_file,
};
