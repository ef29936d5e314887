//! Telling formats apart by their shape.

use encoding::json::Value;

use crate::{Error, events, openai_chat, sink::Sink};

encoding::vocabulary! {
    /// A kind of log.
    Format {
        /// ctxseal's own, one event a line.
        Events = "events",
        /// OpenAI Chat Completions messages.
        OpenAiChat = "openai-chat",
    }
}

impl Format {
    pub(crate) fn list() -> &'static str {
        "ctxseal events (events) and OpenAI Chat Completions conversations (openai-chat)"
    }

    /// The format of one top-level value, if its shape tells.
    pub(crate) fn of(value: &Value) -> Option<Self> {
        if value.get("kind").is_some() {
            return Some(Self::Events);
        }
        let messages = value
            .as_array()
            .or(value["messages"].as_array())
            .unwrap_or(std::slice::from_ref(value));
        messages.iter().any(|message| message.get("role").is_some()).then_some(Self::OpenAiChat)
    }

    pub(crate) fn read(self, value: Value, sink: &mut Sink) -> Result<(), Error> {
        match self {
            Self::Events => events::read(value, sink),
            Self::OpenAiChat => openai_chat::read(&value, sink),
        }
    }
}
