//! OpenTelemetry: OTLP exports of traces and logs, as calls to a model.
//!
//! A [`Reader`](crate::Reader) reads files of them. A service reads each request as an [`Export`], keeps
//! any [`Call`] that [awaits](Call::awaits) more, and records the [steps](Call::steps) of the others.

mod call;
mod export;
mod file;
mod record;

mod json;
#[cfg(feature = "protobuf")]
mod protobuf;

mod dialect;
mod exchange;
mod gen_ai;
mod log_events;
mod openinference;
mod vercel;

pub use call::{Awaited, Call};
pub use export::{Export, Signal};
pub(crate) use file::{Held, finish, is_export, read};
