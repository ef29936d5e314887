//! One file for each dialect, with its lists of what is given, written and bookkeeping.

pub(crate) mod ai_sdk;
pub(crate) mod anthropic;
pub(crate) mod claude_code;
pub(crate) mod codex;
pub(crate) mod events;
pub(crate) mod foreign;
pub(crate) mod gen_ai;
pub(crate) mod litellm;
pub(crate) mod mcp;
pub(crate) mod openai_chat;
pub(crate) mod openai_responses;
pub(crate) mod protocols;
