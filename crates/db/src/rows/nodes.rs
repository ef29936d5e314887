//! What agents wrote: segments and signals, which have the same columns.

use std::ops::Range;

use astp_context::{Before, Committer, Message, MessageKind, SealedCall};
use astp_core::{episode::SEGMENT, protocol::Leaf};
use encoding::Uuid;

use crate::{
    Content, Db, EpisodeKey, Error, NodeRow, Result, Track,
    kept::not_as_recorded,
    sql::{Insert, Sql, Statements, Table},
};

impl NodeRow {
    /// The list that it is in.
    pub fn track(&self) -> Track {
        if self.signal { Track::Signals } else { Track::Segments }
    }

    /// Which part of the root binds it.
    pub fn kind(&self) -> MessageKind {
        match (self.signal, self.ephemeral) {
            (true, _) => MessageKind::Signal,
            (false, true) => MessageKind::Ephemeral,
            (false, false) => MessageKind::Segment,
        }
    }

    /// Whether it is a message, and not a plain hash.
    pub fn is_message(&self) -> bool {
        self.text_hash.is_some() || Message::is_schema(self.schema_version.as_str())
    }

    /// Its position among the segments, unless it is a signal.
    pub fn sequence_index(&self) -> Option<u64> {
        (!self.signal).then_some(self.place.position)
    }

    /// A segment, as a leaf of its episode's spine.
    pub fn leaf(&self, episode_id: Uuid) -> Leaf<'_> {
        Leaf {
            node_id: self.node_id,
            node_type: SEGMENT,
            schema_version: self.schema_version.as_str(),
            sequence_index: self.place.position,
            content_hash: self.content_hash,
            parent_node_id: Some(episode_id),
        }
    }

    /// Its payload, or why it has none.
    pub fn message(&self) -> Result<Message> {
        if !self.is_message() {
            let why = "was recorded as a plain hash, which cannot be read or erased";
            return Err(Error::NoContent(self.node_id, why));
        }
        let payload = || {
            Some(Message {
                message_id: self.node_id,
                sequence_index: self.sequence_index(),
                author: self.author.clone(),
                written_at: self.written_at?,
                time_source: self.time_source?,
                text_hash: self.text_hash?.into(),
                before: match &self.call {
                    Some(call) => Before::Call(SealedCall::clone(call).into()),
                    None => Before::Inputs(self.inputs_hash?.into()),
                },
            })
        };
        payload().ok_or_else(|| not_as_recorded("payload", "message", self.node_id))
    }

    /// Its text, or why there is none.
    pub fn retained(&self) -> Result<Content> {
        self.message()?;
        let why = if self.erased { "was erased" } else { "was committed without being retained" };
        self.kept().content().ok_or(Error::NoContent(self.node_id, why))
    }

    /// Checks that a message's payload re-hashes, and its text too if that is kept.
    pub fn confirm(&self, db: &Db) -> Result<()> {
        let message = self.message()?;
        if message.hash().0 != self.content_hash {
            return Err(not_as_recorded("author, time or place", "message", self.node_id));
        }
        let is_sound = match (self.kept().salt(db)?, self.kept().content()) {
            (Some(salt), Some(text)) if !self.erased => {
                let committer = Committer::for_message(&salt, text.length.into())?;
                text.commits_to(db, committer, Some(message.text_hash))?
            }
            (Some(_), None) => {
                !self.erased && self.content.is_none() && self.content_length.is_none()
            }
            (None, None) => self.erased,
            _ => false,
        };
        if is_sound { Ok(()) } else { Err(not_as_recorded("text", "message", self.node_id)) }
    }
}

impl Db {
    fn add_node(&self, node: &NodeRow, replace_by: Option<&'static str>) -> Result<()> {
        let table = node.track().as_str();
        self.add(Insert { table, replace_by, columns: NodeRow::COLUMNS }, &node.values())
    }

    /// Adds a segment or a signal at the end of its track.
    pub fn insert_node(&self, node: &NodeRow) -> Result<()> {
        self.note_turn(node.place.episode, |held| {
            let length = if node.signal { &mut held.row.signals } else { &mut held.row.segments };
            *length = node.place.position + 1;
            held.row.messages += u64::from(node.text_hash.is_some());
            if let Some(turns) = &mut held.turns {
                turns.nodes.push(node.clone());
            }
        })?;
        self.add_node(node, None)
    }

    /// Stores a segment or a signal in place of what it was.
    pub fn update_node(&self, node: &NodeRow) -> Result<()> {
        self.note_change(node.place.episode)?;
        self.add_node(node, Some("episode, position"))
    }

    /// The segment or signal with this id.
    pub fn find_node(&self, node_id: Uuid) -> Result<Option<NodeRow>> {
        let select = |table| format!("SELECT {} FROM {table} WHERE node_id = ?1", NodeRow::COLUMNS);
        let sql = format!("{} UNION ALL {}", select("segments"), select("signals"));
        Ok(self.all(&sql, &[&node_id], NodeRow::read)?.pop())
    }

    /// The segments or signals at these positions, in order.
    pub fn nodes(
        &self,
        episode: EpisodeKey,
        track: Track,
        positions: Range<u64>,
    ) -> Result<Vec<NodeRow>> {
        if let Some(turns) = self.cached().turns(episode) {
            let is_wanted =
                |row: &&NodeRow| row.track() == track && positions.contains(&row.place.position);
            return Ok(turns.nodes.iter().filter(is_wanted).cloned().collect());
        }
        self.select_within(track.as_str(), &[(episode, positions)])
    }
}
