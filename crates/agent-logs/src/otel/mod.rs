//! OpenTelemetry: OTLP exports of traces and logs, as calls to a model.
//!
//! A [`Reader`](crate::Reader) reads files of them. A service reads each request as an [`Export`], keeps the
//! [`Records`] of any call that [awaits](Records::awaits) more, and [reads](Records::read) the others.

mod ancestry;
mod bodies;
mod cut_json;
mod dialect;
mod export;
mod gen_ai;
mod log_events;
mod openinference;
mod others;
mod otlp;
#[cfg(feature = "protobuf")]
mod protobuf;
mod reading;
mod record;
mod records;
mod vercel;

pub(crate) use ancestry::Ancestry;
pub use export::Export;
pub use record::Signal;
pub use records::{Awaited, Records};
