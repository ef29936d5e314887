//! The dialects of log files. Each owns what it remembers between lines, and returns what it finds.

mod calls;
mod claude_code;
mod codex;
mod dialects;
mod events;
mod finding;
mod foreign;
mod mcp;
mod telemetry;
mod transcripts;

pub(crate) use dialects::Dialects;
pub(crate) use finding::{Finding, Line, Place};
pub(crate) use transcripts::Transcripts;
