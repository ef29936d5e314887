use encoding::json;

/// Why a log cannot be recorded. The message names the place, and never repeats content.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It is not JSON, or not of the format's shape.
    #[error(transparent)]
    Malformed(#[from] json::Error),
    /// It is JSON of no format that we read.
    #[error(
        "not a log that ctxseal recognizes; it reads messages and calls of OpenAI Chat Completions and \
         Responses, Anthropic, Gemini and Bedrock Converse, the files of Claude Code and Codex, \
         OpenTelemetry, MCP traffic, ARP envelopes and its own events"
    )]
    Unrecognized,
    /// It holds nothing.
    #[error("the log holds no conversation")]
    Empty,
    /// An attested result fails.
    #[error("line {line}: the attested result is refused")]
    #[non_exhaustive]
    Attestation {
        /// Its line.
        line: usize,
        /// Why.
        #[source]
        error: attested_context::Error,
    },
    /// An ARP envelope fails.
    #[error(
        "line {line}: the ARP envelope {}is refused",
        .record_ref.as_ref().map_or(String::new(), |name| format!("{name:.200} "))
    )]
    #[non_exhaustive]
    Envelope {
        /// Its line.
        line: usize,
        /// Its ref.
        record_ref: Option<String>,
        /// Why.
        #[source]
        error: arp::Error,
    },
    /// A source's version was to be bound to guessable personal data.
    #[error(
        "a source version is not bound to low_entropy_personal content: its hash is unsalted and \
         outlives erasure, so it would confirm a guess (G-42)"
    )]
    GuessableSource,
    /// It is in a dialect that we know and do not read.
    #[error(
        "line {line}: this log is from {dialect}, whose format ctxseal does not read; \
         record the agent with `ctxseal run` or over OpenTelemetry, or write ctxseal events"
    )]
    #[non_exhaustive]
    Foreign {
        /// The line that shows it.
        line: usize,
        /// Its name.
        dialect: &'static str,
    },
    /// Its last line was cut off, and [`Options::allow_truncated`](crate::Options) is not set.
    #[error(
        "line {line}: the text ends early; --allow-truncated keeps the lines before it and declares a gap"
    )]
    #[non_exhaustive]
    Truncated {
        /// That line.
        line: usize,
    },
    /// An export request would take far more memory than its length warrants.
    #[error(
        "too many spans, log records or attributes for a request of this length; send smaller batches"
    )]
    TooLarge,
}

impl Error {
    /// A stable name for the cause.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Malformed(_) => "log_malformed",
            Self::Unrecognized => "log_unrecognized",
            Self::Foreign { .. } => "log_foreign",
            Self::Truncated { .. } => "log_truncated",
            Self::TooLarge => "too_many_values",
            Self::Empty => "log_empty",
            Self::Attestation { .. } => "attestation_refused",
            Self::Envelope { .. } => "envelope_refused",
            Self::GuessableSource => "guessable_source",
        }
    }

    /// Whether a rule said no, as opposed to the log being unreadable.
    pub fn is_refusal(&self) -> bool {
        match self {
            Self::Attestation { error, .. } => {
                !matches!(error, attested_context::Error::OutsideL0(_))
            }
            Self::Envelope { .. } | Self::GuessableSource => true,
            _ => false,
        }
    }

    pub(crate) fn shape(message: impl std::fmt::Display) -> Self {
        json::Error::shape(message).into()
    }

    /// The same error, seen from the array or object that holds the value at `key`.
    pub(crate) fn within(self, key: impl std::fmt::Display) -> Self {
        if let Self::Malformed(error) = self { error.within(key).into() } else { self }
    }

    /// The same error, on `line` unless it names a line already.
    pub(crate) fn on_line(self, line: usize) -> Self {
        match self {
            Self::Malformed(error) if error.line().is_none() => error.from_line(line).into(),
            other => other,
        }
    }
}

pub(crate) type Result<T> = std::result::Result<T, Error>;
