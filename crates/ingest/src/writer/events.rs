//! Event lines that an agent sends as it runs. Each is appended, however like an earlier one it is.

use std::fmt;

use encoding::{Uuid, sha3};
use serde::Serialize;

use super::{clock::now, monitor::Metrics, seal::seal_open};
use crate::{
    error::{Error, Result},
    logs::{self, Format, Found, Reader},
    store::{
        Batch, Intake, Label, NewMessage, Posture, Prepared, Recorder,
        astp_context::{CallLabels, Content, EpisodeRoot, Given, LoggedTurn, Report, Text},
    },
};

/// Events of one conversation, which are stored together or not at all.
#[non_exhaustive]
pub struct Events {
    labels: CallLabels,
    author: Text,
    turns: Vec<LoggedTurn>,
    warnings: Vec<String>,
    /// Events that come again under this key, in the same conversation, are not recorded again. Its hash
    /// is kept for good, so it should be random.
    pub idempotency_key: Option<String>,
    /// Seals the episode after them.
    pub seal: Option<Posture>,
}

/// What became of [`Events`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Appended {
    /// Their episode.
    pub episode_id: Uuid,
    /// The id of each. A retry gets the same ones.
    pub ids: Vec<Uuid>,
    /// The root, if the episode was to be sealed.
    pub episode_root_hash: Option<EpisodeRoot>,
    /// What the sender should know.
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub(super) is_retry: bool,
}

impl Events {
    /// Reads `lines`, which may be empty, for the conversation with these labels.
    pub fn read(lines: &str, labels: CallLabels) -> Result<Self> {
        let mut options = logs::Options::default();
        options.format = Some(Format::Events);
        let mut events = Self {
            labels,
            author: options.agent.clone(),
            turns: Vec::new(),
            warnings: Vec::new(),
            idempotency_key: None,
            seal: None,
        };
        // The reader is given no folder, so it refuses `path`; and text, so it decompresses nothing.
        let mut reader = Reader::new(options);
        let mut steps = match reader.read(lines.as_bytes(), None).collect() {
            Err(logs::Error::Empty) => Vec::new(),
            read => read?,
        };
        steps.extend(reader.finish());
        for step in steps {
            match step.found {
                Found::Report(Report::Excerpt(excerpt)) => {
                    events.author = excerpt.author;
                    events.turns.extend(excerpt.turns);
                }
                Found::Report(_) => return Err(logs::Error::Unrecognized.into()),
                Found::Warning(warning) => events.warnings.push(warning.text),
            }
        }
        Ok(events)
    }

    pub(super) fn append(&self, batch: &Batch, intake: &mut Intake) -> Result<Appended> {
        let earlier = self.earlier(batch)?;
        let is_retry = earlier.is_some();
        let (episode_id, ids) = match earlier {
            Some(earlier) => earlier,
            None if !self.turns.is_empty() => self.write(batch, intake)?,
            None if self.seal.is_some() => (self.episode_to_seal(batch)?, Vec::new()),
            None => return Err(logs::Error::Empty.into()),
        };
        let mut warnings = self.warnings.clone();
        let mut episode_root_hash = None;
        if let Some(posture) = self.seal {
            seal_open(batch, &[episode_id], posture)?;
            let sealed = batch.episode(episode_id)?.seal.ok_or(Error::NothingToSeal)?;
            if sealed.capture_posture != posture {
                warnings.push(format!(
                    "the episode is sealed as {}, and not as {posture}",
                    sealed.capture_posture
                ));
            }
            episode_root_hash = Some(sealed.episode_root_hash);
        }
        Ok(Appended { episode_id, ids, episode_root_hash, warnings, is_retry })
    }

    pub(super) fn count(&self, metrics: &Metrics) {
        for turn in &self.turns {
            match turn {
                LoggedTurn::Given(Given { content: Content::Missing, .. }) => metrics.gaps.inc(),
                LoggedTurn::Given(_) => metrics.entries.inc(),
                LoggedTurn::Written { .. } => metrics.messages.inc(),
            };
        }
    }

    fn write(&self, batch: &Batch, intake: &mut Intake) -> Result<(Uuid, Vec<Uuid>)> {
        let episode_id = batch.open_episode(intake, &self.labels, &self.author)?;
        let ids = batch.record(episode_id, |recorder| {
            self.turns.iter().map(|turn| write_turn(recorder, turn)).collect::<Result<Vec<_>>>()
        })?;
        if let Some(key) = &self.idempotency_key {
            let note = Vec::from_iter(ids.iter().flat_map(|id| id.into_bytes()));
            batch.remember(&retry_key(episode_id, key), &note)?;
        }
        Ok((episode_id, ids))
    }

    /// The conversation's latest episode. Sealing joins nothing, so a session alone will do if it is unambiguous.
    fn episode_to_seal(&self, batch: &Batch) -> Result<Uuid> {
        if let Some(episode_id) = batch.episodes_of(&self.labels)?.pop() {
            return Ok(episode_id);
        }
        if let CallLabels { session: Some(session), subject: None, service: None } = &self.labels {
            let mut all = Vec::new();
            for episode_id in batch.episodes_with(&Label::new("session", session)?)? {
                all.push((batch.labels(episode_id)?, episode_id));
            }
            if let Some((labels, latest)) = all.pop()
                && all.iter().all(|(others, _)| *others == labels)
            {
                return Ok(latest);
            }
        }
        Err(Error::NothingToSeal)
    }

    /// The episode and ids of the events that came under this idempotency key before.
    fn earlier(&self, batch: &Batch) -> Result<Option<(Uuid, Vec<Uuid>)>> {
        let Some(key) = &self.idempotency_key else { return Ok(None) };
        for episode_id in batch.episodes_of(&self.labels)? {
            if let Some(note) = batch.recall(&retry_key(episode_id, key))? {
                let ids = Vec::from_iter(note.as_chunks().0.iter().copied().map(Uuid::from_bytes));
                self.require_same(batch, &ids)?;
                return Ok(Some((episode_id, ids)));
            }
        }
        Ok(None)
    }

    /// A key that is used again for other events would lose them in silence.
    fn require_same(&self, batch: &Batch, ids: &[Uuid]) -> Result<()> {
        if ids.len() != self.turns.len() {
            return Err(Error::KeyReused);
        }
        for (&id, turn) in ids.iter().zip(&self.turns) {
            let bytes = match turn {
                LoggedTurn::Given(Given { content: Content::Bytes(bytes), .. }) => bytes,
                LoggedTurn::Given(_) => &[][..],
                LoggedTurn::Written { text, .. } => text.as_bytes(),
            };
            if batch.differs(id, bytes)? {
                return Err(Error::KeyReused);
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Events {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Events").field("turns", &self.turns.len()).finish_non_exhaustive()
    }
}

/// For retention a turn ages from its arrival, whatever time its sender gave it.
fn write_turn(recorder: &mut Recorder, turn: &LoggedTurn) -> Result<Uuid> {
    let arrived_at = Some(now()?);
    Ok(match turn {
        LoggedTurn::Given(Given { provision, content }) => recorder.provide(&match content {
            Content::Bytes(bytes) => {
                Prepared::captured(provision.clone(), bytes.clone())?.aged_from(arrived_at)
            }
            Content::Missing => Prepared::incomplete(provision.clone())?.aged_from(arrived_at),
            Content::File(_) => return Err(Error::NamesFile),
        })?,
        LoggedTurn::Written { author, text, kind, at } => {
            let mut message = NewMessage::new(author, text);
            message.kind = *kind;
            message.at = *at;
            message.aged_from = arrived_at;
            recorder.message(&message)?
        }
    })
}

/// The first half of `SHA3-256("e" ‖ episode id ‖ idempotency key)`.
fn retry_key(episode_id: Uuid, idempotency_key: &str) -> [u8; 16] {
    let hash = sha3([b"e", &episode_id.as_bytes()[..], idempotency_key.as_bytes()].concat()).0;
    std::array::from_fn(|index| hash[index])
}
