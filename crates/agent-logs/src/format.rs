//! Telling formats apart by their shape.

use encoding::json::Value;

use crate::{
    Error, anthropic, events, mcp, message::kind, openai_chat, openai_responses, protocols,
    sink::Sink,
};

encoding::vocabulary! {
    /// A kind of log.
    Format {
        /// ctxseal's own, one event a line.
        Events = "events",
        /// OpenAI Chat Completions messages.
        OpenAiChat = "openai-chat",
        /// OpenAI Responses items.
        OpenAiResponses = "openai-responses",
        /// Anthropic Messages.
        Anthropic = "anthropic",
        /// MCP JSON-RPC traffic, and Attested Context results.
        Mcp = "mcp",
        /// ARP envelopes.
        Arp = "arp",
    }
}

impl Format {
    pub(crate) fn list() -> &'static str {
        "ctxseal events (events), OpenAI Chat Completions (openai-chat), OpenAI Responses (openai-responses), \
         Anthropic Messages (anthropic), MCP JSON-RPC traffic and Attested Context results (mcp), and ARP envelopes (arp)"
    }

    /// The format of one top-level value, if its shape tells. Messages of nothing but text read
    /// alike in every format that has them.
    pub(crate) fn of(value: &Value) -> Option<Self> {
        let items = value
            .as_array()
            .or(value["messages"].as_array())
            .unwrap_or(std::slice::from_ref(value));
        let any = |test: fn(&Value) -> bool| items.iter().any(test);
        let any_part = |test: fn(&Value) -> bool| {
            let messages = items.iter().filter(|item| item.get("role").is_some());
            messages.filter_map(|message| message["content"].as_array()).flatten().any(test)
        };
        Some(if any(protocols::is_envelope) {
            Self::Arp
        } else if any(mcp::is_message) {
            Self::Mcp
        } else if value["message"].get("role").is_some() || any_part(anthropic::has_block) {
            Self::Anthropic
        } else if openai_responses::is_exchange(value)
            || any(|item| openai_responses::has_item(kind(item)))
            || any_part(|part| openai_responses::has_part(kind(part)))
            || kind(value) == "response_item"
        {
            Self::OpenAiResponses
        } else if any(|item| item.get("role").is_some()) {
            Self::OpenAiChat
        } else if value.get("kind").is_some() && value.get("type").is_none() {
            Self::Events
        } else {
            return None;
        })
    }

    pub(crate) fn read(self, value: Value, sink: &mut Sink) -> Result<(), Error> {
        match self {
            Self::Events => events::read(value, sink),
            Self::OpenAiChat => openai_chat::read(&value, sink),
            Self::OpenAiResponses => openai_responses::read(&value, sink),
            Self::Anthropic => anthropic::read(&value, sink),
            Self::Mcp => mcp::read(&value, sink),
            Self::Arp => protocols::envelopes(&value, sink),
        }
    }
}
