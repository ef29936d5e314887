//! What agents write: segments and signals, as salted messages.

use std::fmt;

use astp_context::{
    InputsHash, Message, MessageKind, Salt, SealedCall, Segment, Timestamp, Uuid, commit_message,
};
use ctxseal_db::{Compressed, Content, NodeRow, SchemaVersion, Shelf, random};
use encoding::sha3;

use super::{
    prepared::{MAX_RETAINED_LENGTH, check_name},
    writing::Writing,
};
use crate::{Batch, Error, Result, clock::system_time};

/// What an agent wrote. By default it is a segment, written now, and kept.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct NewMessage<'a> {
    /// Who wrote it. A signal's may be empty.
    pub author: &'a str,
    /// What they wrote.
    pub text: &'a [u8],
    /// What kind of node it becomes.
    pub kind: MessageKind,
    /// When it was written; the time of recording if absent.
    pub at: Option<Timestamp>,
    /// Whether the text is kept. If not, only a salted commitment to it is.
    pub keep: bool,
    /// The time from which retention counts, if that is not `at`.
    pub aged_from: Option<Timestamp>,
    /// A random id that was made ahead.
    pub(crate) id: Option<Uuid>,
    /// The call that it answers.
    pub(crate) call: Option<&'a SealedCall>,
}

impl<'a> NewMessage<'a> {
    /// The message `text`, by `author`.
    pub fn new(author: &'a str, text: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self {
            author,
            text: text.as_ref(),
            kind: MessageKind::Segment,
            at: None,
            keep: true,
            aged_from: None,
            id: None,
            call: None,
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.keep && self.text.len() as u64 > MAX_RETAINED_LENGTH {
            return Err(Error::TooLongToRetain);
        }
        match (self.kind, self.author) {
            (MessageKind::Signal, "") => Ok(()),
            (_, author) => check_name(author),
        }
    }
}

impl fmt::Debug for NewMessage<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("NewMessage").field("kind", &self.kind).finish_non_exhaustive()
    }
}

impl Batch<'_> {
    /// Writes a segment or a signal.
    pub(crate) fn insert_message(
        &self,
        episode: &mut Writing,
        new: &NewMessage,
    ) -> Result<NodeRow> {
        let mut row = self.next_node(episode, new)?;
        let salt = Salt::from(random::bytes()?);
        if new.keep {
            let content = Content::keep(self.db, episode.key, &Compressed::new(new.text)?)?;
            row.content = Some(content.secret.handle);
            row.content_length = Some(content.length);
        }
        row.salt = self.keep(episode.key, Shelf::Salt, Some(salt.expose()))?;
        row.text_hash = Some(commit_message(&salt, new.text)?.0);
        match (new.call, new.kind) {
            (Some(call), _) => row.call = Some(call.clone().into()),
            (None, MessageKind::Segment) => {
                row.inputs_hash = Some(InputsHash::of(&episode.inputs(self.db, new.author)?).0)
            }
            (None, _) => row.inputs_hash = Some(InputsHash::of(&[]).0),
        }
        // A verifier takes a spine of only the newer leaves to mean that the episode has no plain hash.
        let may_have_plain_hashes = episode.predates_schema_3 && new.call.is_none();
        let version = if may_have_plain_hashes {
            Message::SCHEMA_VERSION
        } else {
            SealedCall::SCHEMA_VERSION
        };
        row.schema_version = SchemaVersion(version.into());
        row.content_hash = row.message()?.hash().0;
        self.append_node(episode, row)
    }

    /// Writes the recorder's fixed text as a plain hash.
    pub(crate) fn insert_closing_segment(
        &self,
        episode: &mut Writing,
        closing: &NewMessage,
    ) -> Result<NodeRow> {
        let mut row = self.next_node(episode, closing)?;
        row.content_hash = sha3(closing.text);
        if !episode.predates_schema_3 {
            row.schema_version = SchemaVersion(astp_context::Episode::CLOSING_SCHEMA.into());
        }
        self.append_node(episode, row)
    }

    /// The row of the next segment or signal, with its place and time but nothing of its text.
    fn next_node(&self, episode: &mut Writing, new: &NewMessage) -> Result<NodeRow> {
        let counts = episode.counts;
        let signal = new.kind == MessageKind::Signal;
        let earliest = episode
            .edge
            .agent(new.author)
            .latest_input_at
            .filter(|_| new.kind == MessageKind::Segment);
        let recorded = system_time().unwrap_or_else(|| self.now());
        let (written_at, time_source) =
            episode.date(self.db, self.time_in_order(new.at, earliest), recorded)?;
        let position = if signal { counts.signals } else { counts.segments };
        let plain = Segment::new(new.id.unwrap_or_else(random::id), position, Default::default());
        Ok(NodeRow {
            place: episode.place(position),
            node_id: plain.node_id,
            signal,
            ephemeral: new.kind == MessageKind::Ephemeral,
            author: new.author.into(),
            schema_version: SchemaVersion(plain.schema_version),
            content_hash: plain.content_hash,
            written_at: Some(written_at),
            time_source: Some(time_source),
            aged_from: new.aged_from,
            next_entry: counts.entries,
            next_segment: counts.segments,
            text_hash: None,
            inputs_hash: None,
            call: None,
            erased: false,
            content: None,
            content_length: None,
            salt: None,
        })
    }

    fn append_node(&self, episode: &mut Writing, row: NodeRow) -> Result<NodeRow> {
        self.db.insert_node(&row)?;
        episode.ages.add((&row).into());
        if row.signal {
            episode.counts.signals += 1;
            return self.ledger_signal(&row).map(|()| row);
        }
        let leaf_hash = crate::ledger::leaf_hash(row.leaf(episode.episode_id))?;
        let root_before = episode.spine_root;
        if !row.ephemeral {
            episode.edge.add_segment(&row, leaf_hash);
            episode.spine_root = episode.edge.spine_root();
            episode.clear_inputs(&row.author);
        }
        episode.counts.segments += 1;
        self.ledger_segment(&row, leaf_hash, [root_before, episode.spine_root]).map(|()| row)
    }
}
