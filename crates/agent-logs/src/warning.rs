//! What a reader has to say beside the turns.

use crate::value::shortened;

encoding::vocabulary! {
    /// Why a [`Warning`] was given. The names are stable, so they can be counted.
    Cause {
        /// Something is on none of the readers' lists, and a model may have been given it.
        Unknown = "unknown",
        /// The agent's instrumentation does not export content.
        CaptureOff = "capture_off",
        /// A limit on length cut content short.
        LengthLimit = "length_limit",
        /// The agent's SDK dropped attributes, events or log records.
        Dropped = "dropped",
        /// A placeholder stands where the content was.
        Redacted = "redacted",
        /// The source only points to the content.
        ByReference = "by_reference",
        /// A turn or a part has no content.
        EmptyTurn = "empty_turn",
        /// Content cannot be decoded, or has a shape that is not read.
        Unreadable = "unreadable",
        /// A reply came without its request.
        MissingRequest = "missing_request",
        /// A tool was called, and its result is not there.
        MissingResult = "missing_result",
        /// A call ended well, and its reply is not there.
        MissingReply = "missing_reply",
        /// Other turns of the conversation are not there.
        MissingTurns = "missing_turns",
        /// The provider holds the history.
        HeldHistory = "held_history",
        /// The provider says that it left out some of what it was sent.
        ProviderCut = "provider_cut",
        /// A stream or a file stops before its end.
        CutOff = "cut_off",
        /// Half of a character was replaced.
        ReplacedCharacter = "replaced_character",
        /// A time cannot be read, or is out of order.
        Time = "time",
        /// A media type is left out.
        MediaType = "media_type",
        /// An attestation was not checked, or does not hold.
        Attestation = "attestation",
    }
}

impl Cause {
    /// The title of a gap that has this cause.
    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::CaptureOff => "content capture was off",
            Self::LengthLimit => "cut by a length limit",
            Self::Dropped => "dropped by the agent's telemetry",
            Self::Redacted => "redacted before it was logged",
            Self::ByReference => "only a reference was logged",
            Self::EmptyTurn => "logged without its content",
            Self::MissingRequest => "the request was not logged",
            Self::MissingResult => "the result was not logged",
            Self::MissingReply => "the reply was not logged",
            Self::MissingTurns => "turns that were not logged",
            Self::HeldHistory => "held by the provider",
            Self::ProviderCut => "the provider left out part of the request",
            Self::CutOff => "cut off",
            _ => "could not be read",
        }
    }
}

/// What an engineer can do about gaps with this title, if a reader gives it.
pub fn remedy(gap_title: &str) -> Option<&'static str> {
    Some(match Cause::ALL.iter().find(|cause| cause.title() == gap_title)? {
        Cause::CaptureOff => {
            "Turn on content capture in the agent's instrumentation; the warning names its setting."
        }
        Cause::LengthLimit => {
            "Unset OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT, or raise the logger's limit on length."
        }
        Cause::Dropped => {
            "Raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT and OTEL_SPAN_EVENT_COUNT_LIMIT in the agent."
        }
        Cause::Redacted => "Turn off redaction or masking where the agent logs its calls.",
        Cause::ByReference => {
            "Have the agent send the content itself, in place of a URL or a file's id."
        }
        Cause::HeldHistory => {
            "Have the agent send its whole history, or record it from its first call."
        }
        Cause::ProviderCut => {
            "Turn off the provider's context editing, or have the agent trim its own history."
        }
        Cause::MissingTurns => "Record all the files of a session together, its subagents' too.",
        Cause::CutOff => "Record the log again once it is whole.",
        _ => "Upgrade what logs the agent's calls, or record the agent with `ctxseal run`.",
    })
}

/// Something that the person recording should know. It never repeats content.
#[derive(Debug, Clone, PartialEq, Eq, Hash, thiserror::Error)]
#[error("{text}")]
pub struct Warning {
    /// Its kind.
    pub cause: Cause,
    /// What happened, and what to change.
    pub text: String,
}

impl Warning {
    /// Whether it names something unknown, so that the record cannot claim to hold every input.
    pub fn is_unknown(&self) -> bool {
        self.cause == Cause::Unknown
    }
}

/// Why something is missing, and what to change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Loss<'a>(pub Cause, pub &'a str);

/// What a reader found that is no turn.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Note {
    Warning(Warning),
    /// A sort of thing, such as `part type`, with a name that is on no list. It leaves a gap.
    Unknown(&'static str, String),
    /// Bookkeeping, by the log's name for it.
    PassedOver(String),
    /// Something whose signature or hash was checked.
    Verified(&'static str),
}

impl Note {
    pub(crate) fn warning(cause: Cause, text: impl ToString) -> Self {
        Self::Warning(Warning { cause, text: text.to_string() })
    }

    pub(crate) fn lost_reply(Loss(cause, why): Loss) -> Self {
        Self::warning(cause, format_args!("a model's reply is not recorded whole: {why}"))
    }

    pub(crate) fn replaced_character() -> Self {
        let text = "half of a character (a lone surrogate, as when an emoji is cut) is replaced with U+FFFD";
        Self::warning(Cause::ReplacedCharacter, text)
    }

    pub(crate) fn unknown(sort: &'static str, name: &str) -> Self {
        Self::Unknown(sort, shortened(name, 64).into())
    }

    /// The warning of something unknown that is either recorded or no input, and so leaves no gap.
    pub(crate) fn unknown_aside(sort: &str, name: &str) -> Self {
        let name = shortened(name, 64);
        let name = if name.is_empty() { String::new() } else { format!(" {name:?}") };
        let risk = "the record may lack something that a model was given";
        Self::warning(Cause::Unknown, format_args!("unknown {sort}{name}: {risk}"))
    }

    pub(crate) fn passed_over(name: &str) -> Self {
        Self::PassedOver(shortened(name, 64).into())
    }

    /// Whether a model may have been given something that the record lacks.
    pub(crate) fn is_unread_input(&self) -> bool {
        matches!(self, Self::Unknown(..))
    }

    pub(crate) fn into_warning(self) -> Option<Warning> {
        match self {
            Self::Warning(warning) => Some(warning),
            Self::Unknown(sort, name) => Self::unknown_aside(sort, &name).into_warning(),
            Self::PassedOver(_) | Self::Verified(_) => None,
        }
    }
}
