//! What a writer knows of an open episode's earlier turns, so that it can add one without reading them.
//!
//! Entries bind to segments in the order written, so given times must not contradict that order
//! (§4.8.2). A time of recording says nothing of when a turn was, and is not compared.

use std::collections::{BTreeMap, HashMap};

use astp_context::{Text, TimeSource, Timestamp};
use astp_core::protocol::SpineTip;
use ctxseal_db::{AgentEdge, Db, Edge, EntryRow, EpisodeRow, NodeRow, Track, each_entry};
use encoding::{Digest, nfc};

use crate::{Error, Result};

/// An [`Edge`] that turns can be added to.
#[derive(Debug, Default)]
pub(crate) struct OpenEdge {
    spine: SpineTip,
    agents: BTreeMap<Text, AgentEdge>,
}

fn given(at: Option<Timestamp>, source: Option<TimeSource>) -> Option<Timestamp> {
    at.filter(|_| source == Some(TimeSource::Given))
}

impl OpenEdge {
    pub(crate) fn resume(edge: Edge) -> Result<Self> {
        let damaged = || Error::Damaged("the edge of an episode's spine cannot be read".into());
        Ok(Self {
            spine: SpineTip::resume(edge.leaf_count, edge.peaks).ok_or_else(damaged)?,
            agents: edge.agents,
        })
    }

    /// The edge that an episode's turns give.
    pub(crate) fn of_turns(db: &Db, episode: &EpisodeRow) -> Result<Self> {
        let mut edge = Self::default();
        let mut last_segments = HashMap::new();
        for segment in episode.nodes(db, Track::Segments)?.iter().filter(|row| !row.ephemeral) {
            edge.add_segment(segment, segment.leaf(episode.episode_id).hash().0);
            last_segments.insert(Text::from(nfc(&segment.author)), segment.place.position);
        }
        each_entry(db, episode.key, 0, |entry| {
            if last_segments
                .get(&*nfc(&entry.provided_to))
                .is_none_or(|&last| last < entry.next_segment)
            {
                edge.add_entry(&entry);
            }
            Ok(())
        })?;
        Ok(edge)
    }

    pub(crate) fn into_stored(self) -> Edge {
        Edge {
            leaf_count: self.spine.leaf_count(),
            peaks: self.spine.peaks().into(),
            agents: self.agents,
        }
    }

    pub(crate) fn spine_root(&self) -> Option<Digest> {
        self.spine.root()
    }

    pub(crate) fn agent(&self, name: &str) -> AgentEdge {
        self.agents.get(&*nfc(name)).copied().unwrap_or_default()
    }

    pub(crate) fn add_entry(&mut self, entry: &EntryRow) {
        let agent = self.agents.entry(nfc(&entry.provided_to).into()).or_default();
        agent.first_input.get_or_insert(entry.place.position);
        agent.latest_input_at =
            agent.latest_input_at.max(given(Some(entry.provided_at), entry.time_source));
    }

    /// Takes in a segment of the spine.
    pub(crate) fn add_segment(&mut self, segment: &NodeRow, leaf_hash: Digest) {
        self.spine.extend([leaf_hash]);
        let wrote_at = given(segment.written_at, segment.time_source);
        self.agents
            .insert(nfc(&segment.author).into(), AgentEdge { wrote_at, ..AgentEdge::default() });
    }
}
