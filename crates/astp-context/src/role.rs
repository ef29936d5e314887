//! What a turn was to the model that had it.

use crate::EntryType;

encoding::vocabulary! {
    /// What a turn was to the model that had it.
    Role {
        /// A system or developer prompt.
        System = "system",
        /// The tools that the model could call.
        Tools = "tools",
        /// The other settings of the call, such as its temperature.
        Settings = "settings",
        /// Sent in the user's role, by a person or by a program.
        User = "user",
        /// A tool's result.
        Tool = "tool",
        /// A result that the provider fetched while the model replied.
        Provider = "provider",
        /// A reply on record, which the client sent back.
        Assistant = "assistant",
        /// Sent as an earlier reply, though no reply of the episode has it.
        UnmatchedReply = "unmatched_reply",
        /// A gap: history that was sent again after an erasure, and not kept.
        ErasedHistory = "erased_history",
        /// A gap: history that the provider holds and the record does not.
        HeldHistory = "held_history",
        /// A gap: something in the call that could not be read, and that the model may have had.
        Unread = "unread",
        /// A gap: the reply to a call, which was not captured.
        MissingReply = "missing_reply",
    }
}

impl Role {
    /// Its name in what people read.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::System => "system prompt",
            Self::Tools => "tool definitions",
            Self::Settings => "settings",
            Self::User => "user",
            Self::Tool => "tool result",
            Self::Provider => "result fetched by the provider",
            Self::Assistant => "earlier reply",
            Self::UnmatchedReply => "sent as an earlier reply; not matched in this episode",
            Self::ErasedHistory => "erased history",
            Self::HeldHistory => "history held by the provider",
            Self::Unread => "unread input",
            Self::MissingReply => "reply",
        }
    }

    /// Whether a client sends it with every call, so that it is no part of the history.
    pub fn is_setup(self) -> bool {
        matches!(self, Self::System | Self::Tools | Self::Settings)
    }

    /// The type of ASTP entry that such a turn is, unless its source says otherwise.
    pub fn entry_type(self) -> EntryType {
        match self {
            Self::System | Self::Tools | Self::Settings => EntryType::Attachment,
            Self::Tool | Self::Provider => EntryType::ToolOutput,
            _ => EntryType::External,
        }
    }
}

impl EntryType {
    /// What people call an entry of this type that has no [`Role`].
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Attachment => "prompt or document",
            Self::Retrieval => "retrieved text",
            Self::External => "input",
            Self::ToolOutput => "tool result",
        }
    }
}
