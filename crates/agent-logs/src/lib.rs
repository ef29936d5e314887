#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod calls;
mod error;
mod input;
mod labels;
mod logs;
mod message;
mod options;
pub mod otel;
mod reader;
mod secrets;
mod time;
mod value;
mod warning;
pub mod wire;

pub use calls::Reading;
pub use error::Error;
pub use input::MAX_LINE_LENGTH;
pub use options::{Format, Options};
pub use reader::{Found, Reader, Step, Summary};
pub use warning::{Cause, Warning, remedy};
