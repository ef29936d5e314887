//! What a caller asks of a [`Recording`](crate::Recording), and gets from it.

use std::collections::BTreeMap;

use encoding::Uuid;
use serde::Serialize;

use crate::{
    logs,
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
    /// Labels for each episode. They take the place of the logs' own.
    pub labels: Vec<Label>,
    /// The posture under which each episode is sealed, if it is to be.
    pub seal: Option<Posture>,
}

/// What a recording did.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// The episodes that hold the logs' conversations, in the logs' order.
    pub episodes: Vec<RecordedEpisode>,
    /// What was written and what was passed over.
    pub summary: Summary,
    /// How many turns were on record already.
    pub repeated: u64,
    /// What the person recording should know.
    pub warnings: Vec<String>,
}

/// Counts, each by kind.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The turns that were written.
    pub recorded: BTreeMap<String, u64>,
    /// The same, by what people call them.
    #[serde(skip)]
    pub recorded_in_words: BTreeMap<String, u64>,
    /// The gaps that were declared.
    pub declared_incomplete: BTreeMap<String, u64>,
    /// The logs' bookkeeping, which no model was given.
    pub passed_over: BTreeMap<String, u64>,
    /// What had its signature or hash checked.
    pub verified: BTreeMap<String, u64>,
}

/// An episode as a recording left it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RecordedEpisode {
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
