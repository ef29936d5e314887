//! One message, of any API, as what a model was given and what it wrote.
//!
//! Each API has a file with its lists. Gateways and loggers mix them, so [`read`] uses them all.

pub(crate) mod placeholder;

mod piece;
mod table;
mod written;

mod ai_sdk;
mod anthropic;
mod bedrock;
pub(crate) mod gemini;
mod gen_ai;
mod openai_chat;
mod openai_responses;

pub(crate) mod losses;
mod tool_calls;
mod walk;

pub(crate) use crate::secrets::without_secrets as definitions;
pub(crate) use piece::{Origin, Piece, media_type};
pub(crate) use table::{unknown_members, whole};
pub(crate) use tool_calls::ToolCalls;
pub(crate) use walk::{content, is_part, is_turn, read};
