//! What a caller asks of a [`Recording`](crate::Recording), and gets from it.

use encoding::Uuid;
use serde::Serialize;

use crate::{
    logs::{self, Summary},
    store::{Label, Posture, astp_context::EpisodeRoot},
};

/// How to record logs.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// How to read them.
    pub logs: logs::Options,
    /// The author of each episode, in place of its first agent.
    pub author: Option<String>,
    /// Whether content is committed to with no copy kept.
    pub no_retain: bool,
    /// Whether messages are kept and labels taken from the logs, whatever the store's setting.
    pub keep_messages: bool,
    /// Labels for each episode. They take the place of the logs' own.
    pub labels: Vec<Label>,
    /// Whether requests that repeat a history are joined, and the store's episode with the same
    /// session is continued.
    pub merge: bool,
    /// Whether a time that contradicts the order of turns gives way to the time of recording.
    pub drop_wrong_times: bool,
    /// The posture under which each episode is sealed, if it is to be.
    pub seal: Option<Posture>,
}

/// What a recording did.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// The episodes that hold the logs' conversations, in the logs' order.
    pub episodes: Vec<Recorded>,
    /// What was written and what was passed over, by kind.
    pub summary: Summary,
    /// How many turns were on record already.
    pub repeated: u64,
    /// What the person recording should know.
    pub warnings: Vec<String>,
    /// Whether [`Options::merge`] would have joined some of these conversations.
    pub merge_would_apply: bool,
}

/// An episode as a recording left it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Recorded {
    /// Its id.
    pub episode_id: Uuid,
    /// How many entries it has, gaps included.
    pub entries: u64,
    /// How many segments its agents wrote.
    pub segments: u64,
    /// How many messages it keeps.
    pub messages: u64,
    /// Its root, if it is sealed.
    pub episode_root_hash: Option<EpisodeRoot>,
}
