//! OpenTelemetry: OTLP exports of traces and logs, as calls to a model.
//!
//! A [`Reader`](crate::Reader) reads files of them. A service reads each request as an [`Export`], keeps the
//! [`Records`] of any call that [awaits](Records::awaits) more, and [reads](Records::read) the others.

mod record;

mod account;
mod cut_json;

mod gen_ai;
mod log_events;
mod openinference;
mod others;
mod vercel;

mod dialect;
mod reading;
mod records;

mod ancestry;
mod gatherer;

mod json;
#[cfg(feature = "protobuf")]
mod protobuf;

mod export;

pub(crate) use ancestry::Ancestry;
pub use astp_context::CallLabels as Labels;
pub use export::Export;
pub use record::Signal;
pub use records::{Awaited, Records};
