#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod error;
mod event;
mod format;
mod log;
mod message;
mod sink;

mod anthropic;
mod events;
mod mcp;
mod openai_chat;
mod openai_responses;
mod protocols;

pub use arp;
pub use astp_context;
pub use attested_context::{self, PublicKey};
pub use error::Error;
pub use event::{Content, Event, Item, Summary};
pub use format::Format;
pub use log::{Log, MAX_LINE_LENGTH, Options};
