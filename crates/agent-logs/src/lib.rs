#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

// Each module uses only those that are named before it.
mod value;

mod error;
mod labels;
mod options;
mod secrets;
mod time;
mod warning;

mod message;

mod calls;

mod input;
pub mod otel;
pub mod wire;

mod logs;

mod reader;

pub use calls::Reading;
pub use error::Error;
pub use input::MAX_LINE_LENGTH;
pub use options::{Format, Options};
pub use reader::{Found, Reader, Step, Steps, Summary};
pub use warning::{Cause, Warning, remedy};
