#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod calls;
mod dialects;
mod entry;
mod error;
mod event;
mod file;
mod format;
mod likeness;
mod lines;
mod log;
mod message;
mod options;
pub mod otel;
mod reader;
mod segment;
mod session;
mod sink;
mod source;
mod step;
mod table;
mod time;
mod value;

pub use arp;
pub use astp_context;
pub use attested_context::{self, PublicKey};
pub use error::Error;
pub use event::{Content, Event, Item, Summary};
pub use format::Format;
pub use likeness::likeness;
pub use lines::MAX_LINE_LENGTH;
pub use log::Log;
pub use options::Options;
pub use reader::{Reader, Steps};
pub use step::{Action, Body, Conversation, ConversationId, Place, Step, Turn};
