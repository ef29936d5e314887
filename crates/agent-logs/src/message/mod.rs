//! One message, of any API, as what a model was given and what it wrote.

mod bedrock;
pub(crate) mod gemini;
mod given;
mod lists;
pub(crate) mod losses;
mod parts;
mod tool_calls;
mod walk;
mod written;

pub(crate) use losses::Trust;
pub(crate) use parts::{Origin, Parts, entry, media_type, unlisted};
pub(crate) use tool_calls::ToolCalls;
pub(crate) use walk::{is_part, is_turn, user_message};
