#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod error;
mod event;
mod format;
mod likeness;
mod log;
mod message;
mod options;
mod reader;
mod sink;
mod step;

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
pub use likeness::likeness;
pub use log::Log;
pub use options::Options;
pub use reader::{MAX_LINE_LENGTH, Reader, Steps};
pub use step::{Action, Body, Conversation, ConversationId, Place, Step, Turn};
