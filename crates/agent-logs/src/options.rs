use astp_context::{Classification, Text};
use attested_context::{DEFAULT_EXTENSION_ID, PublicKey};

encoding::vocabulary! {
    /// A kind of log.
    Format {
        /// ctxseal's events, one a line.
        Events = "events",
        /// Messages, calls to a model, and coding agents' files.
        Conversation = "conversation",
        /// MCP JSON-RPC traffic, and Attested Context results.
        Mcp = "mcp",
        /// ARP envelopes.
        Arp = "arp",
        /// OpenTelemetry traces and logs, in OTLP/JSON.
        Otel = "otel",
    }
}

/// How to read a log.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Options {
    /// The agent's name, for formats that give none. `assistant` by default.
    pub agent: Text,
    /// The format; recognized by shape if absent.
    pub format: Option<Format>,
    /// The classification of each entry that the log does not classify.
    pub classification: Option<Classification>,
    /// With any, each attested result must verify under one of them.
    pub keys: Vec<PublicKey>,
    /// The id under which attestations are found.
    pub extension_id: String,
    /// Whether an attested result's bundle hash, or the snapshot root of the log's ARP envelopes,
    /// becomes the `source_version_hash`. That is unsalted and outlives erasure, so it can confirm a
    /// guess. From the first envelope on, turns wait in memory for the end of the log.
    pub bind_source_version: bool,
    /// Whether a last line that was cut off becomes a declared gap, in place of an error.
    pub allow_truncated: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            agent: "assistant".into(),
            format: None,
            classification: None,
            keys: Vec::new(),
            extension_id: DEFAULT_EXTENSION_ID.into(),
            bind_source_version: false,
            allow_truncated: false,
        }
    }
}
