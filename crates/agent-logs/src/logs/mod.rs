//! The dialects of log files. Each owns what it remembers between lines, and returns [`Findings`].

mod finding;

mod calls;
mod claude_code;
mod codex;
mod events;
mod foreign;
mod mcp;
mod messages;
mod telemetry;

mod shape;

mod dialects;
mod transcripts;

pub(crate) use dialects::Dialects;
pub(crate) use finding::{Finding, Findings, Line, Place};
pub(crate) use transcripts::Transcripts;
