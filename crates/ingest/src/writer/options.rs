use std::time::Duration;

use crate::store::{Label, Posture};

/// How a [`Writer`](crate::Writer) labels and ends conversations.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct WriterOptions {
    /// Labels for every episode that it writes.
    pub labels: Vec<Label>,
    /// What its seals claim: `declared_only`.
    pub posture: Posture,
    /// Whether it also looks after the whole store, as a service does: it seals idle conversations,
    /// records the calls that have waited too long, and applies the retention. Off by default.
    pub tends_store: bool,
    /// How long a conversation is silent before it is idle: 30 minutes.
    pub idle: Duration,
    /// How many conversations may be open: 20,000. Past that, the longest silent count as idle.
    pub max_conversations: usize,
    /// How long after one round of cosigning the log the next is due: 10 seconds, and at least 0.1.
    pub cosign_every: Duration,
}

impl Default for WriterOptions {
    fn default() -> Self {
        Self {
            labels: Vec::new(),
            posture: Posture::DeclaredOnly,
            tends_store: false,
            idle: Duration::from_secs(30 * 60),
            max_conversations: 20_000,
            cosign_every: Duration::from_secs(10),
        }
    }
}
